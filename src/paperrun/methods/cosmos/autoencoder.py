"""From masked frames to slots, and from slots back to a frame."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import ResNetConfig, ResNetModel

from paperrun.options import Count, Options


class AutoencoderOptions(Options):
    slot_width: Count
    # Of the ResNet's stages.
    encoder_widths: list[Count]
    encoder_depth: Count
    # The side of the grid over which a slot is tiled, and the strides by which that is then enlarged.
    broadcast: Count
    strides: list[Count]
    decoder_width: Count


class Decoded(NamedTuple):
    """Each slot's colours (B, k, 3, H, W), and masks (B, 1 + k, 1, H, W) that sum to 1, the background's first."""

    colours: Tensor
    masks: Tensor
    background: Tensor

    @property
    def layers(self) -> Tensor:
        return self.masks[:, 1:] * self.colours

    @property
    def frames(self) -> Tensor:
        return self.layers.sum(1) + self.masks[:, 0] * self.background


def _coordinates(side: int, like: Tensor) -> Tensor:
    """(2, side, side): each cell's centre, from -1 to 1."""
    axis = (2 * torch.arange(side, device=like.device, dtype=like.dtype) + 1) / side - 1
    return torch.stack(torch.meshgrid(axis, axis, indexing="ij"))


class Encoder(nn.Module):
    def __init__(self, options: AutoencoderOptions) -> None:
        super().__init__()
        widths = options.encoder_widths
        shape = {"embedding_size": widths[0], "hidden_sizes": widths, "depths": [options.encoder_depth] * len(widths)}
        self.resnet = ResNetModel(ResNetConfig(layer_type="basic", **shape))
        self.head = nn.Linear(3 * widths[-1], options.slot_width)

    def forward(self, frames: Tensor, masks: Tensor) -> Tensor:
        """The entity extractor, S_i = ResNet(mask_i frame): (B, k, d) from frames (B, 3, H, H), masks (B, k, H, H)."""
        masked = (frames[:, None] * masks[:, :, None]).flatten(0, 1)
        maps = self.resnet(masked).last_hidden_state
        # A plain mean would forget where the object is, so the first moments along both axes go with it.
        weights = F.pad(_coordinates(maps.shape[2], maps).flatten(1), (0, 0, 1, 0), value=1)
        pooled = maps.flatten(2) @ weights.T / maps.shape[2]
        return self.head(pooled.flatten(1)).unflatten(0, masks.shape[:2])


class _Pointwise(nn.Linear):
    """A linear layer at each pixel of maps (N, C, H, W), which is a 1 x 1 convolution."""

    def forward(self, maps: Tensor) -> Tensor:
        return super().forward(maps.movedim(1, 3)).movedim(3, 1)


class BroadcastDecoder(nn.Module):
    def __init__(self, options: AutoencoderOptions, size: int) -> None:
        super().__init__()
        width = options.decoder_width
        self.size = size
        self.side = options.broadcast
        # A 1 x 1 convolution over [the tiled slot, coordinates], in two parts so that the slot's is computed once.
        self.from_slot = nn.Linear(options.slot_width, width)
        self.from_place = nn.Linear(2, width, bias=False)
        nn.init.normal_(self.from_place.weight)
        layers: list[nn.Module] = [nn.GELU(), _Pointwise(width, width), nn.GELU()]
        for stride in options.strides[:-1]:
            layers += [nn.Upsample(scale_factor=stride), nn.Conv2d(width, width, 3, padding=1), nn.GELU()]
        last = options.strides[-1]
        self.layers = nn.Sequential(*layers, _Pointwise(width, 4 * last**2), nn.PixelShuffle(last))
        self.background = nn.Parameter(torch.zeros(3, 1, 1))

    def forward(self, slots: Tensor) -> Decoded:
        """The spatial broadcast decoder, for slots (B, k, d). The frame is sum_i M_i I_i, with M a softmax over i."""
        from_slots = self.from_slot(slots).flatten(0, 1)[:, None, None]
        tiled = from_slots + self.from_place(_coordinates(self.side, slots).movedim(0, 2))
        maps = self.layers(tiled.movedim(3, 1)).to(slots.dtype).contiguous()
        if maps.shape[2] != self.size:
            maps = F.interpolate(maps, self.size, mode="bilinear")
        colours, logits = maps.unflatten(0, slots.shape[:2]).split([3, 1], 2)
        # The background starts with half of each pixel, however many slots there are.
        masks = F.pad(logits, (0, 0, 0, 0, 0, 0, 1, 0), value=math.log(slots.shape[1])).softmax(1)
        return Decoded(colours, masks, self.background)
