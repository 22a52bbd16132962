"""Drawn scenes of outlined discs. Those of one colour touch, so that a clue alone cannot count them."""

import math
import random

import numpy as np
import torch
from torch import Tensor

from paperrun.common.seeding import derive_seed
from paperrun.methods.zip.scenes import Instance, Scene

CLASSES = ("red disc", "green disc", "blue disc")
_SIZE = (96, 128)
_OUTLINE = 1.6
_TRIES = 30


def _drawn(seed: int) -> tuple[Tensor, list[Instance]]:
    draws = random.Random(seed)
    rows, columns = np.indices(_SIZE) + 0.5
    pixels = np.full((*_SIZE, 3), draws.randrange(190, 240), np.uint8)
    placed: list[tuple[complex, float]] = []
    instances = []
    for label in draws.sample(range(len(CLASSES)), 2):
        start = len(placed)
        wanted = draws.randint(2, 3)
        colour = draws.uniform(190, 250) * np.where(np.arange(3) == label, 1, 0.1)
        for _ in range(_TRIES):
            radius = draws.uniform(12, 18)
            centre = complex(draws.uniform(0, _SIZE[1]), draws.uniform(0, _SIZE[0]))
            if len(placed) > start:
                centre = placed[-1][0] + (radius + placed[-1][1] - 1) * np.exp(2j * math.pi * draws.random())
            is_inside = radius < centre.real < _SIZE[1] - radius and radius < centre.imag < _SIZE[0] - radius
            is_free = all(abs(centre - other) > radius + reach - 1.5 for other, reach in placed)
            if is_inside and is_free and len(placed) < start + wanted:
                distances = np.abs(columns + 1j * rows - centre)
                pixels[distances < radius] = colour * 0.35
                pixels[distances < radius - _OUTLINE] = colour
                placed.append((centre, radius))
                instances.append(Instance.from_mask(label, torch.from_numpy(distances < radius)))
    return torch.from_numpy(pixels.transpose(2, 0, 1).copy()), instances


def scene(split: str, number: int) -> Scene:
    pixels, truth = _drawn(derive_seed("discs", split, number))
    return Scene(f"{split}-{number}.png", number + 1, lambda: pixels, truth)
