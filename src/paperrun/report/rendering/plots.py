"""Curves and differences as PNG pictures."""

import io
import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from paperrun.common.plotting import COLORS, panels
from paperrun.report.findings.analysis import Report
from paperrun.report.findings.groups import Group
from paperrun.report.rendering.tables import ARROWS
from paperrun.store.curves import Row

# More lines, rows or panels than this cannot be read. The tables have them all.
MOST_GROUPS = len(COLORS)
_MOST_PANELS = 12
_MOST_PAIRS = 10

_USUAL = ("train/grad_norm", "train/lr", "train/steps_per_second")


def _series(rows: Sequence[Row], name: str) -> dict[float, float]:
    return {row["step"]: row[name] for row in rows if name in row}


def wrapped(text: str, width: int = 34) -> str:
    return "\n".join(textwrap.wrap(text, width, max_lines=3))


def save_run_curves(rows: Sequence[Row], path: Path) -> None:
    """One panel per metric, with its training and validation curves together."""
    by_metric: dict[str, list[str]] = {}
    # What every run logs comes after what is the method's own.
    for name in sorted({name for row in rows for name in row} - {"step"}, key=lambda name: (name in _USUAL, name)):
        by_metric.setdefault(name.partition("/")[2], []).append(name)
    if not by_metric:
        return
    with panels(path, min(len(by_metric), _MOST_PANELS)) as axes:
        for axis, (metric, names) in zip(axes, by_metric.items(), strict=False):
            for name in names:
                series, is_training = _series(rows, name), name.startswith("train/")
                marker = "" if is_training and len(series) > 1 else "o"
                axis.plot(
                    list(series),
                    list(series.values()),
                    marker=marker,
                    color=COLORS[not is_training],
                    label=name.partition("/")[0],
                )
            axis.set(title=metric, xlabel="step")
            axis.xaxis.set_major_locator(MaxNLocator(5, integer=True))
            axis.legend()


def _mean_and_band(group: Group, name: str) -> tuple[list[float], np.ndarray, np.ndarray]:
    every = [series for run in group.runs if (series := _series(run.curves, name))]
    steps = sorted(set.intersection(*map(set, every))) if every else []
    if not steps:
        return [], np.empty(0), np.empty(0)
    values = np.array([[series[step] for step in steps] for series in every])
    return steps, values.mean(0), values.std(0, ddof=1) if len(every) > 1 else np.zeros(len(steps))


def draw_curve(axis: Axes, group: Group, name: str, color: str, style: str = "-") -> Line2D | None:
    """The mean over seeds, in a band of one standard deviation."""
    steps, mean, spread = _mean_and_band(group, name)
    if not steps:
        return None
    axis.fill_between(steps, mean - spread, mean + spread, color=color, alpha=0.18, linewidth=0)
    axis.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return axis.plot(steps, mean, color=color, linestyle=style, marker="o" if len(steps) < 8 else "")[0]


def curves_png(report: Report) -> bytes | None:
    """Of the compared groups, and then of the other settings."""
    names, picture = report.curve_names[:_MOST_PANELS], io.BytesIO()
    if not names:
        return None
    groups = sorted(report.all_groups, key=lambda group: all(group is not one for one in report.groups))
    with panels(picture, len(names)) as axes:
        lines = {}
        for axis, name in zip(axes, names, strict=True):
            for color, group in zip(COLORS, groups, strict=False):
                if line := draw_curve(axis, group, name, color):
                    lines[wrapped(group.label)] = line
            axis.set(title=name, xlabel="step")
        axes[0].figure.legend(
            list(lines.values()), list(lines), loc="outside lower center", ncols=min(len(names) + 1, 4)
        )
    return picture.getvalue()


def differences_png(report: Report) -> bytes | None:
    """Each paired difference with its interval; coloured where the interval leaves out zero."""
    metrics = list(dict.fromkeys(difference.metric for difference in report.differences))[:_MOST_PANELS]
    if not metrics:
        return None
    shown = {metric: [d for d in report.differences if d.metric == metric][:_MOST_PAIRS] for metric in metrics}
    picture = io.BytesIO()
    with panels(picture, len(metrics), columns=2, size=(5.7, 0.9 + 0.4 * max(map(len, shown.values())))) as axes:
        for axis, (metric, differences) in zip(axes, shown.items(), strict=True):
            axis.axvline(0, color="black", linewidth=0.8)
            for row, difference in enumerate(differences):
                low, high = difference.interval.low, difference.interval.high
                color = COLORS[-1]
                if low is not None and high is not None:
                    color = COLORS[0] if low > 0 or high < 0 else color
                    axis.plot([low, high], [row, row], color=color, linewidth=2)
                axis.plot([difference.interval.estimate or 0.0], [row], "o", color=color)
            axis.set_yticks(
                range(len(differences)), [wrapped(f"{d.first.label} − {d.second.label}") for d in differences]
            )
            axis.set(title=metric + ARROWS[report.directions[metric]], ylim=(len(differences) - 0.5, -0.5))
            axis.xaxis.set_major_locator(MaxNLocator(5))
    return picture.getvalue()
