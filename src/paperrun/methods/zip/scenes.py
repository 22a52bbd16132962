"""A picture, and the objects in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from pycocotools import mask as run_lengths
from torch import Tensor

from paperrun.data.tables import InputFile
from paperrun.parts.vision.masks import suppress


@dataclass(frozen=True)
class Instance:
    """Made of plain values, so that `vars` of it can be stored. The mask is in COCO's run-length code."""

    # A position among the class names.
    label: int
    segmentation: dict[str, Any]
    # Left, top, width and height, as in COCO.
    box: list[float]
    score: float = 1.0
    is_crowd: bool = False

    @classmethod
    def from_mask(cls, label: int, mask: Tensor, score: float = 1.0) -> Self:
        code = run_lengths.encode(np.asfortranarray(mask.cpu().numpy(), np.uint8))
        return cls(label, code | {"counts": code["counts"].decode()}, run_lengths.toBbox(code).tolist(), score)

    @property
    def area(self) -> int:
        return int(run_lengths.area(self.segmentation))

    def mask(self) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(run_lengths.decode(self.segmentation), bool))


@dataclass(frozen=True)
class Scene:
    # The file's name from the root of the images, and its id in COCO files.
    name: str
    id: int
    # (3, H, W), uint8
    pixels: Callable[[], Tensor]
    # None without annotations.
    truth: list[Instance] | None
    # None for a drawn scene.
    file: InputFile | None = None


def without_duplicates(found: Sequence[Instance], overlap: float, *, across_classes: bool = False) -> list[Instance]:
    """Non-maximum suppression on the boxes, best first."""
    rows = torch.tensor([[*instance.box, instance.score, instance.label] for instance in found], device="cpu").view(
        -1, 6
    )
    boxes = torch.cat([rows[:, :2], rows[:, :2] + rows[:, 2:4]], 1)
    return [found[at] for at in suppress(boxes, rows[:, 4], overlap, None if across_classes else rows[:, 5])]
