"""Frozen labellers, which read each decoded slot's picture: a score for each value of each attribute, and a place."""

from collections.abc import Mapping, Sequence
from typing import Literal

import torch
import torch.nn.functional as F
from matplotlib.colors import is_color_like
from torch import Tensor

from paperrun.common.devices import sent
from paperrun.common.errors import InputError
from paperrun.methods.cosmos.sprites import SHAPES, outlines, rgb
from paperrun.options import Options, Positive
from paperrun.parts.model_loading import frozen_on
from paperrun.parts.vision.clip import Clip

Vocabulary = Mapping[str, Sequence[str]]

_SHARPNESS = 20.0
_PROTOTYPE_SCALE = 200.0


class LabellerOptions(Options):
    name: Literal["prototypes", "clip"]
    model: str | None
    template: str
    # The side of the crop around an object, as a share of the frame's.
    crop: Positive


def places(pictures: Tensor) -> Tensor:
    """(N, 2): x and y from -1 to 1, by a spatial softmax over the brightness of pictures (N, 3, H, H)."""
    brightness = pictures.amax(1)
    # Cut at a half, so that all of an object's pixels weigh alike and faint ghosts nothing.
    brightness = (brightness / brightness.amax((1, 2), keepdim=True).clamp(min=1e-6)).clamp(0, 0.5)
    weights = (2 * _SHARPNESS * brightness).flatten(1).softmax(1).view_as(brightness)
    axis = (2 * torch.arange(weights.shape[1], device=weights.device) + 1) / weights.shape[1] - 1
    return torch.stack([weights.sum(1) @ axis, weights.sum(2) @ axis], 1)


def _crops(pictures: Tensor, centres: Tensor, share: float, side: int) -> Tensor:
    zoom = share * torch.eye(2, device=pictures.device).expand(len(pictures), 2, 2)
    grid = F.affine_grid(torch.cat([zoom, centres[..., None]], 2), [len(pictures), 3, side, side], align_corners=False)
    return F.grid_sample(pictures, grid, align_corners=False).clamp(0, 1)


class Labeller:
    def __init__(self, options: LabellerOptions, vocabulary: Vocabulary, size: int) -> None:
        self.share = options.crop
        self.side = max(round(options.crop * size), 4)

    def _scores(self, crops: Tensor) -> Tensor:
        raise NotImplementedError

    def __call__(self, pictures: Tensor) -> Tensor:
        """Symbolic labelling of pictures (..., 3, H, H): each attribute's logits, then x and y, (..., values + 2)."""
        flat = pictures.detach().flatten(0, -4).float()
        with frozen_on(flat.device):
            centres = places(flat)
            found = torch.cat([self._scores(_crops(flat, centres, self.share, self.side)), centres], 1)
        return found.view(*pictures.shape[:-3], -1)


class ClipLabeller(Labeller):
    def __init__(self, options: LabellerOptions, vocabulary: Vocabulary, size: int) -> None:
        super().__init__(options, vocabulary, size)
        self.clip = Clip(str(options.model))
        self.names = self.clip.name_vectors(
            [value for values in vocabulary.values() for value in values], [options.template]
        )

    def _scores(self, crops: Tensor) -> Tensor:
        return self.clip.scale * self.clip.picture_vectors(list(255 * crops)) @ self.names.to(crops.device).T


class Prototypes(Labeller):
    """Cosines with one drawn example of each colour and of each shape."""

    def __init__(self, options: LabellerOptions, vocabulary: Vocabulary, size: int) -> None:
        super().__init__(options, vocabulary, size)
        colours = list(vocabulary.get("colour", ()))
        shapes = list(vocabulary.get("shape", ()))
        can_draw = all(map(is_color_like, colours)) and set(shapes) <= set(SHAPES)
        if len(vocabulary) != 2 or not (colours and shapes and can_draw):
            raise InputError(
                f"labeller=prototypes draws named colours and the shapes {', '.join(SHAPES)}, "
                "and data.vocabulary has something else. Use labeller=clip."
            )
        drawn = outlines(self.side)[[SHAPES.index(shape) for shape in shapes], None].expand(-1, 3, -1, -1).float()
        self.order = list(vocabulary)
        self.examples = {
            "colour": rgb(colours),
            "shape": _crops(drawn, places(drawn), 1.0, self.side).amax(1).flatten(1),
        }

    def _scores(self, crops: Tensor) -> Tensor:
        seen = {"colour": crops.mean((2, 3)), "shape": crops.amax(1).flatten(1)}
        cosines = [
            F.normalize(seen[name]) @ sent(F.normalize(self.examples[name]), crops.device).to(crops).T
            for name in self.order
        ]
        return _PROTOTYPE_SCALE * torch.cat(cosines, 1)


def make_labeller(options: LabellerOptions, vocabulary: Vocabulary, size: int) -> Labeller:
    return (ClipLabeller if options.name == "clip" else Prototypes)(options, vocabulary, size)
