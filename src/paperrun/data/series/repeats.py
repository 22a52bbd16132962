"""Observations that occur twice: in two series of a run, or in a run and the one that it started from.

An observation is known by its time and value together with the last changes before it, and not by any name. Series
that merely agree now and then, as counts do, therefore share none.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from paperrun.data.series.clock import Times
from paperrun.data.series.series import DataSet, Series, Values, scale_of
from paperrun.data.splitting.hashing import hashed
from paperrun.data.splitting.holdout import LEFT_OUT, TEST, TRAIN, Holdout, Keys
from paperrun.data.splitting.stated import kept_as_stated

CHANGES = 8


def _changes(values: Values) -> np.ndarray:
    return np.flatnonzero(np.diff(values, prepend=np.nan) != 0)


def observation_keys(times: Times, values: Values) -> Keys:
    row_keys = hashed(times, values)
    changes = _changes(values)
    totals = row_keys[changes].cumsum()
    totals[CHANGES:] -= totals[:-CHANGES].copy()
    return hashed(row_keys, totals.repeat(np.diff(changes, append=len(values))))


def after_what_was_seen(series: Sequence[Series], holdout: Holdout) -> list[Series]:
    """With each test split beginning after the last row that the run in `from_run` was trained or chosen on."""
    if holdout.seen_before is None:
        return list(series)
    given = np.concatenate([np.where(np.arange(len(one.times)) < one.test_start, TRAIN, TEST) for one in series])
    content = np.concatenate([one.content for one in series])
    splits = kept_as_stated(replace(holdout), given.astype(np.int8), content)
    parts = np.split(splits, np.cumsum([len(one.times) for one in series])[:-1])
    starts = (np.flatnonzero(part == LEFT_OUT).max(initial=-1) + 1 for part in parts)
    return [replace(one, test_start=max(one.test_start, int(start))) for one, start in zip(series, starts, strict=True)]


def with_copies_aligned(sets: Sequence[DataSet]) -> list[DataSet]:
    """Where series have borders of their own, a copy is held out from wherever another copy is."""
    every = [one for data_set in sets for one in data_set.series]
    # Until it has changed a few times, a series may equal another by chance.
    firsts = [int(np.append(_changes(one.values), len(one.times))[:CHANGES][-1]) for one in every]
    aligned = every
    for border in ("test_start", "val_start"):
        while True:
            starts = [getattr(one, border) for one in aligned]
            held_out = pd.Index(
                np.concatenate([one.content[at:] for one, at in zip(aligned, starts, strict=True)])
            ).unique()
            earliest = [
                int(np.append(first + np.flatnonzero(held_out.get_indexer(one.content[first:at]) >= 0), at)[0])
                for one, first, at in zip(aligned, firsts, starts, strict=True)
            ]
            if earliest == starts:
                break
            aligned = [_held_out_from(one, border, at) for one, at in zip(aligned, earliest, strict=True)]
    moved = dict(zip(every, aligned, strict=True))
    return [replace(data_set, series=[moved[one] for one in data_set.series]) for data_set in sets]


def _held_out_from(series: Series, border: str, row: int) -> Series:
    test_start = row if border == "test_start" else series.test_start
    if row >= series.val_start:
        return replace(series, test_start=test_start)
    values = series.in_own_units(series.values)
    mean, std = scale_of(values[:row])
    return replace(series, values=(values - mean) / std, mean=mean, std=std, val_start=row, test_start=test_start)
