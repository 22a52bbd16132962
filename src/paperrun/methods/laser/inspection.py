"""The diagnostics and the picture of a run's rewiring, from a sample of its evaluated graphs."""

import statistics
from collections.abc import Sequence
from pathlib import Path

import torch

from paperrun.data.graphs import GraphData
from paperrun.methods.laser.adjacency import Edges
from paperrun.methods.laser.diagnostics import diagnose
from paperrun.methods.laser.figures import save_rewired
from paperrun.runner.base import Outputs, Scores

# Resistances and all-pairs distances need n x n arrays, of 72 MB each at this size.
MAX_NODES = 3000


class Inspection:
    def __init__(self, data: GraphData, numbers: Sequence[int], count: int) -> None:
        """Looks at up to `count` of the graphs `numbers`, evenly spaced."""
        self.data = data
        count = min(count, len(numbers))
        self.numbers = [numbers[i * len(numbers) // count] for i in range(count)]
        self.facts = [self._diagnose(number) for number in self.numbers]
        self.names = list(dict.fromkeys(name for facts in self.facts for name in facts))

    def _graph(self, number: int) -> tuple[Edges, Edges, Edges, int]:
        """The input's edges, the added ones, their types, and the number of nodes."""
        graph = self.data.graphs.select(torch.tensor([number]))
        added = graph.edge_sets["added"]
        return graph.edge_index.numpy(), added.index.numpy(), added.values["type"].numpy(), graph.num_nodes

    def _diagnose(self, number: int) -> dict[str, float]:
        edges, added, _, size = self._graph(number)
        return diagnose(edges, added, size, dense=size <= MAX_NODES)

    def scores(self) -> Scores:
        """Each diagnostic's mean over the graphs that have it."""
        means = {name: statistics.fmean(facts[name] for facts in self.facts if name in facts) for name in self.names}
        too_large = sum("resistance" not in facts for facts in self.facts)
        return Scores(means, notes={"graphs_diagnosed": len(self.facts), "too_large_for_resistance": too_large})

    def write(self, outputs: Outputs, titles: Sequence[str]) -> None:
        """`titles` name the edge types from 1 on."""
        rows = [
            {"id": self.data.ids[number]} | {name: facts.get(name) for name in self.names}
            for number, facts in zip(self.numbers, self.facts, strict=True)
        ]
        outputs.write_records("diagnostics", rows, tracked=len(rows))
        self._draw(titles, outputs.figures / "rewired.png")

    def _draw(self, titles: Sequence[str], path: Path) -> None:
        sizes = self.data.graphs.node_ptr.diff()
        # Large enough to have structure, and small enough to read.
        number = min(self.numbers, key=lambda number: abs(int(sizes[number]) - 60))
        edges, added, kinds, size = self._graph(number)
        sets = {title: added[:, kinds == kind] for kind, title in enumerate(titles, start=1)}
        save_rewired(edges, sets, size, self.data.ids[number], path)
