"""Cells that can be understood one at a time: text, labels, yes/no and nested values."""

import datetime
import math
import unicodedata
from typing import Any

import pandas as pd

from paperrun.data.tables.columns import Column
from paperrun.data.tables.json_text import parse_json
from paperrun.data.tables.options import ReadOptions
from paperrun.data.tables.rows import Rows

# Only in columns of numbers, dates and yes/no. In text and labels these are words like any other.
MISSING = frozenset(
    ("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none", "nil", "-", "--", "–", "—", "?", ".", "\\n")
)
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


def texts(rows: Rows, column: Column) -> list[str]:
    converted = []
    for row, cell in enumerate(rows.columns[column.name]):
        text = cell if type(cell) is str else as_text(cell)
        if text is None:
            raise rows.bad_value(row, column.name, "is not text.")
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        if not text.isascii():
            try:
                text.encode()
            except UnicodeEncodeError:
                raise rows.error(row, column.name, "the text has half of a surrogate pair.") from None
        converted.append(text)
    return converted


def labels(rows: Rows, column: Column) -> list[str]:
    trimmed = [
        text.strip() if text.isascii() else unicodedata.normalize("NFC", text.strip()) for text in texts(rows, column)
    ]
    if not column.nullable and "" in trimmed:
        raise rows.error(trimmed.index(""), column.name, "the value is missing.")
    return trimmed


def nested(rows: Rows, column: Column, options: ReadOptions) -> list[Any]:
    """A table's cell holds a nested value as JSON text."""
    values = []
    for row, cell in enumerate(rows.columns[column.name]):
        try:
            values.append((parse_json(cell, options) if cell.strip() else None) if isinstance(cell, str) else cell)
        except ValueError as error:
            raise rows.bad_value(row, column.name, f"is not JSON: {error}.") from error
        if values[-1] is None and not column.nullable:
            raise rows.error(row, column.name, "the value is missing.")
    return values


def present(rows: Rows, column: Column) -> pd.Series:
    """The trimmed text of the cells that are not missing, indexed by row."""
    cells = pd.Series(texts(rows, column), dtype="str").str.strip()
    is_missing = cells.str.lower().isin(MISSING)
    if not column.nullable and is_missing.any():
        raise rows.bad_value(int(is_missing.idxmax()), column.name, "is a missing value, and one is needed here.")
    return cells[~is_missing]


def booleans(rows: Rows, column: Column) -> pd.Series:
    truth = present(rows, column).str.lower().map(_TRUTH)
    if truth.isna().any():
        raise rows.bad_value(int(truth.isna().idxmax()), column.name, "is neither yes nor no.")
    return truth.astype("boolean").reindex(range(len(rows)))
