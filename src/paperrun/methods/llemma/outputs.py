"""Generations that can be scored again, proofs, and accuracy by kind of problem."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from paperrun.common.errors import InputError
from paperrun.common.files import write_json_lines
from paperrun.common.plotting import panels
from paperrun.data.tables import Column, ReadOptions, find_files, stream_rows
from paperrun.methods.llemma.exemplars import Problem
from paperrun.runner.base import Outputs


def read_generations(path: Path, problems: Sequence[Problem]) -> dict[int, dict[str, Any]]:
    """By the problem's position."""
    positions = {(problem.id, problem.text): at for at, problem in enumerate(problems)}
    written = {}
    columns = [Column("id"), Column("problem"), Column("texts", "any"), Column("shots", "any")]
    for rows in stream_rows(find_files(path, ReadOptions()), columns):
        cells = (rows.columns[column.name] for column in columns)
        for at, (name, text, texts, shots) in enumerate(zip(*cells, strict=True)):
            are_texts = isinstance(texts, list) and texts and all(isinstance(entry, str) for entry in texts)
            if not (are_texts and isinstance(shots, int)):
                raise rows.bad_value(at, "texts", "is not a list of texts beside a number of shots.")
            if (name, text) not in positions:
                raise InputError(f"{path} answers a problem {name!r} that this data does not have. Use the run's data.")
            written[positions[name, text]] = {"texts": texts, "shots": shots}
    return written


def write_answers(task: str, rows: Sequence[dict[str, Any]], problems: Sequence[Problem], outputs: Outputs) -> None:
    write_json_lines(outputs.artifacts / f"{task}.jsonl", rows)
    names = ["id", "problem", "answer", "majority", "gold"]
    outputs.write_table(task, names, ([row[name] for name in names] for row in rows))
    groups = defaultdict(list)
    by_id = {problem.id: problem for problem in problems}
    for row in rows:
        for kind in ("subject", "level"):
            if "scores" in row and (name := getattr(by_id[row["id"]], kind)):
                groups[kind, name].append(row["scores"]["accuracy"])
    if groups:
        shares = ([*key, len(accuracies), statistics.fmean(accuracies)] for key, accuracies in sorted(groups.items()))
        outputs.write_table(f"{task}_by_group", ["kind", "group", "problems", "accuracy"], shares)


def draw_perplexities(path: Path, perplexities: dict[str, float]) -> None:
    with panels(path, 1, size=(5, 1.2 + 0.3 * len(perplexities))) as (axis,):
        axis.bar_label(axis.barh(list(perplexities), list(perplexities.values())), fmt=" %.1f")
        axis.invert_yaxis()
        axis.margins(x=0.15)
        axis.set(xlabel="perplexity of held-out text")
