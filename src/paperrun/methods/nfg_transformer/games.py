"""What can be computed exactly from payoffs. No tensor here is larger than the payoffs themselves.

`mask` marks padding: the joint actions of each player's real actions are true, and all others false.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

_SMALLEST_SCALE = 1e-12


def whole_mask(payoffs: Tensor, mask: Tensor | None = None) -> Tensor:
    """`mask`, or one that hides nothing."""
    if payoffs.ndim < 3 or payoffs.shape[1] != payoffs.ndim - 2:
        raise ValueError(f"Payoffs must be (games, N, T_1, ..., T_N), and are {tuple(payoffs.shape)}.")
    if mask is None:
        return torch.ones_like(payoffs[:, 0], dtype=torch.bool)
    if mask.shape != payoffs[:, 0].shape:
        raise ValueError(f"The mask must be {tuple(payoffs[:, 0].shape)}, and is {tuple(mask.shape)}.")
    return mask.bool()


def by_own_action(joint: Tensor, player: int) -> Tensor:
    """(B, T_1, ..., T_N) to (B, T_p, the other players' joint actions)."""
    return joint.movedim(player + 1, 1).reshape(len(joint), joint.shape[player + 1], -1)


def action_masks(mask: Tensor) -> list[Tensor]:
    """For each player, (B, T_p): whether the action is in any joint action that counts."""
    return [by_own_action(mask, player).any(2) for player in range(mask.ndim - 1)]


def normalised(payoffs: Tensor, mask: Tensor | None = None) -> Tensor:
    """The L2-invariant form: (G_p - mean_i G_p(i, a_-p)) over its root mean square, in the shape of the payoffs.

    The mean is over p's own actions, so best responses stay the same.
    """
    mask = whole_mask(payoffs, mask)
    players = []
    for axis, payoff in enumerate(payoffs.unbind(1), 1):
        # From the best payoff, so that rounding leaves no noise to be scaled up where a player is indifferent.
        payoff = (payoff - payoff.masked_fill(~mask, -torch.inf).amax(axis, keepdim=True)).where(mask, 0)
        mean = payoff.sum(axis, keepdim=True) / mask.sum(axis, keepdim=True).clamp(min=1)
        centred = (payoff - mean).where(mask, 0).flatten(1)
        scale = (centred.square().sum(1) / mask.flatten(1).sum(1)).sqrt().clamp(min=_SMALLEST_SCALE)
        players.append((centred / scale[:, None]).view_as(payoff))
    return torch.stack(players, 1)


def profile_from(logits: Sequence[Tensor], mask: Tensor) -> list[Tensor]:
    """The strategies s_p, each (B, T_p): a softmax of each player's logits over its real actions."""
    pairs = zip(logits, action_masks(mask), strict=True)
    return [scores.masked_fill(~is_real, -torch.inf).softmax(1) for scores, is_real in pairs]


def action_values(payoffs: Tensor, profile: Sequence[Tensor]) -> list[Tensor]:
    """The expected payoffs u_p(i, s_-p) = sum over a_-p of G_p(i, a_-p) prod_q s_q(a_q), each (B, T_p)."""
    values = []
    for player, expected in enumerate(payoffs.unbind(1)):
        for other in reversed(range(len(profile))):
            if other != player:
                shape = [len(expected), *[1] * other, -1, *[1] * (expected.ndim - other - 2)]
                # Not a matrix product, which autocast would round.
                expected = (expected * profile[other].reshape(shape)).sum(other + 1)
        values.append(expected)
    return values


def regrets(payoffs: Tensor, profile: Sequence[Tensor], mask: Tensor | None = None) -> Tensor:
    """max_i u_p(i, s_-p) - u_p(s), as (B, N). The NE gap is the largest over players, and NashConv the sum."""
    mask = whole_mask(payoffs, mask)
    values = action_values(payoffs.where(mask[:, None], 0), profile)
    gains = [
        value.masked_fill(~is_real, -torch.inf).amax(1) - (value * strategy).sum(1)
        for value, strategy, is_real in zip(values, profile, action_masks(mask), strict=True)
    ]
    return torch.stack(gains, 1)


def max_deviation_gain(payoffs: Tensor, mask: Tensor | None = None) -> Tensor:
    """max_p [max_i G_p(i, a_-p) - G_p(a)], as (B, T_1, ..., T_N). It is 0 at pure equilibria, and on padding."""
    mask = whole_mask(payoffs, mask)
    gains = [
        payoff.masked_fill(~mask, -torch.inf).amax(axis, keepdim=True) - payoff
        for axis, payoff in enumerate(payoffs.unbind(1), 1)
    ]
    return torch.stack(gains).amax(0).where(mask, 0)
