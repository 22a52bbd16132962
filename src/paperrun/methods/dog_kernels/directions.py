"""Kernels without their mean and their size, and the nearest of many to each."""

import functools
import math

import torch
import torch.nn.functional as F
from scipy.linalg import helmert
from torch import Tensor

_ROWS_AT_ONCE = 256
_basis = functools.cache(helmert)


def is_constant(kernels: Tensor) -> Tensor:
    return kernels.amax((1, 2)) == kernels.amin((1, 2))


def unit_range(kernels: Tensor) -> Tensor:
    flat = kernels.flatten(1)
    low, high = flat.aminmax(dim=1, keepdim=True)
    return (flat - low) / torch.where(high > low, high - low, 1)


def directions(kernels: Tensor) -> Tensor:
    """Unit vectors in the Helmert basis of the zero-mean plane, so that a product is Pearson's r. 0 if constant."""
    return F.normalize(unit_range(kernels) @ kernels.new_tensor(_basis(kernels.shape[1] ** 2)).T, dim=1)


def as_kernels(vectors: Tensor) -> Tensor:
    size = math.isqrt(vectors.shape[1] + 1)
    return (vectors @ vectors.new_tensor(_basis(size**2))).view(-1, size, size)


def shuffled(kernels: Tensor, generator: torch.Generator | None = None) -> Tensor:
    """The same values in each kernel, without their pattern."""
    flat = kernels.flatten(1)
    return flat.gather(1, torch.empty_like(flat).uniform_(generator=generator).argsort(1)).view_as(kernels)


@torch.no_grad()
def nearest(vectors: Tensor, candidates: Tensor) -> tuple[Tensor, Tensor]:
    """Each unit vector's least 1 - cosine to the candidates, and the candidate's number."""
    side, count = math.isqrt(len(candidates) - 1) + 1, len(candidates)
    square = torch.cat([candidates, candidates[-1:].expand(side**2 - count, -1)]).T.contiguous()
    distances, numbers = vectors.new_empty(len(vectors)), vectors.new_empty(len(vectors), dtype=torch.long)
    # One buffer for all chunks: fresh pages for each can cost more than the product.
    buffer = vectors.new_empty(min(len(vectors), _ROWS_AT_ONCE), side**2)
    for rows, own, chosen in zip(*(whole.split(_ROWS_AT_ONCE) for whole in (vectors, distances, numbers)), strict=True):
        cosines = torch.mm(rows, square, out=buffer[: len(rows)]).view(len(rows), side, side)
        # A maximum without its position is vectorised, so the position is found in two short passes.
        column = cosines.amax(1).argmax(1)
        best, row = cosines.gather(2, column[:, None, None].expand(-1, side, 1))[..., 0].max(1)
        own.copy_(1 - best)
        chosen.copy_((row * side + column).clamp(max=count - 1))
    return distances, numbers
