"""Cells that can be understood one at a time: text, labels, yes/no and nested values."""

import datetime
import math
import unicodedata
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from paperrun.data.tables.columns import Column
from paperrun.data.tables.json_text import parse_json
from paperrun.data.tables.options import ReadOptions
from paperrun.data.tables.rows import Rows

# As pandas holds text.
TEXT = pa.large_string()
# Only in columns of numbers, dates and yes/no. In text and labels these are words like any other.
MISSING = frozenset(
    ("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none", "nil", "-", "--", "–", "—", "?", ".", "\\n")
)
_MISSING = pa.array(MISSING, TEXT)
_TRUTH = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "on", "wahr", "vrai", "ja", "oui", "sí"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "off", "falsch", "faux", "nein", "non"), False),
}


def as_text(cell: Any) -> str | None:
    """What the cell would have been in a CSV file. None if it is nested or binary."""
    if isinstance(cell, str):
        return cell
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time() and cell.tzinfo is None:
        return cell.date().isoformat()
    return None if isinstance(cell, dict | list | bytes) else str(cell)


def as_list(cells: Any) -> list[Any]:
    if isinstance(cells, list):
        return cells
    return cells.to_numpy().tolist() if cells.type == TEXT else cells.to_pylist()


def _bytes(cells: pa.ChunkedArray) -> Iterator[np.ndarray]:
    """One look at these spares most columns the work on each cell."""
    for chunk in filter(len, cells.chunks):
        _, offsets, content = chunk.buffers()
        start, stop = np.frombuffer(offsets, np.int64)[[chunk.offset, chunk.offset + len(chunk)]]
        if stop > start:
            yield np.frombuffer(content, np.uint8)[start:stop]


def trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    # Bytes beyond ASCII are negative here.
    has_spaces = any(content.view(np.int8).min() <= ord(" ") for content in _bytes(cells))
    return pc.utf8_trim_whitespace(cells) if has_spaces else cells


def _written(rows: Rows, column: Column) -> pa.ChunkedArray:
    cells = rows.columns[column.name]
    if not isinstance(cells, list) and (cells.type == TEXT or pa.types.is_integer(cells.type)):
        return cells.cast(TEXT).fill_null("") if cells.null_count else cells.cast(TEXT)
    written = [cell if type(cell) is str else as_text(cell) for cell in as_list(cells)]
    if None in written:
        raise rows.bad_value(written.index(None), column.name, "is not text.")
    try:
        return pa.chunked_array([written], TEXT)
    except UnicodeError as error:
        row = written.index(getattr(error, "object", ""))
        raise rows.error(row, column.name, "the text has half of a surrogate pair.") from None


def texts(rows: Rows, column: Column) -> pa.ChunkedArray:
    cells = _written(rows, column)
    has_returns = any(content.min() <= ord("\r") and ord("\r") in content for content in _bytes(cells))
    return pc.replace_substring_regex(cells, "\r\n?", "\n") if has_returns else cells


def labels(rows: Rows, column: Column) -> pa.ChunkedArray:
    cells = trimmed(texts(rows, column))
    if any(content.max() > 127 for content in _bytes(cells)):
        spellings = cells.unique()
        normal = pa.chunked_array([[unicodedata.normalize("NFC", text) for text in spellings.to_pylist()]], TEXT)
        cells = normal.take(pc.index_in(cells, spellings))
    if not column.nullable and pc.min(pc.binary_length(cells)).as_py() == 0:
        raise rows.error(pc.index(cells, "").as_py(), column.name, "the value is missing.")
    return cells


def nested(rows: Rows, column: Column, options: ReadOptions) -> list[Any]:
    """A table's cell holds a nested value as JSON text."""
    values = []
    for row, cell in enumerate(as_list(rows.columns[column.name])):
        try:
            values.append((parse_json(cell, options) if cell.strip() else None) if isinstance(cell, str) else cell)
        except ValueError as error:
            raise rows.bad_value(row, column.name, f"is not JSON: {error}.") from error
        if values[-1] is None and not column.nullable:
            raise rows.error(row, column.name, "the value is missing.")
    return values


def present(rows: Rows, column: Column) -> pa.ChunkedArray:
    """The trimmed text of the cells, and null for those that are missing."""
    cells = trimmed(_written(rows, column))
    is_missing = pc.is_in(pc.ascii_lower(cells), _MISSING)
    if not column.nullable:
        rows.refuse(is_missing.to_numpy(), column.name, "is a missing value, and one is needed here.")
    return pc.if_else(is_missing, None, cells)


def booleans(rows: Rows, column: Column) -> pd.Series:
    cells = present(rows, column)
    known = pc.index_in(pc.utf8_lower(cells), pa.array(_TRUTH, TEXT))
    rows.refuse(pc.and_(cells.is_valid(), known.is_null()).to_numpy(), column.name, "is neither yes nor no.")
    return pa.array(_TRUTH.values()).take(known).to_pandas().astype("boolean")
