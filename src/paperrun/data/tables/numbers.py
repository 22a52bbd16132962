"""Numbers with a decimal point or a decimal comma. A file as a whole decides which."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from paperrun.data.tables.columns import Column, Understood
from paperrun.data.tables.rows import Rows
from paperrun.data.tables.values import as_list, present

_SPACES = " '’\u00a0\u202f\u2009"


def _grammar(decimal: str) -> str:
    # 12,34,567 is how thousands are grouped in India.
    group, indian = (",", r"|[1-9]\d?(?:,\d\d)+,\d{3}") if decimal == "." else (".", "")
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group}{_SPACES}]\d{{3}})+{indian})"
    return rf"^[+\-−]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?$"


def _matches(cells: pa.ChunkedArray, pattern: str, *, if_null: bool) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).fill_null(if_null).to_numpy()


def _plain(cells: Any, column: Column) -> np.ndarray | None:
    """The values, if all are stored as numbers, or are written with no mark but a decimal point."""
    if isinstance(cells, list) or not (pa.types.is_large_string(cells.type) or _is_stored(cells)):
        return None
    with suppress(pa.ArrowInvalid):
        values = cells.cast(pa.float64(), safe=False).to_numpy()
        # Zero is added to what is stored, as -0.0 is saved as 0.
        values = values + 0.0 if _is_stored(cells) else values.copy()
        gaps = np.isnan(values).sum() if _is_stored(cells) else cells.null_count
        if np.isfinite(values).sum() + (gaps if column.nullable else 0) == len(values):
            return values
    return None


def _is_stored(cells: Any) -> bool:
    return not isinstance(cells, list) and (pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type))


class NumberReader:
    """Reads all of a file's columns of numbers, since one column can settle what `1,234` means in another."""

    def __init__(self, rows: Rows, columns: Sequence[Column], decimal: str | None, understood: Understood) -> None:
        self.rows = rows
        self.asked = decimal
        self.understood = understood
        self.plain = {column: self._plain(column) for column in columns}
        # Semicolons are what spreadsheets use where the comma is the decimal mark.
        self.may_have_commas = decimal == "," or (not decimal and understood.separator == ";")
        self.may_have_commas |= any(values is None for values in self.plain.values())

    def _plain(self, column: Column) -> np.ndarray | None:
        values = _plain(self.rows.columns[column.name], column)
        return _plain(present(self.rows, column), column) if values is None else values

    def _is_written(self, column: Column) -> np.ndarray:
        """Cells that the format itself stores as numbers follow no convention."""
        cells = self.rows.columns[column.name]
        if isinstance(cells, list) or not pa.types.is_large_string(cells.type):
            return np.array([type(cell) is str for cell in as_list(cells)])
        return np.ones(len(cells), bool)

    @cached_property
    def _written(self) -> dict[Column, pa.ChunkedArray]:
        unsettled = [column for column in self.plain if not _is_stored(self.rows.columns[column.name])]
        return {c: pc.if_else(self._is_written(c), present(self.rows, c), None) for c in unsettled}

    @cached_property
    def _fits(self) -> dict[Column, dict[str, np.ndarray]]:
        return {
            column: {mark: _matches(cells, _grammar(mark), if_null=True) for mark in ".,"}
            for column, cells in self._written.items()
        }

    @cached_property
    def _settled(self) -> set[str]:
        possible = ([mark for mark in ".," if fits[mark].all()] for fits in self._fits.values())
        return {marks[0] for marks in possible if len(marks) == 1}

    def _decimal(self, column: Column) -> str:
        written, fits = self._written[column], self._fits[column]
        possible = [mark for mark in self.asked or ".," if fits[mark].all()]
        if not possible:
            likelier = self.asked or max(fits, key=lambda mark: fits[mark].sum())
            row = int(fits[likelier].argmin())
            others = f" with the decimal mark {likelier!r}, which the others have"
            is_other = fits["," if likelier == "." else "."][row]
            raise self.rows.bad_value(row, column.name, f"is not a number{others if is_other else ''}.")
        if len(possible) == 1 or not (is_unclear := _matches(written, "[.,]", if_null=False)).any():
            return possible[0]
        if len(self._settled) == 1:
            return next(iter(self._settled))
        if self._settled or _matches(written, ",", if_null=False).any() or self.understood.separator == ";":
            problem = "may have a decimal mark or a thousands separator. Set data.read.decimal=. or data.read.decimal=,"
            self.rows.refuse(is_unclear, column.name, problem)
        return "."

    def _by_convention(self, column: Column) -> np.ndarray:
        cells = present(self.rows, column)
        if column in self._written:
            decimal, bare = self._decimal(column), self._written[column]
            if decimal == "," and "decimal commas" not in self.understood.facts:
                self.understood.facts.append("decimal commas")
            bare = pc.replace_substring_regex(bare, f"[{',' if decimal == '.' else '.'}{_SPACES}+]", "")
            cells = pc.coalesce(pc.replace_substring(pc.replace_substring(bare, ",", "."), "−", "-"), cells)
        self.rows.refuse(~_matches(cells, _grammar("."), if_null=True), column.name, "is not a number.")
        values = cells.cast(pa.float64()).to_numpy().copy()
        self.rows.refuse(np.isinf(values), column.name, "is too large.")
        return values

    def read(self, column: Column) -> Any:
        """float64 with NaN, or pandas' Int64."""
        values = self.plain[column]
        if values is None or (self.may_have_commas and column in self._written and self._decimal(column) == ","):
            values = self._by_convention(column)
        if column.kind != "integer":
            return values
        is_missing = np.isnan(values)
        self.rows.refuse(~is_missing & (values != values.round()), column.name, "is not a whole number.")
        self.rows.refuse(np.abs(values) >= 2**53, column.name, "is too large to be exact. Read it as a label.")
        return pd.arrays.IntegerArray(np.nan_to_num(values).astype(np.int64), is_missing)
