"""From a user's columns to standardised numbers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from pydantic import FiniteFloat
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.options import Options, Positive


class Feature(Options):
    """(value - center) / scale, where the value is a column's or, with a `category`, whether the column has it."""

    column: str
    category: str | None = None
    center: FiniteFloat = 0.0
    scale: Positive = 1.0

    def values(self, table: pd.DataFrame) -> np.ndarray:
        cells = table[self.column] if self.category is None else table[self.column] == self.category
        return (cells.to_numpy(dtype=float) - self.center) / self.scale


def standardized(table: pd.DataFrame, column: str, category: str | None = None) -> Feature:
    values = Feature(column=column, category=category).values(table)
    if np.ptp(values) == 0:
        raise InputError(f"The column {column!r} has the same value in every row, so nothing can be learned from it.")
    return Feature(column=column, category=category, center=values.mean(), scale=values.std())


def covariate_features(table: pd.DataFrame, numbers: Sequence[str], categories: Sequence[str]) -> list[Feature]:
    """A column's first category is the reference, and gets no feature."""
    features = [standardized(table, column) for column in numbers]
    for column in categories:
        found = sorted(set(table[column]))
        if 2 * len(found) > len(table):
            raise InputError(f"The column {column!r} has {len(found):,} categories, too many for {len(table):,} rows.")
        features += [standardized(table, column, category) for category in found[1:] or found]
    return features


def encode(table: pd.DataFrame, features: Sequence[Feature]) -> Tensor:
    """(1, rows, features): a single trial's covariates."""
    columns = [np.empty((len(table), 0)), *(feature.values(table) for feature in features)]
    return torch.from_numpy(np.column_stack(columns))[None]
