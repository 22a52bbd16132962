"""CSV and its relatives, and plain text.

Arrow parses every block of well-quoted, equally long rows. It takes a stray quotation mark without a word and cannot
name a line, so the csv module has the top of the file and the other blocks.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from paperrun.common.errors import InputError
from paperrun.data.tables.columns import Cells, Request, Understood
from paperrun.data.tables.encodings import Block, gathered, read_blocks, read_lines
from paperrun.data.tables.files import InputFile
from paperrun.data.tables.grid import Body
from paperrun.data.tables.headers import TOP_ROWS, NumberedRow, find_header, likely_header, named_header
from paperrun.data.tables.values import TEXT

SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
# How a quotation mark is written inside a quoted cell, or "none" if cells are never quoted.
Quoting = Literal["doubled", "backslash", "none"]
_QUOTING_FACTS = {"backslash": ['quotation marks written as \\"'], "none": ["quotation marks read as text"]}
# Stands in for the separator of a file with one column, whose commas are text.
_NO_SEPARATOR = "\x1f"
_TOP_LINES = 2000


def _split(
    lines: Iterable[str], separator: str, quoting: Quoting, first: int = 1, strict: bool = True, is_padded: bool = False
) -> Iterator[NumberedRow]:
    if quoting == "backslash":
        # A backslash before anything else is itself, as in C:\data.
        lines = (re.sub(r'(\\["\\])|\\', lambda found: found[1] or r"\\", line) for line in lines)
    reader = csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_NONE if quoting == "none" else csv.QUOTE_MINIMAL,
        escapechar="\\" if quoting == "backslash" else None,
        strict=strict,
        skipinitialspace=is_padded,
    )
    line = first
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        raise csv.Error(line, error) from error


def _top_rows(lines: list[str], separator: str, quoting: Quoting = "doubled", first: int = 1) -> list[NumberedRow]:
    rows: list[NumberedRow] = []
    with suppress(csv.Error):
        rows.extend(
            islice(_split(lines[first - 1 :], separator, quoting, first, strict=False, is_padded=True), TOP_ROWS)
        )
    return rows


def _separator(lines: list[str], request: Request) -> str:
    if declared := re.fullmatch(r'"?sep=(.)"?\n', lines[0]):
        return declared[1]

    def merit(separator: str) -> tuple[bool, bool, float, int]:
        top = _top_rows(lines, separator)
        named = named_header(top, request)
        line, names = named or likely_header(top) or (0, [])
        below = [len(cells) == len(names) for at, cells in top if at > line and cells]
        return named is not None, len(names) > 1, sum(below) / max(len(below), 1), len(names)

    merits = {mark: merit(mark) for mark in SEPARATORS if mark == "," or any(mark in line for line in lines)}
    best = max(merits, key=lambda separator: merits[separator])
    is_named, has_columns, agreement, _ = merits[best]
    # A header of one name over decimal commas would pass for a title over two columns.
    return best if has_columns and (is_named or agreement > 0 or len(lines) == 1) else _NO_SEPARATOR


def _quoting(file: InputFile, separator: str) -> Quoting:
    """The first way in which the whole file can be read. Tab-separated corpora seldom quote, and often cite."""

    def fits(quoting: Quoting) -> bool:
        with suppress(csv.Error):
            return all(_split(read_lines(file), separator, quoting))
        return False

    if file.options.quotes is False:
        return "none"
    may_be_text = separator == "\t" and not file.options.quotes
    with file.open() as stream:
        pieces = iter(lambda: stream.read(2**20), b"")
        is_in_doubt = any((b'"' if may_be_text else b"\\") in piece for piece in pieces)
    if not is_in_doubt or fits("doubled"):
        return "doubled"
    if any(b'\\"' in block.content for block in read_blocks(file)) and (fits("backslash") or not may_be_text):
        return "backslash"
    return "none" if may_be_text else "doubled"


def _is_well_quoted(block: Block, separator: str) -> bool:
    """Whether quotation marks come in pairs that stand at the edges of cells, or beside each other."""
    if b'"' not in block.content:
        return True
    content = np.frombuffer(block.content, np.uint8)
    marks = np.flatnonzero(content == ord('"'))
    # At either end of the block, a mark stands beside itself.
    beside = content.take(np.concatenate([marks[::2] - 1, marks[1::2] + 1]), mode="clip")
    return len(marks) % 2 == 0 and not beside.tobytes().translate(None, f'{separator}"\n'.encode())


def _parsed(block: Block, separator: str, is_quoted: bool, size: int) -> tuple[pa.Table, np.ndarray] | None:
    """The rows and the line of each, if all have `size` cells."""
    names = [str(number) for number in range(size)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block.content),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block.content) + 1),
            pyarrow.csv.ParseOptions(
                delimiter=separator, quote_char=is_quoted and '"', newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    lines = np.arange(len(table)) + block.numbers.start
    if len(table) < len(block.numbers):
        breaks = sum(pc.count_substring(cells, "\n").to_numpy() for cells in table.columns)
        lines[1:] += np.cumsum(breaks)[:-1]
    return table, lines


def read_delimited(file: InputFile, request: Request, understood: Understood) -> Iterator[Cells]:
    options = file.options
    csv.field_size_limit(int(options.max_line_mb * 1e6))
    first = list(islice(read_lines(file), _TOP_LINES + (options.header_line or 0)))
    if not first:
        return
    separator = understood.separator = options.separator or _separator(first, request)
    quoting = _quoting(file, separator)
    name = "one column" if separator == _NO_SEPARATOR else f"{SEPARATORS.get(separator, repr(separator))}-separated"
    understood.facts += [name, *_QUOTING_FACTS.get(quoting, [])]
    header = find_header(_top_rows(first, separator, quoting, options.header_line or 1), request, file)
    if header is None:
        return
    understood.skip("lines above the header", sum(bool(line.strip()) for line in first[: header.line - 1]))
    # `a, b` in the header means that the space belongs to the separator throughout.
    header_text = first[header.line - 1]
    is_padded = f"{separator} " in header_text and not re.search(rf"{re.escape(separator)}[^ \n]", header_text)
    suits_arrow = not is_padded and quoting != "backslash" and separator.isascii()
    body, size = Body(header, request, file.name, understood, "line"), max(1, len(header.names))

    def by_row(lines: Iterable[str], start: int) -> Iterator[NumberedRow]:
        return _split(lines, separator, quoting, start, is_padded=is_padded)

    try:
        # Title lines are no CSV, and a stray quote in one must not swallow the header.
        top = by_row(first[header.line - 1 :], header.line)
        line, cells = next(row for row in top if row[0] >= header.rows[-1][0])
        start = line + 1 + sum(cell.count("\n") for cell in cells)
        blocks = gathered(read_blocks(file), start, quoting != "none")
        for block in blocks:
            if not suits_arrow or (quoting != "none" and not _is_well_quoted(block, separator)):
                # The block may end inside a cell.
                rest = (line for later in chain([block], blocks) for line in later.lines())
                yield from body.of_rows(by_row(rest, block.numbers.start))
            elif (parsed := _parsed(block, separator, quoting != "none", size)) and body.is_all_data(parsed[0]):
                yield body.of_table(*parsed)
            else:
                yield from body.of_rows(by_row(block.lines(), block.numbers.start))
    except csv.Error as error:
        line, problem = error.args
        fix = "Raise data.read.max_line_mb" if "limit" in str(problem) else "Close or double the quotation mark"
        raise InputError(
            f"{file.name}, line {line}: {problem}. {fix}, or set data.read.quotes=false if no cell is in quotes."
        ) from error
    body.refuse_totals()


def has_header(file: InputFile, request: Request) -> bool:
    """Whether a .txt file is a table, as Excel's "Text (tab delimited)" is."""
    names = next(read_lines(file), "").split("\t")
    return len(names) > 1 and request.fits([name.strip('"\n') for name in names])


def read_plain(file: InputFile, request: Request, understood: Understood) -> Iterator[Cells]:
    """Each line that is not blank is a row."""
    column = request.sole_text_column
    assert column is not None
    understood.facts.append("plain text")
    for block in read_blocks(file):
        lines = enumerate(block.lines(), block.numbers.start)
        kept = {number: line.removesuffix("\n") for number, line in lines if line.strip()}
        understood.skip("blank lines", len(block.numbers) - len(kept))
        yield Cells({column: list(kept.values())}, list(kept))
