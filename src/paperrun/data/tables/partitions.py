"""A partitioned table has some columns only in the names of its folders, as in site=a/year=2024/part-0.parquet."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from urllib.parse import unquote

import pyarrow as pa

from paperrun.data.tables.columns import Cells, Column, Request, canonical
from paperrun.data.tables.files import InputFile
from paperrun.data.tables.values import TEXT

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def with_partition(file: InputFile, request: Request, read: Callable[[Request], Iterator[Cells]]) -> Iterator[Cells]:
    """What `read` gives, and the folders' values for the wanted columns that the file itself lacks."""
    pairs = (folder.split("=", 1) for folder in file.folders if "=" in folder)
    stated = {unquote(name): "" if value == _NO_VALUE else unquote(value) for name, value in pairs}
    by_name = {canonical(name): value for name, value in stated.items()}
    asked = {column: by_name[name] for column in request.columns if (name := column.name_among(by_name)) is not None}
    # A folder's name is no measurement, so year=2024 does not become one more series or bin.
    kind = None if request.rest == "number" else request.rest
    rest = {Column(name, kind, nullable=True): value for name, value in stated.items()} if kind else {}
    columns = [replace(column, required=False) if column in asked else column for column in request.columns]
    for chunk in read(replace(request, columns=columns, is_met_elsewhere=bool(asked))):
        for column, value in (asked | rest).items():
            if canonical(column.name) not in (canonical(found.name) for found in chunk.columns):
                chunk.columns[column] = pa.chunked_array([pa.repeat(pa.scalar(value, TEXT), len(chunk.positions))])
        yield chunk
