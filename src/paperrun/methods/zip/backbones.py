"""The features that are clustered."""

from typing import Any, Literal

import torch.nn.functional as F
from torch import Tensor
from transformers import AutoModelForImageClassification

from paperrun.common.errors import InputError
from paperrun.data.sourcing import pretrained
from paperrun.methods.zip.clip_resnet import load_towers
from paperrun.options import Count, Options
from paperrun.parts.vision.models import CLIP, IMAGENET, load_vision_model, prepared, with_short_side


class BackboneOptions(Options):
    name: Literal["clip_resnet", "resnet", "dinov2", "pixels"]
    model: str | None
    # A ResNet's stage or a ViT's block, from 1. Without one, stage 3 or the last block.
    layer: Count | None
    side: Count


class Backbone:
    def __init__(self, options: BackboneOptions) -> None:
        self.options = options
        name = str(options.model)
        self.model: Any = None
        depth = 4
        if options.name == "clip_resnet":
            self.model = load_towers(name).visual
        elif options.name == "resnet":
            self.model = load_vision_model(name, "resnet", AutoModelForImageClassification).resnet
        elif options.name == "dinov2":
            self.model = load_vision_model(name, "dinov2")
            depth = self.model.config.num_hidden_layers
        self.layer = options.layer or (depth if options.name == "dinov2" else 3)
        if self.layer > depth:
            raise InputError(f"method.backbone.layer={self.layer}, and {name} has {depth}.")
        self.key = [options.name, self.model and pretrained.revision(name), self.layer, options.side]

    def features(self, pixels: Tensor) -> Tensor:
        """(C, h, w), unnormalised, on a grid that covers the whole picture (3, H, W)."""
        name = self.options.name
        side = self.options.side
        if name == "pixels":
            return F.interpolate(pixels[None].float(), with_short_side(pixels, side, 1), mode="nearest-exact")[0]
        model = self.model.to(pixels.device)
        stride = model.config.patch_size if name == "dinov2" else 2 ** (self.layer + 1)
        height, width = with_short_side(pixels, side, stride)
        x = prepared(pixels[None], (height, width), CLIP if name == "clip_resnet" else IMAGENET)
        if name == "clip_resnet":
            return model(x, self.layer)[0]
        if name == "dinov2":
            tokens = model.layernorm(model(x, output_hidden_states=True).hidden_states[self.layer])
            return tokens[0, 1:].T.reshape(-1, height // stride, width // stride)
        for stage in (model.embedder, *model.encoder.stages[: self.layer]):
            x = stage(x)
        return x[0]
