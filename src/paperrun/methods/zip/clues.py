"""Which classes a picture shows, and roughly where: a probability (C,) and a coarse map (C, h, w) for each."""

import logging
from collections.abc import Sequence
from typing import Literal

import torch
import torch.nn.functional as F
from matplotlib.colors import CSS4_COLORS, to_rgb
from torch import Tensor
from transformers import AutoModelForImageClassification

from paperrun.common.errors import InputError
from paperrun.methods.zip.clip_resnet import ClipResNet
from paperrun.methods.zip.imagenet import labels_for
from paperrun.methods.zip.scenes import Scene
from paperrun.methods.zip.surgery import class_maps, two_stream_tokens, unit_range
from paperrun.options import Count, Options, Share
from paperrun.parts.vision.clip import Clip
from paperrun.parts.vision.models import CLIP, IMAGENET, load_vision_model, prepared

log = logging.getLogger(__name__)

# The side of CLIP's own map at 512 pixels, to which the clues that stand in for it are pooled.
_COARSE = 32
# Of a map's peak, as in Zhou et al.
_ACTIVATION_FLOOR = 0.2
_COLOUR_SPREAD = 0.3
_COLOUR_AREA = 0.005


class ClueOptions(Options):
    name: Literal["clip", "clip_resnet", "cam", "oracle", "colour"]
    model: str | None
    side: Count
    top: Count | None
    floor: Share
    templates: list[str]
    unit_along: Literal["tokens", "channels"]


class Clue:
    caveat: str | None = None

    def __init__(self, options: ClueOptions, classes: Sequence[str]) -> None:
        self.options = options
        self.classes = classes

    def evidence(self, scene: Scene, pixels: Tensor) -> tuple[Tensor, Tensor]:
        raise NotImplementedError

    def maps(self, scene: Scene, pixels: Tensor) -> dict[int, Tensor]:
        """{class: its map (H, W) from 0 to 1}. Scaling makes every map fire, so absent classes are dropped first."""
        probabilities, maps = self.evidence(scene, pixels)
        likeliest = probabilities.argsort(descending=True, stable=True)[: self.options.top]
        present = likeliest[probabilities[likeliest] > self.options.floor].tolist()
        return {
            at: F.interpolate(self.scaled(maps[at, None])[None], pixels.shape[1:], mode="bilinear")[0, 0]
            for at in present
        }

    def scaled(self, maps: Tensor) -> Tensor:
        return unit_range(maps)


class ClipClue(Clue):
    """The semantic clue S_c, from the two-stream ViT or from a ResNet's attention pool applied at each position."""

    def __init__(self, options: ClueOptions, classes: Sequence[str]) -> None:
        super().__init__(options, classes)
        self.clip = (Clip if options.name == "clip" else ClipResNet)(str(options.model))
        self.vectors = self.clip.name_vectors([*classes, ""], options.templates)

    def evidence(self, scene: Scene, pixels: Tensor) -> tuple[Tensor, Tensor]:
        model = self.clip.model.to(pixels.device)
        vectors = self.vectors.to(pixels.device)
        inputs = prepared(pixels[None], (self.options.side, self.options.side), CLIP)
        is_vit = self.options.name == "clip"
        tokens = (two_stream_tokens(model, inputs) if is_vit else model.visual.attnpool(model.visual(inputs, 4)))[0]
        # The empty name competes too, or a single class would always be found.
        probabilities = (self.clip.scale * vectors @ F.normalize(tokens[0], dim=0)).softmax(0)[:-1]
        maps = class_maps(tokens, vectors[:-1], vectors[-1], self.options.unit_along)
        return probabilities, maps.unflatten(1, (round(maps.shape[1] ** 0.5), -1))


class ActivationMaps(Clue):
    """A ResNet classifier's head, applied at each position (Zhou et al., 2016)."""

    def __init__(self, options: ClueOptions, classes: Sequence[str]) -> None:
        super().__init__(options, classes)
        self.model = load_vision_model(str(options.model), "resnet", AutoModelForImageClassification)
        self.members = torch.zeros(len(classes), self.model.config.num_labels)
        for row, name in zip(self.members, classes, strict=True):
            row[labels_for(name, self.model.config.id2label)] = 1
        unknown = [name for name, row in zip(classes, self.members, strict=True) if not row.any()]
        if len(unknown) == len(classes):
            raise InputError(f"{options.model} has a label for none of {', '.join(classes)}. Use clue=clip.")
        if unknown:
            log.warning(
                "%s has no label for these classes, which are never found: %s", options.model, ", ".join(unknown)
            )
        self.caveat = (
            "Activation-map clue: from a supervised ImageNet classifier, and not the paper's. "
            f"It covers {len(classes) - len(unknown)} of {len(classes)} classes."
        )

    def evidence(self, scene: Scene, pixels: Tensor) -> tuple[Tensor, Tensor]:
        model = self.model.to(pixels.device)
        members = self.members.to(pixels.device)
        features = model.resnet(prepared(pixels[None], (self.options.side, self.options.side), IMAGENET))[0][0]
        logits = model.classifier[-1](features.movedim(0, 2))
        # A class's map is that of its labels, each as far as the whole picture shows it.
        weights = members * logits.mean((0, 1)).softmax(0)
        above_others = logits - logits.mean(2, keepdim=True)
        maps = torch.einsum("cl,hwl->chw", F.normalize(weights, p=1), above_others).relu()
        # The likeliest label, as the sum over 118 breeds would find a dog in every picture.
        return weights.amax(1), (maps - _ACTIVATION_FLOOR * maps.amax((1, 2), keepdim=True)).relu()


class OracleClue(Clue):
    """The union of each class's true masks, which says nothing of instances."""

    caveat = "Oracle clue: it reads the images' annotations, so this is no annotation-free result."

    def evidence(self, scene: Scene, pixels: Tensor) -> tuple[Tensor, Tensor]:
        if scene.truth is None:
            raise InputError(f"clue=oracle reads annotations, and {scene.name} has none. Use clue=clip or clue=cam.")
        maps = torch.zeros(len(self.classes), _COARSE, _COARSE, device=pixels.device)
        for label in {instance.label for instance in scene.truth}:
            union = torch.stack([instance.mask() for instance in scene.truth if instance.label == label]).any(0)
            maps[label] = F.adaptive_avg_pool2d(union[None].to(maps), _COARSE)[0]
        return maps.any((1, 2)).float(), maps

    def scaled(self, maps: Tensor) -> Tensor:
        return maps / maps.max()


class ColourClue(Clue):
    """Nearness in hue to the colour that a class's name holds, for drawn scenes."""

    caveat = "Colour clue: it stands in for CLIP on drawn scenes."

    def __init__(self, options: ClueOptions, classes: Sequence[str]) -> None:
        super().__init__(options, classes)
        words = [[word for word in name.lower().split() if word in CSS4_COLORS] for name in classes]
        if not all(words):
            raise InputError(f"clue=colour needs a colour in each name, and {classes[words.index([])]!r} has none.")
        self.hues = F.normalize(torch.tensor([to_rgb(colours[0]) for colours in words]))

    def evidence(self, scene: Scene, pixels: Tensor) -> tuple[Tensor, Tensor]:
        cosines = torch.einsum("ck,khw->chw", self.hues.to(pixels.device), F.normalize(pixels.float(), dim=0))
        is_near = (2 - 2 * cosines < _COLOUR_SPREAD**2).float()
        return (is_near.mean((1, 2)) > _COLOUR_AREA).float(), F.adaptive_avg_pool2d(is_near, _COARSE)


def make_clue(options: ClueOptions, classes: Sequence[str]) -> Clue:
    kinds = {"cam": ActivationMaps, "oracle": OracleClue, "colour": ColourClue}
    return kinds.get(options.name, ClipClue)(options, classes)
