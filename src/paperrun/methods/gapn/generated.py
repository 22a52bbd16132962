"""Invented complexes with a rule to learn: chains are of four types, and bind only the types next to their own."""

import random

import torch

from paperrun.common.seeding import derive_seed, generator
from paperrun.methods.gapn.complexes import Chain, Complex
from paperrun.methods.gapn.dimers import decoy
from paperrun.methods.gapn.features import RESIDUES
from paperrun.methods.gapn.geometry import moved

_TYPES = 4
_FAVOUR = 3


def generated_complex(name: str, smallest: int, largest: int, seed: int) -> Complex:
    """A type shows in which residues a chain favours. Two chains that bind have a true dimer, however far apart."""
    draws = random.Random(derive_seed(seed, name))
    noise = generator(seed, name, "shapes")
    types: list[int] = []
    chains: list[Chain] = []
    for number in range(draws.randint(smallest, largest)):
        steps = torch.randn(draws.randint(30, 60), 3, dtype=torch.float64, generator=noise)
        points = (3.8 * torch.nn.functional.normalize(steps)).cumsum(0)
        kind = draws.randrange(_TYPES)
        if chains:
            partner = draws.randrange(number)
            kind = draws.choice([other for other in range(_TYPES) if abs(other - types[partner]) == 1])
            points = moved(decoy(chains[partner].points, points, noise), points)
        favoured = [1 + _FAVOUR if at % _TYPES == kind else 1 for at in range(len(RESIDUES))]
        chains.append(Chain(str(number + 1), "".join(draws.choices(RESIDUES, favoured, k=len(points))), points))
        types.append(kind)
    return Complex(name, chains, contacts=(torch.tensor(types)[:, None] - torch.tensor(types)).abs() == 1)
