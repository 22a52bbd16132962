"""The training recipe under audit. Shadow and target models all follow it."""

import math
from collections.abc import Iterable
from typing import Annotated, Literal, Self

import torch
from pydantic import Field, model_validator
from torch import Tensor

from paperrun.methods.chameleon.augmentation import Augmentation
from paperrun.options import Count, NonNegative, Options, Positive
from paperrun.parts.vision.classifiers import Architecture, NetworkOptions


class Privacy(Options):
    """DP-SGD, if there is an `epsilon`."""

    epsilon: Positive | None
    delta: Annotated[float, Field(gt=0, lt=1)]
    # The largest norm of one row's gradient.
    clip: Positive


class Recipe(Options):
    model: Architecture
    network: NetworkOptions
    epochs: Count
    optimizer: Literal["sgd", "adamw"]
    lr: Positive
    momentum: Annotated[float, Field(ge=0, lt=1)]
    weight_decay: NonNegative
    schedule: Literal["cosine", "constant"]
    augment: Augmentation
    privacy: Privacy

    @model_validator(mode="after")
    def _can_be_private(self) -> Self:
        if self.privacy.epsilon and self.network.norm == "batch" and self.model not in ("mlp", "cnn"):
            raise ValueError(
                "batch normalisation mixes rows, which DP-SGD does not allow; set method.network.norm=group"
            )
        return self

    @property
    def is_stackable(self) -> bool:
        """Batching convolutional networks is slower than training them in turn, and opacus takes one network."""
        return self.model == "mlp" and self.privacy.epsilon is None

    def rate(self, epoch: int) -> float:
        return self.lr * ((1 + math.cos(math.pi * epoch / self.epochs)) / 2 if self.schedule == "cosine" else 1)

    def optimizer_of(self, weights: Iterable[Tensor]) -> torch.optim.Optimizer:
        """Both update each weight by itself, so the members of a stack do not affect each other."""
        if self.optimizer == "adamw":
            return torch.optim.AdamW(
                weights, self.lr, (self.momentum, 0.999), weight_decay=self.weight_decay, fused=True
            )
        return torch.optim.SGD(weights, self.lr, self.momentum, weight_decay=self.weight_decay, fused=True)
