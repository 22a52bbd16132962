"""Chooses how many points to draw, and how far back, by validation error with frozen weights."""

import itertools
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import torch
from pydantic import Field

from paperrun.data.series.base import SeriesData
from paperrun.methods.dam.history import History
from paperrun.methods.dam.intervals import Forecast
from paperrun.methods.dam.scoring import error_sums, metrics_of, scores_of
from paperrun.options import Count, Options, Positive

log = logging.getLogger(__name__)


class Grid(Options):
    """`method.tuning.*`. The untuned setting is always tried as well."""

    points: Annotated[list[Count], Field(min_length=1)]
    sigmas: Annotated[list[Positive], Field(min_length=1)]


@dataclass(frozen=True)
class Trial:
    points: int
    sigma: float
    val_mse: float
    seconds_per_window: float


def try_grid(
    grid: Grid, untuned: History, data: SeriesData, name: str, forecast_with: Callable[[History], Forecast]
) -> list[Trial]:
    """Every setting on the same validation windows of one data set, best first."""
    items = data.item_sets("val")[name]
    horizons = data.horizons(name)
    batches = [data.windows(items.fetch(items.indices(number))) for number in range(items.num_batches)]
    trials = []
    for points, sigma in dict.fromkeys([(untuned.points, untuned.sigma), *itertools.product(grid.points, grid.sigmas)]):
        forecast = forecast_with(untuned.model_copy(update={"points": points, "sigma": sigma}))
        start = time.perf_counter()
        sums = torch.cat([error_sums(forecast, windows, horizons) for windows in batches])
        seconds = (time.perf_counter() - start) / items.used
        trials.append(Trial(points, sigma, metrics_of(scores_of(name, sums, horizons))["mse"], seconds))
    untuned_mse = trials[0].val_mse
    trials.sort(key=lambda trial: trial.val_mse)
    best = trials[0]
    log.info(
        "%s: %d points and sigma %g give a validation MSE of %.4g, against %.4g untuned",
        *(name, best.points, best.sigma, best.val_mse, untuned_mse),
    )
    return trials
