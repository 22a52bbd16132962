"""Rules that need no training."""

import itertools
from typing import Any, Literal

import networkx as nx
import torch
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.methods.gapn.assembler import Assembler
from paperrun.methods.gapn.complexes import Action, Complex
from paperrun.methods.gapn.episodes import TIE_BREAKING, play, poses_after
from paperrun.methods.gapn.geometry import pairs_within, rmsd_of_poses
from paperrun.methods.gapn.tree_search import tree_search
from paperrun.options import Count, checked

_EXHAUSTIVE_CHAINS = 6
_CLASH_PENALTY = 1e9


def best_tree(whole: Complex) -> list[Action]:
    """The tree of least RMSD among all N^(N - 2), one for each Prüfer sequence."""
    codes = itertools.product(range(whole.size), repeat=whole.size - 2)
    trees = [list(nx.bfs_edges(nx.from_prufer_sequence(code), 0)) for code in codes]
    actions = torch.tensor([[a * whole.size + b for a, b in tree] for tree in trees], device="cpu")
    poses = poses_after(actions, actions >= 0, whole.relative.expand(len(trees), -1, -1, -1, -1))
    return trees[int(rmsd_of_poses(poses, whole.moments[None].expand_as(poses)).argmin())]


class Rule(Assembler):
    @checked
    def __init__(
        self, *, rule: Literal["random", "largest", "greedy", "mcts", "oracle"], iterations: Count = 1000, **shared: Any
    ) -> None:
        super().__init__(**shared)
        self.rule = rule
        self.iterations = iterations

    def _preferences(self, whole: Complex) -> Tensor:
        """(N, N): a rule always takes the legal pair that it prefers most."""
        preferences = torch.zeros(whole.size, whole.size, dtype=torch.float64, device="cpu")
        if self.rule == "random":
            return preferences
        for a, b in itertools.combinations(range(whole.size), 2):
            if self.rule == "greedy":
                dimer = whole.dimer(a, b)
                penalty = _CLASH_PENALTY if pairs_within(*dimer, 3.0) else 0.0
                preferences[a, b] = pairs_within(*dimer, 8.0) - penalty
            elif self.rule == "largest":
                preferences[a, b] = len(whole.native[a]) * len(whole.native[b])
            elif whole.contacts is not None:
                preferences[a, b] = whole.contacts[a, b]
        return preferences + preferences.T

    def trees(self, row: int, count: int) -> list[list[Action]]:
        whole = self.data.complexes[row]
        if self.rule == "oracle" and whole.contacts is None:
            raise InputError("The oracle reads the native structure, and these dimers have none.")
        if self.rule == "oracle" and whole.size <= _EXHAUSTIVE_CHAINS:
            return [best_tree(whole)]
        if self.rule == "mcts":
            return [tree_search(whole, self.iterations) for _ in range(count)]
        preferences = self._preferences(whole).expand(count, -1, -1)
        episodes = play(preferences, torch.ones_like(preferences[:, 0], dtype=torch.bool), TIE_BREAKING)
        return list(map(episodes.listed, range(count)))
