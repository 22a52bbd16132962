"""SDRF (Topping et al., 2022), additions only: support the edge of lowest balanced Forman curvature."""

import math
import random
from collections import Counter
from collections.abc import Iterable

from scipy import sparse

Pair = tuple[int, int]
Neighbors = list[set[int]]


def _forman(degree_i: int, degree_j: int, triangles: int, on_squares: int, gamma: int) -> float:
    low, high = sorted((degree_i, degree_j))
    if low == 1:
        return 0.0
    return 2 / low + 2 / high - 2 + 2 * triangles / high + triangles / low + on_squares / (max(gamma, 1) * high)


def _squares(neighbors: Neighbors, i: int, j: int) -> list[Pair]:
    """The far edges (k, l) of the 4-cycles i-k-l-j that have no diagonal."""
    only_j = neighbors[j] - neighbors[i] - {i}
    return [(k, far) for k in neighbors[i] - neighbors[j] - {j} for far in neighbors[k] & only_j]


def _through(squares: Iterable[Pair]) -> Counter[int]:
    return Counter([node for square in squares for node in square])


def curvature(neighbors: Neighbors, i: int, j: int) -> float:
    """Ric = 2/d_i + 2/d_j - 2 + 2T/d_max + T/d_min + S/(gamma d_max), or 0 if d_min = 1.

    T counts the edge's triangles, S the other nodes on its 4-cycles without a diagonal, and gamma the most such
    cycles through one of those nodes.
    """
    squares = _squares(neighbors, i, j)
    cycles = _through(squares).values() if squares else ()
    triangles = len(neighbors[i] & neighbors[j])
    return _forman(len(neighbors[i]), len(neighbors[j]), triangles, len(cycles), max(cycles, default=0))


def supported_curvatures(neighbors: Neighbors, i: int, j: int) -> dict[Pair, float]:
    """Ric(i, j) after adding each non-edge from i or a neighbour of it, to j or a neighbour of it."""
    squares = _squares(neighbors, i, j)
    common = neighbors[i] & neighbors[j]
    cycles = _through(squares)
    degree_i = len(neighbors[i])
    degree_j = len(neighbors[j])
    gamma = max(cycles.values(), default=0)
    after = {}
    for near in sorted(neighbors[i] | {i}):
        for far in sorted((neighbors[j] | {j}) - neighbors[near] - {near}):
            if near == i or far == j:
                # A new triangle, which is a diagonal of every 4-cycle through its third node.
                left = _through(square for square in squares if (far if near == i else near) not in square)
                degrees = degree_i + (near == i), degree_j + (far == j)
                value = _forman(*degrees, len(common) + 1, len(left), max(left.values(), default=0))
            elif near in common or far in common:
                value = _forman(degree_i, degree_j, len(common), len(cycles), gamma)
            else:
                on_squares = len(cycles) + (near not in cycles) + (far not in cycles)
                most = max(gamma, cycles[near] + 1, cycles[far] + 1)
                value = _forman(degree_i, degree_j, len(common), on_squares, most)
            after[min(near, far), max(near, far)] = value
    return after


def sdrf_pairs(adjacency: sparse.csr_array, count: int, tau: float, draws: random.Random) -> list[Pair]:
    """Up to `count` new undirected edges of one graph, each drawn by softmax(tau x the gain in curvature)."""
    neighbors = [set(row) for row in adjacency.tolil().rows]
    # With a random second key, so that node numbers do not decide between equally curved edges.
    curved: dict[Pair, tuple[float, float]] = {}

    def measure(edges: Iterable[Pair]) -> None:
        for edge in sorted({(min(edge), max(edge)) for edge in edges}):
            curved[edge] = (
                round(curvature(neighbors, *edge), 12),
                curved[edge][1] if edge in curved else draws.random(),
            )

    measure((node, other) for node, around in enumerate(neighbors) for other in around)
    added: list[Pair] = []
    while curved and len(added) < count:
        lowest = min(curved, key=curved.__getitem__)
        if not (after := supported_curvatures(neighbors, *lowest)):
            del curved[lowest]
            continue
        top = max(after.values())
        first, second = draws.choices(list(after), [math.exp(tau * (value - top)) for value in after.values()])[0]
        added.append((first, second))
        neighbors[first].add(second)
        neighbors[second].add(first)
        # Only edges that touch the new one, or lie opposite it on a 4-cycle, change.
        measure((near, far) for near in neighbors[first] for far in neighbors[near] & neighbors[second])
        measure((end, other) for end in (first, second) for other in neighbors[end])
    return added
