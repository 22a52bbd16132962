"""Parquet files and Excel workbooks."""

import re
import shutil
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from paperrun.common.errors import InputError, first_line, suggest
from paperrun.data.tables.columns import CHUNK_ROWS, Cells, Request, Understood
from paperrun.data.tables.compression import check_size
from paperrun.data.tables.files import InputFile
from paperrun.data.tables.grid import Body
from paperrun.data.tables.headers import TOP_ROWS, NumberedRow, find_header, likely_header, named_header, width
from paperrun.data.tables.values import TEXT


@contextmanager
def _seekable(file: InputFile) -> Iterator[IO[bytes]]:
    with file.open() as stream:
        if stream.seekable():
            yield stream
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(stream, copy)
            copy.seek(0)
            yield copy


def _is_period(kind: pa.DataType) -> bool:
    return getattr(kind, "extension_name", None) == "pandas.period"


def _plain(cells: pa.Array) -> pa.ChunkedArray:
    if _is_period(cells.type):
        # Stored as counts since 1970, some of which look like years.
        cells = pa.array(cells.to_pandas().dt.start_time)
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    return pa.chunked_array([cells.cast(TEXT) if cells.type in (pa.string(), pa.string_view()) else cells])


def read_parquet(file: InputFile, request: Request, understood: Understood) -> Iterator[Cells]:
    # Importing this teaches Arrow pandas' periods.
    import pandas.core.arrays.arrow.extension_types  # noqa: F401

    understood.facts.append("Parquet")
    with _seekable(file) as stream:
        try:
            parquet = pq.ParquetFile(stream, buffer_size=0 if request.is_whole else 2**20)
            groups = (parquet.metadata.row_group(i) for i in range(parquet.num_row_groups))
            check_size(file.name, sum(group.total_byte_size for group in groups), file.stored_bytes, file.options)
            # pandas stores an unnamed index as a column. It is no data, unless it holds times or is asked for.
            asked = {column.name for column in request.columns}
            stored = [
                field.name
                for field in parquet.schema_arrow
                if not field.name.startswith("__index_level_")
                or pa.types.is_temporal(field.type)
                or _is_period(field.type)
                or field.name in asked
            ]
            wanted = {column: stored[at] for column, at in request.match(stored, file.name).items()}
            size, done = 2**17 if request.is_whole else CHUNK_ROWS, 0
            for batch in parquet.iter_batches(size, columns=list(dict.fromkeys(wanted.values())), use_threads=False):
                found = dict(zip(batch.schema.names, batch.columns, strict=True))
                positions = np.arange(done + 1, done + len(batch) + 1)
                yield Cells({column: _plain(found[name]) for column, name in wanted.items()}, positions, "row")
                done += len(batch)
        except pa.ArrowException as error:
            raise InputError(f"{file.name} is not a whole Parquet file: {first_line(error)}") from error


def _shown(cell: Any) -> Any:
    """A number that Excel shows with leading zeros is an id, and keeps them."""
    value = cell.value
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    return value


def _rows(sheet: Any) -> Iterator[NumberedRow]:
    # Some programs write a wrong size, at which a read-only sheet would stop.
    sheet.reset_dimensions()
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield number, [_shown(cell) for cell in cells]


def _choose_sheet(workbook: Any, file: InputFile, request: Request) -> Any:
    sheets = {sheet.title: sheet for sheet in workbook.worksheets}
    if name := file.options.sheet:
        if name not in sheets:
            raise InputError(f"{file.name} has no sheet {name!r}. {suggest(name, sheets)}")
        return sheets[name]
    tops = {title: list(islice(_rows(sheet), TOP_ROWS)) for title, sheet in sheets.items()}
    fitting = [title for title, top in tops.items() if named_header(top, request)]
    fitting = fitting or [title for title, top in tops.items() if likely_header(top)]
    if len(fitting) > 1:
        raise InputError(f"{file.name} has data in the sheets {', '.join(fitting)}. Choose with data.read.sheet=NAME.")
    return sheets[fitting[0]] if fitting else workbook.worksheets[0]


@contextmanager
def _open_sheet(file: InputFile, request: Request) -> Iterator[Any]:
    import openpyxl

    with _seekable(file) as stream:
        with zipfile.ZipFile(stream) as archive:
            check_size(file.name, sum(entry.file_size for entry in archive.infolist()), file.stored_bytes, file.options)
        try:
            with warnings.catch_warnings(action="ignore"):
                workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            with closing(workbook):
                yield _choose_sheet(workbook, file, request)
        except InputError:
            raise
        # openpyxl passes on whatever its XML parser and converters raise.
        except (KeyError, ValueError, TypeError, SyntaxError) as error:
            raise InputError(f"{file.name} is not a whole xlsx workbook: {first_line(error)}") from error


def read_workbook(file: InputFile, request: Request, understood: Understood) -> Iterator[Cells]:
    with _open_sheet(file, request) as sheet:
        understood.facts.append(f"sheet {sheet.title!r}")
        start = (file.options.header_line or 1) - 1
        if header := find_header(list(islice(_rows(sheet), start, start + TOP_ROWS)), request, file):
            above = islice(_rows(sheet), header.line - 1)
            understood.skip("rows above the header", sum(width(cells) > 0 for _, cells in above))
            body = Body(header, request, file.name, understood, "row")
            yield from body.of_rows(islice(_rows(sheet), header.rows[-1][0], None))
            body.refuse_totals()


def sheet_rows(file: InputFile) -> list[NumberedRow]:
    """The rows that have cells, filled up to one length."""
    with _open_sheet(file, Request([])) as sheet:
        rows = [row for row in _rows(sheet) if row[1]]
    size = max((len(cells) for _, cells in rows), default=0)
    return [(number, [*cells, *[None] * (size - len(cells))]) for number, cells in rows]
