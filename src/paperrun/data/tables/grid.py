"""What CSV files and worksheets share: a header somewhere near the top, and rows under it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from paperrun.common.errors import InputError
from paperrun.data.tables.columns import Cells, Request, Understood

# (line, cells)
NumberedRow = tuple[int, Sequence[Any]]
TOP_ROWS = 100
CHUNK_ROWS = 2048
_TOTALS = re.compile(r"((grand |sub)?totals?|summe|gesamt):?", re.IGNORECASE)


def filled(cells: Sequence[Any]) -> int:
    return sum(cell is not None and bool(str(cell).strip()) for cell in cells)


def width(cells: Sequence[Any]) -> int:
    """Without trailing empty cells."""
    size = len(cells)
    while size and (cells[size - 1] is None or not str(cells[size - 1]).strip()):
        size -= 1
    return size


def uncommented(cells: Sequence[Any]) -> list[Any]:
    """NumPy writes its header as a comment."""
    return [re.sub("^# (?!of )", "", cells[0]) if isinstance(cells[0], str) else cells[0], *cells[1:]] if cells else []


def named_header(top: Sequence[NumberedRow], request: Request) -> NumberedRow | None:
    """The first row with the wanted names. A title that happens to be such a name gives way to a wider row."""
    fitting = [row for row in top if request.fits(uncommented(row[1]))]
    if len(fitting) > 1 and width(fitting[0][1]) == 1 and width(fitting[1][1]) > 1:
        return fitting[1]
    return fitting[0] if fitting else None


def _is_comment(cells: Sequence[Any]) -> bool:
    """`#` and `# of wins` are common names of a first column."""
    return str(cells[0]).startswith("#") and not (width(cells) > 1 and re.fullmatch(r"#|# ?of .*", str(cells[0])))


def likely_header(top: Sequence[NumberedRow]) -> NumberedRow | None:
    """The first row as wide as most, for when no names are known."""
    rows = [row for row in top if filled(row[1])]
    rows = [row for row in rows if not _is_comment(row[1])] or rows
    if not rows:
        return None
    widths = Counter(width(cells) for _, cells in rows)
    usual = max(widths, key=lambda size: (widths[size], size))
    return next(row for row in rows if width(row[1]) >= usual)


def find_header(top: Sequence[NumberedRow], request: Request, header_line: int | None) -> NumberedRow | None:
    if header_line is not None:
        return next((row for row in top if row[0] >= header_line), None)
    return named_header(top, request) or likely_header(top)


def cells_under(
    header: NumberedRow, rows: Iterable[NumberedRow], request: Request, where: str, understood: Understood, *, unit: str
) -> Iterator[Cells]:
    """`rows` is the whole file. Rows of a worksheet may stop early; those of a CSV file may not."""
    header_line, names = header
    positions = request.match(uncommented(names), where)
    size = width(names)
    lines: list[int] = []
    kept: list[Sequence[Any]] = []

    def chunk() -> Cells:
        return Cells({column: [cells[at] for cells in kept] for column, at in positions.items()}, lines, unit)

    for line, cells in rows:
        if line <= header_line:
            understood.skip(f"{unit}s above the header", int(line < header_line and filled(cells) > 0))
            continue
        first = cells[0] if cells else None
        if (first is None or not str(first).strip()) and not filled(cells):
            understood.skip("empty rows")
            continue
        if size > 1 and cells == names:
            understood.skip("repeated headers")
            continue
        if len(cells) != size:
            if str(first).startswith("#") and width(cells) < size and unit == "line":
                understood.skip("comments")
                continue
            if width(cells) > size or (len(cells) < size and unit == "line"):
                may_hold_separator = unit == "line" and len(cells) > size
                hint = " Put quotes around a cell that contains the separator." if may_hold_separator else ""
                raise InputError(
                    f"{where}, {unit} {line} has {width(cells)} cells, and the header on {unit} {header_line} "
                    f"has {size}.{hint} If the header is elsewhere, set data.read.header_line."
                )
            cells = [*cells, *[None] * (size - len(cells))]
        if len(kept) == CHUNK_ROWS:
            yield chunk()
            lines, kept = [], []
        lines.append(line)
        kept.append(cells)
    if kept:
        if size > 1 and not request.verbatim and _TOTALS.fullmatch(str(kept[-1][0]).strip()):
            raise InputError(
                f"{where}, {unit} {lines[-1]} looks like a row of totals. Delete it, or move it up if it is data."
            )
        yield chunk()
