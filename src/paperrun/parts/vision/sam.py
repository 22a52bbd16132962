"""Segment Anything: one encoding for each picture, kept on disk, and any number of prompts on it."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torch import Tensor

from paperrun.data.base import tensor_digest
from paperrun.data.sourcing import pretrained
from paperrun.data.sourcing.cache import processed
from paperrun.options import Options, Share
from paperrun.parts.model_loading import frozen_on
from paperrun.parts.vision.masks import boxes_of, suppress
from paperrun.parts.vision.models import IMAGENET, load_vision_model, prepared

_PROMPTS_AT_ONCE = 16


class MaskFilters(Options):
    """Which answers to a grid of points are kept."""

    predicted_iou: Share
    # The IoU of the mask cut at a logit of +1 with the mask cut at -1.
    stability: Share
    box_overlap: Share


def _judged(logits: Tensor, quality: Tensor, filters: MaskFilters) -> tuple[Tensor, Tensor, Tensor]:
    """The masks (n, H, W), their predicted IoUs, and which of them pass."""
    masks = logits > 0
    stability = (logits > 1).sum((1, 2)) / (logits > -1).sum((1, 2)).clamp(min=1)
    is_good = (quality.clamp(0, 1) >= filters.predicted_iou) & (stability >= filters.stability)
    return masks, quality, is_good & masks.any((1, 2))


class Sam:
    """No module, so that nothing trains or stores it. Pictures are (3, H, W) uint8, and prompts are in their pixels."""

    def __init__(self, name: str, *, keeps_encodings: bool = True) -> None:
        self.keeps_encodings = keeps_encodings
        self.model = load_vision_model(name, "sam")
        self.revision = pretrained.revision(name)
        self.side = self.model.config.vision_config.image_size

    def _fitted(self, pixels: Tensor) -> tuple[int, int]:
        height, width = (max(int(length * self.side / max(pixels.shape[1:]) + 0.5), 1) for length in pixels.shape[1:])
        return height, width

    def _encode(self, pixels: Tensor) -> Tensor:
        height, width = self._fitted(pixels)
        inputs = prepared(pixels[None], (height, width), IMAGENET, "bilinear")
        with frozen_on(pixels.device):
            square = F.pad(inputs, (0, self.side - width, 0, self.side - height))
            return self.model.to(pixels.device).get_image_embeddings(square).contiguous()

    def encoding(self, pixels: Tensor) -> Tensor:
        """4 MB in the cache, for half a minute of a CPU."""
        if not self.keeps_encodings:
            return self._encode(pixels)

        def make(folder: Path) -> None:
            save_file({"encoding": self._encode(pixels)}, folder / "sam.safetensors")

        folder = processed("sam", [self.revision, tensor_digest([pixels.cpu()])], make)
        return load_file(folder / "sam.safetensors", str(pixels.device))["encoding"]

    def answers(
        self, pixels: Tensor, encoding: Tensor, boxes: Tensor | None, points: Tensor | None, *, several: bool = False
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """Logits (n, H, W) and predicted IoUs (n,) for boxes (N, 4) and points (N, 2), a prompt at a time.

        n is 3 with `several`, and otherwise 1. Prompts are decoded in batches, but enlarged one by one, for memory.
        """
        height, width = self._fitted(pixels)
        scale = encoding.new_tensor([width / pixels.shape[2], height / pixels.shape[1]])
        prompts = {} if boxes is None else {"input_boxes": boxes * scale.repeat(2)}
        if points is not None:
            prompts["input_points"] = (points * scale)[:, None]
        for start in range(0, len(next(iter(prompts.values()))), _PROMPTS_AT_ONCE):
            some = {name: values[None, start : start + _PROMPTS_AT_ONCE] for name, values in prompts.items()}
            with frozen_on(pixels.device):
                found = self.model.to(pixels.device)(image_embeddings=encoding, multimask_output=several, **some)
            for small, quality in zip(found.pred_masks[0], found.iou_scores[0], strict=True):
                # As the three channels of one picture, a CPU takes over three times as long to enlarge them.
                square = F.interpolate(small[:, None], (self.side, self.side), mode="bilinear")
                yield F.interpolate(square[..., :height, :width], pixels.shape[1:], mode="bilinear")[:, 0], quality

    def everything(self, pixels: Tensor, points_per_side: int, filters: MaskFilters) -> tuple[Tensor, Tensor]:
        """The masks (N, H, W) and predicted IoUs that a grid of points gives, best first. They are cached."""

        def make(folder: Path) -> None:
            centres = (torch.arange(points_per_side, device=pixels.device) + 0.5) / points_per_side
            points = torch.cartesian_prod(centres * pixels.shape[2], centres * pixels.shape[1])
            found = []
            answers = self.answers(pixels, self.encoding(pixels), None, points, several=True)
            # Choosing waits for the device, so it is done once for many prompts.
            while judged := [_judged(*answer, filters) for answer in islice(answers, _PROMPTS_AT_ONCE)]:
                masks, scores, is_good = map(torch.cat, zip(*judged, strict=True))
                good = is_good.nonzero()[:, 0]
                found.append((masks[good], scores[good]))
            masks, scores = map(torch.cat, zip(*found, strict=True))
            kept = suppress(boxes_of(masks), scores, filters.box_overlap)
            save_file({"masks": masks[kept], "scores": scores[kept]}, folder / "masks.safetensors")

        key = [self.revision, tensor_digest([pixels.cpu()]), points_per_side, filters.model_dump()]
        stored = load_file(processed("sam-masks", key, make) / "masks.safetensors", str(pixels.device))
        return stored["masks"], stored["scores"]
