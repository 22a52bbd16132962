"""Bringing small values to a device without waiting for it."""

from typing import Any

import torch
from torch import Tensor


def sent(values: Any, device: torch.device) -> Tensor:
    """`torch.tensor(values, device=device)` would first wait for all the work that is queued there."""
    tensor = values if isinstance(values, Tensor) else torch.tensor(values, device="cpu")
    # Towards the host, a copy that does not wait could be read before it has arrived.
    return tensor.to(device, non_blocking=tensor.is_cpu)
