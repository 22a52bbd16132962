"""How inputs and classes become numbers. It is fitted on the training split, and travels with a model."""

from typing import Literal

import torch
from pydantic import Field
from torch import Tensor

from paperrun.options import Options

Normalisation = Literal["standard", "unit", "symmetric"]


class Coding(Options):
    """x = (value - shift) / scale, for each channel of an image or each feature of a table.

    A table's features are its `numeric` columns, a flag for each of `with_gaps`, and `categories` one-hot.
    """

    shape: list[int]
    shift: list[float]
    scale: list[float]
    classes: list[str] = Field(default_factory=list)
    # How many were in use in pictures that are stored with 16, or None without any. Format 1 always took 16.
    bits: int | None = 16
    numeric: list[str] = Field(default_factory=list)
    # Of the numeric columns. They stand in for missing values.
    means: list[float] = Field(default_factory=list)
    # The numeric columns that have missing values in training.
    with_gaps: list[str] = Field(default_factory=list)
    categories: dict[str, list[str]] = Field(default_factory=dict)

    def _like(self, values: list[float], x: Tensor) -> Tensor:
        return x.new_tensor(values).view(-1, *[1] * (len(self.shape) - 1))

    def normalised(self, values: Tensor) -> Tensor:
        return (values - self._like(self.shift, values)).div_(self._like(self.scale, values))

    def denormalised(self, x: Tensor) -> Tensor:
        return x * self._like(self.scale, x) + self._like(self.shift, x)


def shift_and_scale(kind: Normalisation, mean: Tensor, std: Tensor, low: Tensor, high: Tensor) -> tuple[Tensor, Tensor]:
    """To mean 0 and deviation 1, to [0, 1] or to [-1, 1]. What never varies is only shifted."""
    shift, scale = {
        "standard": (mean, std),
        "unit": (low, high - low),
        "symmetric": ((low + high) / 2, (high - low) / 2),
    }[kind]
    return shift, torch.where((scale > 0) & (high > low), scale, 1.0)
