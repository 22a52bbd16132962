"""CSV and its relatives, and plain text. The csv module splits rows, as it alone can name their lines."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import Any

from paperrun.common.errors import InputError
from paperrun.data.tables.columns import Cells, Request, Understood
from paperrun.data.tables.encodings import read_lines
from paperrun.data.tables.files import InputFile
from paperrun.data.tables.grid import (
    CHUNK_ROWS,
    TOP_ROWS,
    NumberedRow,
    cells_under,
    find_header,
    likely_header,
    named_header,
)

SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
# Stands in for the separator of a file with one column, whose commas are text.
_NO_SEPARATOR = "\x1f"
_TOP_LINES = 2000
_CHUNK_CHARACTERS = 2**18


def _split(lines: Iterable[str], separator: str, **dialect: Any) -> Iterator[NumberedRow]:
    reader = csv.reader(lines, delimiter=separator, **dialect)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {line}: {error}") from error


def _top_rows(lines: list[str], separator: str, quotes: bool = True) -> list[NumberedRow]:
    rows: list[NumberedRow] = []
    with suppress(csv.Error):
        quoting = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
        rows.extend(islice(_split(lines, separator, skipinitialspace=True, quoting=quoting), TOP_ROWS))
    return rows


def _separator(lines: list[str], request: Request, file: InputFile) -> str:
    if file.options.separator:
        return file.options.separator
    if declared := re.fullmatch(r'"?sep=(.)"?\n', lines[0]):
        return declared[1]

    def merit(separator: str) -> tuple[bool, bool, float, int]:
        top = _top_rows(lines, separator)
        named = named_header(top, request)
        line, names = named or likely_header(top) or (0, [])
        below = [len(cells) == len(names) for at, cells in top if at > line and cells]
        return named is not None, len(names) > 1, sum(below) / max(len(below), 1), len(names)

    merits = {separator: merit(separator) for separator in SEPARATORS}
    best = max(merits, key=lambda separator: merits[separator])
    _, has_columns, agreement, _ = merits[best]
    if not has_columns:
        return _NO_SEPARATOR
    # A header of one name over decimal commas would pass for a title over two columns.
    if not merits[best][0] and agreement == 0 and len(lines) > 1:
        return _NO_SEPARATOR
    return best


def _is_well_quoted(file: InputFile, encoding: str, separator: str) -> bool:
    try:
        for _ in _split(read_lines(file, encoding), separator, strict=True):
            pass
    except csv.Error:
        return False
    return True


def read_delimited(file: InputFile, encoding: str, request: Request, understood: Understood) -> Iterator[Cells]:
    csv.field_size_limit(int(file.options.max_line_mb * 1e6))
    with closing(read_lines(file, encoding)) as lines:  # type: ignore[type-var]
        first = list(islice(lines, _TOP_LINES + (file.options.header_line or 0)))
    if not first:
        return
    separator = understood.separator = _separator(first, request, file)
    quotes = file.options.quotes
    if quotes is None:
        # Tab-separated corpora seldom quote, and their sentences often start with a quotation mark.
        quotes = separator != "\t" or _is_well_quoted(file, encoding, separator)
    name = "one column" if separator == _NO_SEPARATOR else f"{SEPARATORS.get(separator, repr(separator))}-separated"
    understood.facts += [name, *([] if quotes else ["quotation marks read as text"])]

    skipped = (file.options.header_line or 1) - 1
    top = [(line + skipped, cells) for line, cells in _top_rows(first[skipped:], separator, quotes)]
    header = find_header(top, request, file.options.header_line)
    if header is None:
        return
    # `a, b` in the header means that the space belongs to the separator throughout.
    header_text = first[header[0] - 1]
    is_padded = f"{separator} " in header_text and not re.search(rf"{re.escape(separator)}[^ \n]", header_text)
    # Title lines are no CSV, and a stray quote in one must not swallow the header.
    body = islice(read_lines(file, encoding), header[0] - 1, None)
    understood.skip("lines above the header", sum(bool(line.strip()) for line in first[: header[0] - 1]))
    dialect = {
        "strict": True,
        "skipinitialspace": is_padded,
        "quoting": csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
    }
    rows = ((line + header[0] - 1, cells) for line, cells in _split(body, separator, **dialect))
    try:
        yield from cells_under(header, rows, request, file.name, understood, unit="line")
    except csv.Error as error:
        line, _, problem = str(error).removeprefix("line ").partition(": ")
        fix = "Raise data.read.max_line_mb" if "limit" in problem else "Close or double the quotation mark"
        raise InputError(
            f"{file.name}, line {int(line) + header[0] - 1}: {problem}. {fix}, or set data.read.quotes=false "
            "if quotation marks are just text."
        ) from error


def has_header(file: InputFile, encoding: str, request: Request) -> bool:
    """Whether a .txt file is a table, as Excel's "Text (tab delimited)" is."""
    with closing(read_lines(file, encoding)) as lines:  # type: ignore[type-var]
        names = next(lines, "").split("\t")
    return len(names) > 1 and request.fits([name.strip('"\n') for name in names])


def read_plain(file: InputFile, encoding: str, request: Request, understood: Understood) -> Iterator[Cells]:
    """Each line that is not blank is a row."""
    column = request.sole_text_column
    assert column is not None
    understood.facts.append("plain text")
    chunk, size = Cells({column: []}, []), 0
    for number, line in enumerate(read_lines(file, encoding), 1):
        if not line.strip():
            understood.skip("blank lines")
            continue
        chunk.columns[column].append(line.removesuffix("\n"))
        chunk.positions.append(number)
        size += len(line)
        if size >= _CHUNK_CHARACTERS or len(chunk.positions) == CHUNK_ROWS:
            yield chunk
            chunk, size = Cells({column: []}, []), 0
    if chunk.positions:
        yield chunk
