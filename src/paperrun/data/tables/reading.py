"""Reads files of any supported format, streamed or whole."""

import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from paperrun.common.errors import InputError
from paperrun.data.tables import values
from paperrun.data.tables.binary_formats import read_parquet, read_workbook
from paperrun.data.tables.columns import Cells, Column, Kind, Request, Understood
from paperrun.data.tables.dates import dates
from paperrun.data.tables.delimited import has_header, read_delimited, read_plain
from paperrun.data.tables.encodings import detect_encoding
from paperrun.data.tables.files import FORMATS, InputFile, find_files
from paperrun.data.tables.json_records import read_json
from paperrun.data.tables.numbers import NumberReader
from paperrun.data.tables.options import ReadOptions
from paperrun.data.tables.rows import Rows

log = logging.getLogger(__name__)

_REFUSED = {
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): "a pickle, which can run code and is never loaded",
    (b"\xd0\xcf\x11\xe0",): "an old or encrypted Excel workbook",
    (b"%PDF-",): "a PDF",
    (b"version https://git-lfs",): "a Git LFS pointer, not the data itself",
}
# The meaning of these depends on the whole column.
_WHOLE_COLUMN_KINDS = ("number", "integer", "date", "boolean")
_MOST_FILES_DESCRIBED = 5


def _cells(file: InputFile, request: Request, understood: Understood) -> Iterator[Cells]:
    with file.open() as stream:
        head = stream.read(32)
    for magic, what in _REFUSED.items():
        if head.startswith(magic):
            raise InputError(f"{file.name} is {what}. Give CSV, JSON, Parquet, xlsx or plain text.")
    if not head:
        return iter(())
    named = file.options.format or FORMATS.get(file.suffix, "text")
    if named == "parquet" or head.startswith(b"PAR1\x15"):
        return read_parquet(file, request, understood)
    if named == "xlsx" or head.startswith(b"PK\x03\x04"):
        return read_workbook(file, request, understood)
    encoding = detect_encoding(file)
    understood.facts.append(encoding)
    if named == "json":
        return read_json(file, encoding, request, understood)
    if (
        named == "text"
        and request.sole_text_column
        and (file.options.format or not has_header(file, encoding, request))
    ):
        return read_plain(file, encoding, request, understood)
    return read_delimited(file, encoding, request, understood)


def _converted(file: InputFile, cells: Cells, understood: Understood) -> Rows:
    raw = {column.name: column_cells for column, column_cells in cells.columns.items()}
    rows = Rows(file.name, raw, cells.positions, cells.unit, "plain text" in understood.facts)
    numeric = [column for column in cells.columns if column.kind in ("number", "integer")]
    numbers = NumberReader(rows, numeric, file.options.decimal, understood)
    readers: dict[Kind, Callable[[Column], object]] = {
        "text": lambda column: values.texts(rows, column),
        "label": lambda column: values.labels(rows, column),
        "json": lambda column: values.nested(rows, column, file.options),
        "any": lambda column: raw[column.name],
        "boolean": lambda column: values.booleans(rows, column),
        "date": lambda column: dates(rows, column, file.options.date_order, understood),
        "number": numbers.read,
        "integer": numbers.read,
    }
    rows.columns = {column.name: readers[column.kind](column) for column in cells.columns}
    return rows


def _joined(chunks: Iterator[Cells]) -> Iterator[Cells]:
    whole = next(chunks, None)
    if whole is not None:
        for chunk in chunks:
            for column in chunk.columns | whole.columns:
                whole.columns.setdefault(column, [None] * len(whole.positions))
                whole.columns[column] += chunk.columns.get(column) or [None] * len(chunk.positions)
            whole.positions += chunk.positions
        yield whole


def stream_rows(
    files: Sequence[InputFile],
    columns: Sequence[Column],
    *,
    rest: Kind | None = None,
    verbatim: bool = False,
    note: Callable[[str], None] = log.info,
) -> Iterator[Rows]:
    """The rows, some thousands at a time; a file at a time if numbers, dates or yes/no are asked for.

    `note` is told what was understood of each file.
    """
    request = Request(columns, rest, verbatim)
    needs_whole = any(kind in _WHOLE_COLUMN_KINDS for kind in (rest, *(column.kind for column in columns)))
    total, others = 0, Understood()
    for number, file in enumerate(files):
        understood, count, used = Understood(), 0, {}
        chunks = _cells(file, request, understood)
        for cells in _joined(chunks) if needs_whole else chunks:
            rows = _converted(file, cells, understood)
            count += len(rows)
            used.update(dict.fromkeys(rows.columns))
            yield rows
        total += count
        if number < _MOST_FILES_DESCRIBED:
            facts = ", ".join([*understood.facts, f"columns {', '.join(used) or 'none'}"])
            note(f"Read {count:,} rows from {file.name} ({facts}){_skipped(understood)}")
        else:
            for what, skipped in understood.skipped.items():
                others.skip(what, skipped)
    if len(files) > _MOST_FILES_DESCRIBED:
        note(f"Read {len(files) - _MOST_FILES_DESCRIBED:,} more files, making {total:,} rows{_skipped(others)}")
    if not total:
        likewise = " So are the others." if len(files) > 1 else ""
        raise InputError(f"{files[0].name} is empty: it has no rows of data.{likewise}")


def _skipped(understood: Understood) -> str:
    counts = ", ".join(f"{count:,} {what}" for what, count in understood.skipped.items())
    return f"; skipped {counts}" if counts else ""


def read_table(
    path: str | Path | pd.DataFrame,
    columns: Sequence[Column],
    options: ReadOptions | None = None,
    *,
    rest: Kind | None = None,
) -> pd.DataFrame:
    """A file, glob, folder or DataFrame as one table, with `columns` first and, if `rest` gives their kind, all others.

    The index is (file, line), so that a caller's own checks can name where a bad row is.
    """
    frames = []
    for rows in stream_rows(find_files(path, options or ReadOptions()), columns, rest=rest):
        frame = pd.DataFrame(rows.columns)
        frame.index = pd.MultiIndex.from_product([[rows.file], rows.positions], names=["file", "line"])
        frames.append(frame)
    table = pd.concat(frames)
    asked = [column.name for column in columns if column.name in table]
    return table[[*asked, *(name for name in table if name not in asked)]]
