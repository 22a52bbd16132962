"""What the readers of a user's tables share: columns, targets and splits."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from paperrun.data.graphs.collection import Task
from paperrun.data.splitting.splits import SplitOptions
from paperrun.data.tables import Column
from paperrun.data.tables.columns import Kind
from paperrun.data.tables.labels import encode, stray_class
from paperrun.data.tables.whole import Table
from paperrun.data.text.record_files import split_columns, split_keys, stated_splits


@dataclass(frozen=True)
class ColumnNames:
    """Each is the option `data.<field>_column`."""

    smiles: str
    id: str
    graph: str
    source: str
    target: str
    node: str
    type: str

    def column(self, role: str, kind: Kind = "label", *, required: bool = True, nullable: bool = False) -> Column:
        return Column(getattr(self, role), kind, required, nullable, f"data.{role}_column")


@dataclass(frozen=True)
class Targets:
    """What a table with one row per graph says about each, besides its structure."""

    task: Task
    names: list[str]
    split: SplitOptions

    @property
    def columns(self) -> list[Column]:
        kinds: dict[Task, Kind] = {"classification": "label", "multilabel": "boolean", "regression": "number"}
        has_several = len(self.names) > 1
        targets = [Column(n, kinds[self.task], nullable=has_several, option="data.label_column") for n in self.names]
        return [*targets, *split_columns(self.split).values()]


def labelled_fields(table: Table, targets: Targets | None, identities: list[str], is_kept: Any) -> dict[str, Any]:
    """The fields of a `Collection` that come from the table's targets and splits."""
    if targets is None:
        return {}
    extra = split_columns(targets.split)
    keys = []
    given: list[int] = []
    for rows, stated in table.chunks:
        keys.append(split_keys(rows, extra, identities[len(given) : len(given) + len(rows)], targets.split.seed))
        given += stated_splits(rows, extra, stated)
    if targets.task == "classification":
        (column,) = targets.names
        kept = np.flatnonzero(is_kept)
        names, y = encode(np.array(table[column], dtype=object)[kept].tolist())
        if stray := stray_class(names, y):
            advice = "Correct it, name another column with data.label_column, or set data.task."
            raise table.bad_value(int(kept[stray[0]]), column, f"{stray[1]} {advice}")
    else:
        names = targets.names
        y = torch.stack([table.floats(name) for name in targets.names], 1)[is_kept]
    return {
        "task": targets.task,
        "targets": names,
        "y": y,
        "keys": np.concatenate(keys)[is_kept],
        "given": np.array(given, dtype=np.int8)[is_kept],
    }
