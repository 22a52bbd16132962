"""Prediction intervals from a forecaster's own errors on held-out rows, by how far ahead it looks.

An interval is forecast ± scale quantile, as in split conformal prediction. The scale is the series' mean absolute
error at about as many steps ahead, and the quantile is of all series' errors there, each in its own scale.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from paperrun.data.series.series import Series, Values
from paperrun.data.series.windows import Window, futures

# Windows, and the steps from their origins to forecast (S, Q) with NaN as padding, to z-scores (S, Q).
Forecast = Callable[[Sequence[Window], Values], Values]

# In percent.
LEVELS = (80, 95)
_WINDOWS = 512
_FEWEST_WINDOWS_OF_A_SERIES = 8
_WINDOWS_AT_ONCE = 64
_MOST_TARGETS_OF_A_WINDOW = 256
# A series with fewer held-out rows takes the mean scale of all.
_FEWEST_ROWS_FOR_A_SCALE = 16
_ERRORS_FOR_A_SCALE = 128
# A quantile is of the errors at up to this many times more or fewer steps ahead.
_BAND = 1.25
# In z-scores. A smaller error is rounding.
EXACT = 1e-9


@dataclass(frozen=True)
class Intervals:
    # Steps ahead (K,), from 1 on, and the half widths at them (K, levels), which are NaN if rows are too few.
    ahead: Values
    of_series: dict[Series, Values]

    def half_widths(self, windows: Sequence[Window], steps: Values) -> Values:
        """In z-scores (S, Q, levels), at `steps` (S, Q) from the origins. NaN further ahead than any error was seen."""
        widths = np.full((*steps.shape, len(LEVELS)), np.nan)
        for row, (window, ahead) in enumerate(zip(windows, np.rint(steps) + 1, strict=True)):
            for level, known in enumerate(self.of_series[window.series].T):
                widths[row, :, level] = np.interp(ahead, self.ahead, known, right=np.nan)
        return widths


def _held_out_windows(members: Sequence[Series], *, with_test: bool) -> list[Window]:
    """A series without validation rows gives the later half of those that it has."""
    # Drawn, as evenly spaced origins might all fall on one hour of the day.
    random = np.random.default_rng(0)
    count = max(_FEWEST_WINDOWS_OF_A_SERIES, _WINDOWS // len(members))
    windows = []
    for series in members:
        end = len(series.times) if with_test else series.test_start
        start = series.val_start if 2 <= series.val_start < end else max(1, end // 2)
        rows = start + np.sort(random.permutation(end - start)[:count])
        # The first origin sees the furthest.
        rows[:1] = start
        windows += [Window(series, int(series.times[row]), row, end) for row in rows.tolist()]
    return windows


def _errors(forecast: Forecast, windows: Sequence[Window], horizon: int, members: Sequence[Series]) -> pd.DataFrame:
    """A row for each target: its `series`, a number for its `observation`, the steps `ahead`, and the `error`."""
    numbers = {series: number for number, series in enumerate(members)}
    parts = []
    for start in range(0, len(windows), _WINDOWS_AT_ONCE):
        some = windows[start : start + _WINDOWS_AT_ONCE]
        steps, targets = futures(some, min(horizon, max(window.longest_horizon for window in some)))
        known = ~np.isnan(targets)
        rows = np.array([[window.row] for window in some]) + known.cumsum(1) - 1
        last = np.flatnonzero(known.any(0))[-1]
        kept = np.unique(np.geomspace(1, last + 1, _MOST_TARGETS_OF_A_WINDOW).round().astype(int)) - 1
        steps, targets, known, rows = (table[:, kept] for table in (steps, targets, known, rows))
        series = np.broadcast_to([[numbers[window.series]] for window in some], steps.shape)
        columns = {"series": series, "observation": rows * len(members) + series, "ahead": np.rint(steps) + 1}
        columns["error"] = np.abs(forecast(some, steps) - targets)
        parts.append(pd.DataFrame({name: table[known] for name, table in columns.items()}))
    return pd.concat(parts)


def _quantile(errors: pd.DataFrame, ahead: float, level: int) -> float:
    """Of rank ceil((n + 1) level) among n, in the narrowest band that has enough. Errors at one observation go
    together, so n counts observations."""
    distances = np.abs(np.log(errors["ahead"].to_numpy() / ahead))
    reach = math.log(_BAND)
    while True:
        near = errors[distances <= reach]
        count = near["observation"].nunique()
        if (count + 1) * level <= 100 * count:
            return float(np.quantile(near["scaled"], (count + 1) * level / (100 * count), method="inverted_cdf"))
        if len(near) == len(errors):
            return math.nan
        reach *= 2


def _scales(sums: Values, counts: Values) -> Values:
    """Mean errors (series, K). Where a distance has few errors, its neighbours' are taken in, as many as it needs."""
    scales = np.full(sums.shape, np.nan)
    apart = np.abs(np.subtract.outer(*2 * [np.arange(sums.shape[1])]))
    for reach in range(len(apart)):
        total, count = sums @ (apart <= reach), counts @ (apart <= reach)
        is_due = np.isnan(scales) & (count >= np.minimum(_ERRORS_FOR_A_SCALE, counts.sum(1, keepdims=True)))
        scales[is_due] = total[is_due] / count[is_due].clip(1)
    return scales


def calibrate(forecast: Forecast, members: Sequence[Series], horizon: int, *, with_test: bool = False) -> Intervals:
    """On validation rows. Intervals for what follows the data's end, which are never scored, go `with_test` rows."""
    windows = _held_out_windows(members, with_test=with_test)
    if not windows:
        return Intervals(np.zeros(1), dict.fromkeys(members, np.full((1, len(LEVELS)), np.nan)))
    errors = _errors(forecast, windows, horizon, members)
    furthest = errors["ahead"].max()
    ahead = np.unique(np.geomspace(1, furthest, 1 + math.ceil(math.log(furthest, _BAND))).round())
    cells = errors["series"].to_numpy(), ahead.searchsorted(errors["ahead"])
    sums, counts = np.zeros((2, len(members), len(ahead)))
    np.add.at(sums, cells, errors["error"])
    np.add.at(counts, cells, 1)
    # Series that are forecast exactly, as constant ones are, would narrow the intervals of the others.
    is_pooled = sums.sum(1) > EXACT * counts.sum(1)
    is_pooled |= ~is_pooled.any()
    usual = _scales(*(table[is_pooled].sum(0, keepdims=True) for table in (sums, counts)))
    rows = np.bincount(errors.drop_duplicates("observation")["series"], minlength=len(members))
    scales = np.where(rows[:, None] >= _FEWEST_ROWS_FOR_A_SCALE, _scales(sums, counts), usual).clip(EXACT)
    errors = errors.assign(scaled=errors["error"] / scales[cells])[is_pooled[cells[0]]]
    quantiles = np.array([[_quantile(errors, steps, level) for level in LEVELS] for steps in ahead])
    # Far ahead there are few origins, whose errors may be small by chance. No interval narrows with distance.
    widths = np.maximum.accumulate(np.maximum.accumulate(scales[..., None] * quantiles, 1), 2)
    return Intervals(ahead, dict(zip(members, widths, strict=True)))
