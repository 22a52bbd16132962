"""Courses of the learning rate."""

import math
from collections.abc import Callable
from typing import Any, Literal

from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR

from paperrun.options import Natural, Share, checked


def scheduled(optimizer: Optimizer, factor: Callable[[int], float]) -> dict[str, Any]:
    """What `configure_optimizers` returns for a rate that is multiplied by `factor(step)`."""
    return {"optimizer": optimizer, "lr_scheduler": {"scheduler": LambdaLR(optimizer, factor), "interval": "step"}}


def warmup_cosine(step: int, total: int, warmup: float, final: float = 0.0) -> float:
    """A linear rise over the share `warmup` of the steps, then a cosine from 1 to `final`."""
    rise = math.ceil(warmup * total)
    if step < rise:
        return (step + 1) / rise
    return final + (1 - final) * (1 + math.cos(math.pi * (step - rise) / max(1, total - rise))) / 2


class WarmupThenDecay(LambdaLR):
    """The choices of the config group `scheduler`."""

    @checked
    def __init__(
        self,
        optimizer: Optimizer,
        *,
        total_steps: Natural,
        shape: Literal["cosine", "linear", "constant"],
        warmup: Share,
        final: Share = 1.0,
    ) -> None:
        rise = math.ceil(warmup * total_steps)

        def factor(step: int) -> float:
            if shape == "linear" and step >= rise:
                return 1 - (1 - final) * (step - rise) / max(1, total_steps - rise)
            return warmup_cosine(step, total_steps, warmup, 1.0 if shape == "constant" else final)

        super().__init__(optimizer, factor)
