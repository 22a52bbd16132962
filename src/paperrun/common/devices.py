"""Bringing small values to a device without waiting for it."""

from typing import Any

import torch
from torch import Tensor


def sent(values: Any, device: torch.device) -> Tensor:
    """`torch.tensor(values, device=device)` would first wait for all the work that is queued there."""
    return torch.as_tensor(values, device="cpu").to(device, non_blocking=True)
