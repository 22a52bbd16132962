"""Maps of a distance matrix, and polar plots of measures."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from numpy.typing import NDArray

from paperrun.common.plotting import COLORS, panels

# {panel title: {line label: a density over equal arcs}}
Roses = Mapping[str, Mapping[str, NDArray]]


def save_map(points: NDArray, labels: NDArray, path: Path) -> None:
    names = list(dict.fromkeys(labels.tolist()))
    with panels(path, 1, size=(6.0, 4.2)) as (axis,):
        is_legible = 1 < len(names) <= len(COLORS)
        for name in names if is_legible else [None]:
            chosen = points if name is None else points[labels == name]
            axis.scatter(chosen[:, 0], chosen[:, 1], s=12, alpha=0.7, label=(name or "no label")[:24])
        axis.set(title="The distances as a map (classical MDS)", aspect="equal")
        if is_legible:
            axis.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def save_fidelity(exact: NDArray, ours: NDArray, name: str, path: Path) -> None:
    with panels(path, 1, size=(4.4, 4.0)) as (axis,):
        axis.scatter(exact, ours, s=4, alpha=0.4)
        axis.axline((0, 0), slope=1, color="black", linewidth=0.8)
        axis.set(title="Pairs of measures (distances not squared)", xlabel="exact circular OT", ylabel=name)


def save_roses(roses: Roses, path: Path, *, ordered: bool = False) -> None:
    """Angle 0 is at the top, and angles grow clockwise, as on a compass or a clock."""
    with panels(path, len(roses), size=(3.4, 3.7), projection="polar") as axes:
        for axis, (title, lines) in zip(axes, roses.items(), strict=True):
            peak = max(line.max() for line in lines.values())
            for number, (label, line) in enumerate(lines.items()):
                angles = 2 * np.pi * (np.arange(len(line) + 1) + 0.5) / len(line)
                color = colormaps["viridis"](0.9 * number / max(len(lines) - 1, 1)) if ordered else COLORS[number]
                axis.plot(angles, np.append(line, line[0]), color=color, label=label, linewidth=1.4)
            axis.set(theta_zero_location="N", theta_direction=-1, ylim=(0, 1.05 * peak), rorigin=-0.6 * peak, yticks=[])
            axis.set_xticks(np.arange(4) * np.pi / 2, ["0", "¼", "½", "¾"])
            axis.set_title(title[:44])
        handles, labels = axes[0].get_legend_handles_labels()
        if len(labels) > 1:
            axes[0].figure.legend(handles, labels, loc="outside lower center", ncols=min(len(labels), 2 * len(roses)))
