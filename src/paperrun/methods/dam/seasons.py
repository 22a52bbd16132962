"""The seasonal forecasts, which every other is measured against."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from paperrun.data.series.clock import DAY, MONTH
from paperrun.data.series.series import Series, Values
from paperrun.data.series.windows import Window, recent_steps

_LONGEST_SEASON = 1440


def usual_season(step: int) -> int:
    """The steps in a day; for sparser data in a week or a year, and for denser in an hour or a minute. Else 1."""
    cycles = (DAY, 7 * DAY, 12 * MONTH, DAY // 24, DAY // 1440)
    return next((round(cycle / step) for cycle in cycles if 2 <= cycle / step <= _LONGEST_SEASON), 1)


def seasonal_forecast(
    windows: Sequence[Window],
    steps: Values,
    summary: Literal["latest", "mean"] = "latest",
    season: int | None = None,
    seasons: int = 14,
) -> Values:
    """The latest or the mean value at the same phase. A phase that was never observed gets the last value."""

    def profile_of(window: Window) -> Values:
        length = season or usual_season(window.series.step)
        past = recent_steps(window, length * seasons).reshape(seasons, length)
        is_observed = ~np.isnan(past)
        if summary == "mean":
            profile = np.nansum(past, 0) / np.maximum(is_observed.sum(0), 1)
        else:
            profile = past[-1 - is_observed[::-1].argmax(0), np.arange(length)]
        return np.where(is_observed.any(0), profile, window.series.values[window.row - 1])

    nearest = np.rint(np.nan_to_num(steps)).astype(int)
    profiles = map(profile_of, windows)
    return np.stack([profile[ahead % len(profile)] for profile, ahead in zip(profiles, nearest, strict=True)])


def seasonal_change(series: Series) -> float:
    """MASE's denominator (Hyndman and Koehler, 2006): the mean |y(t) - y(t - season)| over the training rows.

    Where no two of them lie a season apart, it is the mean change from row to row. It is NaN if nothing changes.
    """
    times, values = series.times[: series.val_start], series.values[: series.val_start]
    wanted = times - usual_season(series.step) * series.step
    earlier = times.searchsorted(wanted - series.step // 2)
    is_paired = times[earlier] <= wanted + series.step // 2
    changes = np.abs((values - values[earlier])[is_paired] if is_paired.any() else np.diff(values))
    return float(changes.mean()) if changes.any() else math.nan
