"""What a user asks of a forecast beyond the protocol: errors in their units, MASE, and whether the intervals hold."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd
from torch import Tensor

from paperrun.data.series.series import DataSet
from paperrun.methods.dam.intervals import LEVELS
from paperrun.methods.dam.seasons import seasonal_change
from paperrun.runner.base import Scores

log = logging.getLogger(__name__)

_COVERAGES = [f"coverage_{level}" for level in LEVELS]
_MOST_COLUMNS_AS_METRICS = 8
# The share that intervals may cover less than their level before a run warns.
_SHORTFALL = 0.1


def series_errors(data_set: DataSet, owners: Sequence[int], sums: Tensor, horizons: Sequence[int]) -> pd.DataFrame:
    """A row for each series and horizon, from `error_sums` with intervals and each window's place in `series`."""
    totals = np.zeros((len(data_set.series), *sums.shape[1:]))
    np.add.at(totals, owners, sums.numpy())
    rows = []
    for series, by_horizon in zip(data_set.series, totals, strict=True):
        change = seasonal_change(series)
        for horizon, (squared, absolute, targets, *tallies) in zip(horizons, by_horizon, strict=True):
            if targets:
                errors = series.std * absolute / targets, series.std * np.sqrt(squared / targets)
                with np.errstate(invalid="ignore"):
                    coverages = np.divide(*np.split(np.array(tallies), 2))
                named = data_set.name, series.id, series.column, horizon
                rows.append([*named, *errors, absolute / targets / change, *coverages])
    return pd.DataFrame(rows, columns=["data_set", "id", "column", "horizon", "mae", "rmse", "mase", *_COVERAGES])


def add_means(errors: pd.DataFrame, scores: Scores, *, in_units: bool) -> None:
    """Over series, then horizons, then data sets. Each column has a unit of its own, so their errors are not pooled."""
    reasons = {"mase": "No series changes from season to season in training, which is the error's scale."}
    for name, level in zip(_COVERAGES, LEVELS, strict=True):
        reasons[name] = f"An interval of {level}% needs {level // (100 - level)} validation values or more."
    means = errors.groupby(["data_set", "horizon"])[list(reasons)].mean().groupby("data_set").mean().mean()
    scores.metrics |= means.dropna().to_dict()
    scores.left_out |= {name: reason for name, reason in reasons.items() if name not in scores.metrics}
    for name, level in zip(_COVERAGES, LEVELS, strict=True):
        if means[name] < level / 100 - _SHORTFALL:
            log.warning("The %d%% intervals are too narrow: they hold %.0f%% of the test.", level, 100 * means[name])
    columns = errors.groupby(["data_set", "column"], sort=False)["mae"].mean()
    if in_units and errors["data_set"].nunique() == 1 and len(columns) <= _MOST_COLUMNS_AS_METRICS:
        for (_, column), mae in columns.items():
            scores.metrics["mae_in_units" if len(columns) == 1 else f"mae_in_units/{column}"] = mae
