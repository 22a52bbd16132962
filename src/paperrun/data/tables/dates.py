"""Dates in their usual spellings."""

import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from paperrun.data.tables.columns import Column, Understood
from paperrun.data.tables.options import ReadOptions
from paperrun.data.tables.rows import Rows
from paperrun.data.tables.short_dates import MONTH, ShortDates
from paperrun.data.tables.values import TEXT, present

_YEAR_FIRST = r"\d{4}(?:$|[-/.]\d|\d{4}(?:$|T))"
# With a year, so that the parser never fills one in.
_MONTH_BY_NAME = rf"(?i){MONTH}.*(?:^|[^.:\d]|[a-z]\.)\d{{4}}|{MONTH}\d{{4}}|^\d{{4}}.[a-z]{{3}}"
# The end of a time of day, and its offset. Left to the parser, GMT+1 would be an hour behind Greenwich.
_ZONE = r"((?::\d\d|T\d{4,6})(?:\.\d+)?(?: ?[AaPp][Mm])?) ?(?:UTC|GMT)?(Z|UTC|GMT|[+-]\d\d?(?::?\d\d)?)(?: \(.*\))?$"
_NAMED_ZONE = r":\d\d(?: ?[AaPp][Mm])? (?:[A-Z]{3,5})$"
# Months and quarters, which begin on their first day.
_PERIODS = {
    r"^(\d{1,2})[/.\-](\d{4})$": r"\2-\1",
    r"^(\d{4})[-/ ]?M(\d\d?)$": r"\1-\2",
    **{rf"^(?:(\d{{4}})[-/ ]?[Qq]{n + 1}|[Qq]{n + 1}[-/ ]?(\d{{4}}))$": rf"\1\2-{3 * n + 1:02}" for n in range(4)},
}


def _as_stored(cells: pa.ChunkedArray) -> np.ndarray | None:
    """The times, if they are stored as such or are all in ISO form without a zone."""
    if cells.type == TEXT or pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        with suppress(pa.ArrowInvalid):
            kind = pa.timestamp("us", getattr(cells.type, "tz", None))
            # A cast that fails goes through all cells first.
            cells[:1].cast(kind, safe=False)
            return np.array(cells.cast(kind, safe=False).to_numpy(zero_copy_only=False))
    return None


def _offsets(zones: pd.Series) -> pd.Series:
    def offset(zone: str) -> int:
        digits = zone[1:].replace(":", "") if zone[0] in "+-" else "0"
        hours, minutes = divmod(int(digits), 100) if len(digits) > 2 else (int(digits), 0)
        return (-1 if zone[0] == "-" else 1) * (60 * hours + minutes)

    return zones.map({zone: offset(zone) for zone in zones.unique()}).astype("int64")


def _parsed(cells: pd.Series, short: ShortDates) -> pd.Series:
    """NaT where a cell is no date."""
    if (times := _as_stored(pa.array(cells))) is not None:
        return pd.Series(times, cells.index)
    short.refuse_lookalikes(cells)
    cells = short.as_iso(cells)
    # 201501 is a month, but 200101 alone may be a day.
    if cells.str.fullmatch(r"(?:19|20)(?:1[3-9]|[2-9]\d)\d\d").any():
        cells = cells.str.replace(r"^((?:19|20)\d\d)(\d\d)$", r"\1-\2", regex=True)
    for pattern, iso in _PERIODS.items():
        cells = cells.str.replace(pattern, iso, regex=True)
    is_year_first = cells.str.match(_YEAR_FIRST)
    is_date = (is_year_first | cells.str.contains(_MONTH_BY_NAME)) & ~cells.str.contains(_NAMED_ZONE)
    is_date &= ~cells.str.match(r"\d{4}[-/.](?:1[3-9]|[2-9]\d)")
    with warnings.catch_warnings(action="ignore"):
        iso_cells = cells.where(is_date & is_year_first)
        parsed = pd.to_datetime(iso_cells, format="ISO8601", errors="coerce", utc=True).dt.as_unit("us")
        rest = cells[is_date & parsed.isna()]
        if not rest.empty:
            parsed[rest.index] = pd.to_datetime(rest, format="mixed", errors="coerce", utc=True).dt.as_unit("us")
    # The year 1 is what the parser fills in.
    return parsed.dt.tz_localize(None).where(parsed.dt.year > 1)


def dates(rows: Rows, column: Column, options: ReadOptions, understood: Understood) -> pd.Series:
    """Naive timestamps, or UTC ones if the cells have a zone, which is then noted in `rows.zones`."""
    stored = rows.columns[column.name]
    if not isinstance(stored, list) and (column.nullable or not stored.null_count):
        if (times := _as_stored(stored)) is not None:
            if zone := getattr(stored.type, "tz", None):
                rows.zones[column.name] = zone
            return pd.Series(times, copy=False).dt.tz_localize("UTC") if zone else pd.Series(times, copy=False)
    cells = present(rows, column).to_pandas().astype("str").dropna()
    local = cells.str.replace(_ZONE, r"\1", regex=True)
    has_zone = local != cells
    if has_zone.any() and not has_zone.all():
        raise rows.bad_value(int((~has_zone).idxmax()), column.name, "has no time zone, and other rows have one.")
    parsed = _parsed(local, ShortDates(rows, column, options, understood))
    if parsed.isna().any():
        raise rows.bad_value(int(parsed.isna().idxmax()), column.name, "is not a date. 2024-03-31 14:30 is one.")
    if has_zone.any():
        minutes = _offsets(cells.str.replace(f"^.*{_ZONE}", r"\2", regex=True))
        rows.zones[column.name] = minutes.reindex(range(len(rows)), fill_value=0).to_numpy()
        parsed = (parsed - minutes.to_numpy().astype("timedelta64[m]")).dt.tz_localize("UTC")
    return parsed.reindex(range(len(rows)))
