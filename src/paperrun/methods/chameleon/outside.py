"""The audit of a model that is trained elsewhere: poison and queries go out as files, and its labels come back."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.data.examples import Coding
from paperrun.data.tables import Column, read_table
from paperrun.data.tables.labels import plain_names
from paperrun.methods.chameleon.attack import poison_rows
from paperrun.methods.chameleon.records import Records
from paperrun.runner.base import Outputs


def write_poison_and_queries(
    records: Records, coding: Coding, counts: Tensor, queries: Tensor, owners: Tensor, outputs: Outputs
) -> None:
    copied, wrong = poison_rows(counts, records.labels, len(coding.classes))
    poison = {"id": [records.ids[i] for i in copied.tolist()], "label": [coding.classes[i] for i in wrong.tolist()]}
    _write("poison", poison, records.x[copied], coding, outputs)
    asked = {"query": list(range(len(owners))), "id": [records.ids[i] for i in owners.tolist()]}
    _write("queries", asked, queries, coding, outputs)


def _write(stem: str, about: dict[str, list[Any]], x: Tensor, coding: Coding, outputs: Outputs) -> None:
    if len(coding.shape) > 1:
        arrays: dict[str, Any] = {name: np.array(values) for name, values in about.items()}
        np.savez(outputs.artifacts / f"{stem}.npz", x=coding.denormalised(x).numpy(), **arrays)
    else:
        # Not merged into one dict, as a feature may be called `id` or `label` too.
        features = _table_columns(x, coding)
        outputs.write_table(stem, [*about, *features], zip(*about.values(), *features.values(), strict=True))


def _table_columns(x: Tensor, coding: Coding) -> dict[str, list[Any]]:
    sizes = [len(coding.numeric), len(coding.with_gaps), *map(len, coding.categories.values())]
    numbers, flags, *blocks = coding.denormalised(x.double()).split(sizes, 1)
    columns: dict[str, list[Any]] = {}
    for name, values, scale in zip(coding.numeric, numbers.T.numpy(), coding.scale, strict=False):
        # To the digits that float32 has kept, so that a 0 does not come back as 3e-09. Adding 0 drops the sign of -0.
        columns[name] = (values.round(5 - int(np.floor(np.log10(scale)))) + 0).tolist()
    for name, is_missing in zip(coding.with_gaps, flags.T.tolist(), strict=True):
        columns[name] = ["" if missing else value for value, missing in zip(columns[name], is_missing, strict=True)]
    for (name, words), block in zip(coding.categories.items(), blocks, strict=True):
        columns[name] = [words[code] for code in block.argmax(1).tolist()]
    return columns


def read_answers(path: str, count: int, classes: list[str]) -> Tensor:
    """(count,) class indices, from a table of `query` and `label` in any order."""
    table = read_table(path, [Column("query", "integer"), Column("label", "label")])
    queries = table["query"].to_numpy(int)
    answers = pd.Index(classes).get_indexer(plain_names(table["label"]))
    for column, is_bad, problem in (
        ("query", (queries < 0) | (queries >= count), f"is not among the queries 0 to {count - 1}"),
        ("query", table["query"].duplicated().to_numpy(), "is answered twice"),
        ("label", answers < 0, f"is not one of the classes {', '.join(classes[:30])}"),
    ):
        if is_bad.any():
            file, line = table.index[is_bad.argmax()]
            raise InputError(f"{file}, line {line}: the {column} {table[column].iloc[is_bad.argmax()]} {problem}.")
    if len(queries) < count:
        first = np.setdiff1d(np.arange(count), queries)[0]
        raise InputError(f"{path} answers {len(queries):,} of {count:,} queries. The first that it lacks is {first}.")
    return torch.from_numpy(answers[queries.argsort()])


def write_scores(records: Records, coding: Coding, columns: dict[str, Tensor], outputs: Outputs) -> None:
    labels = [coding.classes[label] for label in records.labels.tolist()]
    rows = zip(records.ids, labels, columns["queries"].tolist(), columns["score"].tolist(), strict=True)
    outputs.write_table("scores", ["id", "label", "queries", "score"], sorted(rows, key=lambda row: -row[3]))
