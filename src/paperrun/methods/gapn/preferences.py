"""Assembly by a fixed preference among pairs of chains."""

import itertools

import torch
from torch import Tensor

from paperrun.methods.gapn.complexes import Action, Complex
from paperrun.methods.gapn.episodes import TIE_BREAKING, play
from paperrun.methods.gapn.geometry import pairs_within

_CLASH_PENALTY = 1e9


def _preferences(whole: Complex, rule: str) -> Tensor:
    """(N, N)"""
    preferences = torch.zeros(whole.size, whole.size, dtype=torch.float64, device="cpu")
    if rule == "random":
        return preferences
    for a, b in itertools.combinations(range(whole.size), 2):
        if rule == "greedy":
            dimer = whole.dimer(a, b)
            penalty = _CLASH_PENALTY if pairs_within(*dimer, 3.0) else 0.0
            preferences[a, b] = pairs_within(*dimer, 8.0) - penalty
        elif rule == "largest":
            preferences[a, b] = len(whole.native[a]) * len(whole.native[b])
        elif whole.contacts is not None:
            preferences[a, b] = whole.contacts[a, b]
    return preferences + preferences.T


def preferred_trees(whole: Complex, rule: str, count: int) -> list[list[Action]]:
    """Each always takes the legal pair that the rule prefers most, and breaks ties at random."""
    preferences = _preferences(whole, rule).expand(count, -1, -1)
    episodes = play(preferences, torch.ones_like(preferences[:, 0], dtype=torch.bool), TIE_BREAKING)
    return list(map(episodes.listed, range(count)))
