"""Error against samples, and the policy over batches."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogFormatter
from numpy.typing import NDArray

from paperrun.common.plotting import panels

_MOST_LABELLED = 20


def draw_errors(axis: Axes, samples: Sequence[int], errors: Mapping[str, NDArray]) -> None:
    """Each entry is (trials, batches)."""
    for name, error in errors.items():
        mean = error.mean(0)
        trials = len(error)
        (line,) = axis.plot(samples, mean, marker="o", label=name)
        axis.plot(samples, np.median(error, 0), linestyle=":", color=line.get_color())
        if trials > 1:
            spread = error.std(0, ddof=1) / np.sqrt(trials)
            axis.fill_between(samples, np.maximum(mean - spread, error.min(0)), mean + spread, alpha=0.2, linewidth=0)
    title = f"{trials} synthetic trials: mean ± s.e., and median (dotted)"
    axis.set(title=title, xlabel="samples", ylabel="MSE", yscale="log", xticks=samples[:: 1 + len(samples) // 8])
    # The default labels of a logarithmic axis are mathematical text, which is switched off.
    axis.yaxis.set_major_formatter("{x:g}")
    sparse = LogFormatter(minor_thresholds=(2, 0.5))
    sparse.set_axis(axis.yaxis)
    sparse.set_locs()
    axis.yaxis.set_minor_formatter(lambda value, _: f"{value:g}" if sparse(value) else "")
    axis.legend()


def draw_policies(axis: Axes, batches: Mapping[str, NDArray], levels: Sequence[str], title: str) -> None:
    """Each entry is a batch's probabilities."""
    shares = np.stack(list(batches.values()), 1)
    image = axis.imshow(shares, aspect="auto", cmap="Blues", vmin=0)
    axis.set(title=title, xlabel="batch", ylabel="instrument")
    axis.set_xticks(range(len(batches)), list(batches))
    shown = range(0, len(levels), -(-len(levels) // _MOST_LABELLED))
    axis.set_yticks(shown, [levels[level][:24] for level in shown])
    if len(levels) > _MOST_LABELLED or len(batches) > 8:
        axis.figure.colorbar(image, ax=axis, label="probability")
        return
    for (row, column), share in np.ndenumerate(shares):
        color = "white" if share > 0.6 * shares.max() else "black"
        axis.text(column, row, f"{share:.2f}", ha="center", va="center", color=color, fontsize=8)


def save_errors(samples: Sequence[int], errors: Mapping[str, NDArray], path: Path) -> None:
    with panels(path, 1, size=(5.0, 3.6)) as (axis,):
        draw_errors(axis, samples, errors)


def save_policies(batches: Mapping[str, NDArray], levels: Sequence[str], title: str, path: Path) -> None:
    with panels(path, 1, size=(5.0, 3.6)) as (axis,):
        draw_policies(axis, batches, levels, title)


def save_forecast(samples: NDArray, errors: Mapping[str, NDArray], path: Path) -> None:
    with panels(path, 1, size=(5.0, 3.6)) as (axis,):
        for name, error in errors.items():
            axis.plot(samples, error, marker="o", label=name)
        axis.set(title="Predicted error as the remaining rows come in", xlabel="samples", ylabel="root MSE")
        axis.legend()
