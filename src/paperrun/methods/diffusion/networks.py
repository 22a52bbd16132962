"""Networks of a noisy point and its log signal-to-noise ratio. They are smooth, as samplers differentiate them."""

import itertools
import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_FREQUENCIES = 8


def _zeroed(layer: nn.Linear | nn.Conv2d) -> nn.Module:
    for weight in layer.parameters():
        nn.init.zeros_(weight)
    return layer


class _Condition(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(2 * _FREQUENCIES, width), nn.SiLU())

    def forward(self, log_snr: Tensor) -> Tensor:
        """(B, width), or (1, width) for a level that the batch shares."""
        angles = log_snr[:, None] * torch.logspace(-1.3, 0.3, _FREQUENCIES, device=log_snr.device)
        return self.layers(torch.cat([angles.sin(), angles.cos()], 1))


class _Block(nn.Module):
    """A residual pair of layers, the first of which the level scales and shifts."""

    def __init__(self, first: nn.Module, second: nn.Linear | nn.Conv2d, width: int, condition: int) -> None:
        super().__init__()
        self.first = first
        self.second = _zeroed(second)
        self.modulation = nn.Linear(condition, 2 * width)

    def forward(self, x: Tensor, condition: Tensor) -> Tensor:
        modulation = self.modulation(condition)
        if x.ndim == 4:
            modulation = modulation[..., None, None]
        gain, shift = modulation.chunk(2, 1)
        return x + self.second(F.silu(self.first(F.silu(x)) * (1 + gain) + shift))


class Mlp(nn.Module):
    """`inputs` points side by side, (B, inputs * d), to (B, d)."""

    def __init__(self, shape: tuple[int, ...], width: int, depth: int, inputs: int = 1) -> None:
        super().__init__()
        self.condition = _Condition(width)
        self.entry = nn.Linear(inputs * math.prod(shape), width)
        self.blocks = nn.ModuleList(
            _Block(nn.Linear(width, width), nn.Linear(width, width), width, width) for _ in range(depth)
        )
        self.exit = _zeroed(nn.Linear(width, math.prod(shape)))

    def forward(self, x: Tensor, log_snr: Tensor) -> Tensor:
        condition = self.condition(log_snr)
        hidden = self.entry(x)
        for block in self.blocks:
            hidden = block(hidden, condition)
        return self.exit(hidden)


class UNet(nn.Module):
    """As `Mlp`, for flattened images of `shape` (C, H, W). Each of the `depth` stages halves the one before."""

    def __init__(self, shape: tuple[int, ...], width: int, depth: int, inputs: int = 1) -> None:
        super().__init__()
        self.size = shape[1:]
        widths = [width * min(2**stage, 4) for stage in range(depth)]

        def block(channels: int) -> _Block:
            first, second = (nn.Conv2d(channels, channels, 3, padding=1) for _ in range(2))
            return _Block(first, second, channels, 4 * width)

        pairs = list(itertools.pairwise(widths))
        self.condition = _Condition(4 * width)
        self.entry = nn.Conv2d(inputs * shape[0], width, 3, padding=1)
        self.down = nn.ModuleList(map(block, widths))
        self.up = nn.ModuleList(map(block, widths))
        self.shrink = nn.ModuleList(nn.Conv2d(fine, coarse, 3, stride=2, padding=1) for fine, coarse in pairs)
        self.grow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairs)
        self.exit = _zeroed(nn.Conv2d(width, shape[0], 3, padding=1))

    def forward(self, x: Tensor, log_snr: Tensor) -> Tensor:
        condition = self.condition(log_snr)
        skips = list[Tensor]()
        hidden = self.entry(x.reshape(len(x), -1, *self.size))
        for stage, block in enumerate(self.down):
            hidden = block(self.shrink[stage - 1](hidden) if stage else hidden, condition)
            skips.append(hidden)
        hidden = self.up[-1](skips.pop(), condition)
        for stage, skip in reversed(list(enumerate(skips))):
            hidden = self.up[stage](skip + F.interpolate(self.grow[stage](hidden), skip.shape[2:]), condition)
        return self.exit(hidden).flatten(1)
