"""Graphs whose anomalies differ only in how smooth the node types are along the edges."""

from typing import Annotated, Any

import torch
from pydantic import Field

from paperrun.common.seeding import generator
from paperrun.data.graphs import Collection, GraphData, Graphs, NodeLabel
from paperrun.data.graphs.collection import NODE_TYPE
from paperrun.data.graphs.selection import ANOMALY_CLASSES
from paperrun.options import Count, Natural, checked

Fraction = Annotated[float, Field(gt=0, lt=1)]
_NODES_PER_TYPE = (8, 16)
_EDGES_PER_NODE = 2


class MixedGraphs(GraphData):
    """Each graph has equally many nodes of two types, so no count of nodes or edges tells the classes apart.

    A pair of nodes is drawn as an edge with the weight `mixing` if their types differ, and 1 - `mixing` if not.
    """

    @checked
    def __init__(
        self, *, normal: Count, anomalous: Count, mixing: tuple[Fraction, Fraction], seed: Natural, **shared: Any
    ) -> None:
        super().__init__(**shared)
        self.counts = (normal, anomalous)
        self.mixing = mixing
        self.seed = seed

    def read_graphs(self) -> Collection:
        draw = generator(self.seed, "mixed graphs")
        y = torch.repeat_interleave(torch.tensor(self.counts))
        y = y[torch.randperm(len(y), generator=draw)]
        sizes = 2 * torch.randint(_NODES_PER_TYPE[0], _NODES_PER_TYPE[1] + 1, y.shape, generator=draw)
        edges = []
        start = 0
        for size, label in zip(sizes.tolist(), y.tolist(), strict=True):
            pairs = torch.triu_indices(size, size, 1)
            mixing = self.mixing[label]
            # Types alternate, so a pair is mixed if its sum is odd.
            weights = torch.where(pairs.sum(0) % 2 == 1, mixing, 1 - mixing)
            edges.append(start + pairs[:, weights.multinomial(_EDGES_PER_NODE * size, generator=draw)])
            start += size
        return Collection(
            Graphs.from_edges(sizes, torch.cat(edges, 1)),
            "generated",
            targets=ANOMALY_CLASSES,
            y=y,
            node_labels={NODE_TYPE: NodeLabel(["first", "second"], torch.arange(start) % 2)},
            synthetic=True,
        )
