"""Greedy planning in the space of slots, and how far its actions stray from the true ones."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from paperrun.methods.cosmos.environment import DIRECTIONS
from paperrun.methods.cosmos.matching import matched_distances


def plan(predict: Callable[[Tensor, Tensor], Tensor], slots: Tensor, goals: Tensor, choices: Tensor) -> Tensor:
    """Actions (B, T): at each step, that of the choices (B, A) whose prediction is nearest to the goal (B, T, k, d).

    It starts from the slots (B, k, d), and goes on from its own predictions.
    """
    rows = torch.arange(len(slots), device=slots.device)
    taken = []
    for goal in goals.unbind(1):
        outcomes = predict(slots.repeat_interleave(choices.shape[1], 0), choices.flatten()).unflatten(0, choices.shape)
        best = matched_distances(outcomes, goal[:, None]).argmin(1)
        slots = outcomes[rows, best]
        taken.append(choices[rows, best])
    return torch.stack(taken, 1)


def offset_errors(chosen: Tensor, true: Tensor, ids: int, objects: int) -> Tensor:
    """(B, T): the L1 distance between the offsets that the two sequences of actions add up to, for the mean object."""

    def offsets(actions: Tensor) -> Tensor:
        moves = actions.new_tensor(DIRECTIONS)[actions % len(DIRECTIONS)]
        return (F.one_hot(actions // len(DIRECTIONS), ids)[..., None] * moves[:, :, None]).cumsum(1)

    return (offsets(chosen) - offsets(true)).abs().sum((2, 3)) / objects
