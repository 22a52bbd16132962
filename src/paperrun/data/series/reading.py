"""Reads a table of time series: wide (a column each) or long (an id column)."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any, Literal

import numpy as np
import pandas as pd

from paperrun.common.errors import InputError
from paperrun.data.series.clock import Times, as_times
from paperrun.data.series.header import SAVED_INDEXES, TIME_PARTS, Header
from paperrun.data.series.series import MICROSECONDS, Layout, Table, TimeUnit
from paperrun.data.series.zones import common_zone
from paperrun.data.tables import Column, InputFile, stream_rows
from paperrun.data.tables.columns import canonical
from paperrun.data.tables.frames import may_be_reset_index

log = logging.getLogger(__name__)

Duplicates = Literal["refuse", "mean", "sum", "last"]
_CLOCK = r"^(\d{1,2}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([AaPp][Mm])?$"


def _refuse(frame: pd.DataFrame, is_bad: Any, column: str, problem: str) -> None:
    if np.any(is_bad):
        row = int(np.argmax(is_bad))
        file, unit, line = frame.index[row]
        raise InputError(f"{file}, {unit} {line}, column {column!r}: {str(frame[column].iloc[row])!r} {problem}")


def _ids(column: pd.Series) -> np.ndarray:
    """With plain single spaces, so that one that cannot be seen does not cut a series in two."""
    codes, names = pd.factorize(column)
    return np.array([" ".join(name.split()) for name in names], dtype=object)[codes]


def _frame(
    files: Sequence[InputFile], columns: Sequence[Column], rest: Literal["number"] | None
) -> tuple[pd.DataFrame, tzinfo | None]:
    """The rows, and the zone of the first column."""
    frames, zones, when = [], [], columns[0].name
    try:
        for rows in stream_rows(files, columns, rest=rest):
            index = pd.MultiIndex.from_product([[rows.file], [rows.unit], rows.positions])
            frames.append(pd.DataFrame(rows.columns).set_axis(index))
            zones += [(rows.columns[when], rows.zones[when])] if when in rows.zones else []
    except InputError as error:
        if rest and str(error).endswith("is not a number."):
            raise InputError(
                f"{error} If that column names the series, set data.id_column. To leave it out, list the "
                "others in data.value_columns=[A,B]."
            ) from error
        raise
    if 0 < len(zones) < len(frames):
        raise InputError("Some of the files have time zones and others have none. Write them all one way.")
    return pd.concat(frames), common_zone(zones) if zones else None


def _is_row_number(cells: pd.Series) -> bool:
    """A price index may have the same name, and distinct whole values."""
    is_a_count = cells.is_monotonic_increasing or (cells.min(), cells.max()) == (0, len(cells) - 1)
    return is_a_count and may_be_reset_index(str(cells.name), cells)


@dataclass(frozen=True)
class SeriesReader:
    """None means: find out from the header."""

    # One column; or a date and a time of day; or year, month, day, hour and so on.
    time_columns: list[str] | None = None
    time_unit: TimeUnit | None = None
    id_column: str | None = None
    value_columns: list[str] | None = None
    duplicates: Duplicates = "refuse"

    def read(self, files: Sequence[InputFile], name: str) -> tuple[Table, int]:
        """The table, and how many rows the files have."""
        header = Header(files, self.time_columns or [])
        when = self.time_columns or header.time_columns()
        who = self.id_column or header.id_column([*when, *(self.value_columns or [])])
        columns = self._time_columns(when)
        columns += [Column(who, "label", option="data.id_column")] if who else []
        columns += [Column(c, "number", nullable=True, option="data.value_columns") for c in self.value_columns or []]
        if len({canonical(column.name) for column in columns}) < len(columns):
            raise InputError("data.time_column, data.id_column and data.value_columns name the same column twice.")
        remarks = [] if self.value_columns else header.remarks([c.name for c in columns], has_id=bool(who))
        if remarks:
            log.warning("Left out the columns of text: %s", ", ".join(map(repr, remarks)))
        columns += [Column(column, required=False) for column in remarks]
        frame, zone = _frame(files, columns, None if self.value_columns else "number")
        value_columns = [column for column in frame if column not in (*when, who, *remarks)]
        if not self.value_columns and len(value_columns) > 1:
            value_columns = [column for column in value_columns if not _is_row_number(frame[column])]
        if not value_columns:
            raise InputError(f"{files[0].name} has timestamps, but no column of values.")

        times = self._times(frame, when, zone)
        ids = _ids(frame[who]) if who else np.full(len(frame), "")
        values = frame[value_columns].astype(float).set_axis(pd.MultiIndex.from_arrays([ids, times]))
        if values.index.has_duplicates:
            values = self._without_duplicates(values, frame, when[0])
        groups = {
            str(group): (rows.index.get_level_values(1).to_numpy(), rows.to_numpy())
            for group, rows in values.sort_index().groupby(level=0)
        }
        if who and not self.id_column and len(groups) == len(frame) > 1:
            raise InputError(
                f"Every row of {files[0].name} has another {who!r}, so that column names no series. Delete or rename "
                f"it, or set data.id_column={who} if each series does have one row."
            )
        has_name = len(when) == 1 and when[0] not in SAVED_INDEXES
        layout = Layout(when[0] if has_name else "timestamp", value_columns, who, self.time_unit, zone)
        return Table(name, layout, groups), len(frame)

    def read_times(self, files: Sequence[InputFile], layout: Layout) -> dict[str | None, Times]:
        """{id: sorted times} of a table that lists times to forecast. Without an id column, the id is None."""
        header = Header(files, [layout.time_column])
        spelled = header.find(layout.time_column)
        when = [spelled] if spelled else header.time_columns()
        who = header.find(layout.id_column) if layout.id_column else None
        frame, zone = _frame(files, self._time_columns(when) + ([Column(who, "label")] if who else []), None)
        if (zone is None) != (layout.zone is None):
            raise InputError(f"Only one of {files[0].name} and the data has time zones. Write both the same way.")
        times = pd.Series(self._times(frame, when, zone))
        if who is None:
            return {None: np.unique(times)}
        return {str(group): np.unique(rows) for group, rows in times.groupby(_ids(frame[who]))}

    def _time_columns(self, names: list[str]) -> list[Column]:
        kinds: list[Any]
        if len(names) == 1:
            kinds = ["number" if self.time_unit else "date"]
        elif [canonical(name) for name in names] == list(TIME_PARTS[: len(names)]):
            kinds = ["integer"] * len(names)
        elif len(names) == 2:
            kinds = ["date", "label"]
        else:
            raise InputError(
                f"The time columns {names} cannot be combined. Set data.time_column to one column, to a date and a "
                f"time of day, or to the first few of [{','.join(TIME_PARTS)}]."
            )
        return [Column(name, kind, option="data.time_column") for name, kind in zip(names, kinds, strict=True)]

    def _times(self, frame: pd.DataFrame, names: list[str], zone: tzinfo | None) -> Times:
        first = frame[names[0]]
        if len(names) == 1 and self.time_unit:
            times = first.to_numpy(float) * MICROSECONDS[self.time_unit]
            _refuse(frame, np.abs(times) > 2.0**60, names[0], f"is too large for data.time_unit={self.time_unit}.")
            return np.rint(times).astype(np.int64)
        if len(names) == 1:
            return as_times(first)
        if pd.api.types.is_datetime64_any_dtype(first):
            parts = frame[names[1]].str.extract(_CLOCK)
            hours = parts[0].astype(float)
            half = parts[3].fillna("").str.lower()
            _refuse(frame, ~(hours <= np.where(half == "", 24, 12)), names[1], "is not a time such as 14:30.")
            hours = hours.where(half == "", hours % 12 + 12 * (half == "pm"))
            seconds = 3600 * hours + 60 * parts[1].astype(float) + parts[2].astype(float).fillna(0)
            midnight = (first.dt.tz_convert(zone) if zone else first).dt.normalize()
            return as_times(midnight) + np.rint(seconds.to_numpy() * 1e6).astype(np.int64)
        given = {canonical(name): frame[name].to_numpy(np.int64) for name in names}
        dates = pd.to_datetime(pd.DataFrame({"day": 1} | given), errors="coerce")
        _refuse(frame, dates.isna(), names[0], f"makes no date with its {', '.join(names[1:])}.")
        return as_times(dates)

    def _without_duplicates(self, values: pd.DataFrame, frame: pd.DataFrame, time_column: str) -> pd.DataFrame:
        alike = values.groupby(level=[0, 1])
        if self.duplicates == "refuse":
            _refuse(
                frame,
                (values.notna() & (values != alike.transform("first"))).any(axis=1),
                time_column,
                "is the time of an earlier row with other values. If they are different series, set data.id_column, "
                "or data.per_file=true. If not, set data.duplicates=mean, sum or last.",
            )
        log.info("Merged %d rows that repeat a timestamp", len(values) - alike.ngroups)
        if self.duplicates == "sum":
            return alike.sum(min_count=1)
        return alike.mean() if self.duplicates == "mean" else alike.last()
