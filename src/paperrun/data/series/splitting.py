"""From a table to series that are split in time and standardised by their training rows."""

import logging
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from paperrun.common.errors import InputError
from paperrun.data.series.calendars import usual_step
from paperrun.data.series.clock import Times
from paperrun.data.series.repeats import CHANGES, observation_keys
from paperrun.data.series.series import Series, Table, scale_of
from paperrun.data.splitting.holdout import TEST, VAL
from paperrun.options import Count, Options

log = logging.getLogger(__name__)

_NEVER = np.iinfo(np.int64).max


class TimeSplit(Options):
    """`data.split.*`: shares of the distinct timestamps, the latest for testing."""

    val: Annotated[float, Field(gt=0, lt=1)] = 0.1
    test: Annotated[float, Field(gt=0, lt=1)] = 0.2
    # Instead of shares: where training, validation and test end. Later rows are not used.
    rows: tuple[Count, Count, Count] | None = None
    # Each series by its own timestamps. One series' test period may then be another's training period.
    per_series: bool = False

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.val + self.test >= 1:
            raise ValueError("val and test together must leave something to train on")
        if self.rows and not self.rows[0] < self.rows[1] < self.rows[2]:
            raise ValueError("rows must increase")
        return self

    def borders(self, times: Times) -> Times:
        """The times before which training, validation and test end."""
        size = len(times)
        rows = self.rows or (int(size * round(1 - self.val - self.test, 12)), size - int(size * self.test), size)
        return np.append(times, _NEVER)[np.minimum(rows, size)]


def observed_times(table: Table, group: str) -> Times:
    times, values = table.groups[group]
    return times[~np.isnan(values).all(1)]


def _stated_borders(table: Table, group: str, split: TimeSplit) -> Times:
    """From the files' names. A validation file alone gives its later half to the test."""
    times = observed_times(table, group)
    val, test = (
        int(times.searchsorted(table.held_out[at].get(group, _NEVER))) if at in table.held_out else None
        for at in (VAL, TEST)
    )
    if test is None:
        assert val is not None
        test = (val + len(times)) // 2
    if val is None:
        val = test - max(1, int(split.val * len(times)))
    if min(val, test) < 2 or test < val < len(times):
        raise InputError(
            f"The validation and test files must continue the training files' series, in that order, and do not for "
            f"{group or table.name}. To test on other series, train without them, and then use from_run=DIR stage=test."
        )
    return np.append(times, _NEVER)[[min(val, test), test, len(times)]]


def split_series(
    table: Table, split: TimeSplit, step: int | None, *, is_history: bool = False, is_all_test: bool = False
) -> list[Series]:
    """If the table `is_history` to forecast from, its last rows and its shortest series are kept too.

    If it `is_all_test`, each series has no validation rows, and only a short past in place of its training rows.
    """
    all_times = np.unique(np.concatenate([observed_times(table, group) for group in table.groups]))
    common = split.borders(all_times)
    zone = table.layout.zone
    table_step = usual_step(all_times, zone)
    found = []
    left_out = []
    for group, (row_times, rows) in table.groups.items():
        stated = _stated_borders(table, group, split) if table.held_out else None
        for column, cells in zip(table.layout.value_columns, rows.T, strict=True):
            is_blank = np.isnan(cells)
            # Complete columns share one array of times.
            times, values = (row_times[~is_blank], cells[~is_blank]) if is_blank.any() else (row_times, cells)
            borders = split.borders(times) if split.per_series else common
            val_start, test_start, end = np.searchsorted(times, borders if stated is None else stated)
            if is_all_test:
                end = len(times)
                val_start = test_start = max(int(split.val * end), min(CHANGES, end // 2))
            if is_history:
                end = len(times)
            if not end or (val_start < 2 and not is_history):
                left_out.append(f"{group} {column}".strip())
                continue
            known = values[: val_start if val_start >= 2 else end]
            mean, std = scale_of(known)
            series_step = step or usual_step(times[: end if is_history else val_start], zone) or table_step
            if series_step is None:
                raise InputError(f"{table.name} has a single timestamp, so its interval is unknown. Set data.step.")
            scaled = (values[:end] - mean) / std
            starts = (int(val_start), int(test_start))
            content = observation_keys(times[:end], values[:end])
            blanks = row_times[is_blank]
            found.append(
                Series(group, column, times[:end], scaled, mean, std, series_step, *starts, blanks, content, zone)
            )

    lack = "no values" if is_history else "fewer than two values in the training period"
    if not found:
        raise InputError(f"{table.name} is too small: every series has {lack}.")
    if left_out:
        hint = (
            ""
            if is_history or is_all_test or split.per_series
            else " data.split.per_series=true splits each by its own times."
        )
        log.warning("Left out %d series with %s, such as %r.%s", len(left_out), lack, left_out[0], hint)
    return found
