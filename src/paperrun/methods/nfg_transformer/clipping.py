"""Adaptive gradient clipping."""

from collections.abc import Iterable

import torch
from torch import Tensor

_SMALLEST_WEIGHT_NORM = 1e-3


@torch.no_grad()
def clip_by_unit(parameters: Iterable[Tensor], limit: float) -> None:
    """g <- g min(1, limit max(|w|, 0.001) / |g|), for the weights w of each output unit, or a whole vector."""
    for weight in parameters:
        if weight.grad is not None:
            allowed = limit * weight.norm(dim=-1, keepdim=True).clamp(min=_SMALLEST_WEIGHT_NORM)
            weight.grad.mul_((allowed / weight.grad.norm(dim=-1, keepdim=True)).clamp(max=1))
