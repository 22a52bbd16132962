"""Graphs as sparse matrices. Several graphs are one block-diagonal matrix, and `ptr` says where each begins."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

# (2, E): sources above targets.
Edges = NDArray[np.int64]


def undirected(edges: Edges, num_nodes: int) -> sparse.csr_array:
    """The symmetric 0/1 adjacency matrix in float64, without loops."""
    first, second = edges[:, edges[0] != edges[1]].astype(np.int32)
    ends = np.concatenate([first, second]), np.concatenate([second, first])
    matrix = sparse.csr_array((np.ones(len(ends[0])), ends), shape=(num_nodes, num_nodes))
    matrix.data[:] = 1
    return matrix


def rows_of(matrix: sparse.csr_array) -> NDArray[np.int64]:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def each_graph(adjacency: sparse.csr_array, ptr: NDArray[np.int64]) -> Iterator[sparse.csr_array]:
    for start, stop in pairwise(ptr.tolist()):
        yield adjacency[start:stop, start:stop]


def stretches(costs: NDArray, budget: float) -> Iterator[slice]:
    """Consecutive runs of items that cost at most `budget` together, or are a single item."""
    totals = np.concatenate([[0], np.cumsum(costs)])
    start = 0
    while start < len(costs):
        stop = max(start + 1, int(np.searchsorted(totals, totals[start] + budget, side="right")) - 1)
        yield slice(start, stop)
        start = stop


def scramble(values: NDArray) -> NDArray[np.uint64]:
    """SplitMix64: a one-to-one map of 64-bit integers whose outputs pass for independent and uniform."""
    bits = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))


def graph_seeds(adjacency: sparse.csr_array, ptr: NDArray[np.int64], seed: int) -> NDArray[np.uint64]:
    """A seed for each graph, from `seed` and the graph's own edges, so that its company never matters."""
    rows = rows_of(adjacency)
    starts = np.repeat(ptr[:-1], np.diff(ptr))[rows]
    totals = np.zeros(len(rows) + 1, np.uint64)
    np.cumsum(scramble(((rows - starts) << 32) | (adjacency.indices - starts)), out=totals[1:])
    return scramble(np.diff(totals[adjacency.indptr[ptr]]) ^ scramble(np.array([seed % 2**64], np.uint64)))
