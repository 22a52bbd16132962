"""Finds the time and id columns of a table whose owner has not named them."""

import re
from collections.abc import Sequence
from contextlib import closing

from paperrun.common.errors import InputError
from paperrun.data.tables import Column, InputFile, stream_rows
from paperrun.data.tables.columns import canonical
from paperrun.data.tables.short_dates import MONTH
from paperrun.data.tables.values import MISSING

TIME_PARTS = ("year", "month", "day", "hour", "minute", "second")
_TIME_NAMES = ("timestamp", "datetime", "date time", "date", "ds", "time")
_ID_NAMES = ("id", "unique id", "item id", "series id", "series", "channel", "variable")
# What an index without a name is called: in CSV, in CSV that pandas read and saved again, and in Parquet.
SAVED_INDEXES = ("", "Unnamed: 0", "__index_level_0__", "__index_level_1__")
_DATE = re.compile(
    r"\d{1,4}[-/.]\d\d?[-/.]\d|\d{4}-\d\d$|.*[A-Za-z]{3}.*\d{4}|\d\d?/\d{4}$|\d{4}[- ]?[QM]\d\d?$|Q\d[- ]\d{4}$"
    rf"|(?i:(\d\d?[- ])?{MONTH}[- ']+\d\d\b|\d\d?-{MONTH}$)"
)
_NUMBER_START = re.compile(r"\W{0,2}\d")
_CLOCK = re.compile(r"\d\d?:\d\d")


class Header:
    """The names and first cells of the first file. A row with a usual or an `expected` name is its header."""

    def __init__(self, files: Sequence[InputFile], expected: Sequence[str]) -> None:
        self.files = files
        wanted = {canonical(name): name for name in (*_TIME_NAMES, *expected)}
        # Asking for names finds a header under any title, but gives them back as they were asked for.
        self.usual = [Column(name, required=False) for name in wanted.values()]
        # A title such as `Time,10:00` has a usual name too, and fails as a header.
        found = self._cells_if_any(self.usual)
        spelled = self._cells_if_any([]) if found else self._cells([])
        self.cells = {canonical(name): cells for name, cells in (found or spelled).items()}
        self.names = {canonical(name): name for name in (*found, *spelled) if canonical(name) in self.cells}

    def _cells(self, columns: Sequence[Column]) -> dict[str, list[str]]:
        with closing(stream_rows(self.files, columns, rest="text", note=lambda _: None)) as chunks:  # type: ignore[type-var]
            return {name: [cell.strip() for cell in column] for name, column in next(chunks).columns.items()}

    def _cells_if_any(self, columns: Sequence[Column]) -> dict[str, list[str]]:
        try:
            return self._cells(columns)
        except InputError:
            return {}

    def find(self, name: str) -> str | None:
        """The file's own spelling of `name`."""
        return self.names.get(canonical(name))

    def time_columns(self) -> list[str]:
        if "date" in self.names and _CLOCK.match(self.cells.get("time", [""])[0]):
            return [self.names["date"], self.names["time"]]
        dated = [name for name, cells in self.cells.items() if _DATE.match(cells[0])]
        if known := [self.names[name] for name in (*_TIME_NAMES, *dated) if name in self.names]:
            if _DATE.match(known[0]) and re.match(rf"(?i)\d|{MONTH}", known[0]):
                # If there is a header that does not fit the rows, this says why.
                self._cells(self.usual)
                raise InputError(
                    f"{self.files[0].name} has no header: its first row has the date {known[0]!r}. Add a row of names."
                )
            return known[:1]
        if "year" in self.names:
            return [self.names[part] for part in TIME_PARTS if part in self.names]
        for name in SAVED_INDEXES:
            if _DATE.match(self._cells_if_any([Column(name)]).get(name, [""])[0]):
                return [name]
        found = ", ".join(repr(name[:40]) for name in list(self.names.values())[:30])
        raise InputError(
            f"{self.files[0].name} has no column of timestamps. Found: {found}. Name it with data.time_column=NAME."
        )

    def id_column(self, taken: Sequence[str]) -> str | None:
        free = self.names.keys() - map(canonical, taken)
        return next((self.names[name] for name in _ID_NAMES if name in free), None)

    def remarks(self, taken: Sequence[str], *, has_id: bool) -> list[str]:
        """Columns of words that cannot be what names the series: another one is, or they have empty cells."""
        found = []
        others = set(map(canonical, taken))
        for name, cells in self.cells.items():
            is_words = not any(map(_NUMBER_START.match, cells)) and any(cell.lower() not in MISSING for cell in cells)
            if name not in others and is_words and (has_id or "" in cells):
                found.append(self.names[name])
        return found
