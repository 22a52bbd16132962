"""Finds the header near the top of a CSV file or worksheet. It may have a second row, of units or of finer names."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from paperrun.common.errors import InputError
from paperrun.data.tables.columns import Request
from paperrun.data.tables.files import InputFile
from paperrun.data.tables.values import MISSING

# (line, cells)
NumberedRow = tuple[int, Sequence[Any]]
TOP_ROWS = 100
# How many rows say what a column holds.
_SAMPLE_ROWS = 10
# A number, a date or a time.
_FIGURE = re.compile(r"[+\-−$€£]?[.,]?[0-9]")
_DATE = re.compile(r"[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]")
_UNIT = re.compile(r"\(.*\)|\[.*\]")


class Header(NamedTuple):
    rows: list[NumberedRow]
    names: list[Any]

    @property
    def line(self) -> int:
        return self.rows[0][0]


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()


def width(cells: Sequence[Any]) -> int:
    """Without trailing empty cells."""
    size = len(cells)
    while size and not _text(cells[size - 1]):
        size -= 1
    return size


def _uncommented(cells: Sequence[Any]) -> list[Any]:
    """NumPy writes its header as a comment."""
    return [re.sub("^# (?!of )", "", cells[0]) if isinstance(cells[0], str) else cells[0], *cells[1:]] if cells else []


def named_header(top: Sequence[NumberedRow], request: Request) -> NumberedRow | None:
    """The first row with the wanted names. A title that happens to be such a name gives way to a wider row."""
    fitting = (row for row in top if request.fits(_uncommented(row[1])))
    first = next(fitting, None)
    second = next(fitting, None) if first and width(first[1]) == 1 else None
    return second if second and width(second[1]) > 1 else first


def _is_comment(cells: Sequence[Any]) -> bool:
    """`#` and `# of wins` are common names of a first column."""
    return str(cells[0]).startswith("#") and not (width(cells) > 1 and re.fullmatch(r"#|# ?of .*", str(cells[0])))


def likely_header(top: Sequence[NumberedRow]) -> NumberedRow | None:
    """The first row as wide as most, for when no names are known."""
    rows = [row for row in top if width(row[1])]
    rows = [row for row in rows if not _is_comment(row[1])] or rows
    if not rows:
        return None
    widths = Counter(width(cells) for _, cells in rows)
    usual = max(widths, key=lambda size: (widths[size], size))
    return next(row for row in rows if width(row[1]) >= usual)


def _grid(rows: Sequence[NumberedRow], size: int) -> list[list[str]]:
    return [[*map(_text, cells[:size]), *[""] * (size - len(cells))] for _, cells in rows]


def _spanned(upper: list[str]) -> list[str]:
    """A merged cell is saved as its text, and then blanks."""
    return list(accumulate(upper, lambda before, name: name or before, initial=""))[1:]


def _names(upper: list[str], lower: list[str]) -> list[str]:
    """The lower row adds to the names that it tells apart, and is otherwise taken for units."""
    spans = [span if below else name for span, name, below in zip(_spanned(upper), upper, lower, strict=True)]
    counts = Counter(spans)
    return [
        f"{span} {below}".strip() if (counts[span] > 1 or not span) and below != span else span
        for span, below in zip(spans, lower, strict=True)
    ]


def _has_second_row(rows: Sequence[NumberedRow], request: Request, where: str) -> bool:
    """Whether `rows[1]` has no figure, but words over columns of figures, and the looks of a header besides."""
    if len(rows) < 4 or any(_FIGURE.match(_text(cell)) for cell in rows[1][1]):
        return False
    upper, lower, *below = _grid(rows[: 2 + _SAMPLE_ROWS], max(width(rows[0][1]), width(rows[1][1])))
    values = [[cell for cell in cells if cell.lower() not in MISSING] for cells in zip(*below, strict=True)]
    figures = [at for at, cells in enumerate(values) if len(cells) > 1 and all(map(_FIGURE.match, cells))]
    worded = [at for at in figures if lower[at].lower() not in MISSING]
    if not worded or len(upper) < 2 or width(rows[1][1]) > max(len(rows[0][1]), *(len(row[1]) for row in rows[2:])):
        return False
    if _is_comment(rows[1][1]):
        return False
    names = _names(upper, lower)
    if any(names[at] != upper[at] for at in worded) or all(_UNIT.fullmatch(lower[at]) for at in worded):
        return True
    if request.verbatim:
        return False
    if any(_DATE.match(values[at][0]) for at in figures) and any(not _DATE.match(values[at][0]) for at in worded):
        return True
    if len(worded) > 1:
        raise InputError(
            f"{where}, line {rows[1][0]} has words over columns of numbers, such as {lower[worded[0]][:40]!r}. If it "
            "belongs to the header, set data.read.header_rows=2, and otherwise data.read.header_rows=1."
        )
    return False


def find_header(top: Sequence[NumberedRow], request: Request, file: InputFile) -> Header | None:
    """`top` begins at `data.read.header_line`, if that is set."""
    count = file.options.header_rows
    named = None if file.options.header_line else named_header(top, request)
    found = next(iter(top), None) if file.options.header_line else named or likely_header(top)
    if found is None:
        return None
    at = [line for line, _ in top].index(found[0])
    if not file.options.header_line and count != 1:
        if starts := [start for start in (at - 2, at - 1) if start >= 0 and _names_the_index(top[start:])]:
            at = starts[0]
        elif at and not named and _is_upper_row(top[at - 1][1], found[1]):
            at, count = at - 1, count or 2
        elif at and count != 3 and _is_lower_row(top[at - 1 : at + 2], is_declared=count == 2):
            # Joined names are of use only if the wanted ones are among them.
            joined = _names(*_grid(top[at - 1 : at + 1], len(found[1])))
            at, count = (at - 1, 2) if not named or request.fits(joined) else (at, 1)
    rows = top[at:]
    if count is None:
        count = 3 if _names_the_index(rows) else 2 if _has_second_row(rows, request, file.name) else 1
    rows = rows[:count]
    if len(rows) == 1:
        return Header(list(rows), _uncommented(rows[0][1]))
    upper, lower, *more = _grid(rows, max(len(cells) for _, cells in rows))
    names = _names(upper, lower)
    return Header(list(rows), [more[0][0], *names[1:]] if more and width(more[0]) == 1 else names)


def _is_upper_row(cells: Sequence[Any], lower: Sequence[Any]) -> bool:
    """As `id,score,` is over `,maths,art`: each has names that the other lacks."""
    has_gap = any(_text(name) and not _text(below) for name, below in zip(cells, lower, strict=False))
    is_words = not any(_FIGURE.match(_text(cell)) for cell in cells)
    return has_gap and is_words and 1 < width(cells) < width(lower) and not _is_comment(cells)


def _is_lower_row(rows: Sequence[NumberedRow], *, is_declared: bool) -> bool:
    """Whether `rows[1]` ends a header of two rows: data follows it, and only the row above tells its names apart."""
    if len(rows) < 3 or width(rows[0][1]) < 2 or _is_comment(rows[0][1]):
        return False
    upper, lower, below = _grid(rows, len(rows[1][1]))
    named = list(filter(None, lower))
    is_needed = is_declared or len(set(named)) < len(named) == len(set(filter(None, _names(upper, lower))))
    return is_needed and any(map(_FIGURE.match, below))


def _names_the_index(rows: Sequence[NumberedRow]) -> bool:
    """pandas writes two levels of names, and then a row with only the name of the index."""
    # In a worksheet, the last of the upper names may be a merged cell.
    if len(rows) < 4 or width(rows[2][1]) != 1 or not 1 < width(rows[0][1]) <= width(rows[1][1]) == width(rows[3][1]):
        return False
    is_words = not any(_FIGURE.match(_text(cell)) for cell in (*rows[1][1], rows[2][1][0]))
    return is_words and any(_FIGURE.match(_text(cell)) for cell in rows[3][1][1:])
