"""The test sets of WikiTableQuestions, TabFact and FeTaQA, from their official files."""

import csv
import functools
import io
import json
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from paperrun.common.errors import InputError, first_line
from paperrun.data.tables import Column, ReadOptions, find_files, stream_rows
from paperrun.methods.chain_of_table.solving import Question
from paperrun.methods.chain_of_table.table import Table


@contextmanager
def _members(path: Path) -> Iterator[Callable[[str], str]]:
    """Reads a repository's files out of its zip archive, whatever the folder at its top is called."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = {key: name for name in archive.namelist() for key in (name, name.partition("/")[2])}
            yield lambda name: archive.read(names[name]).decode()
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise InputError(f"{path} is not the official archive: {type(error).__name__} {first_line(error)}") from error


def _unescaped(text: str) -> str:
    return re.sub(r"\\([np\\])", lambda found: {"n": "\n", "p": "|"}.get(found[1], "\\"), text)


def wikitq(path: Path, options: ReadOptions) -> list[Question]:
    with _members(path) as read:

        @functools.cache
        def table(name: str) -> Table:
            return Table.of(list(csv.reader(io.StringIO(read(name), newline=""), escapechar="\\", doublequote=False)))

        def listed(text: str) -> tuple[str, ...]:
            return tuple(map(_unescaped, text.split("|")))

        lines = read("tagged/data/pristine-unseen-tables.tagged").split("\n")
        return [
            Question(
                table(row["context"]),
                _unescaped(row["utterance"]),
                "answer",
                row["id"],
                listed(row["targetValue"]),
                listed(row["targetCanon"]),
            )
            for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
        ]


def _statement(table: Table, text: str, name: str, label: object) -> Question:
    return Question(table, text, "verify", name, ("yes" if label else "no",))


def tabfact_official(path: Path, options: ReadOptions) -> list[Question]:
    """The small test split, whose statements are lemmatised."""
    with _members(path) as read:
        examples = json.loads(read("tokenized_data/test_examples.json"))
        questions = []
        for name in json.loads(read("data/small_test_id.json")):
            if name in examples:
                statements, labels, caption = examples[name]
                table = Table.of(
                    [line.split("#") for line in re.split(r"\r?\n", read(f"data/all_csv/{name}")) if line], caption
                )
                questions += [_statement(table, text, f"{name}#{at}", labels[at]) for at, text in enumerate(statements)]
        return questions


def _records(path: Path, options: ReadOptions, *names: str) -> Iterator[tuple[Any, ...]]:
    files = find_files(path, options)
    # The authors' archive also has the statements in a cleaned form.
    files = [file for file in files if file.name.endswith("/test.jsonl")] or files
    for rows in stream_rows(files, [Column(name, "any") for name in names]):
        yield from zip(*(rows.columns[name] for name in names), strict=True)


def tabfact(path: Path, options: ReadOptions) -> list[Question]:
    records = enumerate(_records(path, options, "table_text", "table_caption", "statement", "label"))
    return [
        _statement(Table.of(grid, caption), text, f"test-{at}", label) for at, (grid, caption, text, label) in records
    ]


def fetaqa(path: Path, options: ReadOptions) -> list[Question]:
    records = _records(
        path, options, "table_array", "table_page_title", "table_section_title", "question", "feta_id", "answer"
    )
    return [
        Question(Table.of(grid, f"{page}, {section}"), text, "sentence", str(name), (answer,))
        for grid, page, section, text, name, answer in records
    ]
