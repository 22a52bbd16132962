"""JSON Lines, which is streamed, and whole JSON documents that hold a table."""

import collections
import io
import json
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from typing import Any

from paperrun.common.errors import InputError
from paperrun.data.tables.columns import Cells, Column, Request, Understood
from paperrun.data.tables.encodings import read_lines
from paperrun.data.tables.files import InputFile
from paperrun.data.tables.grid import CHUNK_ROWS
from paperrun.data.tables.json_text import parse_json


def _is_json_lines(file: InputFile, encoding: str) -> bool:
    """By content, since each form is often saved under the other's name."""
    with file.open() as stream:
        if stream.read(256).decode(encoding, "ignore").lstrip("\ufeff \t\r\n").startswith("["):
            return False
    with closing(read_lines(file, encoding)) as lines:  # type: ignore[type-var]
        top = list(islice((line for line in lines if line.strip()), 2))
    try:
        parse_json(top[0], file.options)
    except (ValueError, IndexError):
        return file.suffix != ".json" and bool(top) and top[0].strip() != "{"
    return len(top) > 1


def _line_records(file: InputFile, encoding: str, understood: Understood) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(read_lines(file, encoding), 1):
        if not line.strip():
            understood.skip("blank lines")
            continue
        try:
            yield number, parse_json(line, file.options)
        except ValueError as error:
            problem = f"{error.msg} at character {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            raise InputError(f"{file.name}, line {number} is not valid JSON: {problem}.") from error


def read_document(file: InputFile, encoding: str) -> Any:
    limit = int(file.options.max_document_mb * 1e6)
    try:
        with file.open() as stream:
            text = io.TextIOWrapper(stream, encoding).read(limit + 1).removeprefix("\ufeff")
        if len(text) > limit:
            raise ValueError(f"over {limit / 1e6:g} MB; save it as JSON Lines, or raise data.read.max_document_mb")
        document = parse_json(text, file.options) if text.strip() else []
    except InputError:
        raise
    except UnicodeError:
        # Line by line, the same error names its line and the option.
        collections.deque(read_lines(file, encoding), maxlen=0)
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
        if any(column.kind == "json" and column.name in document for column in request.columns):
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


def _chunks(records: Iterable[tuple[int, Any]], request: Request, where: str, unit: str) -> Iterator[Cells]:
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


def read_json(file: InputFile, encoding: str, request: Request, understood: Understood) -> Iterator[Cells]:
    if _is_json_lines(file, encoding):
        understood.facts.append("JSON Lines")
        return _chunks(_line_records(file, encoding, understood), request, file.name, "line")
    understood.facts.append("JSON")
    return _chunks(
        enumerate(_records_in(read_document(file, encoding), request, file.name), 1), request, file.name, "record"
    )
