"""Accuracy against virtual time, staleness, and who holds which class."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.ticker import MaxNLocator

from paperrun.common.plotting import panels

_MOST_NAMED_CLASSES = 20


def accuracy_against_time(path: Path, curves: Mapping[str, Sequence[Mapping[str, float]]]) -> None:
    """`curves` has, by the name of a run, the rows of its `progress.csv`."""
    with panels(path, 2, size=(4.2, 3.0)) as axes:
        for axis, measure in zip(axes, ("virtual_time", "client_updates"), strict=True):
            for name, rows in curves.items():
                axis.plot([row[measure] for row in rows], [row["accuracy"] for row in rows], ".-", lw=1, label=name)
            axis.set(xlabel=measure.replace("_", " "), ylabel="validation accuracy")
        axes[0].legend(loc="lower right")


def staleness(path: Path, counts: Mapping[int, int]) -> None:
    ages, updates = np.array(sorted(counts.items())).T
    with panels(path, 1, size=(4.6, 3.0)) as (axis,):
        axis.hist(ages, np.arange(-0.5, ages.max() + 1).tolist(), weights=updates, log=True)
        axis.set(xlabel="server steps between dispatch and arrival", ylabel="updates")
        axis.set_title(f"Staleness: mean {np.average(ages, weights=updates):.2f}, at most {ages.max()}")
        axis.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def partition(path: Path, class_counts: Sequence[Sequence[int]], classes: Sequence[str]) -> None:
    counts = np.array(class_counts)
    counts = counts[np.argsort(-counts.sum(1), kind="stable")]
    tops = counts.cumsum(1)
    edges = np.arange(len(counts) + 1) + 0.5
    colors = matplotlib.colormaps["tab10" if len(classes) <= 10 else "tab20"]
    with panels(path, 1, size=(7.5, 3.2)) as (axis,):
        layers = [
            axis.stairs(top, edges, baseline=top - count, fill=True, color=colors(label % colors.N))
            for label, (top, count) in enumerate(zip(tops.T, counts.T, strict=True))
        ]
        axis.set(xlabel="clients, from the largest", ylabel="training rows", xlim=edges[[0, -1]])
        axis.set_title(f"{counts.sum():,} rows of {len(classes)} classes, on {len(counts):,} clients")
        axis.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        if len(classes) <= _MOST_NAMED_CLASSES:
            names = [name[:24] for name in classes]
            axis.legend(layers, names, ncols=-(-len(classes) // 12), loc="upper left", bbox_to_anchor=(1, 1))
