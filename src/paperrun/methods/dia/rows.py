"""The rows of an experiment. Leading dimensions are trials, then replicates."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from numpy.typing import ArrayLike
from torch import Tensor


class Rows(NamedTuple):
    """Covariates x, (..., n, d); and instrument z in [0, m), treatment a, outcome y and weight, each (..., n)."""

    x: Tensor
    z: Tensor
    a: Tensor
    y: Tensor
    weight: Tensor

    @classmethod
    def of(cls, *, z: ArrayLike, a: ArrayLike, y: ArrayLike, x: ArrayLike | None = None) -> "Rows":
        """Rows of weight 1."""
        treatment, outcome = (torch.asarray(column, dtype=torch.float64, copy=True) for column in (a, y))
        covariates = outcome.new_empty(*outcome.shape, 0)
        if x is not None:
            covariates = torch.asarray(x, dtype=torch.float64, copy=True)
        instrument = torch.asarray(z, dtype=torch.long, copy=True)
        return cls(covariates, instrument, treatment, outcome, torch.ones_like(outcome))

    @property
    def size(self) -> int:
        return self.z.shape[-1]

    def to(self, device: torch.device) -> "Rows":
        return Rows(*(column.to(device) for column in self))

    def first(self, count: int) -> "Rows":
        return Rows(self.x[..., :count, :], *(column[..., :count] for column in self[1:]))

    def take(self, index: Tensor, weight: Tensor) -> "Rows":
        """From (trials, n) rows, the (trials, replicates, k) rows at `index`."""
        flat = index.flatten(1)
        x = self.x.gather(1, flat[..., None].expand(-1, -1, self.x.shape[-1])).unflatten(1, index.shape[1:])
        z, a, y = (column.gather(1, flat).view_as(index) for column in (self.z, self.a, self.y))
        return Rows(x, z, a, y, weight.to(y.dtype))


@dataclass(frozen=True)
class Collected:
    """What some trials have in hand between two batches."""

    rows: Rows
    # b(z_i | x_i), (trials, n): each row's probability under the past policies, averaged by batch size.
    behavior: Tensor
    # The pairs at which the estimate is judged: (trials, points, d) and (trials, points).
    point_x: Tensor
    point_a: Tensor
    # N, the rows that there will be in the end.
    total: int

    def halves(self, generator: torch.Generator) -> "Collected":
        """One trial as two, each with a random half of the rows. Halves drawn level by level would share their luck."""
        shuffled = torch.randperm(self.rows.size, generator=generator, device="cpu").to(self.behavior.device)
        index = shuffled[: self.rows.size // 2 * 2].view(2, -1)
        point_x, point_a = (point.expand(2, *point.shape[1:]) for point in (self.point_x, self.point_a))
        rows = Rows(*(column[0, index] for column in self.rows))
        return Collected(rows, self.behavior[0, index], point_x, point_a, self.total // 2)

    def swapped(self) -> "Collected":
        """The trials in reverse order."""
        rows = Rows(*(column.flip(0) for column in self.rows))
        return Collected(rows, self.behavior.flip(0), self.point_x.flip(0), self.point_a.flip(0), self.total)
