"""Baselines with nothing to train: the seasonal forecasts, and the basis fit without its network."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from paperrun.data.series.clock import DAY, MONTH
from paperrun.data.series.series import Values
from paperrun.data.series.windows import Window, recent_steps
from paperrun.methods.dam.basis import fit_basis
from paperrun.methods.dam.forecaster import Forecaster
from paperrun.methods.dam.history import History, in_days
from paperrun.options import Count, Positive, checked

_LONGEST_SEASON = 1440


def usual_season(step: int) -> int:
    """The steps in a day; for sparser data in a week or a year, and for denser in an hour or a minute. Else 1."""
    cycles = (DAY, 7 * DAY, 12 * MONTH, DAY // 24, DAY // 1440)
    return next((round(cycle / step) for cycle in cycles if 2 <= cycle / step <= _LONGEST_SEASON), 1)


class Seasonal(Forecaster):
    """The latest or the mean value at the same phase. A phase that was never observed gets the last value."""

    @checked
    def __init__(self, *, summary: Literal["latest", "mean"], season: Count | None, seasons: Count) -> None:
        super().__init__()
        self.summary = summary
        self.season = season
        self.seasons = seasons

    def _profile(self, window: Window) -> Values:
        season = self.season or usual_season(window.series.step)
        past = recent_steps(window, season * self.seasons).reshape(self.seasons, season)
        is_observed = ~np.isnan(past)
        if self.summary == "mean":
            profile = np.nansum(past, 0) / np.maximum(is_observed.sum(0), 1)
        else:
            profile = past[-1 - is_observed[::-1].argmax(0), np.arange(season)]
        return np.where(is_observed.any(0), profile, window.series.values[window.row - 1])

    def forecast(self, windows: Sequence[Window], steps: Values) -> Values:
        nearest = np.rint(np.nan_to_num(steps)).astype(int)
        profiles = map(self._profile, windows)
        return np.stack([profile[ahead % len(profile)] for profile, ahead in zip(profiles, nearest, strict=True)])


class BasisFit(Forecaster):
    """θ₀ alone, which fits the past closely and extrapolates badly."""

    @checked
    def __init__(self, *, history: History, ridge: Annotated[Positive, Field(ge=1e-6)]) -> None:
        super().__init__()
        self.history = history
        self.ridge = ridge

    def forecast(self, windows: Sequence[Window], steps: Values) -> Values:
        days, values = self.history.contexts(windows, self.seed)
        return fit_basis(days, values.to(self.device), self.ridge).at(in_days(windows, steps)).cpu().numpy()
