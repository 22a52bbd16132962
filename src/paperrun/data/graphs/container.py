"""Many graphs as one block-diagonal graph, from which a batch is gathered without a loop over graphs."""

from dataclasses import dataclass, field
from typing import Self

import torch
from torch import Tensor

from paperrun.data.base import tensor_digest


def pointers(counts: Tensor) -> Tensor:
    """(G,) lengths as (G + 1,) boundaries."""
    return torch.cat([counts.new_zeros(1), counts.cumsum(0)])


def _gather(ptr: Tensor, numbers: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The rows that belong to the graphs `numbers`, each row's place in `numbers`, and the new boundaries."""
    counts = ptr[numbers + 1] - ptr[numbers]
    new_ptr = pointers(counts)
    owner = torch.repeat_interleave(counts)
    return torch.arange(len(owner)) + (ptr[numbers] - new_ptr[:-1]).index_select(0, owner), owner, new_ptr


@dataclass
class EdgeSet:
    """Edges grouped by graph: `ptr` (G + 1,), `index` (2, E), and `values` with one entry per edge."""

    ptr: Tensor
    index: Tensor
    values: dict[str, Tensor]


@dataclass
class Graphs:
    """Graph g has the nodes node_ptr[g] to node_ptr[g + 1]. The edge set called "edge" is the graphs' own."""

    node_ptr: Tensor
    edge_sets: dict[str, EdgeSet] = field(default_factory=dict)
    per_node: dict[str, Tensor] = field(default_factory=dict)
    per_graph: dict[str, Tensor] = field(default_factory=dict)

    @classmethod
    def from_edges(cls, sizes: Tensor, edge_index: Tensor) -> Self:
        """Simple undirected graphs of `sizes` (G,) nodes: `edge_index` (2, E) gets both directions, is sorted,
        and loses its loops and duplicates."""
        graphs = cls(pointers(sizes.long()))
        first, second = edge_index[:, edge_index[0] != edge_index[1]].long()
        size = graphs.num_nodes
        keys = torch.cat([first * size + second, second * size + first]).unique()
        graphs.attach_edges("edge", torch.stack([keys // size, keys % size]))
        return graphs

    def __len__(self) -> int:
        return len(self.node_ptr) - 1

    @property
    def num_nodes(self) -> int:
        return int(self.node_ptr[-1])

    @property
    def edge_index(self) -> Tensor:
        return self.edge_sets["edge"].index

    @property
    def graph_of_node(self) -> Tensor:
        return torch.repeat_interleave(self.node_ptr.diff())

    def attach_edges(self, name: str, index: Tensor, /, **values: Tensor) -> None:
        """Batches then hold `<name>_index` and each `<name>_<value>`. The order within a graph is kept."""
        graph, other = self.graph_of_node[index]
        if not torch.equal(graph, other):
            raise ValueError(f"An edge of the set {name!r} joins two different graphs.")
        if (graph.diff() < 0).any():
            order = graph.argsort(stable=True)
            index = index[:, order]
            values = {key: value[order] for key, value in values.items()}
        self.edge_sets[name] = EdgeSet(pointers(graph.bincount(minlength=len(self))), index, values)

    def node_rows(self, numbers: Tensor) -> Tensor:
        """The nodes of these graphs, in the order that `select` gives them."""
        return _gather(self.node_ptr, numbers)[0]

    def select(self, numbers: Tensor) -> "Graphs":
        """These graphs, in this order, with their nodes numbered from 0."""
        nodes, _, node_ptr = _gather(self.node_ptr, numbers)
        shift = node_ptr[:-1] - self.node_ptr[numbers]
        edge_sets = {}
        for name, edges in self.edge_sets.items():
            rows, owner, ptr = _gather(edges.ptr, numbers)
            index = edges.index.gather(1, rows.expand(2, -1)) + shift.index_select(0, owner)
            edge_sets[name] = EdgeSet(ptr, index, _rows_of(edges.values, rows))
        return Graphs(node_ptr, edge_sets, _rows_of(self.per_node, nodes), _rows_of(self.per_graph, numbers))

    def as_batch(self) -> dict[str, Tensor]:
        """Under PyTorch Geometric's names: `ptr`, `batch`, `edge_index`, and whatever was attached."""
        batch = {"ptr": self.node_ptr, "batch": self.graph_of_node, **self.per_node, **self.per_graph}
        for name, edges in self.edge_sets.items():
            batch |= {f"{name}_{key}": value for key, value in {"index": edges.index, **edges.values}.items()}
        return batch

    def digest(self) -> str:
        """Of the sizes and the graphs' own edges."""
        return tensor_digest([self.node_ptr, self.edge_index])


def _rows_of(tensors: dict[str, Tensor], rows: Tensor) -> dict[str, Tensor]:
    return {name: tensor.index_select(0, rows) for name, tensor in tensors.items()}
