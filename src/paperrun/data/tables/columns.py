"""The columns that a reader asks for, and how they are found among a file's names."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from paperrun.common.errors import InputError

# `text` is kept exactly; `label` is trimmed and may not be empty; `json` is a nested value; `any` is as stored.
Kind = Literal["text", "label", "number", "integer", "boolean", "date", "json", "any"]
CHUNK_ROWS = 2048
# What pandas calls an index that was saved without a name and read back.
_SAVED_INDEX = re.compile(r"Unnamed: [0-9]+(\.[0-9]+)?")


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind = "text"
    required: bool = True
    # Whether a value may be missing.
    nullable: bool = False
    # The config key that names this column, for error messages.
    option: str | None = None
    # Other names, tried in this order in a file that lacks `name`.
    aliases: tuple[str, ...] = ()

    def name_among(self, present: Container[str]) -> str | None:
        """`present` has canonical names, and so is the result."""
        return next((name for name in map(canonical, (self.name, *self.aliases)) if name in present), None)


def role_column(role: str, name: str | None, kind: Kind = "text", *, required: bool = True) -> Column:
    """The column that `data.<role>_column` names, which must then be there, or else the one called `role`."""
    return Column(name or role, kind, required or name is not None, not required, f"data.{role}_column")


def canonical(name: object) -> str:
    """Equal for names that differ in case, spacing, or how an accent is encoded."""
    return re.sub(r"[\s_\-\ufeff]+", " ", unicodedata.normalize("NFKC", str(name))).strip().casefold()


def distinct_names(names: Sequence[str]) -> list[str]:
    """On one line each, with blank names made up and repeated ones numbered."""
    distinct: dict[str, str] = {}
    for position, name in enumerate(names, 1):
        plain = " ".join(name.split()) or f"column {position}"
        candidates = (plain if number == 1 else f"{plain} ({number})" for number in range(1, len(names) + 2))
        chosen = next(candidate for candidate in candidates if candidate.casefold() not in distinct)
        distinct[chosen.casefold()] = chosen
    return list(distinct.values())


@dataclass(frozen=True)
class Request:
    columns: Sequence[Column]
    # The kind of every other named column, or None to leave those out.
    rest: Kind | None = None
    # For a table that is shown as it is: columns with blank or repeated names are kept, and so is a row of totals.
    verbatim: bool = False
    # Whether each file is wanted in one piece.
    is_whole: bool = False
    # Whether a file may have none of the columns.
    is_met_elsewhere: bool = False

    @property
    def sole_text_column(self) -> Column | None:
        """The column that a plain text file's lines can fill: the one required or, without any, the one of text."""
        wanted = [column for column in self.columns if column.required]
        wanted = wanted or [column for column in self.columns if column.kind == "text"]
        return wanted[0] if len(wanted) == 1 and wanted[0].kind == "text" and self.rest is None else None

    def fits(self, names: Sequence[object]) -> bool:
        present = set(map(canonical, names)) if self.columns else set()
        found = {column for column in self.columns if column.name_among(present) is not None}
        return bool(found) and all(column in found for column in self.columns if column.required)

    def match(self, names: Sequence[object], where: str) -> dict[Column, int]:
        """Each column's position among `names`."""
        texts = ["" if name is None else str(name).strip() for name in names]
        if self.verbatim:
            while texts and not texts[-1]:
                texts.pop()
            texts = distinct_names(texts)
        places = defaultdict(list)
        for position, text in enumerate(texts):
            places[canonical(text)].append(position)
        positions = {}
        for column in self.columns:
            alike = [] if (name := column.name_among(places)) is None else places[name]
            alike = [i for i in alike if texts[i] == column.name] or alike
            if len(alike) > 1 and column.name:
                raise InputError(f"{where} has {len(alike)} columns called {column.name!r}. Rename all but one.")
            if alike:
                positions[column] = alike[0]
            elif column.required:
                raise self.missing(column, texts, where)
        if self.columns and not positions and self.rest is None and not self.is_met_elsewhere:
            raise self.missing(self.columns[0], texts, where)
        if self.rest is not None:
            taken, counts = set(positions.values()), Counter(texts)
            for position, text in enumerate(texts):
                if text and position not in taken and (self.verbatim or not _SAVED_INDEX.fullmatch(text)):
                    if counts[text] > 1:
                        raise InputError(f"{where} has several columns called {text!r}. Rename all but one.")
                    positions[Column(text, self.rest, nullable=True)] = position
        return positions

    def missing(self, column: Column, names: Sequence[str], where: str) -> InputError:
        found = ", ".join(repr(name[:40]) for name in names[:30] if name) or "none"
        fix = f"Name the right one with {column.option}=NAME." if column.option else "Add or rename it."
        return InputError(f"{where} has no column {column.name!r}. Found: {found}. {fix}")


@dataclass
class Cells:
    """Some rows of one file, as its format gave them."""

    # Lists of Python values, or Arrow's chunked arrays.
    columns: dict[Column, Any]
    # Each row's line, or its number in a format that has no lines.
    positions: Any
    unit: str = "line"


@dataclass
class Understood:
    """What was found out about one file, for the log."""

    facts: list[str] = field(default_factory=list)
    skipped: dict[str, int] = field(default_factory=dict)
    separator: str | None = None

    def skip(self, what: str, count: int = 1) -> None:
        if count:
            self.skipped[what] = self.skipped.get(what, 0) + count
