"""Differences of Gaussians and their derivatives, by which a kernel is named. x is the column and y the row."""

import functools
import itertools
from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from paperrun.methods.dog_kernels.directions import directions

CLASSES = tuple(
    f"{sign}-{shape}" for shape in ("Centre", "Cross", "dx", "dy", "Second", "Square") for sign in ("On", "Off")
)
_WIDTHS = (0.3, 0.45, 0.6, 0.8, 1.0, 1.3, 1.6, 2.0)
_SURROUNDS = (1.6, 3.0, None)
# Crosses are thin. A narrower second derivative samples to one spike, and would take the centres' kernels.
_THIN = 0.8


def _gaussian(x: NDArray, y: NDArray, s: float, derivative: str) -> NDArray:
    """G_s(x, y) = exp(-(x^2 + y^2) / (2 s^2)) / (2 pi s^2), or its derivative by the variables named."""
    factors = {
        "": 1,
        "x": -x / s**2,
        "y": -y / s**2,
        "xy": x * y / s**4,
        "xx": (x**2 - s**2) / s**4,
        "yy": (y**2 - s**2) / s**4,
    }
    return factors[derivative] * np.exp(-(x**2 + y**2) / (2 * s**2)) / (2 * np.pi * s**2)


def _shapes(size: int) -> Iterator[tuple[str, NDArray]]:
    """Each class's kernels, (size, size): DoG = G_s - G_(surround s), its derivatives and shifts, and crosses."""
    y, x = np.indices((size, size)) - (size - 1) / 2

    def difference(s: float, surround: float | None, derivative: str, right: float = 0, down: float = 0) -> NDArray:
        outer = _gaussian(x - right, y - down, s * surround, derivative) if surround else 0
        return _gaussian(x - right, y - down, s, derivative) - outer

    for s, surround in itertools.product(_WIDTHS, _SURROUNDS):
        yield "Centre", difference(s, surround, "")
        # Trained first derivatives are mostly the difference of two cells side by side.
        for shift in (0, -0.5, 0.5):
            yield "dx", difference(s, surround, "x", right=shift)
            yield "dy", difference(s, surround, "y", down=shift)
        for right, down in itertools.product((-0.5, 0.5), repeat=2):
            yield "Square", difference(s, surround, "", right, down)
        if s >= _THIN:
            yield from (("Second", -difference(s, surround, derivative)) for derivative in ("xx", "yy", "xy"))
    yield from (("Cross", np.exp(-(x**2) / (2 * s**2)) + np.exp(-(y**2) / (2 * s**2))) for s in _WIDTHS if s <= _THIN)


@functools.cache
def templates(size: int) -> tuple[Tensor, tuple[str, ...]]:
    """Their directions, on the CPU, and their classes."""
    names, shapes = zip(*_shapes(size), strict=True)
    on = directions(torch.from_numpy(np.stack(shapes))).float()
    return torch.cat([on, -on]), tuple(f"{sign}-{name}" for sign in ("On", "Off") for name in names)
