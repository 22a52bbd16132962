"""Reads files of any supported format, streamed or whole."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from paperrun.common.errors import InputError, first_few
from paperrun.data.tables import values
from paperrun.data.tables.columns import CHUNK_ROWS, Cells, Column, Kind, Request, Understood
from paperrun.data.tables.dates import dates
from paperrun.data.tables.files import InputFile, find_files
from paperrun.data.tables.formats import read_cells
from paperrun.data.tables.numbers import NumberReader
from paperrun.data.tables.options import ReadOptions
from paperrun.data.tables.partitions import with_partition
from paperrun.data.tables.rows import Rows

log = logging.getLogger(__name__)

# The meaning of these depends on the whole column.
_WHOLE_COLUMN_KINDS = ("number", "integer", "date", "boolean")
_MOST_FILES_DESCRIBED = 5
_WIDE = 50


def _converted(file: InputFile, cells: Cells, understood: Understood) -> Rows:
    raw = {column.name: column_cells for column, column_cells in cells.columns.items()}
    rows = Rows(file.name, raw, cells.positions, cells.unit, "plain text" in understood.facts)
    numeric = [column for column in cells.columns if column.kind in ("number", "integer")]
    numbers = NumberReader(rows, numeric, file.options.decimal, understood)
    readers: dict[Kind, Callable[[Column], object]] = {
        "text": lambda column: values.texts(rows, column),
        "label": lambda column: values.labels(rows, column),
        "json": lambda column: values.nested(rows, column, file.options),
        "any": lambda column: values.as_list(raw[column.name]),
        "boolean": lambda column: values.booleans(rows, column),
        "date": lambda column: dates(rows, column, file.options, understood),
        "number": numbers.read,
        "integer": numbers.read,
    }
    rows.columns = {column.name: readers[column.kind](column) for column in cells.columns}
    return rows


def _whole(chunks: list[Cells]) -> list[Cells]:
    def joined(column: Column) -> Any:
        pieces: list[Any] = [one.columns.get(column, [None] * len(one.positions)) for one in chunks]
        if all(not isinstance(piece, list) and piece.type == pieces[0].type for piece in pieces):
            return pa.chunked_array([part for piece in pieces for part in piece.chunks], pieces[0].type)
        return [cell for piece in pieces for cell in values.as_list(piece)]

    if len(chunks) < 2:
        return chunks
    columns = dict.fromkeys(column for chunk in chunks for column in chunk.columns)
    positions = np.concatenate([chunk.positions for chunk in chunks])
    return [Cells({column: joined(column) for column in columns}, positions, chunks[0].unit)]


def _pieces(chunks: Iterator[Cells]) -> Iterator[Cells]:
    for chunk in chunks:
        for start in range(0, len(chunk.positions), CHUNK_ROWS):
            span = slice(start, start + CHUNK_ROWS)
            yield Cells({name: cells[span] for name, cells in chunk.columns.items()}, chunk.positions[span], chunk.unit)


def _read(files: Sequence[InputFile], request: Request, note: Callable[[str], None]) -> Iterator[Rows]:
    """Text is left in Arrow's arrays."""
    total, others = 0, Understood()
    for number, file in enumerate(files):
        understood, count, used = Understood(), 0, {}
        read = partial(read_cells, file, understood=understood)
        chunks = (chunk for chunk in with_partition(file, request, read) if len(chunk.positions))
        for cells in _whole(list(chunks)) if request.is_whole else _pieces(chunks):
            rows = _converted(file, cells, understood)
            count += len(rows)
            used.update(dict.fromkeys(rows.columns))
            yield rows
        total += count
        if number < _MOST_FILES_DESCRIBED:
            facts = ", ".join([*understood.facts, f"columns {first_few(list(used), _WIDE) or 'none'}"])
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


def stream_rows(
    files: Sequence[InputFile],
    columns: Sequence[Column],
    *,
    rest: Kind | None = None,
    verbatim: bool = False,
    note: Callable[[str], None] = log.info,
) -> Iterator[Rows]:
    """The rows, some thousands at a time; a file at a time if numbers, dates or yes/no are asked for.

    Those come as pandas Series, and the other kinds as lists. `note` is told what was understood of each file.
    """
    is_whole = any(kind in _WHOLE_COLUMN_KINDS for kind in (rest, *(column.kind for column in columns)))
    for rows in _read(files, Request(columns, rest, verbatim, is_whole), note):
        rows.columns = {
            name: values.as_list(cells) if isinstance(cells, pa.ChunkedArray | list) else pd.Series(cells, copy=False)
            for name, cells in rows.columns.items()
        }
        yield rows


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
    for rows in _read(find_files(path, options or ReadOptions()), Request(columns, rest, is_whole=True), log.info):
        data = {name: pd.array(c, "str") if isinstance(c, pa.ChunkedArray) else c for name, c in rows.columns.items()}
        # A wide table is joined into blocks, as pandas is slow with many.
        frame = pd.DataFrame(data, copy=len(data) > _WIDE)
        levels, codes = (
            [[rows.file], pd.RangeIndex(rows.positions[-1] + 1)],
            [np.zeros(len(rows), np.int8), rows.positions],
        )
        frame.index = pd.MultiIndex(levels, codes, names=["file", "line"], verify_integrity=False)
        frames.append(frame)
    table = pd.concat(frames) if len(frames) > 1 else frames[0]
    order = list(dict.fromkeys([*(column.name for column in columns if column.name in table), *table]))
    return table if order == list(table) else table[order]
