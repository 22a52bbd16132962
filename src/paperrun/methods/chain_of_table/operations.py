"""The five operations. Each returns a new table, or raises `Refused`. With `strict`, the authors' guards apply."""

import datetime
import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from dateutil import parser as date_parser

from paperrun.methods.chain_of_table.table import Table

Operation = Literal["add_column", "select_row", "select_column", "group_by", "sort_by"]
OPERATIONS: tuple[Operation, ...] = get_args(Operation)
EVERYTHING = "*"
_NUMBER = re.compile(r"(?:(?<!\w)[-−–])?(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+)")
_MOST_DISTINCT_SHARE = 0.8


class Refused(Exception):
    """The operation would not help, and the table stays as it is."""


def vote(samples: Iterable[Collection[Hashable]]) -> set[Any]:
    """The selections' self-consistency: the union of the two most frequent sets. Ties go to the first to appear."""
    return set().union(*(members for members, _ in Counter(map(frozenset, samples)).most_common(2)))


def select_row(table: Table, numbers: Collection[int | str]) -> Table:
    """The paper's f_select_row: keeps the rows with these numbers, counted from 1, or all if none is named."""
    rows = tuple(row for number, row in enumerate(table.rows, 1) if number in numbers)
    return table if EVERYTHING in numbers or not rows else replace(table, rows=rows, groups=None)


def select_column(table: Table, names: Collection[str]) -> Table:
    """The paper's f_select_column: keeps these columns in the table's order, or all if none is named."""
    kept = [position for position, name in enumerate(table.header) if name in names]
    if EVERYTHING in names or not kept:
        return table
    header, *rows = (tuple(row[position] for position in kept) for row in (table.header, *table.rows))
    return replace(table, header=header, rows=tuple(rows))


def check_new_name(table: Table, name: str, *, strict: bool) -> None:
    if name.casefold() in map(str.casefold, table.header):
        raise Refused("the column exists")
    if strict and name.casefold().startswith("number of"):
        raise Refused("counting is for group_by")


def add_column(table: Table, name: str, values: Sequence[str], *, strict: bool = True) -> Table:
    """The paper's f_add_column: a new last column, with one value for each row."""
    check_new_name(table, name, strict=strict)
    if len(values) != len(table.rows):
        raise Refused(f"there are {len(values)} values for {len(table.rows)} rows")
    if strict:
        new = [value.casefold() for value in values]
        columns = [[cell.casefold() for cell in table.column(position)] for position in range(len(table.header))]
        if len(set(new)) == 1 or "" in new or new in columns:
            raise Refused("the values are all equal, include a blank, or copy a column")
        if not any(all(value in cell for value, cell in zip(new, column, strict=True)) for column in columns):
            raise Refused("the values are not parts of one column's cells")
    rows = tuple((*row, value) for row, value in zip(table.rows, values, strict=True))
    return replace(table, header=(*table.header, name), rows=rows)


def group_by(table: Table, column: str, *, strict: bool = True) -> Table:
    """The paper's f_group_by: keeps the table, and attaches the column's (value, count) pairs, the commonest first."""
    cells = table.column(table.header.index(column))
    filled = [cell for cell in cells if cell]
    if strict and (not filled or len(set(filled)) > _MOST_DISTINCT_SHARE * len(filled)):
        raise Refused("too few values repeat")
    counts = sorted(Counter(cells).items(), key=lambda pair: (-pair[1], pair[0]))
    return replace(table, groups=(column, tuple(counts)))


def first_number(cell: str) -> float | None:
    found = _NUMBER.search(cell)
    return float(re.sub("[−–]", "-", found[0]).replace(",", "")) if found else None


def _date(cell: str) -> datetime.datetime | None:
    try:
        return date_parser.parse(cell, default=datetime.datetime(2000, 1, 1), fuzzy=True, ignoretz=True)
    except (ValueError, ArithmeticError):
        return None


_SORT_KEYS: dict[str, Any] = {"number": first_number, "date": _date, "string": lambda cell: cell.casefold() or None}
SORT_TYPES = tuple(_SORT_KEYS)


def sort_by(table: Table, column: str, descending: bool, kind: str = "number", *, strict: bool = True) -> Table:
    """The paper's f_sort_by. Stable in both directions. Cells that are not of `kind` go last."""
    if strict and kind != "number":
        raise Refused("only numbers are sorted")
    keys = list(map(_SORT_KEYS[kind], table.column(table.header.index(column))))
    known = [key for key in keys if key is not None]
    if strict and known in (sorted(known), sorted(known, reverse=True)):
        raise Refused("the column is in order")
    order = sorted((row for row, key in enumerate(keys) if key is not None), key=keys.__getitem__, reverse=descending)
    order += [row for row, key in enumerate(keys) if key is None]
    return replace(table, rows=tuple(table.rows[row] for row in order))


@dataclass(frozen=True)
class Call:
    """An operation with the arguments that follow the table."""

    operation: Operation
    arguments: tuple[Any, ...]

    def apply(self, table: Table, *, strict: bool) -> Table:
        if self.operation == "select_row":
            return select_row(table, *self.arguments)
        if self.operation == "select_column":
            return select_column(table, *self.arguments)
        guarded: Any = {"add_column": add_column, "group_by": group_by, "sort_by": sort_by}[self.operation]
        return guarded(table, *self.arguments, strict=strict)

    def __str__(self) -> str:
        first = self.arguments[0]
        shown = first if isinstance(first, str) else ", ".join(map(str, first))
        if self.operation == "sort_by":
            shown += f", {'descending' if self.arguments[1] else 'ascending'}, {self.arguments[2]}"
        return f"{self.operation}({shown})"
