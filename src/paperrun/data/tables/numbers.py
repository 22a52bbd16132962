"""Numbers with a decimal point or a decimal comma. A file as a whole decides which."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from paperrun.data.tables.columns import Column, Understood
from paperrun.data.tables.rows import Rows
from paperrun.data.tables.values import present

_SPACES = " '’\u00a0\u202f\u2009"


def _grammar(decimal: str) -> str:
    group = "," if decimal == "." else "."
    # 12,34,567 is how thousands are grouped in India.
    whole = (
        rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group}{_SPACES}]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}})"
        if decimal == "."
        else rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group}{_SPACES}]\d{{3}})+)"
    )
    number = rf"[+\-−]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?"
    # Python's \d matches the digits of every script, and Arrow converts only these.
    return number.replace(r"\d", "[0-9]")


class NumberReader:
    """Reads all of a file's columns of numbers, since one column can settle what `1,234` means in another."""

    def __init__(self, rows: Rows, columns: Sequence[Column], decimal: str | None, understood: Understood) -> None:
        self.rows = rows
        self.asked = decimal
        self.understood = understood
        self.cells = {column: present(rows, column) for column in columns}
        # Cells that the format itself stores as numbers follow no convention.
        self.written = {
            column: cells[
                np.array([type(rows.columns[column.name][row]) is str for row in cells.index.tolist()], dtype=bool)
            ]
            for column, cells in self.cells.items()
        }
        self.fits = {
            column: {mark: written.str.fullmatch(_grammar(mark)) for mark in ".,"}
            for column, written in self.written.items()
        }

    def _possible(self, column: Column) -> list[str]:
        return [mark for mark, fits in self.fits[column].items() if fits.all()]

    def _decimal(self, column: Column) -> str:
        written, fits = self.written[column], self.fits[column]
        possible = [mark for mark in self._possible(column) if self.asked in (None, mark)]
        if not possible:
            likelier = self.asked or max(fits, key=lambda mark: fits[mark].sum())
            row = int((~fits[likelier]).idxmax())
            other = fits["," if likelier == "." else "."][row]
            problem = (
                f"is not a number with the decimal mark {likelier!r}, which the others have."
                if other
                else "is not a number."
            )
            raise self.rows.bad_value(row, column.name, problem)
        unclear = written[written.str.contains("[.,]")]
        if len(possible) == 1 or unclear.empty:
            return possible[0]
        settled = {marks[0] for other in self.fits if len(marks := self._possible(other)) == 1}
        if len(settled) == 1:
            return settled.pop()
        # Semicolons are what spreadsheets use where the comma is the decimal mark.
        if not settled and not unclear.str.contains(",").any() and self.understood.separator != ";":
            return "."
        raise self.rows.bad_value(
            int(unclear.index[0]),
            column.name,
            "may have a decimal mark or a thousands separator. Set data.read.decimal=. or data.read.decimal=,",
        )

    def read(self, column: Column) -> pd.Series:
        cells, decimal = self.cells[column].copy(), self._decimal(column)
        plain = self.written[column].str.replace(f"[{',' if decimal == '.' else '.'}{_SPACES}+]", "", regex=True)
        cells[plain.index] = plain.str.replace(",", ".").str.replace("−", "-")
        if decimal == "," and "decimal commas" not in self.understood.facts:
            self.understood.facts.append("decimal commas")
        self._refuse(column, ~cells.str.fullmatch(_grammar(".")), "is not a number.")
        values = pd.Series(pa.array(cells).cast(pa.float64()).to_numpy(), index=cells.index)
        self._refuse(column, ~np.isfinite(values), "is too large.")
        if column.kind == "integer":
            self._refuse(column, values != values.round(), "is not a whole number.")
            self._refuse(column, values.abs() >= 2**53, "is too large to be exact. Read it as a label.")
            values = values.astype("Int64")
        return values.reindex(range(len(self.rows)))

    def _refuse(self, column: Column, is_bad: pd.Series, problem: str) -> None:
        if is_bad.any():
            raise self.rows.bad_value(int(is_bad.idxmax()), column.name, problem)
