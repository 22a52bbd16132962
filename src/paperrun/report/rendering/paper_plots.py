"""The comparison's pictures, each as PDF for a paper and as PNG for anywhere else."""

import re
from pathlib import Path

from matplotlib.ticker import MaxNLocator

from paperrun.common.plotting import COLORS, panels
from paperrun.report.rendering.comparison import Comparison
from paperrun.report.rendering.plots import draw_curve, wrapped
from paperrun.report.rendering.tables import ARROWS

SCORES = "comparison"
_MOST_PANELS = 9
_MOST_ROWS = 12
# Told apart in print too.
_DASHES = ("-", "--", "-.", ":")
_PRINT_DPI = 200


def save_plots(comparison: Comparison, folder: Path) -> None:
    if not comparison.columns:
        return
    folder.mkdir()
    _save_scores(comparison, folder / f"{SCORES}.png")
    names = [f"val/{column.metric.partition('/')[2]}" for column in comparison.columns]
    names += [choice.metric for choice in comparison.report.choices.values()]
    for name in dict.fromkeys([*names, "train/loss"]):
        if name in comparison.report.curve_names:
            _save_curves(comparison, name, folder / f"{re.sub(r'[^A-Za-z0-9]+', '_', name)}.png")


def _save_scores(comparison: Comparison, file: Path) -> None:
    """For each data set, the methods from best to worst, with a dot for each seed."""
    report, columns, rows = comparison.report, comparison.leading_columns[:_MOST_PANELS], list(comparison.rows)
    shown = [report.ranked(report.by_data[column.data], column.metric)[:_MOST_ROWS] for column in columns]
    size = (5.2 if len(columns) == 1 else 3.8, 1.1 + 0.34 * max(map(len, shown)))
    with panels(file, len(columns), size=size, dpi=_PRINT_DPI, also_pdf=True) as axes:
        for axis, column, groups in zip(axes, columns, shown, strict=True):
            for place, group in enumerate(groups):
                values = [column.times * value for value in group.by_seed(column.metric).values()]
                color = COLORS[rows.index(group.row) % len(COLORS)]
                axis.plot(values, [place] * len(values), "o", color=color, alpha=0.45, markeredgewidth=0)
                axis.plot(sum(values) / len(values), place, "|", color=color, markersize=16, markeredgewidth=2.5)
            axis.set_yticks(range(len(groups)), [wrapped(comparison.group_label(group), 24) for group in groups])
            axis.set(title=comparison.data_label(column.data), ylim=(len(groups) - 0.5, -0.5))
            axis.set_xlabel(comparison.heading(column) + ARROWS[column.direction])
            axis.xaxis.set_major_locator(MaxNLocator(4))
            axis.grid(axis="x", alpha=0.25)
            axis.margins(x=0.1)


def _save_curves(comparison: Comparison, name: str, file: Path) -> None:
    """A panel for each data set, and in it each method's mean over seeds. A method looks the same in all."""
    rows = list(comparison.rows)
    logged = {
        data: [group for group in groups if group.row in rows and any(name in row for row in group.runs[0].curves)]
        for data, groups in comparison.report.by_data.items()
    }
    shown = [(data, groups[:_MOST_ROWS]) for data, groups in logged.items() if groups][:_MOST_PANELS]
    if not shown:
        return
    with panels(file, len(shown), size=(3.4, 2.8), dpi=_PRINT_DPI, also_pdf=True) as axes:
        lines = {}
        for axis, (data, groups) in zip(axes, shown, strict=True):
            for group in groups:
                place = rows.index(group.row)
                style = _DASHES[(place + place // len(COLORS)) % len(_DASHES)]
                if line := draw_curve(axis, group, name, COLORS[place % len(COLORS)], style):
                    lines[wrapped(comparison.group_label(group))] = line
            axis.set(title=comparison.data_label(data), xlabel="step", ylabel=comparison.metric_label(name))
        axes[0].figure.legend(list(lines.values()), list(lines), loc="outside lower center", ncols=len(shown[:3]) + 1)
