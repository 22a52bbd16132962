"""Randomness as a pure function of where the run stands, so that no generator state is ever stored."""

import hashlib
import random

import numpy as np
import torch


def derive_seed(*parts: int | str) -> int:
    """A 63-bit seed, independent for each tuple such as (seed, "train", step, rank)."""
    digest = hashlib.blake2b("/".join(map(str, parts)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1


def generator(*parts: int | str) -> torch.Generator:
    """A private CPU generator."""
    return torch.Generator().manual_seed(derive_seed(*parts))


def reseed(*parts: int | str, device: torch.device | None = None) -> None:
    """Seed the global generators of Python, NumPy and torch, on the CPU and on `device`."""
    seed = derive_seed(*parts)
    random.seed(seed)
    np.random.seed(seed % 2**32)
    # torch.manual_seed visits every backend, which costs a third of a small model's step.
    torch.default_generator.manual_seed(seed)
    if device is not None and device.type != "cpu":
        torch.get_device_module(device).manual_seed(seed)
