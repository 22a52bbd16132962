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
from paperrun.spreadsheets import write_csv


def read_generations(path: Path, problems: Sequence[Problem]) -> dict[int, dict[str, Any]]:
    """By the problem's position."""
    positions, written = {(own.id, own.text): at for at, own in enumerate(problems)}, {}
    columns = [Column("id"), Column("problem"), Column("texts", "any"), Column("shots", "any")]
    for rows in stream_rows(find_files(path, ReadOptions()), columns):
        for at, (name, text, texts, shots) in enumerate(zip(*(rows.columns[own.name] for own in columns), strict=True)):
            if not (
                isinstance(texts, list)
                and texts
                and all(isinstance(own, str) for own in texts)
                and isinstance(shots, int)
            ):
                raise rows.bad_value(at, "texts", "is not a list of texts beside a number of shots.")
            if (name, text) not in positions:
                raise InputError(f"{path} answers a problem {name!r} that this data does not have. Use the run's data.")
            written[positions[name, text]] = {"texts": texts, "shots": shots}
    return written


def write_answers(task: str, rows: Sequence[dict[str, Any]], problems: Sequence[Problem], outputs: Outputs) -> None:
    write_json_lines(outputs.artifacts / f"{task}.jsonl", rows)
    names = ["id", "problem", "answer", "majority", "gold"]
    write_csv(outputs.artifacts / f"{task}.csv", names, ([row[name] for name in names] for row in rows))
    groups, by_id = defaultdict(list), {own.id: own for own in problems}
    for row in rows:
        for kind in ("subject", "level"):
            if "scores" in row and (name := getattr(by_id[row["id"]], kind)):
                groups[kind, name].append(row["scores"]["accuracy"])
    if groups:
        shares = ([*key, len(own), statistics.fmean(own)] for key, own in sorted(groups.items()))
        write_csv(outputs.artifacts / f"{task}_by_group.csv", ["kind", "group", "problems", "accuracy"], shares)


def draw_perplexities(path: Path, perplexities: dict[str, float]) -> None:
    with panels(path, 1, size=(5, 1.2 + 0.3 * len(perplexities))) as (axis,):
        axis.bar_label(axis.barh(list(perplexities), list(perplexities.values())), fmt=" %.1f")
        axis.invert_yaxis()
        axis.margins(x=0.15)
        axis.set(xlabel="perplexity of held-out text")
