"""Problems and theorems, from files in the layouts of MATH, GSM8K and miniF2F, or generated."""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from paperrun.common.errors import InputError
from paperrun.common.seeding import derive_seed
from paperrun.data.splitting.splits import SPLIT_NAMES
from paperrun.data.tables import Column, ReadOptions, Rows, find_files, stream_rows
from paperrun.data.tables.columns import role_column
from paperrun.methods.llemma.exemplars import Problem
from paperrun.methods.llemma.grading import last_boxed, stated_number
from paperrun.methods.llemma.lean import has_name

_PROBLEM_COLUMNS = ("problem", "question", "solution", "answer", "id", "unique_id", "subject", "type", "level")
# {role: the user's name for its column, if any}
Renamed = Mapping[str, str | None] | None


class Theorem(NamedTuple):
    name: str
    statement: str


def _records(
    paths: Sequence[Path], options: ReadOptions, columns: dict[str, Column]
) -> Iterator[tuple[Rows, int, dict[str, str]]]:
    """Each row's cells by their roles, which are the keys of `columns`."""
    for rows in stream_rows([file for path in paths for file in find_files(path, options)], list(columns.values())):
        found = {role: rows.columns[column.name] for role, column in columns.items() if column.name in rows.columns}
        for at in range(len(rows)):
            yield rows, at, {role: (cells[at] or "").strip() for role, cells in found.items()}


def read_problems(paths: Sequence[Path], options: ReadOptions, renamed: Renamed = None) -> list[Problem]:
    """A worked `answer` that ends in `#### n`, as in GSM8K, is the solution. Without an answer, it is the last box."""
    problems: dict[str, Problem] = {}
    columns = {role: role_column(role, (renamed or {}).get(role), required=False) for role in _PROBLEM_COLUMNS}
    for rows, at, row in _records(paths, options, columns):
        text = row.get("problem") or row.get("question")
        if not text:
            raise rows.error(at, columns["problem"].name, "there is no problem. data.problem_column names its column.")
        solution = row.get("solution", "")
        answer = row.get("answer") or None
        if answer and not solution and (number := stated_number(answer)):
            without_calculator = re.sub("<<.*?>>", "", answer)
            solution = re.sub(r"\s*####.*", f" The answer is {number}.", without_calculator)
            answer = number
        name = row.get("id") or row.get("unique_id") or str(len(problems))
        if name in problems:
            raise rows.error(at, columns["id"].name, f"{name!r} is there twice.")
        subject = row.get("subject") or row.get("type", "")
        problems[name] = Problem(text, solution, answer or last_boxed(solution), name, subject, row.get("level", ""))
    return list(problems.values())


def read_theorems(paths: Sequence[Path], options: ReadOptions, split: str, renamed: Renamed = None) -> list[Theorem]:
    """If the rows say which split they are in, only those of `split`."""
    theorems: list[Theorem] = []
    columns = {"statement": role_column("statement", (renamed or {}).get("statement"))}
    columns |= {name: Column(name, required=False, nullable=True) for name in ("full_name", "split")}
    for rows, at, row in _records(paths, options, columns):
        if not has_name(row["statement"]):
            raise rows.bad_value(at, columns["statement"].name, "does not start with theorem, lemma or example.")
        stated = SPLIT_NAMES.get((row.get("split") or split).lower())
        if stated is None:
            raise rows.bad_value(at, "split", "is not train, validation or test.")
        if stated == SPLIT_NAMES[split]:
            statement = re.sub(r"\s*:=\s*(?:by\s*)?(?:sorry)?$", "", row["statement"])
            theorems.append(Theorem(row.get("full_name") or str(len(theorems)), statement))
    if not theorems:
        raise InputError(f"{paths[0]} has no theorem in data.theorem_split={split}.")
    return theorems


def word_problems(split: str, count: int) -> list[Problem]:
    """Two steps of arithmetic. The splits differ in their first number, so none shares a problem with another."""
    problems = []
    for number in range(count):
        draws = random.Random(derive_seed("word problem", split, number))
        boxes = draws.randrange(3 if split == "test" else 2, 20, 2)
        each = draws.randint(2, 9)
        things = draws.choice(("pens", "eggs", "nails"))
        change = draws.randint(1, boxes * each - 1)
        total = boxes * each
        verb, sign, result = draws.choice((("added", "+", total + change), ("taken out", "-", total - change)))
        text = f"There are {boxes} boxes of {each} {things}. Then {change} are {verb}. How many {things} are there now?"
        working = f"There were {boxes} * {each} = {total}. Now there are {total} {sign} {change} = {result}."
        solution = f"{working} The answer is {result}."
        problems.append(Problem(text, solution, str(result), str(number)))
    return problems
