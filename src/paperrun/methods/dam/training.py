"""DAM's loss, its gradient clipping, and its learning-rate schedule."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn import functional

from paperrun.parts.training.schedules import warmup_cosine


def decayed_huber(predicted: Tensor, targets: Tensor, steps: Tensor, half_life: float = 360.0) -> Tensor:
    """The mean over series of Σ w · huber / Σ w, with w = 2^(-|x| / half_life). All are (S, n); NaN targets pad."""
    is_target = ~targets.isnan()
    weights = (-steps.abs() * math.log(2) / half_life).where(is_target, -math.inf).softmax(1)
    losses = functional.huber_loss(predicted, targets.nan_to_num(0.0).to(predicted.dtype), reduction="none")
    return (weights * losses).sum(1).mean()


class PercentileClipper(nn.Module):
    """Clips the gradient's norm to a percentile of the latest norms, itself included."""

    def __init__(self, percentile: float, memory: int = 1000) -> None:
        super().__init__()
        self.percentile = percentile
        self.norms: Tensor
        self.register_buffer("norms", torch.zeros(memory))

    def forward(self, parameters: Iterable[Tensor], step: int) -> None:
        with_gradient = [parameter for parameter in parameters if parameter.grad is not None]
        norm = nn.utils.get_total_norm([parameter.grad for parameter in with_gradient])  # type: ignore[misc]
        # Under float16, a step whose gradients overflow is skipped, and must not spoil the later ones.
        self.norms[step % len(self.norms)] = norm.nan_to_num(0.0, 0.0)
        limit = self.norms[: step + 1].quantile(self.percentile / 100)
        nn.utils.clip_grads_with_norm_(with_gradient, limit, norm)  # type: ignore[arg-type]


def rate_factor(step: int, total: int, warmup: float, second_phase: float = 0.0) -> float:
    """A linear rise over the share `warmup`, then a cosine to zero; and again over the last `second_phase`."""
    first = total - round(second_phase * total)
    step, length = (step, first) if step < first else (step - first, total - first)
    return warmup_cosine(step, length, warmup)
