"""Which objects share a board in training, validation and test, and random episodes on those boards."""

import itertools
import random
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from paperrun.methods.cosmos.environment import DIRECTIONS, step
from paperrun.methods.cosmos.sprites import SHAPES

Composition = Literal["entity", "team", "sticky"]
# (shape, colour) for each object. Where two are linked, they come first.
Compound = tuple[tuple[int, int], ...]

_KINDS = len(SHAPES)
# An object's diagonal is its shape less its colour, and a linked pair joins two diagonals. Training's pairs form a
# cycle, so that they hold every object equally often, and the test's also reach all five.
_DIAGONALS = {
    "train": [{0, 1}, {1, 3}, {3, 2}, {2, 4}, {4, 0}],
    "val": [{1, 2}, {3, 4}],
    "test": [{0, 2}, {1, 4}, {0, 3}],
}


def _entity_sets(objects: int, split: str) -> list[Compound]:
    """Sets stay with all their rotations of shapes and of colours, so each split has every object equally often."""
    orbits: dict[Compound, list[Compound]] = {}
    for shapes in itertools.combinations(range(_KINDS), objects):
        for colours in itertools.permutations(range(_KINDS), objects):
            compound = tuple(zip(shapes, colours, strict=True))
            turns = itertools.product(range(_KINDS), repeat=2)
            first = min(tuple(sorted(((s + i) % _KINDS, (c + j) % _KINDS) for s, c in compound)) for i, j in turns)
            orbits.setdefault(first, []).append(compound)
    ordered = sorted(orbits.values(), key=len, reverse=True)
    dealt = zip(ordered, itertools.cycle(("train", "test", "train", "val")))
    return [compound for orbit, name in dealt if name == split for compound in orbit]


def _linked_sets(objects: int, split: str) -> list[Compound]:
    found = []
    for pair, colour in itertools.product(itertools.combinations(range(_KINDS), 2), range(_KINDS)):
        if {(shape - colour) % _KINDS for shape in pair} in _DIAGONALS[split]:
            shapes = itertools.combinations(sorted(set(range(_KINDS)) - set(pair)), objects - 2)
            colours = itertools.permutations(sorted(set(range(_KINDS)) - {colour}), objects - 2)
            for others in itertools.product(shapes, colours):
                found.append(((pair[0], colour), (pair[1], colour), *zip(*others, strict=True)))
    return found


def compounds(composition: Composition, objects: int, split: str) -> list[Compound]:
    return _entity_sets(objects, split) if composition == "entity" else _linked_sets(objects, split)


@dataclass
class Boards:
    """Episodes as states: shapes and colours (E, k), positions (E, T + 1, k, 2), and actions (E, T).

    An action is 4 * the object's shape + the direction. Weight grows with the shape's number.
    """

    shapes: Tensor
    colours: Tensor
    positions: Tensor
    actions: Tensor


def _start(objects: int, grid: int, is_sticky: bool, draws: random.Random) -> list[tuple[int, int]]:
    while True:
        cells = [divmod(cell, grid) for cell in draws.sample(range(grid * grid), objects)]
        if not is_sticky or (cells[0][0] - cells[1][0], cells[0][1] - cells[1][1]) in DIRECTIONS:
            return cells


def simulate(
    composition: Composition, objects: int, split: str, episodes: int, steps: int, grid: int, seed: int
) -> Boards:
    draws = random.Random(seed)
    choices = compounds(composition, objects, split)
    draws.shuffle(choices)
    shapes, colours = torch.tensor([choices[at % len(choices)] for at in range(episodes)]).unbind(2)
    positions = [torch.tensor([_start(objects, grid, composition == "sticky", draws) for _ in range(episodes)])]
    linked = (torch.arange(objects) < 2).expand(episodes, -1) & (composition != "entity")
    generator = torch.Generator().manual_seed(seed)
    acted = torch.randint(objects, (episodes, steps), generator=generator)
    directions = torch.randint(len(DIRECTIONS), (episodes, steps), generator=generator)
    for at in range(steps):
        positions.append(step(positions[-1], shapes, linked, acted[:, at], directions[:, at], grid))
    return Boards(shapes, colours, torch.stack(positions, 1), len(DIRECTIONS) * shapes.gather(1, acted) + directions)
