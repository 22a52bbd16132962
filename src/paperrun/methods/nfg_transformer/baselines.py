"""Networks that know nothing of a game's symmetries, and ratings fitted to one table at a time."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from paperrun.methods.nfg_transformer.games import by_own_action


def _reordered(joint: Tensor, orders: Sequence[Tensor]) -> Tensor:
    """Along the last N axes, each by its (B, T_p) order."""
    for axis, order in enumerate(orders, joint.ndim - len(orders)):
        shape = [len(order), *[1] * (axis - 1), -1, *[1] * (joint.ndim - axis - 1)]
        joint = joint.take_along_dim(order.view(shape), axis)
    return joint


class FlatNetwork(nn.Module):
    """An MLP on the payoffs of games of one `shape`, with the outputs of `NfgTransformer`.

    With `sort`, each player's actions go in by falling mean payoff and come out in their own order, which makes it
    equivariant unless two means tie.
    """

    def __init__(self, task: str, shape: Sequence[int], hidden: Sequence[int], *, sort: bool = False) -> None:
        super().__init__()
        self.is_nash = task == "nash"
        self.shape = tuple(shape)
        self.sort = sort
        sizes = [len(shape) * math.prod(shape), *hidden]
        layers = [layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), nn.ReLU())]
        self.layers = nn.Sequential(*layers, nn.Linear(sizes[-1], sum(shape) if self.is_nash else math.prod(shape)))

    def forward(self, payoffs: Tensor) -> Tensor:
        inverses = []
        if self.sort:
            means = [
                by_own_action(player_payoffs, player).mean(2) for player, player_payoffs in enumerate(payoffs.unbind(1))
            ]
            orders = [mean.argsort(dim=1, descending=True, stable=True) for mean in means]
            payoffs = _reordered(payoffs, orders)
            inverses = [order.argsort(1) for order in orders]
        output = self.layers(payoffs.flatten(1))
        if not self.is_nash:
            return _reordered(output.unflatten(1, self.shape), inverses)
        if not self.sort:
            return output
        return torch.cat(
            [logits.gather(1, back) for logits, back in zip(output.split(self.shape, 1), inverses, strict=True)], 1
        )


def fit_elo(
    wins: Tensor, observed: Tensor, *, cycles: int, ridge: float, steps: int, starts: int, generator: torch.Generator
) -> Tensor:
    """The win rates sigmoid(r_i - r_j + u_i . v_j - v_i . u_j), fitted to the observed ones in (B, T, T).

    u and v have `cycles` columns: none is Elo, and more multidimensional Elo. The loss is the summed cross-entropy
    plus ridge / 2 times the squared parameters. It is not convex with cycles, so the best of `starts` fits is taken.
    """
    wins = wins.where(observed, 0.5)
    agents = wins.shape[1]
    first = torch.randn(starts, 1, agents, 1 + 2 * cycles, generator=generator, device=generator.device)
    parameters = 0.3 * first.to(wins).repeat(1, len(wins), 1, 1)
    ratings, u, v = parameters.split([1, cycles, cycles], -1)

    def logits() -> Tensor:
        advantage = ratings + u @ v.mT
        return advantage - advantage.mT

    optimizer = torch.optim.Adam([parameters], fused=True)
    for step in range(steps):
        # The loss's gradient, written out: on tables this small, autograd doubles the time.
        error = (logits().sigmoid() - wins) * observed
        pull = error - error.mT
        parameters.grad = torch.cat([pull.sum(-1, keepdim=True), pull @ v, -pull @ u], -1) + ridge * parameters
        optimizer.param_groups[0]["lr"] = 0.2 * (1 - step / steps)
        optimizer.step()
    fitted = logits()
    entropy = nn.functional.binary_cross_entropy_with_logits(fitted, wins.expand_as(fitted), reduction="none")
    loss = (entropy * observed).sum((2, 3)) + ridge / 2 * parameters.square().sum((2, 3))
    return fitted.take_along_dim(loss.argmin(0)[None, :, None, None], 0)[0].sigmoid()
