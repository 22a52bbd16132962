"""Graphs as a reader found them, with labels that still have their names."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from paperrun.data.graphs.container import Graphs

Task = Literal["classification", "multilabel", "regression", "links", "nodes"]
# Every reader's name for a node's main label, such as an atom's element, so that a model moves between formats.
NODE_TYPE = "type"


@dataclass(frozen=True)
class NodeLabel:
    """One categorical feature: node v has the value names[codes[v]]."""

    names: list[str]
    codes: Tensor


@dataclass(frozen=True)
class Collection:
    graphs: Graphs
    source: str
    task: Task = "classification"
    # The classes, or the columns of `y`.
    targets: list[str] = field(default_factory=list)
    # (G,) class numbers, or (G, T) floats with NaN where one is missing; (N,) class numbers for `nodes`.
    y: Tensor | None = None
    node_labels: dict[str, NodeLabel] = field(default_factory=dict)
    # Each (N,).
    attributes: dict[str, Tensor] = field(default_factory=dict)
    # Per graph: its name, the split that the data states, and what `assign_splits` orders by.
    ids: list[str] | None = None
    given: NDArray[np.int8] | None = None
    keys: NDArray[np.int64] | None = None
    # The ids of rows that could not be read.
    skipped: list[str] = field(default_factory=list)
    # The name of a TU set whose node labels are bare numbers, which mean something else in any other set.
    numbered_in: str | None = None
    synthetic: bool = False
    subset: str | None = None

    @property
    def names(self) -> list[str]:
        """The ids; without any, numbers from 1, as in the TU format."""
        return self.ids or [str(number + 1) for number in range(len(self.graphs))]

    def select(self, is_kept: NDArray[np.bool_]) -> Self:
        if is_kept.all():
            return self
        numbers = torch.from_numpy(np.flatnonzero(is_kept))
        nodes = self.graphs.node_rows(numbers)
        return replace(
            self,
            graphs=self.graphs.select(numbers),
            y=None if self.y is None else self.y[nodes if self.task == "nodes" else numbers],
            node_labels={name: replace(label, codes=label.codes[nodes]) for name, label in self.node_labels.items()},
            attributes={name: values[nodes] for name, values in self.attributes.items()},
            ids=[name for name, keep in zip(self.names, is_kept, strict=True) if keep],
            given=None if self.given is None else self.given[is_kept],
            keys=None if self.keys is None else self.keys[is_kept],
        )
