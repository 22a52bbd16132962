"""Rules that need no training."""

import itertools
from typing import Any, Literal

import networkx as nx
import torch

from paperrun.common.errors import InputError
from paperrun.methods.gapn.assembler import Assembler
from paperrun.methods.gapn.complexes import Action, Complex
from paperrun.methods.gapn.episodes import poses_after
from paperrun.methods.gapn.geometry import rmsd_of_poses
from paperrun.methods.gapn.preferences import preferred_trees
from paperrun.methods.gapn.tree_search import tree_search
from paperrun.options import Count, checked

_EXHAUSTIVE_CHAINS = 6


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

    @property
    def is_largest_first(self) -> bool:
        return self.rule == "largest"

    def trees(self, row: int, count: int) -> list[list[Action]]:
        whole = self.data.complexes[row]
        if self.rule == "oracle" and whole.contacts is None:
            raise InputError("The oracle reads the native structure, and these dimers have none.")
        if self.rule == "oracle" and whole.size <= _EXHAUSTIVE_CHAINS:
            return [best_tree(whole)]
        if self.rule == "mcts":
            return [tree_search(whole, self.iterations) for _ in range(count)]
        return preferred_trees(whole, self.rule, count)
