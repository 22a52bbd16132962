"""The conditional U-Net, which gives a mask for each of a spectrogram's text queries."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_HEAD_MAPS = 32


class Text(NamedTuple):
    """Token states (Q, L, D), which of them are real (Q, L), and a unit vector for each query (Q, E)."""

    states: Tensor
    mask: Tensor
    vectors: Tensor


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.inner = nn.Sequential(nn.Conv2d(width, width, 3, padding=1), nn.BatchNorm2d(width))

    def forward(self, x: Tensor) -> Tensor:
        return F.leaky_relu(x + self.inner(x), 0.2)


class _Attention(nn.Module):
    """Positions attend to each other, and then to the query's tokens."""

    def __init__(self, width: int, text_width: int, heads: int) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))
        # Self-attention. Stored weights know it by this name.
        self.own = nn.MultiheadAttention(width, heads, batch_first=True)
        self.cross = nn.MultiheadAttention(width, heads, kdim=text_width, vdim=text_width, batch_first=True)
        self.mlps = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width))
            for _ in range(2)
        )

    def forward(self, maps: Tensor, text: Text) -> Tensor:
        # Compiled beside convolutions, the fused attention's backward pass fails once the texts' length changes.
        unfused = torch.compiler.is_compiling()
        x = maps.flatten(2).mT
        normed = self.norms[0](x)
        x = x + self.own(normed, normed, normed, need_weights=unfused)[0]
        x = x + self.mlps[0](x)
        normed = self.norms[1](x)
        x = x + self.cross(normed, text.states, text.states, key_padding_mask=~text.mask, need_weights=unfused)[0]
        return (x + self.mlps[1](x)).mT.reshape(maps.shape)


class ConditionalUNet(nn.Module):
    def __init__(
        self, widths: Sequence[int], attention_levels: int, heads: int, text_width: int, vector_width: int
    ) -> None:
        super().__init__()
        self.entry = nn.BatchNorm2d(1)
        self.down = nn.ModuleList()
        self.up = nn.ModuleList()
        self.plain_levels = len(widths) - attention_levels
        for level, (outer, inner) in enumerate(zip([1, *widths], widths, strict=False)):
            shrink = nn.Conv2d(outer, inner, 4, 2, 1, bias=False)
            self.down.append(nn.Sequential(shrink, nn.BatchNorm2d(inner), nn.LeakyReLU(0.2), _Residual(inner)))
            incoming = inner * (1 if level == len(widths) - 1 else 2)
            up = nn.Sequential(nn.UpsamplingBilinear2d(scale_factor=2), _Residual(incoming))
            self.up.append(up)
            if level:
                up.extend([nn.Conv2d(incoming, outer, 3, padding=1, bias=False), nn.BatchNorm2d(outer), nn.ReLU()])
            else:
                self.exit = nn.Conv2d(incoming, _HEAD_MAPS, 3, padding=1)
        self.attention = nn.ModuleList(_Attention(width, text_width, heads) for width in widths[self.plain_levels :])
        self.gate = nn.Linear(vector_width, _HEAD_MAPS)
        nn.init.normal_(self.gate.weight, std=1e-4)
        self.gain = nn.Parameter(torch.ones(_HEAD_MAPS))
        self.offset = nn.Parameter(torch.zeros(()))

    def forward(self, magnitudes: Tensor, text: Text) -> Tensor:
        """Masks (B, Q, bins, frames), for magnitudes (B, bins, frames) and B Q queries, each example's together.

        The levels that do not see the text run once for each example.
        """
        count, bins, frames = magnitudes.shape
        queries = len(text.vectors) // count
        multiple = 2 ** len(self.down)
        x = self.entry(F.pad(magnitudes.log1p(), (0, -frames % multiple, 0, -bins % multiple))[:, None])
        skips = []

        def for_each_query(maps: Tensor) -> Tensor:
            if len(maps) == len(text.vectors):
                return maps
            return maps.repeat_interleave(queries, 0, output_size=count * queries)

        for level, down in enumerate(self.down):
            skips.append(x)
            x = down(x)
            if level >= self.plain_levels:
                x = self.attention[level - self.plain_levels](for_each_query(x), text)
        for level in reversed(range(len(self.up))):
            x = self.up[level](x)
            x = torch.cat([x, for_each_query(skips[level])], 1) if level else x
        logits = self._head(x, text.vectors)[:, :bins, :frames]
        return logits.unflatten(0, (count, queries)).to(magnitudes.dtype).sigmoid()

    def _head(self, maps: Tensor, vectors: Tensor) -> Tensor:
        """The mask's logits (Q, H, W): sum_c s_c g_c h_c + b, with h the last 32 maps and g = sigmoid(Linear(e(q)))."""
        gates = self.gain * self.gate(vectors).sigmoid()
        return (gates[..., None, None] * self.exit(maps)).sum(1) + self.offset
