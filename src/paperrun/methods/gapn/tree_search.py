"""Monte Carlo tree search over assemblies, after MoLPC (Bryant et al., 2022). It looks at geometry alone."""

import math
import random
from dataclasses import dataclass, field

import torch
from torch import Tensor

from paperrun.methods.gapn.complexes import Action, Complex
from paperrun.methods.gapn.geometry import moved


@dataclass
class Node:
    actions: tuple[Action, ...]
    # Each placed chain's pose and coordinates.
    placed: dict[int, tuple[Tensor, Tensor]]
    score: float
    untried: list[Action]
    children: list["Node"] = field(default_factory=list)
    visits: int = 0
    total: float = 0.0

    def most_promising(self) -> "Node":
        """The child with the highest upper confidence bound: mean score + 2 sqrt(ln(visits here) / its visits)."""
        log_visits = math.log(self.visits)
        return max(
            self.children, key=lambda child: child.total / child.visits + 2 * math.sqrt(log_visits / child.visits)
        )


def _moves(whole: Complex, placed: dict[int, tuple[Tensor, Tensor]]) -> list[Action]:
    moves = [(a, b) for a in placed for b in range(whole.size) if b not in placed]
    return random.sample(moves, len(moves))


def _child(whole: Complex, node: Node, action: Action) -> Node | None:
    """None if half of the new chain, or of another, would be overlapped. Each contact adds log10(1 + pairs) twice."""
    pose = node.placed[action[0]][0] @ whole.relative[action]
    points = moved(pose, whole.chains[action[1]].points).float()
    score = node.score
    for _, other in node.placed.values():
        distances = torch.cdist(points, other).numpy()
        if (distances < 5).sum() > min(len(points), len(other)) / 2:
            return None
        score += 2 * math.log10(1 + (distances < 8).sum())
    placed = node.placed | {action[1]: (pose, points)}
    return Node((*node.actions, action), placed, score, _moves(whole, placed))


def tree_search(whole: Complex, iterations: int) -> list[Action]:
    """Stops at the first complete node of the tree. If there is none in time, gives the best that any rollout built."""
    start = {0: (whole.relative[0, 0], whole.chains[0].points.float())}
    best = root = Node((), start, 0.0, _moves(whole, start))
    for _ in range(iterations):
        path = [root]
        while not path[-1].untried and path[-1].children:
            path.append(path[-1].most_promising())
        node = path[-1]
        child = None
        while node.untried and child is None:
            child = _child(whole, node, node.untried.pop())
        if child is None:
            if not node.children:
                if node is root:
                    break
                path[-2].children = [sibling for sibling in path[-2].children if sibling is not node]
            continue
        if len(child.placed) == whole.size:
            return list(child.actions)
        node.children.append(child)
        end = child
        while end.untried and (further := _child(whole, end, random.choice(end.untried))):
            end = further
        best = max(best, end, key=lambda built: (len(built.placed), built.score))
        for visited in (*path, child):
            visited.visits += 1
            visited.total += end.score
    return list(best.actions) or [(0, 1)]
