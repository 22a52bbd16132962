"""Dimers: cut from the native structure, made up for pairs that do not touch, or predicted."""

import difflib
import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import torch
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.common.seeding import generator
from paperrun.methods.gapn.complexes import Chain, Complex, Copy
from paperrun.methods.gapn.geometry import motion, moved, pairs_within, superposition

_TOUCHING_DISTANCE = 4.5
_SAME_PROTEIN = 0.9


def contact_pairs(chains: Sequence[Chain]) -> Tensor:
    """(N, N): whether at least one in 10,000 pairs of C-alpha atoms is within 7 angstroms."""
    contacts = torch.zeros(len(chains), len(chains), dtype=torch.bool)
    for (a, first), (b, second) in itertools.combinations(enumerate(chain.points for chain in chains), 2):
        contacts[a, b] = contacts[b, a] = pairs_within(first, second, 7.0) >= 1e-4 * len(first) * len(second)
    return contacts


def _normal(random: torch.Generator, *shape: int) -> Tensor:
    return torch.randn(shape, dtype=torch.float64, generator=random)


def _about_centre(rotation: Tensor, points: Tensor, centre: Tensor) -> Tensor:
    return motion(rotation, centre - rotation @ points.mean(0))


def decoy(fixed: Tensor, points: Tensor, random: torch.Generator) -> Tensor:
    """Turns `points` at random, and slides them in from a random side until they touch `fixed`."""
    from scipy.spatial.transform import Rotation

    turned = _about_centre(torch.from_numpy(Rotation.from_quat(_normal(random, 4)).as_matrix()), points, fixed.mean(0))
    side = torch.nn.functional.normalize(_normal(random, 3), dim=0)
    start = moved(turned, points)
    along = (fixed @ side)[:, None] - start @ side
    room = _TOUCHING_DISTANCE**2 - (torch.cdist(fixed, start).square() - along.square())
    if (room >= 0).any():
        turned[:3, 3] += side * (along + room.sqrt())[room >= 0].max()
    return turned


def _shift(fixed: Tensor, points: Tensor) -> Tensor:
    return motion(torch.eye(3).double(), fixed[fixed[:, 0].argmax()] - points[points[:, 0].argmax()])


def _jolt(points: Tensor, size: float, random: torch.Generator) -> Tensor:
    """A shift and a turn that each move the atoms by about `size`."""
    radius = (points - points.mean(0)).square().sum(1).mean().sqrt()
    skew = _normal(random, 3, 3) * size / (2 * radius)
    return _about_centre((skew - skew.T).matrix_exp(), points, points.mean(0) + _normal(random, 3) * size / 3**0.5)


def with_made_dimers(whole: Complex, kind: Literal["decoy", "shift"], noise: float, seed: int) -> Complex:
    """Pairs that touch keep their native pose. Were the others to keep theirs too, every tree would be perfect."""
    assert whole.contacts is not None
    dimers = {}
    unmoved = Copy(torch.eye(4).double())
    for (a, fixed), (b, points) in itertools.combinations(enumerate(whole.native), 2):
        random = generator(seed, "dimer", whole.name, a, b)
        if whole.contacts[a, b]:
            pose = _jolt(points, noise, random)
        else:
            pose = decoy(fixed, points, random) if kind == "decoy" else _shift(fixed, points)
        dimers[a, b] = (unmoved, Copy(pose))
        dimers[b, a] = (Copy(pose), unmoved)
    return replace(whole, dimers=dimers)


def matched_residues(sequence: str, other: str) -> tuple[list[int], list[int]]:
    """The positions that correspond, or none if the two are not one protein. Either may have gaps."""
    matcher = difflib.SequenceMatcher(None, sequence, other, autojunk=False)
    blocks = [block for block in matcher.get_matching_blocks() if block.size >= min(4, len(sequence))]
    in_sequence = [block.a + at for block in blocks for at in range(block.size)]
    in_other = [block.b + at for block in blocks for at in range(block.size)]
    is_same = len(in_sequence) >= _SAME_PROTEIN * min(len(sequence), len(other)) and set(sequence) != {"X"}
    return (in_sequence, in_other) if is_same else ([], [])


def _copy_of(chain: Chain, predicted: Chain) -> tuple[float, Copy] | None:
    """With how well the sequences agree. Residues that the prediction lacks follow the others rigidly."""
    in_chain, in_predicted = matched_residues(chain.sequence, predicted.sequence)
    if not in_chain:
        return None
    pose = superposition(chain.points[in_chain], predicted.points[in_predicted])
    points = moved(pose, chain.points)
    points[in_chain] = predicted.points[in_predicted]
    return len(in_chain) / max(len(chain.sequence), len(predicted.sequence)), Copy(pose, points, predicted.atoms)


def with_predicted_dimers(
    whole: Complex, predictions: Sequence[Sequence[Chain]], where: str, *, touching_too: bool
) -> Complex:
    """Chains are matched by sequence. Of several predictions for a pair, the first that agrees best is used."""
    copies = [[[_copy_of(chain, side) for side in predicted] for predicted in predictions] for chain in whole.chains]
    dimers = dict(whole.dimers)
    for a, b in itertools.combinations(range(whole.size), 2):
        if touching_too or whole.contacts is None or not whole.contacts[a, b]:
            both = (
                (first[side], second[1 - side])
                for first, second in zip(copies[a], copies[b], strict=True)
                for side in (0, 1)
            )
            found = [(one[0] + other[0], one[1], other[1]) for one, other in both if one and other]
            if not found:
                names = f"{whole.chains[a].name} and {whole.chains[b].name}"
                raise InputError(
                    f"{where} has no dimer with the sequences of the chains {names}. Every pair needs one."
                )
            _, first_copy, second_copy = max(found, key=lambda match: match[0])
            dimers[a, b] = (first_copy, second_copy)
            dimers[b, a] = (second_copy, first_copy)
    return replace(whole, dimers=dimers)
