"""The rows under the header of a CSV file or worksheet."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paperrun.common.errors import InputError
from paperrun.data.tables.columns import CHUNK_ROWS, Cells, Request, Understood
from paperrun.data.tables.headers import Header, NumberedRow, width
from paperrun.data.tables.values import TEXT, trimmed

_TOTALS = re.compile(r"((grand |sub)?totals?|summe|gesamt):?", re.IGNORECASE)


class Body:
    """Rows of a worksheet, whose `unit` is "row", may stop early. Lines of a CSV file may not."""

    def __init__(self, header: Header, request: Request, where: str, understood: Understood, unit: str) -> None:
        self.header = header
        self.where = where
        self.understood = understood
        self.unit = unit
        self.positions = request.match(header.names, where)
        self.size = width(header.names)
        self.may_have_totals = self.size > 1 and not request.verbatim
        # The last row's line and first cell.
        self.last: tuple[int, Any] = (0, "")
        if len(header.rows) > 1:
            understood.facts.append(f"a header of {len(header.rows)} rows")

    def is_all_data(self, table: pa.Table) -> bool:
        """Whether `of_rows` would neither skip nor refuse a row."""
        if any(pc.max(pc.binary_length(cells)).as_py() for cells in table.columns[self.size :]):
            return False
        # Rows that are so far empty, or like one of the header's.
        alike = np.ones(len(table), bool)
        for at in range(self.size):
            above = ["", *(cells[at].strip() for _, cells in self.header.rows if at < len(cells))]
            alike &= pc.is_in(trimmed(table.column(at)), pa.array(above, TEXT)).to_numpy()
            if not alike.any():
                return True
        return False

    def of_table(self, table: pa.Table, lines: np.ndarray) -> Cells:
        self.last = (lines[-1], table.column(0)[-1])
        return Cells({column: table.column(at) for column, at in self.positions.items()}, lines)

    def of_rows(self, rows: Iterable[NumberedRow]) -> Iterator[Cells]:
        kept = ((line, cells) for line, cells in rows if self._is_data(line, cells))
        while chunk := list(islice(kept, CHUNK_ROWS)):
            self.last = (chunk[-1][0], chunk[-1][1][0])
            full = [cells if len(cells) >= self.size else [*cells, *[None] * self.size] for _, cells in chunk]
            columns = {column: [cells[at] for cells in full] for column, at in self.positions.items()}
            if self.unit == "line":
                columns = {column: pa.chunked_array([cells], TEXT) for column, cells in columns.items()}
            yield Cells(columns, [line for line, _ in chunk], self.unit)

    def _is_data(self, line: int, cells: Sequence[Any]) -> bool:
        filled, size, is_line = width(cells), self.size, self.unit == "line"
        if not filled:
            self.understood.skip("empty rows")
        elif size > 1 and any(cells == row for _, row in self.header.rows):
            self.understood.skip("repeated headers")
        elif is_line and len(cells) != len(self.header.names) and filled < size and cells[0].startswith("#"):
            self.understood.skip("comments")
        elif filled > size or (is_line and len(cells) < size):
            hint = " Put quotes around a cell that contains the separator." if is_line and len(cells) > size else ""
            raise InputError(
                f"{self.where}, {self.unit} {line} has {filled} cells, and the header on {self.unit} "
                f"{self.header.line} has {size}.{hint} If the header is elsewhere, set data.read.header_line, "
                "and if it has two rows, data.read.header_rows=2."
            )
        else:
            return True
        return False

    def refuse_totals(self) -> None:
        line, cell = self.last
        if self.may_have_totals and _TOTALS.fullmatch(str(cell).strip()):
            raise InputError(
                f"{self.where}, {self.unit} {line} looks like a row of totals. Delete it, or move it up if it is data."
            )
