"""LCOT(1, 2)^p = the integral of |embedding_1 - embedding_2|^p, with the difference wrapped around the circle."""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from paperrun.methods.lcot.embedding import check_settings, embed, shifts
from paperrun.methods.lcot.measures import Measures, Samples, in_groups, on_circle, wrap

# Elements of one tile of differences: within a core's cache on a CPU, and enough to fill a GPU.
_TILE_ELEMENTS = {"cpu": 2**18, "cuda": 2**26}
_TURN = 2**32


def pairwise(
    samples: Samples,
    weights: Samples | None = None,
    *,
    exact: bool = False,
    grid: int = 1024,
    reference: Measures | None = None,
    p: float = 2,
) -> Tensor:
    """The (K, K) LCOT distances, not squared, between measures given as 1-D tensors of angles in turns.

    By default the integral is a mean over `grid` points. `exact` sums over the steps of both quantile functions.
    The result is on the samples' device, in float64 if any of them is, and in float32 otherwise.
    """
    check_settings(grid, reference, p)
    if not len(samples):
        raise ValueError("there are no measures")
    dtype = torch.float64 if any(angles.dtype == torch.float64 for angles in samples) else torch.float32
    if not exact:
        return wrapped_distances(embed(samples, weights, grid=grid, reference=reference, p=p), p=p, dtype=dtype)
    groups = [(positions, steps(group, reference, p)) for positions, group in in_groups(samples, weights)]
    distances = torch.empty(len(samples), len(samples), dtype=dtype, device=samples[0].device)
    for number, (rows, first) in enumerate(groups):
        for columns, second in groups[number:]:
            block = exact_distances(first, None if second is first else second, p=p).to(dtype)
            distances[rows[:, None], columns] = block
            distances[columns[:, None], rows] = block.T
    return distances


def _by_tiles(tile: Callable[[slice, slice], Tensor], out: Tensor, width: int, *, symmetric: bool) -> Tensor:
    """Fills `out` a square at a time, so that no (K, K, width) array exists. If symmetric, half is mirrored."""
    side = max(1, math.isqrt(_TILE_ELEMENTS.get(out.device.type, _TILE_ELEMENTS["cuda"]) // width))
    for top in range(0, len(out), side):
        rows = slice(top, top + side)
        for left in range(top if symmetric else 0, out.shape[1], side):
            columns = slice(left, left + side)
            block = tile(rows, columns)
            out[rows, columns] = (block + block.T) / 2 if symmetric and left == top else block
        if symmetric:
            out[top + side :, rows] = out[rows, top + side :].T
    return out


def _fixed_point(embeddings: Tensor) -> Tensor:
    """A turn as 2^32, at which 32-bit subtraction wraps by itself, twice as fast. The rounding is about 1e-10."""
    return (embeddings.double() * _TURN).round_().long().int()


def wrapped_distances(
    first: Tensor, second: Tensor | None = None, *, p: float = 2, dtype: torch.dtype | None = None
) -> Tensor:
    """Grid LCOT, (K, L), not squared, between embeddings (K, grid) and (L, grid), or among the first.

    It is (mean_m |first_m - second_m|^p)^(1/p), where |z| = |z - round(z)| is the shorter way round the circle.
    Accurate to single precision, and differentiable if the embeddings require a gradient.
    """
    other = first if second is None else second
    grid = first.shape[1]
    out = first.new_empty((len(first), len(other)), dtype=dtype)
    if p != 2 or (torch.is_grad_enabled() and (first.requires_grad or other.requires_grad)):

        def tile(rows: slice, columns: slice) -> Tensor:
            return torch.linalg.vector_norm(wrap(first[rows, None] - other[columns]), p, dim=2) / grid ** (1 / p)

        return _by_tiles(tile, out, grid, symmetric=second is None)

    left = _fixed_point(first)[:, None]
    right = left[:, 0] if second is None else _fixed_point(second)

    def fixed_point_tile(rows: slice, columns: slice) -> Tensor:
        return torch.linalg.vector_norm((left[rows] - right[columns]).float(), dim=2)

    return _by_tiles(fixed_point_tile, out, grid, symmetric=second is None).div_(_TURN * math.sqrt(grid))


class Steps(NamedTuple):
    """Q(u - alpha) mod 1 on [0, 1): `values[j]` up to `ends[j]`, and `values[0]` again after the last. Both (K, n)."""

    ends: Tensor
    values: Tensor


def steps(measures: Measures, reference: Measures | None = None, p: float = 2) -> Steps:
    """The reference cancels in a difference of embeddings, and matters only through alpha."""
    start = on_circle(-shifts(measures, reference, p))[:, None]
    size = measures.atoms.shape[1]
    # A rotation of the atoms. Sorting the shifted weights instead would misplace those that tie.
    turned = torch.searchsorted(measures.cumulative, start, right=True) + torch.arange(size, device=start.device)
    order = turned % size
    return Steps(measures.cumulative.gather(1, order) + (turned >= size) - start, measures.atoms.gather(1, order))


def exact_distances(first: Steps, second: Steps | None = None, *, p: float = 2) -> Tensor:
    """Exact LCOT, (K, L), not squared: (sum_j length_j |difference_j|^p)^(1/p), with each difference wrapped.

    The sum is over the pieces between the merged ends of both measures' steps, on which the difference is constant.
    """
    other = first if second is None else second
    n = first.ends.shape[1]
    m = other.ends.shape[1]

    def tile(rows: slice, columns: slice) -> Tensor:
        shape = (len(first.ends[rows]), len(other.ends[columns]), -1)
        merged = torch.cat([first.ends[rows, None].expand(shape), other.ends[columns].expand(shape)], 2)
        ends, source = merged.sort(dim=2)
        lengths = ends.diff(dim=2, prepend=ends[..., -1:] - 1)
        # How many steps of each have ended before a piece begins.
        is_first = (source < n).long()
        passed = is_first.cumsum(2) - is_first
        others_passed = torch.arange(n + m, device=ends.device) - passed
        ours = first.values[rows, None].expand(shape).gather(2, passed % n)
        theirs = other.values[columns].expand(shape).gather(2, others_passed % m)
        return (lengths.clamp(min=0) * wrap(ours - theirs).abs() ** p).sum(2) ** (1 / p)

    return _by_tiles(tile, first.ends.new_empty(len(first.ends), len(other.ends)), n + m, symmetric=second is None)


def flat_features(embeddings: Tensor) -> Tensor:
    """Vectors whose Euclidean distance skips the wrap, and so only bounds LCOT from above."""
    return embeddings / math.sqrt(embeddings.shape[-1])


def chord_features(embeddings: Tensor) -> Tensor:
    """(cos, sin)(2 pi embedding) / (2 pi), (..., 2 grid): their distance lies between 2/pi times LCOT and LCOT."""
    angles = 2 * math.pi * embeddings
    return torch.cat([angles.cos(), angles.sin()], -1) / (2 * math.pi * math.sqrt(embeddings.shape[-1]))
