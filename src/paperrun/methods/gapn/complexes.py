"""A complex to assemble: its chains, and a dimer for every pair of them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from paperrun.methods.gapn.geometry import moments, moved, superposition

Action = tuple[int, int]


@dataclass(frozen=True)
class Chain:
    name: str
    sequence: str
    points: Tensor
    # From a file of chain features.
    features: Tensor | None = None
    # gemmi's chain, with all its atoms.
    atoms: Any = None


@dataclass(frozen=True)
class Copy:
    """A chain as one dimer has it: moved rigidly, or as predicted."""

    pose: Tensor
    points: Tensor | None = None
    atoms: Any = None


@dataclass(frozen=True)
class Complex:
    name: str
    # In their native places, if `contacts` is known.
    chains: Sequence[Chain]
    # For each ordered pair.
    dimers: dict[Action, tuple[Copy, Copy]] = field(default_factory=dict)
    # (N, N): which pairs touch in the native structure.
    contacts: Tensor | None = None

    @property
    def size(self) -> int:
        return len(self.chains)

    @property
    def native(self) -> list[Tensor]:
        return [chain.points for chain in self.chains]

    def dimer(self, a: int, b: int) -> tuple[Tensor, Tensor]:
        copies = zip(self.dimers[a, b], (a, b), strict=True)
        first, second = (
            moved(copy.pose, self.chains[at].points) if copy.points is None else copy.points for copy, at in copies
        )
        return first, second

    @cached_property
    def relative(self) -> Tensor:
        """(N, N, 4, 4): docking b onto a gives b the pose of a times relative[a, b]."""
        matrices = torch.eye(4, dtype=torch.float64, device="cpu").repeat(self.size, self.size, 1, 1)
        for pair, (first, second) in self.dimers.items():
            matrices[pair] = torch.linalg.solve(first.pose, second.pose)
        return matrices

    @cached_property
    def moments(self) -> Tensor:
        return torch.stack(list(map(moments, self.native)))

    def shuffled(self, generator: torch.Generator) -> "Complex":
        """Files list neighbours next to each other, which would give the answer away."""
        order = torch.randperm(self.size, generator=generator).tolist()
        dimers = {(a, b): self.dimers[order[a], order[b]] for a, b in itertools.permutations(range(self.size), 2)}
        contacts = None if self.contacts is None else self.contacts[order][:, order]
        return replace(self, chains=[self.chains[at] for at in order], dimers=dimers, contacts=contacts)


def assemble(whole: Complex, actions: Sequence[Action]) -> list[Tensor | None]:
    """Each chain's coordinates, (n, 3), after the actions; None for a chain that they leave out.

    The first dimer keeps its coordinates. For each later (a, b), the motion that fits the dimer's a onto the
    placed a is applied to the dimer's b.
    """
    placed: list[Tensor | None] = [None] * whole.size
    for a, b in actions:
        first, second = whole.dimer(a, b)
        if (target := placed[a]) is None:
            placed[a] = first
            placed[b] = second
        else:
            placed[b] = moved(superposition(first, target), second)
    return placed
