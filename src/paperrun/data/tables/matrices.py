"""Square tables of numbers, with or without names along the top and down the side."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paperrun.common.errors import InputError
from paperrun.data.tables import values
from paperrun.data.tables.binary_formats import sheet_rows
from paperrun.data.tables.columns import Column, Understood, canonical
from paperrun.data.tables.encodings import read_lines
from paperrun.data.tables.files import FORMATS, InputFile
from paperrun.data.tables.formats import checked_head
from paperrun.data.tables.headers import NumberedRow, width
from paperrun.data.tables.numbers import NumberReader
from paperrun.data.tables.rows import Rows

# In this order, as commas may be decimal marks where one of the others is there.
_SEPARATORS = "\t;|,"
_LOOKS_NUMERIC = re.compile(r"[+\-−]?[\d.,][\d.,' ]*(?:[eE][+-]?\d+)?")


@dataclass
class Grid:
    """A file's cells as they are, without its titles and comments."""

    file: InputFile
    rows: list[NumberedRow]
    separator: str | None = None


@dataclass
class Matrix:
    # None if the file has none.
    names: list[str] | None
    # NaN where a cell is empty. The columns are in the order of the rows.
    values: NDArray


def _is_word(cell: object) -> bool:
    text = (values.as_text(cell) or "").strip()
    return text.lower() not in values.MISSING and not _LOOKS_NUMERIC.fullmatch(text)


def read_grid(file: InputFile) -> Grid:
    options, separator = file.options, file.options.separator
    checked_head(file)
    if (options.format or FORMATS.get(file.suffix)) == "xlsx":
        rows = sheet_rows(file)
    else:
        lines = [(n, line.rstrip("\n")) for n, line in enumerate(read_lines(file), 1)]
        lines = [(n, line) for n, line in lines if line.strip(" ") and not line.startswith("#")]
        # Every row has the separator, so the mark in a title or in one name does not count.
        common = (mark for mark in _SEPARATORS if 2 * sum(mark in line for _, line in lines) > len(lines))
        separator = separator or next(common, " ")
        try:
            rows = [
                (n, next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True)))
                for n, line in lines
            ]
        except csv.Error as error:
            raise InputError(f"{file.name} is not a table: {error}.") from error
    rows = [row for row in rows if row[0] >= (options.header_line or 1)]
    while rows and width(rows[0][1]) == 1 and _is_word(rows[0][1][0]):
        rows.pop(0)
    return Grid(file, rows, separator)


def _labels(grid: Grid, cells: list[object], lines: list[int]) -> list[str]:
    rows = Rows(grid.file.name, {"names": cells}, lines)
    return values.labels(rows, Column("names", "label", nullable=True)).to_pylist()


def _names(grid: Grid) -> tuple[list[str], list[str]] | None:
    """Those of the columns and of the rows. Names that are numbers show by being the same along both edges."""
    (line, header), *body = [row for row in grid.rows if width(row[1])]
    top = _labels(grid, list(header[: width(header)]), [line] * width(header))
    side = _labels(grid, [cells[0] for _, cells in body], [number for number, _ in body])
    alike = {canonical(name): name for name in side}
    top = [name if name in side else alike.get(canonical(name), name) for name in top]
    has_free_corner = not top[0] or _is_word(top[0])
    if has_free_corner and len(set(side)) == len(side) > 1 and sorted(top[1:]) == sorted(side):
        return top[1:], side
    if not any(map(_is_word, top[1:] + side)) or not any(map(_is_word, top)):
        return None
    # R leaves the corner out.
    top = top if sorted(top) == sorted(side) else top[1:]
    if twice := [name for name, count in (Counter(top) | Counter(side)).items() if count > 1]:
        raise InputError(f"{grid.file.name} has the name {twice[0]!r} twice. Give each one row and one column.")
    if unpaired := sorted(set(top) ^ set(side)):
        raise InputError(
            f"{grid.file.name}: {unpaired[0]!r} heads a {'column' if unpaired[0] in top else 'row'} only. "
            f"The header on line {line} and the first column must hold the same names."
        )
    return top, side


def square_matrix(grid: Grid) -> Matrix:
    where = grid.file.name
    if not any(width(cells) for _, cells in grid.rows):
        raise InputError(f"{where} is empty: it has no rows of data.")
    if names := _names(grid):
        body = [(line, cells[1:]) for line, cells in grid.rows if width(cells)][1:]
    else:
        # A row of empty cells is an agent without results, unless it is one too many.
        most = max(len(cells) for _, cells in grid.rows)
        body = grid.rows if len(grid.rows) == most else [row for row in grid.rows if width(row[1])]
    size, lines = len(body), [line for line, _ in body]
    for line, cells in body:
        if width(cells) > size or len(cells) < size:
            raise InputError(
                f"{where}, line {line} has {len(cells)} values, and a square table of {size} rows needs {size}."
            )
    top, side = names or ([str(number + 1) for number in range(size)],) * 2
    rows = Rows(where, {name: [cells[at] for _, cells in body] for at, name in enumerate(top)}, lines)
    columns = [Column(name, "number", nullable=True) for name in side]
    reader = NumberReader(rows, columns, grid.file.options.decimal, Understood(separator=grid.separator))
    return Matrix(side if names else None, np.column_stack([reader.read(column) for column in columns]))
