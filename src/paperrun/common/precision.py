"""Leaving mixed precision, for sums and solves that bfloat16 would spoil, and casts that wait for a weight's use."""

import torch
from torch import Tensor, nn

_FINAL_DTYPE = "final_dtype"


def full_precision(where: Tensor | torch.device) -> torch.autocast:
    """A block in which operations on that device, or that tensor's, keep the types of their inputs."""
    device = where.device if isinstance(where, Tensor) else where
    return torch.autocast(device.type, enabled=False)


def defer_cast(weight: nn.Parameter, dtype: torch.dtype) -> None:
    """For a weight that is mapped from a file, of which a process may need only its own shard."""
    setattr(weight, _FINAL_DTYPE, dtype)


def final_dtype(weight: Tensor) -> torch.dtype:
    return getattr(weight, _FINAL_DTYPE, weight.dtype)


def finish_casts(module: nn.Module) -> None:
    for weight in module.parameters():
        if hasattr(weight, _FINAL_DTYPE):
            weight.data = weight.data.to(final_dtype(weight))
            delattr(weight, _FINAL_DTYPE)
