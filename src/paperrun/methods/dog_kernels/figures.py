"""The paper's figures, for the kernels of one size. `table` has a row for each kernel."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
import torch
from matplotlib.axes import Axes
from torch import Tensor

from paperrun.common.plotting import panels
from paperrun.methods.dog_kernels.directions import as_kernels, directions
from paperrun.methods.dog_kernels.naming import CONSTANT, OTHER, UNCLASSIFIED, Interval
from paperrun.methods.dog_kernels.templates import CLASSES

_STRIP = 500
_PER_LINE = 50
_SAMPLES = 12
_MOST_POINTS = 5000
_MOST_MODELS = 12


def _colors(table: pd.DataFrame) -> dict[str, Any]:
    """Of the classes that occur, in a fixed order."""
    found = set(table["class"]) - {CONSTANT, UNCLASSIFIED}
    users_names = sorted(found - {*CLASSES, OTHER})
    names = users_names or CLASSES
    colors: dict[str, Any] = {name: matplotlib.colormaps["tab20"](at % 20) for at, name in enumerate(names)}
    return {name: color for name, color in (colors | {OTHER: "#555555"}).items() if name in found}


def _tiles(axis: Axes, lines: Sequence[Tensor]) -> int:
    """Each kernel on its own scale, red above its mean and blue below. Returns the pitch in cells."""
    pitch = lines[0].shape[1] + 1
    sheet = np.full((len(lines) * pitch, max(map(len, lines)) * pitch), np.nan)
    for row, kernels in enumerate(lines):
        for column, kernel in enumerate(as_kernels(directions(kernels))):
            sheet[row * pitch : (row + 1) * pitch - 1, column * pitch : (column + 1) * pitch - 1] = (
                kernel / kernel.abs().max()
            )
    axis.imshow(sheet, cmap="RdBu_r", vmin=-1, vmax=1, interpolation="nearest")
    axis.set(xticks=[], frame_on=False)
    axis.tick_params(length=0)
    return pitch


def spectrum(path: Path, vectors: Tensor, intervals: Sequence[Interval]) -> None:
    lines = as_kernels(vectors[torch.linspace(0, len(vectors) - 1, _STRIP).long()]).split(_PER_LINE)
    with panels(path, 1, size=(12, 2.6)) as (axis,):
        pitch = _tiles(axis, lines)
        labels = []
        for row in range(len(lines)):
            low, high = row / len(lines), (row + 1) / len(lines)
            names = dict.fromkeys(name for _, start, end, name in intervals if min(end, high) - max(start, low) > 0.01)
            labels.append(f"{', '.join(names)}   {low:.1f}")
        axis.set_yticks(pitch * (np.arange(len(lines)) + 0.4), labels)
        axis.set_title("Decoded kernels, for codes from 0 to 1")


def samples(path: Path, table: pd.DataFrame, kernels: Tensor) -> None:
    names = [*_colors(table), UNCLASSIFIED]
    rows = table.sample(frac=1, random_state=0).groupby("class").head(_SAMPLES)
    members = {name: rows.index[rows["class"] == name].tolist() for name in names}
    lines = {name: kernels[numbers] for name, numbers in members.items() if numbers}
    with panels(path, 1, size=(5.5, 0.4 + 0.35 * len(lines))) as (axis,):
        axis.set_yticks(_tiles(axis, list(lines.values())) * (np.arange(len(lines)) + 0.4), list(lines))


def layer_shares(path: Path, table: pd.DataFrame) -> None:
    models = list(table.groupby("model", sort=False))[:_MOST_MODELS]
    colors = _colors(table)
    with panels(path, len(models), columns=1, size=(7, 3)) as axes:
        for axis, (model, rows) in zip(axes, models, strict=True):
            shares = pd.crosstab(rows["depth"], rows["class"], normalize="index").reindex(
                columns=list(colors), fill_value=0
            )
            for (name, color), below in zip(colors.items(), (shares.cumsum(axis=1) - shares).T.to_numpy(), strict=True):
                axis.bar(shares.index.astype(str), shares[name], bottom=below, color=color, label=name)
            axis.set(title=str(model), xlabel="layer", ylabel="share of its kernels", ylim=(0, 1))
        if colors:
            axes[0].legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=7)


def structure(path: Path, table: pd.DataFrame, kernels: Tensor) -> None:
    """Each class's total activation, and the first three principal components."""
    colors = _colors(table)
    if not colors or len(kernels) < 3:
        return
    vectors = directions(kernels)
    shown = slice(None, None, -(-len(kernels) // _MOST_POINTS))
    components = torch.linalg.eigh(vectors.T.cov()).eigenvectors[:, [-1, -2, -3]]
    points = ((vectors - vectors.mean(0)) @ components).numpy()[shown]
    with panels(path, 3, size=(3.8, 3.2)) as (boxes, *planes):
        totals = [table.loc[table["class"] == name, "total_activation"] for name in colors]
        drawn = boxes.boxplot(
            totals,
            tick_labels=list(colors),
            orientation="horizontal",
            showfliers=False,
            patch_artist=True,
            medianprops={"color": "black"},
        )
        for box, color in zip(drawn["boxes"], colors.values(), strict=True):
            box.set_facecolor(color)
        boxes.invert_yaxis()
        boxes.set(xlabel="total activation")
        dots = [matplotlib.colors.to_hex(colors.get(name, "#dddddd")) for name in table["class"].iloc[shown]]
        for number, axis in enumerate(planes, 1):
            axis.scatter(points[:, 0], points[:, number], s=4, linewidths=0, c=dots)
            axis.set(xlabel="component 1", ylabel=f"component {number + 1}")


def coverage(path: Path, distances: dict[str, Tensor], threshold: float) -> None:
    with panels(path, 1, size=(5.6, 3)) as (axis,):
        for name, values in distances.items():
            axis.ecdf(values.numpy(), label=name.replace("_", " "))
        axis.axvline(threshold, color="black", linestyle=":", linewidth=0.8)
        axis.set(xlabel="threshold on 1 - cosine", ylabel="share clustered", xlim=(0, 1))
        axis.legend(loc="center left", bbox_to_anchor=(1, 0.5))
