"""One mask for each object in a frame, from its colours or from SAM."""

from typing import Literal

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from paperrun.common.devices import sent
from paperrun.common.errors import InputError
from paperrun.options import Count, Options
from paperrun.parts.vision.sam import MaskFilters, Sam

_LEVELS = 3
_WITHIN_A_FRAME = np.pad(np.ones((1, 3, 3), bool), ((1, 1), (0, 0), (0, 0)))


class MaskOptions(Options):
    name: Literal["regions", "sam", "given"]
    model: str | None
    points_per_side: Count
    filters: MaskFilters


def _colour_codes(frames: Tensor) -> Tensor:
    """(N, H, W): a number from 1 for each coarse colour, and 0 for a frame's commonest."""
    levels = (frames * (_LEVELS - 1)).round().to(torch.uint8)
    codes = ((levels[:, 0] * _LEVELS + levels[:, 1]) * _LEVELS + levels[:, 2] + 1).flatten(1).long()
    counts = codes.new_zeros(len(codes), _LEVELS**3 + 1).scatter_add_(1, codes, torch.ones_like(codes))
    return (codes * (codes != counts.argmax(1, keepdim=True))).view(len(frames), *frames.shape[2:])


def colour_regions(frames: Tensor, objects: int) -> Tensor:
    """(N, k, H, W): the k largest connected regions of one colour. Masks are empty where a frame has fewer."""
    codes = _colour_codes(frames).byte().cpu().numpy()
    regions = np.zeros(codes.shape, np.int32)
    count = 0
    for code in np.flatnonzero(np.bincount(codes.ravel())[1:]) + 1:
        cells = codes == code
        pieces, found = ndimage.label(cells, _WITHIN_A_FRAME)
        regions[cells] = pieces[cells] + count
        count += found
    numbers = torch.from_numpy(regions).to(frames.device).flatten(1).long()
    areas = numbers.new_zeros(len(frames), max(count + 1, objects)).scatter_add_(1, numbers, (numbers > 0).long())
    sizes, largest = areas.topk(objects)
    return ((numbers[:, None] == largest[..., None]) & (sizes[..., None] > 0)).unflatten(2, frames.shape[2:])


class MaskSource:
    def __init__(self, options: MaskOptions, objects: int) -> None:
        self.options = options
        self.objects = objects
        self.sam = Sam(str(options.model), keeps_encodings=False) if options.name == "sam" else None

    def _from_sam(self, frame: Tensor) -> Tensor:
        assert self.sam is not None
        found, _ = self.sam.everything((255 * frame).round().byte(), self.options.points_per_side, self.options.filters)
        found, is_coloured = found.cpu(), _colour_codes(frame[None])[0].cpu() > 0
        masks = found.new_zeros(self.objects, *frame.shape[1:])
        kept = 0
        # Best first. A mask that is mostly background, or mostly taken, is no new object.
        for mask in found:
            if kept < self.objects and 2 * (mask & is_coloured & ~masks.any(0)).sum() > mask.sum():
                masks[kept] = mask
                kept += 1
        return sent(masks, frame.device)

    def __call__(self, frames: Tensor, given: Tensor | None) -> Tensor:
        """(N, k, H, W), in a new random order for every frame, so that the order says nothing of an action's object."""
        if self.options.name == "given":
            if given is None:
                raise InputError("masks=given needs an array `masks` in the data. Use masks=regions or masks=sam.")
            masks = given
        elif self.sam:
            masks = torch.stack([self._from_sam(frame) for frame in frames])
        else:
            masks = colour_regions(frames, self.objects)
        order = sent(torch.rand(masks.shape[:2], device="cpu"), masks.device).argsort(1)
        return masks[torch.arange(len(masks), device=masks.device)[:, None], order]
