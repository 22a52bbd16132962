"""What a sampler asks of a score s = grad log q_t, whose Jacobian is J."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor

from paperrun.methods.diffusion.schedule import Level


def _axes(x: Tensor) -> Iterator[Tensor]:
    for number in range(x.shape[1]):
        axis = torch.zeros_like(x)
        axis[:, number] = 1
        yield axis


def jacobian_of(function: Callable[[Tensor], Tensor], x: Tensor) -> tuple[Tensor, Tensor]:
    """The values (N, d) and Jacobians (N, d, d) of a function that treats each row by itself."""
    values, pull_back, *_ = torch.func.vjp(function, x)
    return values, torch.stack([pull_back(axis)[0] for axis in _axes(x)], 1)


class Score:
    """Subclasses give `score`. The derivatives then come from automatic differentiation, unless they know better."""

    def score(self, x: Tensor, level: Level) -> Tensor:
        raise NotImplementedError

    def along(self, x: Tensor, level: Level, z: Tensor) -> Tensor:
        """J z."""
        return torch.func.jvp(partial(self.score, level=level), (x,), (z,))[1]

    def trace_gradient(self, x: Tensor, level: Level) -> Tensor:
        """grad tr J, at the cost of one pass for each dimension."""

        def diagonal_entry(points: Tensor, axis: Tensor) -> Tensor:
            return (self.along(points, level, axis) * axis).sum()

        return sum((torch.func.grad(diagonal_entry)(x, axis) for axis in _axes(x)), torch.zeros_like(x))

    def correction(self, x: Tensor, level: Level, score: Tensor) -> Tensor:
        """J s + grad tr J, given s."""
        return self.along(x, level, score) + self.trace_gradient(x, level)

    def jacobian(self, x: Tensor, level: Level) -> Tensor:
        return torch.stack([self.along(x, level, axis) for axis in _axes(x)], 2)


class Perturbed(Score):
    """s + size sin(frequency x). The error is about size / sqrt(2), and the Jacobian's 2 size frequency / pi."""

    def __init__(self, base: Score, size: float, frequency: float) -> None:
        self.base = base
        self.size = size
        self.frequency = frequency

    def score(self, x: Tensor, level: Level) -> Tensor:
        return self.base.score(x, level) + self.size * torch.sin(self.frequency * x)

    def along(self, x: Tensor, level: Level, z: Tensor) -> Tensor:
        return self.base.along(x, level, z) + self.size * self.frequency * torch.cos(self.frequency * x) * z

    def trace_gradient(self, x: Tensor, level: Level) -> Tensor:
        return self.base.trace_gradient(x, level) - self.size * self.frequency**2 * torch.sin(self.frequency * x)
