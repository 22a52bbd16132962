"""Multi-rejection sampling: data sets that look as if another policy had collected them."""

import math

import torch
from torch import Tensor


def replicate_size(rows: int, power: float) -> int:
    """k = floor(n^power), rounded up to even."""
    size = math.floor(rows**power + 1e-9)
    return min(size + size % 2, rows)


def multi_rejection_sample(
    ratios: Tensor, replicates: int, size: int, generator: torch.Generator | None = None
) -> tuple[Tensor, Tensor]:
    """The paper's multi-rejection sampling: accept row i with probability rho_i / max rho, and keep `size` of those.

    `ratios` rho are (trials, n). Returns row numbers and whether each was accepted, both (trials, replicates, size);
    the others are padding. An accepted row's u / probability is uniform on [0, 1), so the smallest are a random choice.
    """
    trials, rows = ratios.shape
    keys = torch.rand(trials, replicates, rows, generator=generator, dtype=torch.float32, device=ratios.device)
    keys *= (ratios.amax(-1, keepdim=True) / ratios).float()[:, None]
    smallest, index = keys.topk(size, largest=False, sorted=False)
    return index, smallest < 1
