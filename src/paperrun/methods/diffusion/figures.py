"""The measured rates, and the samples."""

import math
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from torch import Tensor

from paperrun.common.plotting import COLORS, panels
from paperrun.data.examples import Coding
from paperrun.methods.diffusion.outputs import as_pixels
from paperrun.methods.diffusion.rates import theorem_bound

_MOST_IMAGES = 64


def rates(path: Path, curves: dict[str, dict[int, float]], fit_from: int, dimensions: int) -> None:
    """The bounds have no stated constant, so each is drawn through its curve's first fitted point."""
    with panels(path, 1, size=(6.6, 3.8)) as (axis,):
        for color, (name, curve) in zip(COLORS, curves.items(), strict=False):
            axis.loglog(list(curve), list(curve.values()), "o-", color=color, markersize=3, label=name)
            fitted = [steps for steps in curve if steps >= fit_from]
            if len(fitted) > 1:
                bound = theorem_bound(name, fitted, dimensions)
                axis.loglog(fitted, bound * curve[fitted[0]] / bound[0], ":", color=color)
        axis.plot([], [], ":", color="black", label="the theorem's rate")
        ticks = sorted({steps for curve in curves.values() for steps in curve})
        axis.set_xticks(ticks, list(map(str, ticks)))
        axis.set_xticks([], minor=True)
        axis.set(xlabel="steps T", ylabel="total variation", title="A synthetic Gaussian mixture")
        axis.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def _tiled(axis: Axes, rows: Tensor, coding: Coding) -> None:
    side = math.isqrt(min(len(rows), _MOST_IMAGES))
    tiles = as_pixels(rows[: side * side], coding)
    margins = [(0, 0), (1, 1), (1, 1), (0, 0)][: tiles.ndim]
    tiles = np.pad(tiles, margins, constant_values=128)
    sheet = np.vstack([np.hstack(list(tiles[line * side : (line + 1) * side])) for line in range(side)])
    axis.imshow(sheet, cmap="gray", vmin=0, vmax=255, interpolation="nearest")
    axis.set_axis_off()


def _features(axis: Axes, rows: Tensor, held_out: Tensor | None, coding: Coding) -> None:
    names = [*coding.numeric, "feature", "feature"]
    for color, label, points in ((COLORS[7], "held out", held_out), (COLORS[0], "samples", rows)):
        if points is None:
            continue
        values = coding.denormalised(points[points.isfinite().all(1)].double()).numpy()
        if coding.shape[0] == 1:
            axis.hist(values[:, 0], 60, density=True, color=color, alpha=0.6, label=label)
            axis.set(xlabel=names[0], ylabel="density")
        else:
            axis.scatter(values[:1000, 0], values[:1000, 1], s=5, color=color, alpha=0.6, linewidths=0, label=label)
            axis.set(xlabel=names[0], ylabel=names[1])
    axis.margins(y=0.2)
    axis.legend(loc="upper center", ncols=2)


def samples(path: Path, drawn: dict[str, Tensor], held_out: Tensor | None, coding: Coding) -> None:
    is_table = len(coding.shape) == 1
    shown = drawn if is_table or held_out is None else {"held out": held_out} | drawn
    with panels(path, len(shown), columns=2 if len(shown) == 4 else 3) as axes:
        for axis, (name, rows) in zip(axes, shown.items(), strict=True):
            if is_table:
                _features(axis, rows, held_out, coding)
            else:
                _tiled(axis, rows, coding)
            axis.set_title(name)
