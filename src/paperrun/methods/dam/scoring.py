"""The standard long-horizon protocol: MSE and MAE in z-scores, over every target of every window that fits."""

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from paperrun.data.series.windows import Window, futures
from paperrun.methods.dam.intervals import EXACT, Forecast, Intervals


def error_sums(
    forecast: Forecast, windows: Sequence[Window], horizons: Sequence[int], intervals: Intervals | None = None
) -> Tensor:
    """(S, horizons, 3): squared errors, absolute errors and targets, from one forecast to the longest horizon.

    With `intervals` there follow, for each level, the targets inside theirs, and then the targets that have one.
    A window counts towards the horizons that lie inside its split, and has zeros for the others.
    """
    steps, targets = futures(windows, max(horizons))
    known = ~np.isnan(targets)
    errors = np.where(known, np.abs(forecast(windows, steps) - targets), 0.0)
    lengths = np.array(horizons)[:, None]
    fits = lengths <= np.array([window.longest_horizon for window in windows])[:, None, None]
    counted = (fits & (steps[:, None] < lengths - 0.5)).astype(float)
    sums = counted @ np.stack([errors**2, errors, known], -1)
    if intervals is not None:
        widths = np.where(known[..., None], intervals.half_widths(windows, steps), np.nan)
        tallies = np.concatenate([errors[..., None] <= widths + EXACT, ~np.isnan(widths)], -1)
        sums = np.concatenate([sums, counted @ tallies.astype(float)], -1)
    return torch.from_numpy(sums)


@dataclass(frozen=True)
class Score:
    data_set: str
    horizon: int
    windows: int
    mse: float
    mae: float


def scores_of(data_set: str, sums: Tensor, horizons: Sequence[int]) -> list[Score]:
    """Without the horizons that no window fits."""
    totals = sums[..., :3].sum(0).tolist()
    windows = (sums[..., 2] > 0).sum(0).tolist()
    return [
        Score(data_set, horizon, count, squared / targets, absolute / targets)
        for horizon, count, (squared, absolute, targets) in zip(horizons, windows, totals, strict=True)
        if count
    ]


def _means(groups: Mapping[str, list[float]]) -> dict[str, float]:
    return {name: statistics.fmean(values) for name, values in groups.items()}


def metrics_of(scores: Sequence[Score], prefix: str = "") -> dict[str, float]:
    """`mse` is a mean over horizons and then data sets, and `mse_96` one over the data sets with that horizon."""
    metrics = {}
    for measure in ("mse", "mae"):
        by_horizon, by_set = defaultdict(list), defaultdict(list)
        for score in sorted(scores, key=lambda score: score.horizon):
            by_horizon[f"{prefix}{measure}_{score.horizon}"].append(getattr(score, measure))
            by_set[f"{score.data_set}/{prefix}{measure}"].append(getattr(score, measure))
        metrics[f"{prefix}{measure}"] = statistics.fmean(_means(by_set).values())
        metrics |= _means(by_horizon) | (_means(by_set) if len(by_set) > 1 else {})
    return metrics
