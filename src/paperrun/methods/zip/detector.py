"""The network that is trained on pseudo-labels: Mask2Former on a ResNet, with CutLER's DropLoss and copy-paste."""

import random
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor, nn
from transformers import (
    AutoModelForImageClassification,
    Mask2FormerConfig,
    Mask2FormerForUniversalSegmentation,
    ResNetConfig,
)

from paperrun.common.precision import full_precision
from paperrun.options import Count, Options
from paperrun.parts.vision.models import IMAGENET, load_vision_model, prepared

_MOSTLY_COVERED = 0.5


class Example(NamedTuple):
    """A picture (3, S, S) from 0 to 255, and its instances' masks (N, S, S) and labels (N,)."""

    pixels: Tensor
    masks: Tensor
    labels: Tensor


class DetectorOptions(Options):
    # Without one, a small ResNet is trained from the start.
    backbone_model: str | None
    # Pictures are squashed to a square of this side.
    side: Count = Field(multiple_of=32)
    width: Count = Field(multiple_of=32)
    encoder_layers: Count
    decoder_layers: Count
    queries: Count
    loss_points: Count


def copy_paste(target: Example, source: Example, smallest: float = 0.3) -> Example:
    """Some of the source's instances, shrunk and moved, over the target. What is then mostly hidden is dropped."""
    chosen = random.sample(range(len(source.labels)), random.randint(min(1, len(source.labels)), len(source.labels)))
    side = target.pixels.shape[1]
    small = max(round(side * random.uniform(smallest, 1)), 1)
    left, top = random.randint(0, side - small), random.randint(0, side - small)
    layers = F.interpolate(
        torch.cat([source.pixels, source.masks[chosen]])[None], small, mode="bilinear", antialias=True
    )[0]
    layers = F.pad(layers, (left, side - small - left, top, side - small - top))
    pasted = layers[3:] > 0.5
    covered = pasted.any(0)
    masks = torch.cat([target.masks & ~covered, pasted])
    is_seen = masks.sum((1, 2)) > _MOSTLY_COVERED * torch.cat([target.masks, pasted]).sum((1, 2))
    labels = torch.cat([target.labels, source.labels[chosen]])
    return Example(torch.where(covered, layers[:3], target.pixels), masks[is_seen], labels[is_seen])


def overlaps_a_label(logits: Tensor, masks: Tensor, threshold: float) -> Tensor:
    """(Q,): whether each predicted mask (Q, h, w) has an IoU above `threshold` with one of the masks (N, H, W)."""
    predicted = (logits > 0).flatten(1).float()
    labelled = predicted[:0]
    if len(masks):
        labelled = F.adaptive_avg_pool2d(masks.float(), (logits.shape[1], logits.shape[2])).flatten(1)
    shared = predicted @ labelled.T
    return (shared > threshold * (predicted.sum(1, keepdim=True) + labelled.sum(1) - shared)).any(1)


class Detector(nn.Module):
    def __init__(self, options: DetectorOptions, classes: int) -> None:
        super().__init__()
        self.side = options.side
        width = options.width
        stages = [f"stage{at}" for at in (1, 2, 3, 4)]
        name = options.backbone_model
        trunk = load_vision_model(name, "resnet", AutoModelForImageClassification).resnet if name else None
        shape: dict[str, Any] = {
            "embedding_size": width // 2,
            "hidden_sizes": [width] * 4,
            "depths": [1] * 4,
            "layer_type": "basic",
        }
        if trunk:
            shape = {key: getattr(trunk.config, key) for key in shape}
        backbone = ResNetConfig(**shape, out_features=stages)
        config = Mask2FormerConfig(
            backbone_config=backbone,
            **dict.fromkeys(("feature_size", "mask_feature_size", "hidden_dim"), width),
            encoder_feedforward_dim=4 * width,
            dim_feedforward=8 * width,
            num_attention_heads=max(width // 32, 2),
            encoder_layers=options.encoder_layers,
            # Its count includes the prediction from the bare queries.
            decoder_layers=options.decoder_layers + 1,
            num_queries=options.queries,
            train_num_points=options.loss_points,
            num_labels=classes,
        )
        self.network = Mask2FormerForUniversalSegmentation(config)
        if trunk:
            self.network.model.pixel_level_module.encoder.load_state_dict(trunk.state_dict())

    def forward(self, pixels: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Class logits (B, Q, C + 1) and mask logits (B, Q, S / 4, S / 4) after each layer, for pixels (B, 3, H, W)."""
        inputs = prepared(pixels, (self.side, self.side), IMAGENET, "bilinear").to(self.network.dtype)
        with pixels.device:
            output = self.network.model(inputs, output_hidden_states=True)
        states = output.transformer_decoder_intermediate_states
        classes = [self.network.class_predictor(state.transpose(0, 1)).float() for state in states]
        masks = [logits.float() for logits in output.masks_queries_logits]
        return list(zip(classes, masks, strict=True))

    def losses(self, examples: list[Example], drop_below: float | None) -> dict[str, Tensor]:
        """Mask2Former's losses, summed over its layers, with CutLER's DropLoss.

        A prediction whose IoU with every label is at most `drop_below` is not called background. It may be an
        object that the pseudo-labels missed.
        """
        criterion = self.network.criterion
        device = examples[0].pixels.device
        masks, labels = [example.masks.float() for example in examples], [example.labels for example in examples]
        count = max(sum(map(len, labels)), 1)
        totals = dict[str, Any]()
        for classes, logits in self(torch.stack([example.pixels for example in examples])):
            with device, full_precision(device):
                matches = criterion.matcher(logits, classes, masks, labels)
                targets = torch.full(classes.shape[:2], classes.shape[2] - 1)
                counts = torch.ones_like(targets, dtype=torch.bool)
                for at, (queries, instances) in enumerate(matches):
                    if drop_below is not None:
                        counts[at] = overlaps_a_label(logits[at], masks[at], drop_below)
                    targets[at, queries] = labels[at][instances]
                    counts[at, queries] = True
                weights = criterion.empty_weight[targets] * counts
                entropies = F.cross_entropy(classes.mT, targets, reduction="none")
                found = {"loss_cross_entropy": (weights * entropies).sum() / weights.sum().clamp(min=1e-6)}
                nothing = dict.fromkeys(("loss_mask", "loss_dice"), 0 * logits.sum())
                found |= criterion.loss_masks(logits, masks, matches, count) if any(map(len, labels)) else nothing
            for name, loss in found.items():
                totals[name] = totals.get(name, 0) + self.network.weight_dict[name] * loss
        return {name.removeprefix("loss_"): loss for name, loss in totals.items()}

    def detect(self, pixels: Tensor, most: int, floor: float) -> list[tuple[int, Tensor, float]]:
        """(label, mask (H, W), score) for one picture. A score is the class's probability times the mask's mean."""
        classes, logits = (batch[0] for batch in self(pixels[None])[-1])
        probabilities, labels = classes.softmax(1)[:, :-1].max(1)
        found = []
        for at in probabilities.argsort(descending=True, stable=True)[:most].tolist():
            chances = F.interpolate(logits[None, None, at], pixels.shape[1:], mode="bilinear")[0, 0].sigmoid()
            mask = chances > 0.5
            score = float(probabilities[at] * chances[mask].mean())
            if mask.any() and score > floor:
                found.append((int(labels[at]), mask, score))
        return found
