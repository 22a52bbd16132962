"""One game with its names, and several padded into a batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from paperrun.data.splitting.hashing import hashed

MOST_PLAYERS = 16
_KEY_ROUNDS = 3


@dataclass(frozen=True)
class Game:
    name: str
    # (N, T_1, ..., T_N), with NaN where a payoff is missing.
    payoffs: Tensor
    players: list[str]
    actions: list[list[str]]
    # A table of agents against each other: both players have the same actions, and the second's payoffs are transposed.
    is_table: bool = False
    # Once a table has been turned into win rates P, its own values are even + spread * (P - 1/2).
    even: float = 0.5
    spread: float = 1.0

    @classmethod
    def numbered(cls, name: str, payoffs: Tensor, *, is_table: bool = False) -> Self:
        return cls(name, payoffs, numbers(len(payoffs)), [numbers(size) for size in payoffs.shape[1:]], is_table)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.payoffs.shape[1:])


def game_key(game: Game) -> int:
    """Equal for games that differ only in the order of their players or actions, which the network ignores.

    Each action's colour is refined from those of the joint actions that it is played in.
    """
    payoffs = hashed(game.payoffs.numpy())
    colours = np.zeros_like(payoffs)
    players = range(len(payoffs))
    for _ in range(_KEY_ROUNDS):
        plays = hashed(colours, payoffs)
        plays = hashed(plays, plays.sum(0))
        for player in players:
            colours[player] = plays[player].sum(tuple(axis for axis in players if axis != player), keepdims=True)
    return int(hashed(colours).sum())


def numbers(count: int) -> list[str]:
    return [str(number + 1) for number in range(count)]


def corner(shape: Sequence[int]) -> tuple[slice, ...]:
    """Where a game of this shape lies in a padded one."""
    return tuple(slice(size) for size in shape)


class Games(NamedTuple):
    # (B, N, T_1, ..., T_N), with 0 where a payoff is not known.
    payoffs: Tensor
    # (B, T_1, ..., T_N): neither padding nor missing; and of those, what a model may see.
    known: Tensor
    observed: Tensor


def padded(games: Sequence[Game], shown: Sequence[Tensor] | None = None) -> Games:
    """Of games with equally many players. `shown` has a mask for each, which hides more than is missing."""
    shape = [max(sizes) for sizes in zip(*(game.shape for game in games), strict=True)]
    payoffs = games[0].payoffs.new_full((len(games), len(shape), *shape), torch.nan)
    is_shown = torch.ones_like(payoffs[:, 0], dtype=torch.bool)
    for number, game in enumerate(games):
        payoffs[number][corner(game.payoffs.shape)] = game.payoffs
        if shown is not None:
            is_shown[number][corner(game.shape)] = shown[number]
    known = ~payoffs.isnan().any(1)
    return Games(payoffs.where(known[:, None], 0), known, known & is_shown)
