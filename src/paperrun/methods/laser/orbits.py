"""LASER's choice: of the nodes at distance r, each node takes those that the fewest walks reach."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from paperrun.methods.laser.adjacency import Edges, graph_seeds, rows_of, scramble, stretches

# The most entries in a block of rows of (A + I)^t. It bounds the working memory, at some 100 bytes each.
BLOCK_ENTRIES = 2**22


def select(
    adjacency: sparse.csr_array,
    ptr: NDArray[np.int64],
    *,
    snapshots: int,
    rho: float,
    walk_length: int | None,
    seed: int,
) -> Iterator[tuple[Edges, NDArray[np.int64]]]:
    """Edges u -> v and their lengths d(v, u) in 2..snapshots, for one block of nodes v at a time.

    From each orbit O = {u : d(v, u) = r}, v takes the max(1, round(rho |O|)) nodes with the smallest
    M[v, u], M = (A + I)^walk_length. Ties fall at random; with no `walk_length`, everything is a tie.
    """
    sizes = np.diff(ptr)
    lazy = adjacency + sparse.eye_array(adjacency.shape[0], format="csr")
    steps = walk_length if walk_length and rho < 1 else 0
    position = np.arange(ptr[-1]) - np.repeat(ptr[:-1], sizes)
    node_seeds = scramble(np.repeat(graph_seeds(adjacency, ptr, seed), sizes) + position.astype(np.uint64))

    radius = max(snapshots, min(steps, (steps + snapshots) // 2 + 1))
    for rows in stretches(_ball_bounds(lazy, np.repeat(sizes, sizes), radius), BLOCK_ENTRIES):
        nodes, members, distances, counts = _orbits(lazy, rows, snapshots, steps)
        if rho < 1:
            luck = scramble(node_seeds[nodes] + position[members].astype(np.uint64))
            chosen = _smallest((nodes - rows.start) * snapshots + distances - 1, counts, luck, rho)
            nodes = nodes[chosen]
            members = members[chosen]
            distances = distances[chosen]
        yield np.stack([members, nodes]), distances


def _ball_bounds(lazy: sparse.csr_array, graph_sizes: NDArray[np.int64], radius: int) -> NDArray[np.float64]:
    """No fewer than the nodes within `radius` of each node."""
    bounds = np.ones(lazy.shape[0])
    for _ in range(radius):
        bounds = np.minimum(lazy @ bounds, graph_sizes)
    return bounds


def _pattern(matrix: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array((np.ones(matrix.nnz), matrix.indices, matrix.indptr), shape=matrix.shape)


def _is_worth_squaring(power: sparse.csr_array, lazy: sparse.csr_array, step: int) -> bool:
    """Whether the square of all of (A + I)^step costs less than `step` more steps, as on molecules."""
    cost = np.square(np.diff(power.indptr), dtype=np.float64).sum()
    return power.shape == lazy.shape and cost <= min(BLOCK_ENTRIES, 2 * step * power.nnz * lazy.nnz / lazy.shape[0])


def _orbits(lazy: sparse.csr_array, rows: slice, reach: int, steps: int) -> tuple[NDArray, ...]:
    """(v, u, d(v, u), M[v, u]) for every v in `rows` and u with 2 <= d(v, u) <= reach."""
    counted = walks = lazy[rows]
    balls = {1: walks}
    for step in range(2, max(steps, reach) + 1):
        walks = walks @ lazy
        # A walk that is farther away than this cannot be back within reach in the steps that it has left.
        allowed = reach + steps - step
        if reach < step < steps and allowed < step:
            walks = walks.multiply(balls[allowed])
        else:
            balls[step] = _pattern(walks)
        if step == steps:
            counted = walks
        elif 2 * step == steps and step >= reach and _is_worth_squaring(walks, lazy, step):
            counted = walks @ walks
            break
    # A node at distance d lies in the balls of radius d to reach.
    closeness = sum((balls[radius] for radius in range(2, reach + 1)), start=balls[1])
    closeness.data[closeness.data == reach] = 0
    closeness.eliminate_zeros()
    nodes = rows_of(closeness)
    members = closeness.indices.astype(np.int64)
    counts = _entries(counted, nodes, members) if steps and len(nodes) else np.zeros(len(nodes))
    return nodes + rows.start, members, reach + 1 - closeness.data.astype(np.int64), counts


def _entries(matrix: sparse.csr_array, rows: NDArray, columns: NDArray) -> NDArray[np.float64]:
    # SciPy scans an unsorted row once for each entry asked of it, which is quadratic where rows fill in.
    if np.diff(matrix.indptr).max() > 200:
        wanted = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=matrix.shape)
        matrix = matrix.multiply(wanted)
        matrix.sort_indices()
    return matrix[rows.astype(matrix.indices.dtype), columns.astype(matrix.indices.dtype)]


def _smallest(orbit: NDArray[np.int64], counts: NDArray, luck: NDArray[np.uint64], rho: float) -> NDArray[np.int64]:
    """The positions of each orbit's share of smallest counts, ordered by orbit."""
    distinct, ranks = np.unique(counts, return_inverse=True)
    # Complex numbers sort by their real part first: one sort of nearly sorted keys, where lexsort does three.
    order = np.argsort(orbit * len(distinct) + ranks + 1j * luck, kind="stable")
    sizes = np.bincount(orbit)
    ends = np.cumsum(sizes) - sizes + np.maximum(1, np.rint(rho * sizes)).astype(np.int64)
    return order[np.arange(len(order)) < np.repeat(ends, sizes)]
