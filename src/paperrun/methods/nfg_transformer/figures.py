"""What each block attends to, and a table before and after its completion."""

from collections.abc import Sequence
from pathlib import Path

import torch
from matplotlib.axes import Axes
from torch import Tensor

from paperrun.common.plotting import panels
from paperrun.methods.nfg_transformer.game import Game
from paperrun.methods.nfg_transformer.games import by_own_action
from paperrun.methods.nfg_transformer.network import BlockState

_MOST_NAMED_ACTIONS = 16


def _heatmap(axis: Axes, values: Tensor, game: Game, title: str, colours: str, limits: tuple[float, float]) -> None:
    image = axis.imshow(values.cpu().numpy(), cmap=colours, vmin=limits[0], vmax=limits[1], aspect="auto")
    axis.figure.colorbar(image, ax=axis)
    axis.set(title=title, xticks=[], yticks=[], facecolor="0.6")
    if len(values) <= _MOST_NAMED_ACTIONS:
        axis.set_yticks(range(len(values)), [name[:14] for name in game.actions[0]])
    if len(game.players) == 2 and values.shape[1] <= _MOST_NAMED_ACTIONS:
        names = [name[:14] for name in game.actions[1]]
        axis.set_xticks(range(len(names)), names, rotation=90 if max(map(len, names)) > 2 else 0)


def attention(path: Path, game: Game, inputs: Tensor, mask: Tensor, states: Sequence[BlockState]) -> None:
    """Of the first player, in a batch of one game. Rows are its actions, and columns what the others play."""
    payoffs = by_own_action(inputs[:, 0], 0)[0]
    hidden = ~by_own_action(mask, 0)[0]
    with panels(path, 1 + len(states), columns=4 if len(states) < 4 else 3, size=(2.9, 2.5)) as axes:
        limits = float(payoffs.min()), float(payoffs.max())
        _heatmap(axes[0], payoffs.masked_fill(hidden, torch.nan), game, f"Payoffs in {game.name[-20:]}", "RdBu", limits)
        axes[0].set(ylabel="the first player's action", xlabel="the others' actions")
        weights = torch.cat([by_own_action(state.attention[:, 0].mean(1), 0) for state in states])
        by_block = weights.cpu().masked_fill(hidden, torch.nan)
        for number, (axis, paid) in enumerate(zip(axes[1:], by_block, strict=True), 1):
            _heatmap(axis, paid, game, f"Attention in block {number}", "Blues", (0, float(weights.max())))


def completion(path: Path, game: Game, wins: Tensor, observed: Tensor) -> None:
    tables = {"Seen": wins.masked_fill(~observed, torch.nan), "Completed": wins}
    if (~game.payoffs[0].isnan() & ~observed).any():
        tables["True"] = game.payoffs[0]
    with panels(path, len(tables), size=(3.4, 3.0)) as axes:
        for axis, (title, table) in zip(axes, tables.items(), strict=True):
            _heatmap(axis, table, game, f"{title} win rates, {game.name[-16:]}", "RdBu", (0, 1))
