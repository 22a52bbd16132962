"""JSON Lines, which is streamed, and whole JSON documents that hold a table."""

import collections
import io
import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from paperrun.common.errors import InputError
from paperrun.data.tables.columns import CHUNK_ROWS, Cells, Column, Request, Understood, canonical
from paperrun.data.tables.encodings import Block, gathered, read_blocks, read_lines
from paperrun.data.tables.files import InputFile
from paperrun.data.tables.json_text import parse_json
from paperrun.data.tables.values import TEXT

_ARROW_TYPES = {str: TEXT, int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def _is_json_lines(file: InputFile) -> bool:
    """By content, since each form is often saved under the other's name."""
    with file.open() as stream:
        if stream.read(256).decode(file.encoding, "ignore").lstrip("\ufeff \t\r\n").startswith("["):
            return False
    top = list(islice(filter(str.strip, read_lines(file)), 2))
    try:
        parse_json(top[0], file.options)
    except (ValueError, IndexError):
        return file.suffix != ".json" and bool(top) and top[0].strip() != "{"
    return len(top) > 1


def _line_records(block: Block, file: InputFile, understood: Understood) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(block.lines(), block.numbers.start):
        if not line.strip():
            understood.skip("blank lines")
            continue
        try:
            yield number, parse_json(line, file.options)
        except ValueError as error:
            problem = f"{error.msg} at character {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            raise InputError(f"{file.name}, line {number} is not valid JSON: {problem}.") from error


def read_document(file: InputFile) -> Any:
    limit = int(file.options.max_document_mb * 1e6)
    try:
        with file.open() as stream:
            text = io.TextIOWrapper(stream, file.encoding).read(limit + 1).removeprefix("\ufeff")
        if len(text) > limit:
            raise ValueError(f"over {limit / 1e6:g} MB; save it as JSON Lines, or raise data.read.max_document_mb")
        document = parse_json(text, file.options) if text.strip() else []
    except InputError:
        raise
    except UnicodeError:
        # Line by line, the same error names its line and the option.
        collections.deque(read_lines(file), maxlen=0)
        raise
    except ValueError as error:
        raise InputError(f"{file.name} is not valid JSON: {error}.") from error
    return document


def _records_in(document: Any, request: Request, where: str) -> list[Any]:
    """A list of records, one wrapped in an object, pandas' columns and split forms, or a single record."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        if all(isinstance(row, list) and len(row) == len(document["columns"]) for row in document["data"]):
            return [dict(zip(map(str, document["columns"]), row, strict=True)) for row in document["data"]]
    if request.fits(list(document)) or not request.columns:
        if any(
            column.kind == "json" and column.name_among(set(map(canonical, document))) for column in request.columns
        ):
            return [document]
        if values and all(isinstance(value, dict) for value in values):
            rows = dict.fromkeys(row for column in values for row in column)
            return [{name: column.get(row) for name, column in document.items()} for row in rows]
        if values and all(isinstance(value, list) for value in values) and (request.columns or len(values) > 1):
            if len({len(value) for value in values}) > 1:
                raise InputError(f"{where} holds columns of different lengths.")
            return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
        if request.columns:
            return [document]
    tables = [
        name for name, value in document.items() if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    if len(tables) > 1:
        raise InputError(f"{where} holds several tables ({', '.join(tables)}). Save each in a file of its own.")
    if tables:
        return document[tables[0]]
    return values if values and all(isinstance(value, dict) for value in values) else [document]


def chunks_of(records: Iterable[tuple[int, Any]], request: Request, where: str, unit: str) -> Iterator[Cells]:
    matches: dict[tuple[str, ...], dict[Column, str]] = {}
    records = iter(records)
    while batch := list(islice(records, CHUNK_ROWS)):
        chunk = Cells({}, [position for position, _ in batch], unit)
        for row, (position, record) in enumerate(batch):
            if isinstance(record, str) and (sole := request.sole_text_column):
                record = {sole.name: record}
            if not isinstance(record, dict):
                raise InputError(f"{where}, {unit} {position} is not an object with named fields.")
            keys = tuple(record)
            if keys not in matches:
                found = request.match(keys, f"{where}, {unit} {position}")
                matches[keys] = {column: keys[at] for column, at in found.items()}
            for column, key in matches[keys].items():
                if column not in chunk.columns:
                    chunk.columns[column] = [None] * len(batch)
                chunk.columns[column][row] = record[key]
        yield chunk


def _flat_records(block: Block, file: InputFile, request: Request) -> Cells | None:
    """Parsed by Arrow, if every line has the fields of the first, with its types, and nothing nested."""
    try:
        first = parse_json(next(block.lines()), file.options)
        names = list(first)
        wanted = {column: names[at] for column, at in request.match(names, file.name).items()}
        types = {name: _ARROW_TYPES[type(value)] for name, value in first.items()}
        types |= {name: pa.float64() for c, name in wanted.items() if c.kind == "number" and types[name] == pa.int64()}
        table = pyarrow.json.read_json(
            pa.BufferReader(block.content),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(block.content) + 1),
            pyarrow.json.ParseOptions(explicit_schema=pa.schema(types), unexpected_field_behavior="error"),
        )
        table.validate(full=True)
    except (ValueError, KeyError, TypeError, AttributeError, StopIteration):
        return None
    columns = {column: table[name] for column, name in wanted.items()}
    for column, cells in columns.items():
        # Arrow does not tell an absent field from null, nor keep a long whole number among fractions.
        is_number = column.kind == "number"
        if (cells.null_count and not (is_number and column.nullable)) or (cells.type == pa.float64() and not is_number):
            return None
    return Cells(columns, np.arange(len(table)) + block.numbers.start) if len(table) == len(block.numbers) else None


def read_json(file: InputFile, request: Request, understood: Understood) -> Iterator[Cells]:
    if not _is_json_lines(file):
        understood.facts.append("JSON")
        records = _records_in(read_document(file), request, file.name)
        yield from chunks_of(enumerate(records, 1), request, file.name, "record")
        return
    understood.facts.append("JSON Lines")
    for block in gathered(read_blocks(file)):
        flat = _flat_records(block, file, request)
        yield from [flat] if flat else chunks_of(_line_records(block, file, understood), request, file.name, "line")
