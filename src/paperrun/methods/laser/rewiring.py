"""LASER and its rivals as PyG transforms, which also rewire a whole data set at once."""

import random
from abc import abstractmethod
from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass
from scipy import sparse
from torch import Tensor
from torch_geometric.data import Batch, Data
from torch_geometric.transforms import BaseTransform

from paperrun.common.errors import InputError
from paperrun.methods.laser import orbits
from paperrun.methods.laser.adjacency import Edges, each_graph, graph_seeds, rows_of, stretches, undirected
from paperrun.methods.laser.fosr import fosr_pairs
from paperrun.methods.laser.sdrf import sdrf_pairs
from paperrun.options import Count, Natural, NonNegative, Share

Rho = Annotated[Share, Field(gt=0)]
# Walk counts stay finite in float64 up to a degree of 10^9.
WalkLength = Annotated[Count, Field(le=32)]
# Edges, and the type of each.
Typed = tuple[Edges, NDArray[np.int64]]
# Small graphs are rewired together, in chunks that fit the processor's cache.
_CHUNK_NODES = 8192
_STRICT = ConfigDict(extra="forbid")


@dataclass(frozen=True, kw_only=True, config=_STRICT)
class Rewiring(BaseTransform):
    """Appends edges to `edge_index`, and sets `edge_type`: 0 for the input's edges, which stay as they are.

    Distances ignore the direction of edges. The result depends only on the settings and the graph itself.
    """

    seed: Natural = 0

    @property
    def type_names(self) -> list[str]:
        return ["input", "added edges"]

    @property
    def num_types(self) -> int:
        return len(self.type_names)

    @abstractmethod
    def _add(self, adjacency: sparse.csr_array, ptr: NDArray[np.int64]) -> Iterator[Typed]:
        """The new edges of a chunk of graphs, in any number of pieces."""

    def added_edges(self, edge_index: Tensor, ptr: Tensor) -> tuple[Tensor, Tensor]:
        """The new edges (2, M) and their types (M,), for graphs whose nodes are ptr[g] to ptr[g + 1] - 1."""
        edges, bounds = edge_index.cpu().numpy(), ptr.cpu().numpy()
        if edges.size and not 0 <= edges.min() <= edges.max() < bounds[-1]:
            raise InputError(f"edge_index names nodes {edges.min()} to {edges.max()}, but there are {bounds[-1]}.")
        adjacency = undirected(edges, int(bounds[-1]))
        indices = [np.empty((2, 0), np.int64)]
        types = [np.empty(0, np.int64)]
        for chunk in stretches(np.diff(bounds), _CHUNK_NODES):
            start, stop = bounds[chunk.start], bounds[chunk.stop]
            if stop == start:
                continue
            block = adjacency[start:stop, start:stop]
            for index, kind in self._add(block, bounds[chunk.start : chunk.stop + 1] - start):
                indices.append(index + start)
                types.append(kind)
        device = edge_index.device
        return torch.as_tensor(np.hstack(indices), device=device), torch.as_tensor(np.hstack(types), device=device)

    def forward(self, data: Data) -> Data:
        if isinstance(data, Batch):
            return Batch.from_data_list([self(graph) for graph in data.to_data_list()])
        if not isinstance(data, Data) or data.edge_index is None:
            raise InputError(f"{type(self).__name__} needs a homogeneous PyG Data with an edge_index.")
        if "edge_type" in data:
            raise InputError("The graph already has an edge_type, which rewiring would overwrite. Rename it first.")
        index, kind = self.added_edges(data.edge_index, torch.tensor([0, data.num_nodes], device="cpu"))
        data.edge_type = torch.cat([kind.new_zeros(data.edge_index.shape[1]), kind])
        data.edge_index = torch.cat([data.edge_index, index], dim=1)
        for name, placeholder in (("edge_attr", 0), ("edge_weight", 1)):
            if name in data:
                values = data[name]
                data[name] = torch.cat([values, values.new_full((len(kind), *values.shape[1:]), placeholder)])
        return data


@dataclass(frozen=True, kw_only=True, config=_STRICT)
class Laser(Rewiring):
    """Edges of type r - 1 lead to each node from a share `rho` of the nodes at distance r, for r = 2..snapshots.

    They are the nodes with the fewest lazy walks of `walk_length` steps to it, or any with `choice="random"`.
    `symmetric` adds the reverse edges.
    """

    snapshots: Count = 3
    rho: Rho = 0.5
    walk_length: WalkLength = 8
    choice: Literal["walks", "random"] = "walks"
    symmetric: bool = False

    @property
    def type_names(self) -> list[str]:
        return ["input", *(f"added at distance {distance}" for distance in range(2, self.snapshots + 1))]

    def _add(self, adjacency: sparse.csr_array, ptr: NDArray[np.int64]) -> Iterator[Typed]:
        if self.snapshots == 1:
            return
        walk_length = self.walk_length if self.choice == "walks" else None
        picks = orbits.select(
            adjacency, ptr, snapshots=self.snapshots, rho=self.rho, walk_length=walk_length, seed=self.seed
        )
        if not self.symmetric:
            yield from ((edges, distances - 1) for edges, distances in picks)
            return
        edges, distances = (np.concatenate(parts, axis=-1) for parts in zip(*picks, strict=True))
        one_way = sparse.csr_array((distances.astype(np.int32), tuple(edges.astype(np.int32))), shape=adjacency.shape)
        both = one_way.maximum(one_way.T)
        yield np.stack([both.indices, rows_of(both)]), both.data.astype(np.int64) - 1


@dataclass(frozen=True, kw_only=True, config=_STRICT)
class _Greedy(Rewiring):
    """Adds up to `edges` undirected edges of type 1 to each graph, one at a time."""

    edges: Natural = 40

    @abstractmethod
    def _pairs(self, adjacency: sparse.csr_array, seed: int) -> list[tuple[int, int]]:
        """The new edges of one graph."""

    def _add(self, adjacency: sparse.csr_array, ptr: NDArray[np.int64]) -> Iterator[Typed]:
        seeds = graph_seeds(adjacency, ptr, self.seed).tolist()
        for graph, seed, start in zip(each_graph(adjacency, ptr), seeds, ptr[:-1], strict=True):
            pairs = np.array(self._pairs(graph, seed), np.int64).reshape(-1, 2).T + start
            yield np.concatenate([pairs, pairs[::-1]], axis=1), np.ones(pairs.size, np.int64)


@dataclass(frozen=True, kw_only=True, config=_STRICT)
class Fosr(_Greedy):
    """First-order spectral rewiring."""

    def _pairs(self, adjacency: sparse.csr_array, seed: int) -> list[tuple[int, int]]:
        return fosr_pairs(adjacency, self.edges, np.random.default_rng(seed).uniform(-1, 1, adjacency.shape[0]))


@dataclass(frozen=True, kw_only=True, config=_STRICT)
class Sdrf(_Greedy):
    """Stochastic discrete Ricci flow. A larger `tau` is greedier."""

    tau: NonNegative = 1.0

    def _pairs(self, adjacency: sparse.csr_array, seed: int) -> list[tuple[int, int]]:
        return sdrf_pairs(adjacency, self.edges, self.tau, random.Random(seed))
