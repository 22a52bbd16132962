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
    """The paper's preprocessing, (x - mean x) / |x - mean x|: (N, k, k) to (N, k^2 - 1), and 0 for a constant x.

    The coordinates are those of the Helmert basis of the zero-mean plane, so a product is Pearson's r.
    """
    return F.normalize(unit_range(kernels) @ kernels.new_tensor(_basis(kernels.shape[1] ** 2)).T, dim=1)


def as_kernels(vectors: Tensor) -> Tensor:
    """The inverse of `directions`, up to each kernel's mean and size."""
    size = math.isqrt(vectors.shape[1] + 1)
    return (vectors @ vectors.new_tensor(_basis(size**2))).view(-1, size, size)


def shuffled(kernels: Tensor, generator: torch.Generator | None = None) -> Tensor:
    """The same values in each kernel, without their pattern."""
    flat = kernels.flatten(1)
    return flat.gather(1, torch.empty_like(flat).uniform_(generator=generator).argsort(1)).view_as(kernels)


@torch.no_grad()
def nearest(vectors: Tensor, candidates: Tensor) -> tuple[Tensor, Tensor]:
    """d(x) = min_c 1 - cos(x, c) for unit vectors (N, F) and candidates (C, F), and the number of that c. Both (N,)."""
    cosines = vectors.new_empty(len(vectors))
    numbers = vectors.new_empty(len(vectors), dtype=torch.long)
    for start in range(0, len(vectors), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        cosines[rows], numbers[rows] = (vectors[rows] @ candidates.T).max(1)
    return 1 - cosines, numbers
