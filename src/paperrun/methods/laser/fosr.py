"""FoSR (Karhadkar, Banerjee and Montúfar, 2023): add the edges that widen the spectral gap most, to first order."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from paperrun.methods.laser.adjacency import rows_of

WARM_UP_STEPS = 5


def fosr_pairs(adjacency: sparse.csr_array, count: int, start: NDArray[np.float64]) -> list[tuple[int, int]]:
    """Up to `count` new undirected edges of one graph, in the order in which they are added.

    x estimates the second eigenvector of D^-1/2 A D^-1/2 by power iteration from `start`, (n,). Each new edge
    minimises x_u x_v / sqrt((1 + d_u)(1 + d_v)), and is followed by one more step.
    """
    targets = rows_of(adjacency)
    sources = adjacency.indices
    neighbors = [set(row) for row in adjacency.tolil().rows]
    degrees = np.diff(adjacency.indptr).astype(np.float64)
    vector = start
    added = list[tuple[int, int]]()
    for _ in range(WARM_UP_STEPS):
        vector = _power_step(vector, sources, targets, degrees)
    while len(added) < count and (pair := _best_non_edge(vector / np.sqrt(1 + degrees), neighbors)):
        added.append(pair)
        for node, other in (pair, pair[::-1]):
            neighbors[node].add(other)
            degrees[node] += 1
        sources, targets = np.append(sources, pair), np.append(targets, pair[::-1])
        vector = _power_step(vector, sources, targets, degrees)
    return added


def _power_step(vector: NDArray, sources: NDArray, targets: NDArray, degrees: NDArray) -> NDArray:
    """Removes x's part along sqrt(d), takes x + D^-1/2 A D^-1/2 x, and scales that to unit length."""
    roots = np.sqrt(degrees)
    vector = vector - roots * (vector @ roots / max(len(sources), 1))
    # An isolated node sends and receives nothing, whatever it is divided by.
    roots = np.maximum(roots, 1)
    vector = vector + np.bincount(targets, (vector / roots)[sources], len(vector)) / roots
    return vector / (math.sqrt(vector @ vector) or 1)


def _best_non_edge(values: NDArray, neighbors: list[set[int]]) -> tuple[int, int] | None:
    """The non-adjacent pair with the smallest product, found without forming all products."""
    rising = np.argsort(values, kind="stable")
    falling = rising[::-1]
    best = math.inf
    pair = None
    for node in rising:
        value = values[node]
        partners = falling if value < 0 else rising
        if best <= 0 and value * values[falling[0]] >= best:
            break
        partner = next((other for other in partners if other != node and other not in neighbors[node]), None)
        if partner is not None and value * values[partner] < best:
            best = value * values[partner]
            pair = (int(min(node, partner)), int(max(node, partner)))
    return pair
