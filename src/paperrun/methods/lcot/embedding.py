"""The LCOT embedding: how far the optimal transport from a reference moves each of its quantiles."""

import torch
from torch import Tensor

from paperrun.methods.lcot.measures import Measures, Samples, in_groups, midpoints, on_circle

# Quantiles looked up at once.
_LEVELS = 2**21


def check_settings(grid: int, reference: Measures | None, p: float) -> None:
    if grid < 1 or p < 1:
        raise ValueError(f"grid and p must be at least 1, and are {grid} and {p}")
    if reference is None and p != 2:
        raise ValueError("the uniform reference has a closed form only for p = 2: give a discrete reference")
    if reference is not None and len(reference) != 1:
        raise ValueError(f"the reference must be one measure, not {len(reference)}")


def shifts(measures: Measures, reference: Measures | None = None, p: float = 2) -> Tensor:
    """The optimal shift alpha, (K,), which minimises the integral of |Q(u - alpha) - Q_reference(u)|^p.

    For the uniform reference it is sum_i w_i x_i - 1/2. Any other takes one COT solve for each measure.
    """
    if reference is None:
        return (measures.atoms * measures.weights).sum(1) - 0.5
    from paperrun.methods.lcot.transport import optimal_shifts

    return optimal_shifts(reference, measures, p).to(measures.atoms.device)


def _reference_quantiles(reference: Measures | None, grid: int, like: Tensor) -> Tensor:
    levels = midpoints(grid, like)
    return levels if reference is None else reference.quantiles(levels)[0]


def embed(
    samples: Samples,
    weights: Samples | None = None,
    *,
    grid: int = 1024,
    reference: Measures | None = None,
    p: float = 2,
) -> Tensor:
    """The LCOT embedding Q_k(u - alpha_k) - Q_reference(u) at u = (m + 1/2) / grid: (K, grid), in float64.

    The reference defaults to the uniform measure, for which Q_reference(u) = u.
    """
    check_settings(grid, reference, p)
    if not len(samples):
        raise ValueError("there are no measures")
    embeddings = torch.empty(len(samples), grid, dtype=torch.float64, device=samples[0].device)
    levels = midpoints(grid, embeddings)
    start = _reference_quantiles(reference, grid, embeddings)
    for positions, measures in in_groups(samples, weights):
        alpha = shifts(measures, reference, p)
        for rows in torch.arange(len(measures), device=alpha.device).split(max(1, _LEVELS // grid)):
            embeddings[positions[rows]] = measures[rows].quantiles(levels - alpha[rows, None]) - start
    return embeddings


def invert(embeddings: Tensor, reference: Measures | None = None) -> Tensor:
    """The inverse embedding: atoms (Q_reference(u) + embedding(u)) mod 1, (..., grid), each of mass 1 / grid."""
    return on_circle(_reference_quantiles(reference, embeddings.shape[-1], embeddings) + embeddings)


def barycenter(embeddings: Tensor, weights: Tensor | None = None, reference: Measures | None = None) -> Tensor:
    """The atoms, (grid,), of the weighted mean of embeddings (K, grid).

    The mean minimises the unwrapped distance, so it can leave some mass on the far side of the circle.
    """
    mean = embeddings.mean(0) if weights is None else weights.to(embeddings) @ embeddings / weights.sum()
    return invert(mean, reference)


def interpolate(first: Tensor, second: Tensor, fractions: Tensor, reference: Measures | None = None) -> Tensor:
    """The atoms, (fractions, grid), of the inverse of (1 - s) first + s second, for embeddings (grid,)."""
    return invert(torch.lerp(first, second, fractions.to(first)[:, None]), reference)
