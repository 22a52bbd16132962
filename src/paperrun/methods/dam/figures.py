"""Pictures of forecasts, and of how DAM came to one."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from numpy.typing import NDArray
from torch import Tensor

from paperrun.common.plotting import COLORS, panels
from paperrun.data.series.clock import DAY
from paperrun.data.series.series import MICROSECONDS, Values
from paperrun.data.series.windows import Window
from paperrun.methods.dam.basis import PERIODS, Curve
from paperrun.methods.dam.intervals import LEVELS
from paperrun.methods.dam.layers import AttentionPaid
from paperrun.methods.dam.outputs import Predicted
from paperrun.methods.dam.tuning import Trial

_OBSERVED = "#777777"
_PERIOD_TICKS = {"minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 364}
_FEWEST_PAST_POINTS = 48
# Observations that are more steps apart are not joined by a line.
_LONGEST_LINE = 4


def _draw_observed(axis: Axes, x: NDArray[Any], steps: Values, values: Values) -> None:
    gaps = np.flatnonzero(np.diff(steps) > _LONGEST_LINE) + 1
    x, values = np.insert(x, gaps, x[gaps]), np.insert(values, gaps, np.nan)
    axis.plot(x, values, ".-", color=_OBSERVED, linewidth=0.7, markersize=1.5, label="observed")


def draw_forecasts(path: Path, shown: Sequence[Predicted]) -> None:
    with panels(path, len(shown), columns=2, size=(5.6, 2.3)) as axes:
        for axis, one in zip(axes, shown, strict=True):
            window = one.window
            series = one.window.series
            unit = one.data_set.layout.time_unit
            ahead = (one.times[-1] - window.origin) / series.step + 1
            first = max(0, min(window.row_at(-2 * ahead), window.row - _FEWEST_PAST_POINTS))
            stop = window.row_at(ahead - 0.5)
            past, future, origin = (
                times / MICROSECONDS[unit] if unit else times.astype("datetime64[us]")
                for times in (series.times[first:stop], one.times, np.array([window.origin]))
            )
            _draw_observed(axis, past, window.steps(first, stop), series.in_own_units(series.values[first:stop]))
            axis.plot(future, series.in_own_units(one.forecast), ".-", linewidth=1.2, markersize=2, label="forecast")
            for level, widths in zip(LEVELS, one.half_widths.T, strict=True):
                low, high = (series.in_own_units(one.forecast + sign * widths) for sign in (-1, 1))
                label = f"{level}% interval" if np.isfinite(widths).any() else None
                # Lines too, or the interval of a single step would not show.
                shade: dict[str, Any] = {"color": COLORS[0], "linewidth": 0 if len(future) > 1 else 4}
                axis.fill_between(future, low, high, alpha=1.06 - level / 100, label=label, **shade)
            axis.axvline(origin[0], color="black", linewidth=0.6, linestyle=":")
            is_mixed = shown[0].data_set is not shown[-1].data_set
            title = f"{one.data_set.name}, {series.name}" if is_mixed else series.name
            axis.set_title(title[:70])
            if unit is None:
                locator = AutoDateLocator(minticks=3, maxticks=7)
                axis.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
        axes[0].figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)


def draw_basis(
    path: Path, window: Window, days: Tensor, values: Tensor, start: Curve, curve: Curve, horizon: int
) -> None:
    """The amplitude of each period before and after the network, and the forecast from its slower waves alone."""
    series = window.series
    step = window.series.step / DAY
    with panels(path, 2, columns=1, size=(8.4, 2.5)) as (timeline, spectrum):
        first, stop = window.row_at(-2 * horizon), window.row_at(horizon - 0.5)
        steps = window.steps(first, stop)
        _draw_observed(timeline, steps * step, steps, series.in_own_units(series.values[first:stop]))
        is_near = days[0] >= -2 * horizon * step
        drawn = series.in_own_units(values[0, is_near].numpy())
        timeline.plot(days[0, is_near], drawn, "o", color="black", markersize=2.5, label="drawn as context")
        grid = torch.from_numpy(np.arange(-2 * horizon, horizon) * step)
        if step < 0.5:
            slow = {"all periods": 0.0, "a day or longer": 1.0, "a week or longer": 7.0}
        else:
            slow = {"all periods": 0.0, "a month or longer": 30.0, "a year or longer": 364.0}
        for (label, period), color in zip(slow.items(), COLORS, strict=False):
            part = series.in_own_units(curve.slower_than(period).at(grid)[0].cpu().numpy())
            timeline.plot(grid, part, color=color, linewidth=1.2, label=label, zorder=3 if period else 4)
        timeline.axvline(0, color="black", linewidth=0.6, linestyle=":")
        timeline.set(xlabel="days from the origin", ylabel=series.name[:40])
        timeline.legend(ncols=5, loc="lower center", bbox_to_anchor=(0.5, 1))

        for label, one, color in (("ridge fit", start, COLORS[4]), ("DAM", curve, COLORS[0])):
            spectrum.vlines(PERIODS, 0, series.std * one.amplitudes[0].cpu().numpy(), color, label=label, alpha=0.8)
        if PERIODS[0] < 2 * step:
            spectrum.axvspan(float(PERIODS[0]), 2 * step, color="#EEEEEE", zorder=0, label="aliased")
        spectrum.set(xscale="log", xlabel="period", ylabel="amplitude")
        spectrum.set_xticks(list(_PERIOD_TICKS.values()), list(_PERIOD_TICKS))
        spectrum.minorticks_off()
        spectrum.legend()


def draw_attention(path: Path, paid: Sequence[AttentionPaid]) -> None:
    kinds = len({one.kind for one in paid})
    with panels(path, len(paid), columns=kinds, size=(5.0, 2.1)) as axes:
        for at, (axis, one) in enumerate(zip(axes, paid, strict=True)):
            for head, totals in enumerate(one.totals[0].float().cpu(), 1):
                axis.plot(one.times[0].cpu(), totals, ".", markersize=4, label=f"head {head}")
            axis.set_title(f"layer {at // kinds + 1}, {one.kind}-attention")
            axis.set(xlabel="the token's days from the origin", ylabel="summed attention")
        axes[0].legend()


def draw_tuning(path: Path, trials: Mapping[str, Sequence[Trial]]) -> None:
    with panels(path, len(trials), size=(4.6, 3.2)) as axes:
        for axis, (name, tried) in zip(axes, trials.items(), strict=True):
            for sigma in sorted({trial.sigma for trial in tried}):
                line = sorted((t.points, 1000 * t.seconds_per_window, t.val_mse) for t in tried if t.sigma == sigma)
                axis.plot(*np.array(line)[:, 1:].T, "o-", markersize=3, label=f"sigma {sigma:g}")
                for points, milliseconds, mse in line:
                    axis.annotate(str(points), (milliseconds, mse), (3, 3), textcoords="offset points", fontsize=7)
            axis.set(title=f"{name}, by points drawn", xlabel="milliseconds per forecast", ylabel="validation MSE")
            axis.legend()


def draw_imputation(
    path: Path, window: Window, rows: NDArray[np.intp], steps: Values, hidden: NDArray[np.intp], filled: Values
) -> None:
    series = window.series
    with panels(path, 1, size=(8.4, 2.8)) as (axis,):
        known = (series.times[rows] - window.origin) / series.step
        _draw_observed(axis, known, known, series.in_own_units(series.values[rows]))
        axis.plot(steps, series.in_own_units(series.values[hidden]), "o", color="black", markersize=3, label="hidden")
        for label, marker, values in zip(("basis fit", "interpolation"), "x+", filled, strict=True):
            axis.plot(steps, series.in_own_units(values), marker, markersize=5, label=label)
        axis.set(xlim=(steps[0] - 12, steps[-1] + 12), xlabel="steps into the block", ylabel=series.name[:40])
        axis.legend(ncols=4, loc="lower center", bbox_to_anchor=(0.5, 1))
