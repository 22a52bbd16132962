"""Discrete probability measures on the circle [0, 1), in batches."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

Samples = Sequence[Tensor] | Tensor

# Padded atoms held at once when measures are taken in groups of similar size.
_GROUP_ATOMS = 2**21


def wrap(difference: Tensor) -> Tensor:
    """The signed arc, in [-1/2, 1/2]."""
    return difference - difference.round()


def on_circle(angles: Tensor) -> Tensor:
    """In [0, 1). Twice, because a tiny negative angle first rounds to 1."""
    return angles % 1 % 1


def midpoints(count: int, like: Tensor) -> Tensor:
    return (torch.arange(count, dtype=torch.float64, device=like.device) + 0.5) / count


@dataclass(frozen=True)
class Measures:
    """K measures in float64, each (K, n). Atoms are sorted, and padding repeats the last one with weight 0."""

    atoms: Tensor
    weights: Tensor
    cumulative: Tensor

    @classmethod
    def of(cls, samples: Samples, weights: Samples | None = None, names: Sequence[object] | None = None) -> Self:
        """From 1-D tensors of any lengths. Weights need not sum to 1. Errors use `names`, or positions."""
        names = range(len(samples)) if names is None else names
        if weights is not None and len(weights) != len(samples):
            raise ValueError(f"there are {len(samples)} measures and {len(weights)} weight vectors")
        for k, angles in enumerate(samples):
            if angles.ndim != 1 or not len(angles):
                raise ValueError(f"measure {names[k]} must be 1-D and not empty, and is {tuple(angles.shape)}")
            if weights is not None and weights[k].shape != angles.shape:
                raise ValueError(f"measure {names[k]} has {len(angles)} angles and {tuple(weights[k].shape)} weights")
        atoms = _padded(samples)
        if weights is None:
            sizes = torch.tensor([len(angles) for angles in samples], device=atoms.device)
            mass = (torch.arange(atoms.shape[1], device=atoms.device) < sizes[:, None]).double()
        else:
            mass = _padded(weights).to(atoms.device)
        faults = {
            "an angle that is not finite": ~atoms.isfinite().all(1),
            "a weight that is negative or not finite": ~(mass.isfinite() & (mass >= 0)).all(1),
            "no weight at all": ~(mass > 0).any(1),
        }
        for fault, found in faults.items():
            if found.any():
                raise ValueError(f"measure {names[int(found.nonzero()[0])]} has {fault}")

        # Weightless atoms go last and become copies of the last real one, where no quantile can tell them apart.
        atoms, order = on_circle(atoms).masked_fill(mass == 0, math.inf).sort(dim=1, stable=True)
        mass = mass.gather(1, order)
        atoms = torch.minimum(atoms, atoms.masked_fill(mass == 0, 0).amax(1, keepdim=True))
        cumulative = mass.cumsum(1)
        total = cumulative[:, -1:]
        return cls(atoms, mass / total, cumulative / total)

    def __len__(self) -> int:
        return len(self.atoms)

    def __getitem__(self, rows: slice | Tensor | list[int]) -> Self:
        return type(self)(self.atoms[rows], self.weights[rows], self.cumulative[rows])

    def to(self, device: torch.device) -> Self:
        return type(self)(self.atoms.to(device), self.weights.to(device), self.cumulative.to(device))

    def quantiles(self, levels: Tensor) -> Tensor:
        """Q(u), (K, M), for levels (K, M) or (M,): the first atom whose cumulative weight exceeds u.

        Extended to all reals by Q(u + 1) = Q(u) + 1.
        """
        levels = levels.expand(len(self), -1)
        turns = levels.floor()
        index = torch.searchsorted(self.cumulative, (levels - turns).contiguous(), right=True)
        return self.atoms.gather(1, index.clamp(max=self.atoms.shape[1] - 1)) + turns

    def histograms(self, bins: int) -> Tensor:
        """(K, bins)"""
        # Rounded angles lie exactly on bin edges, and must not fall short of them by a rounding error.
        index = (self.atoms * bins + 1e-9).long() % bins
        return self.weights.new_zeros(len(self), bins).scatter_add(1, index, self.weights)


def _padded(rows: Samples) -> Tensor:
    return rows.double() if isinstance(rows, Tensor) else pad_sequence([row.double() for row in rows], batch_first=True)


def in_groups(samples: Samples, weights: Samples | None = None) -> Iterator[tuple[Tensor, Measures]]:
    """(positions, their measures), grouped by size so that one huge measure does not pad all the others."""
    if weights is not None and len(weights) != len(samples):
        raise ValueError(f"there are {len(samples)} measures and {len(weights)} weight vectors")
    samples = list(samples)
    weights = None if weights is None else list(weights)
    order = sorted(range(len(samples)), key=lambda k: -samples[k].numel())
    while order:
        longest = max(samples[order[0]].numel(), 1)
        alike = [k for k in order[: max(1, _GROUP_ATOMS // longest)] if 4 * samples[k].numel() + 64 >= longest]
        order = order[len(alike) :]
        group = Measures.of(
            [samples[k] for k in alike], None if weights is None else [weights[k] for k in alike], alike
        )
        yield torch.tensor(alike, device=group.atoms.device), group


def density(atoms: Tensor, weights: Tensor | None = None, *, points: int = 360, concentration: float = 50.0) -> Tensor:
    """Atoms (..., n) smoothed by a von Mises kernel, at the midpoints of `points` arcs: (..., points), of mean 1."""
    gaps = midpoints(points, atoms)[:, None] - atoms[..., None, :]
    # The scaled Bessel function, as exp(500) and I0(500) both overflow in single precision.
    bessel = torch.special.i0e(gaps.new_tensor(concentration))
    kernel = torch.exp(concentration * (torch.cos(2 * math.pi * gaps) - 1)) / bessel
    if weights is None:
        return kernel.mean(-1)
    return (kernel * weights[..., None, :]).sum(-1) / weights.sum(-1, keepdim=True)
