"""The server's copy of each client's latest update, whole or quantised."""

from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor

from paperrun.common.seeding import derive_seed

Bits = Literal[4, 8]


class Cache:
    """One row per client, zero at first. `tensors` is all that it stores."""

    tensors: dict[str, Tensor]

    def read(self, client: int) -> Tensor:
        """(parameters,), as a copy."""
        raise NotImplementedError

    def write(self, client: int, update: Tensor, number: int) -> Tensor:
        """Store `update`, and return what `read` will give for it. `number` counts the writes."""
        raise NotImplementedError

    @property
    def num_bytes(self) -> int:
        return sum(tensor.nbytes for tensor in self.tensors.values())


class FullCache(Cache):
    def __init__(self, num_clients: int, size: int, dtype: torch.dtype, device: torch.device) -> None:
        self.tensors = {"updates": torch.zeros(num_clients, size, dtype=dtype, device=device)}

    def read(self, client: int) -> Tensor:
        return self.tensors["updates"][client].clone()

    def write(self, client: int, update: Tensor, number: int) -> Tensor:
        self.tensors["updates"][client] = update
        return update


class QuantisedCache(Cache):
    """MF-CA2FL's cache, by unbiased stochastic rounding within each tensor's range:

        code = floor((v - low) / step + U(0, 1)),  step = (high - low) / (2^bits - 1),  Q(v) = low + step code

    `sizes` has the lengths of the tensors that make up an update.
    """

    def __init__(
        self, num_clients: int, sizes: Sequence[int], bits: Bits, dtype: torch.dtype, device: torch.device, seed: int
    ) -> None:
        self.sizes = list(sizes)
        self.bits = bits
        self.seed = seed
        self.size = sum(sizes)
        self.tensors = {
            "codes": torch.zeros(num_clients, -(-self.size * bits // 8), dtype=torch.uint8, device=device),
            # Each tensor's low and step.
            "grids": torch.zeros(num_clients, len(sizes), 2, dtype=dtype, device=device),
        }
        self._generator = torch.Generator(device)

    def read(self, client: int) -> Tensor:
        codes = self.tensors["codes"][client]
        if self.bits == 4:
            codes = torch.cat([codes & 15, codes >> 4])[: self.size]
        return self._decoded(codes, self.tensors["grids"][client])

    def write(self, client: int, update: Tensor, number: int) -> Tensor:
        grids = self.tensors["grids"][client]
        row = self.tensors["codes"][client]
        update = update.to(grids)
        top = 2**self.bits - 1
        lows, highs = (torch.stack(ends) for ends in zip(*map(torch.aminmax, update.split(self.sizes)), strict=True))
        grids[:, 0] = lows
        grids[:, 1] = (highs - lows) / top
        # A constant tensor has a step of zero, and every code decodes to its value.
        steps = grids[:, 1].clamp(min=torch.finfo(grids.dtype).tiny)
        self._generator.manual_seed(derive_seed(self.seed, "quantise", number))
        levels = torch.empty_like(update).uniform_(generator=self._generator)
        for level, values, low, step in zip(
            levels.split(self.sizes), update.split(self.sizes), lows, steps, strict=True
        ):
            level.addcdiv_(values - low, step)
        codes = levels.clamp_(max=top).to(torch.uint8)
        # At 4 bits, the vector's first half is in the low nibbles and its second in the high ones.
        row.copy_(codes[: len(row)])
        if self.bits == 4:
            row[: self.size - len(row)] |= codes[len(row) :] << 4
        return self._decoded(codes, grids)

    def _decoded(self, codes: Tensor, grids: Tensor) -> Tensor:
        values = codes.to(grids.dtype)
        for part, low, step in zip(values.split(self.sizes), *grids.unbind(1), strict=True):
            part.mul_(step).add_(low)
        return values
