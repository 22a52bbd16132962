"""Distances between sets of slots, which have no order, and the ranks behind Eq.MRR."""

import itertools

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

# Up to this many slots, trying every order at once is quicker than a Hungarian solve for each pair.
_MOST_ENUMERATED = 5
_ROWS_AT_ONCE = 128


def cheapest_orders(costs: Tensor) -> Tensor:
    """(..., k): for costs (..., k, k), the column of each row in the cheapest assignment."""
    slots = costs.shape[-1]
    if slots > _MOST_ENUMERATED:
        solved = [linear_sum_assignment(matrix)[1].tolist() for matrix in costs.detach().flatten(0, -3).double().cpu()]
        return torch.tensor(solved, device=costs.device).view(costs.shape[:-1])
    orders = torch.tensor(list(itertools.permutations(range(slots))), device=costs.device)
    return orders[costs[..., torch.arange(slots, device=costs.device), orders].sum(-1).argmin(-1)]


def _least(costs: Tensor) -> Tensor:
    return costs.gather(-1, cheapest_orders(costs)[..., None]).sum((-2, -1))


def matched_distances(first: Tensor, second: Tensor) -> Tensor:
    """The least summed squared distance over all orders, for slots (..., k, d) that broadcast."""
    return _least((first[..., :, None, :] - second[..., None, :, :]).square().sum(-1))


def equivariant_ranks(predicted: Tensor, targets: Tensor) -> Tensor:
    """The ranks behind Eq.MRR, (N,), for slots (N, k, d): rank_i = #{j: D_ij <= D_ii}.

    D_ij is the matched distance from prediction i to target j. Ties count against the model, or a collapse would win.
    """
    count, slots, _ = targets.shape
    ranks = []
    for start in range(0, count, _ROWS_AT_ONCE):
        some = predicted[start : start + _ROWS_AT_ONCE].flatten(0, 1).double()
        costs = torch.cdist(some, targets.flatten(0, 1).double()).square().view(-1, slots, count, slots)
        distances = _least(costs.transpose(1, 2))
        # Equal targets in another order of slots sum differently in the last digit.
        ranks.append((distances <= distances.diagonal(start)[:, None] * (1 + 1e-9) + 1e-12).sum(1))
    return torch.cat(ranks)


def ranks_in_groups(predicted: Tensor, targets: Tensor, candidates: int) -> Tensor:
    """`equivariant_ranks`, (N,), each among `candidates` consecutive targets, so that Eq.MRR does not fall with N.

    A short last group is filled up with the rows before it.
    """
    ranks = []
    for start in range(0, len(targets), candidates):
        stop = min(start + candidates, len(targets))
        group = slice(max(stop - candidates, 0), stop)
        ranks.append(equivariant_ranks(predicted[group], targets[group])[start - stop :])
    return torch.cat(ranks)
