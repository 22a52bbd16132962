"""Leaving mixed precision, for the sums and solves that bfloat16 would spoil."""

import torch
from torch import Tensor


def full_precision(where: Tensor | torch.device) -> torch.autocast:
    """A block in which operations on that device, or that tensor's, keep the types of their inputs."""
    device = where.device if isinstance(where, Tensor) else where
    return torch.autocast(device.type, enabled=False)
