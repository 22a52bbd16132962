"""Baselines with nothing to train: the seasonal forecasts, and the basis fit without its network."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from paperrun.data.series.series import Values
from paperrun.data.series.windows import Window
from paperrun.methods.dam.basis import fit_basis
from paperrun.methods.dam.forecaster import Forecaster
from paperrun.methods.dam.history import History, in_days
from paperrun.methods.dam.seasons import seasonal_forecast
from paperrun.options import Count, Positive, checked


class Seasonal(Forecaster):
    @checked
    def __init__(self, *, summary: Literal["latest", "mean"], season: Count | None, seasons: Count) -> None:
        super().__init__()
        self.summary = summary
        self.season = season
        self.seasons = seasons

    def forecast(self, windows: Sequence[Window], steps: Values) -> Values:
        return seasonal_forecast(windows, steps, self.summary, self.season, self.seasons)

    @property
    def is_seasonal_naive(self) -> bool:
        return self.summary == "latest" and self.season is None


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
