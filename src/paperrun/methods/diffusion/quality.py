"""How near samples are to held-out rows, where no density is known."""

import math

import ot
import torch
from torch import Tensor

_PROJECTIONS = 256


def distances(samples: Tensor, held_out: Tensor) -> dict[str, float]:
    """`nearest` falls when a sampler collapses onto a typical row, and `coverage` then rises, so read both."""
    samples, held_out = samples.double(), held_out.double()
    if not samples.isfinite().all():
        return dict.fromkeys(("nearest", "coverage", "sliced_wasserstein"), math.nan)

    def to_nearest(rows: Tensor, others: Tensor) -> float:
        return float(torch.cat([torch.cdist(some, others).amin(1) for some in rows.split(1024)]).mean())

    sliced = ot.sliced_wasserstein_distance(samples.numpy(), held_out.numpy(), n_projections=_PROJECTIONS, seed=0)
    return {
        "nearest": to_nearest(samples, held_out),
        "coverage": to_nearest(held_out, samples),
        "sliced_wasserstein": float(sliced),
    }


def gaussian_like(rows: Tensor, count: int, generator: torch.Generator) -> Tensor:
    """Draws from the Gaussian with the mean and covariance of `rows`, which is never formed."""
    mean = rows.mean(0)
    samples = rows.new_zeros(count, rows.shape[1])
    for some in rows.split(1024):
        samples += rows.new_empty(count, len(some)).normal_(generator=generator) @ (some - mean)
    return mean + samples / math.sqrt(len(rows))
