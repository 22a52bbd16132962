"""Ring transfer: the class is written on one node of a cycle, and read at the opposite one."""

from typing import Annotated, Any

import torch
from pydantic import Field

from paperrun.common.seeding import generator
from paperrun.data.graphs import Collection, GraphData, Graphs, NodeLabel
from paperrun.options import Count, Natural, checked

AtLeastTwo = Annotated[Count, Field(ge=2)]


class RingTransfer(GraphData):
    """Cycles of 2 x `hops` nodes. A network that sees fewer than `hops` hops can only guess."""

    has_natural_repeats = True

    @checked
    def __init__(self, *, hops: AtLeastTwo, classes: AtLeastTwo, rings: Count, seed: Natural, **shared: Any) -> None:
        super().__init__(**shared)
        self.hops = hops
        self.classes = classes
        self.rings = rings
        self.ring_seed = seed

    def read_graphs(self) -> Collection:
        size = 2 * self.hops
        # Each ring's nodes in the order of a walk round it. Shuffled, so that numbers say nothing about places.
        around = torch.rand(self.rings, size, generator=generator(self.ring_seed, "rings")).argsort(1)
        around += size * torch.arange(self.rings)[:, None]
        edges = torch.stack([around.flatten(), around.roll(1, 1).flatten()])
        graphs = Graphs.from_edges(torch.full((self.rings,), size), edges)

        y = torch.arange(self.rings) % self.classes
        names = [str(number) for number in range(self.classes)]
        codes = torch.full((self.rings * size,), self.classes)
        codes[around[:, 0]] = y
        graphs.per_node["readout"] = torch.zeros_like(codes, dtype=torch.bool).index_fill(0, around[:, self.hops], True)
        return Collection(
            graphs,
            source="generated",
            synthetic=True,
            task="classification",
            targets=names,
            y=y,
            node_labels={"class": NodeLabel(names=[*names, "blank"], codes=codes)},
        )
