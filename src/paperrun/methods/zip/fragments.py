"""From clusters and a class's clue to instances. Everything is on the grid of the clusters, (H, W)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Neighbours = Literal[4, 8]


def _components(cells: NDArray, neighbours: Neighbours) -> tuple[NDArray, int]:
    return ndimage.label(cells, ndimage.generate_binary_structure(2, neighbours // 4))


@dataclass(frozen=True)
class Fragments:
    """The connected pieces of all clusters. One set serves every class."""

    # Each cell's fragment, from 0.
    numbers: NDArray
    areas: NDArray
    # The area of a fragment's box over its own: 1 for a filled rectangle, and high for a thin outline.
    boundary_scores: NDArray

    def kept(self, clue: NDArray, min_share: float, max_boundary_score: float) -> NDArray:
        """Fragment selection, (H, W): the cells of each fragment F with, for the binary `clue` B (H, W),

        |F and B| / |F| > theta_1 = min_share  and  box(F) / |F| < theta_2 = max_boundary_score.
        """
        shares = np.bincount(self.numbers[clue], minlength=len(self.areas)) / self.areas
        return ((shares > min_share) & (self.boundary_scores < max_boundary_score))[self.numbers]


def fragments_of(clusters: NDArray, neighbours: Neighbours = 4) -> Fragments:
    numbers = np.zeros(clusters.shape, np.int64)
    count = 0
    for cluster in np.unique(clusters):
        cells = clusters == cluster
        pieces, found = _components(cells, neighbours)
        numbers[cells] = pieces[cells] + (count - 1)
        count += found
    flat = numbers.ravel()
    box_areas = np.ones(count, np.int64)
    for coordinates in np.indices(clusters.shape).reshape(2, -1):
        low, high = np.full(count, flat.size), np.zeros(count, np.int64)
        np.minimum.at(low, flat, coordinates)
        np.maximum.at(high, flat, coordinates)
        box_areas *= high - low + 1
    areas = np.bincount(flat)
    return Fragments(numbers, areas, box_areas / areas)


def instances_of(cells: NDArray, neighbours: Neighbours = 4, min_area: float = 0.0) -> NDArray:
    """The connected pieces of `cells` that cover at least the share `min_area` of the grid, numbered from 1."""
    pieces, _ = _components(cells, neighbours)
    is_kept = np.bincount(pieces.ravel()) >= min_area * cells.size
    is_kept[0] = False
    return (is_kept.cumsum() * is_kept)[pieces]
