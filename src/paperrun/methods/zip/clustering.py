"""Lloyd's k-means on a picture's features."""

import torch
import torch.nn.functional as F
from torch import Tensor


def evenly_spaced(positions: Tensor, count: int) -> Tensor:
    return positions[torch.linspace(0, len(positions) - 1, count, dtype=torch.float64, device="cpu").round().long()]


def k_means(features: Tensor, count: int, iterations: int, seeds: Tensor | None = None) -> Tensor:
    """Lloyd's k-means: clusters (H, W) of features (C, H, W).

    Each point goes to the centre c with the least |x - c|^2, and each centre to the mean of its points; an empty
    cluster keeps its own. The centres start at `count` evenly spaced positions, or at the flat positions `seeds`.
    """
    points = features.flatten(1).T.contiguous()
    # Distances do not change, and the expanded square below loses fewer digits.
    points = points - points.mean(0)
    centres = points[evenly_spaced(torch.arange(len(points), device=points.device), count) if seeds is None else seeds]
    maps = points.view(1, *features.shape[1:], -1).movedim(3, 1)
    sums = torch.zeros_like(centres, dtype=torch.float64)
    labels = None
    for _ in range(iterations):
        # |c|^2 - 2 c.x, as a 1 x 1 convolution, which CPUs run at twice the speed of so narrow a product.
        distances = F.conv2d(maps, -2 * centres[..., None, None], centres.square().sum(1))
        nearest = distances[0].min(0).indices.flatten()
        # Few points move after the first steps, so only those are added and taken away.
        moved = (nearest >= 0 if labels is None else nearest != labels).nonzero()[:, 0]
        if not len(moved):
            break
        moving = points[moved].double()
        sums.index_add_(0, nearest[moved], moving)
        if labels is not None:
            sums.index_add_(0, labels[moved], moving, alpha=-1)
        labels = nearest
        sizes = nearest.bincount(minlength=len(centres))[:, None]
        centres = torch.where(sizes > 0, sums / sizes.clamp(min=1), centres).to(points.dtype)
    return nearest.view(features.shape[1:])
