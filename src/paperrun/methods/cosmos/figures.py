"""Rollouts, slots with their symbols, the use of rules, and planning."""

from collections.abc import Sequence
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from paperrun.common.plotting import panels

_ARROWS = "↑→↓←"
RULE_ROWS = (*_ARROWS, "other slots")


def _strip(frames: Tensor) -> Tensor:
    """Rows of frames (R, N, 3, H, H) as one picture, with grey lines between them."""
    framed = F.pad(frames.float().clamp(0, 1), (1, 1, 1, 1), value=0.6)
    return framed.permute(0, 3, 1, 4, 2).flatten(0, 1).flatten(1, 2)


def draw_rollouts(path: Path, true: Tensor, predicted: Tensor, actions: Tensor, names: Sequence[str]) -> None:
    """`true` and `predicted` are (episodes, frames, 3, H, H); the true ones may end early."""
    count, length, _, side, _ = predicted.shape
    true = F.pad(true[:, :length], (0, 0) * 3 + (0, max(length - true.shape[1], 0)), value=0.6)
    with panels(path, count, columns=1, size=(1.1 * length + 0.8, 2.5)) as axes:
        for axis, seen, foreseen, moves in zip(axes, true, predicted, actions.tolist(), strict=True):
            axis.imshow(_strip(torch.stack([seen, foreseen])), interpolation="nearest")
            titles = ["start", *(f"{names[move // 4]} {_ARROWS[move % 4]}" for move in moves[: length - 1])]
            axis.set_xticks([(at + 0.5) * (side + 2) for at in range(length)], titles)
            axis.set_yticks([0.5 * (side + 2), 1.5 * (side + 2)], ["true", "predicted"])


def draw_slots(path: Path, frames: Tensor, layers: Tensor, symbols: Sequence[Sequence[str]]) -> None:
    columns = 1 + layers.shape[1]
    with panels(path, len(frames) * columns, columns=columns, size=(1.7, 1.9)) as axes:
        pictures = torch.cat([frames[:, None], layers], 1).flatten(0, 1).float().clamp(0, 1)
        for axis, picture, title in zip(
            axes, pictures, (symbol for row in symbols for symbol in ("frame", *row)), strict=True
        ):
            axis.imshow(picture.permute(1, 2, 0), interpolation="nearest")
            axis.set_title(title)
            axis.set_axis_off()


def draw_rule_use(path: Path, counts: Tensor) -> None:
    """`counts` is (rows, rules): for the slot that an action aims at, by direction, and for all others."""
    with panels(path, 1, size=(5.0, 3.0)) as (axis,):
        shown = axis.imshow(counts / counts.sum(1, keepdim=True).clamp(min=1), vmin=0, vmax=1, cmap="Blues")
        axis.set_yticks(range(len(RULE_ROWS)), RULE_ROWS)
        axis.set(xlabel="rule", ylabel="the slot's action", xticks=range(counts.shape[1]))
        axis.figure.colorbar(shown, label="share of the row")


def draw_planning(path: Path, errors: Tensor) -> None:
    with panels(path, 1) as (axis,):
        axis.plot(range(1, errors.shape[1] + 1), errors.mean(0))
        axis.set(xlabel="depth", ylabel="L1 error of an object's offset", ylim=(0, None))
