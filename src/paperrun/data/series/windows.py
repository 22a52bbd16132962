"""A window is a series and a forecast origin. Its past is everything strictly before that origin."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paperrun.data.series.series import DataSet, Series, Values


@dataclass(frozen=True)
class Window:
    series: Series
    # The time of the first step to forecast.
    origin: int
    # Rows before `row` are the past, and those from `row` up to `end` may be targets.
    row: int
    end: int
    # Its place in its set, or the training step: what a method may key random draws by.
    number: int = 0

    def steps(self, start: int, stop: int) -> Values:
        """How many sampling intervals each of these rows lies after the origin."""
        return (self.series.times[start:stop] - self.origin) / self.series.step

    def row_at(self, steps: float) -> int:
        """The first row that is at least `steps` after the origin."""
        return int(self.series.times.searchsorted(self.origin + round(steps * self.series.step)))

    @property
    def longest_horizon(self) -> int:
        """The most steps that lie inside the split."""
        return int((self.series.times[self.end - 1] - self.origin) / self.series.step + 1.5)


def after_the_end(data_set: DataSet, series: Series) -> Window:
    return Window(series, data_set.origin_after(series), len(series.times), len(series.times))


def origins(series: Series, split: str, horizon: int) -> range:
    """The rows from which `horizon` steps lie inside the split."""
    rows = series.rows(split)
    if not rows:
        return rows
    latest = int(series.times[rows[-1]]) - max(0, round((horizon - 1.5) * series.step))
    return range(rows.start, max(rows.start, int(series.times.searchsorted(latest, "right"))))


def padded(rows: Sequence[NDArray]) -> Values:
    """(len(rows), the longest's length), with NaN after each row's end."""
    table = np.full((len(rows), max(map(len, rows))), np.nan)
    for target, row in zip(table, rows, strict=True):
        target[: len(row)] = row
    return table


def futures(windows: Sequence[Window], horizon: int) -> tuple[Values, Values]:
    """(steps, values) of the observations within `horizon` steps, each (windows, targets). Padding is NaN.

    A series on a grid gets every step, with NaN values where it has none, so that its windows all ask alike.
    """
    all_steps = []
    all_values = []
    grid = np.arange(horizon, dtype=float)
    for window in windows:
        stop = min(window.end, window.row_at(horizon - 0.5))
        steps = window.steps(window.row, stop)
        values = window.series.values[window.row : stop]
        if window.series.is_on_grid and len(steps) < horizon:
            spread = np.full(horizon, np.nan)
            spread[steps.astype(int)] = values
            steps = grid
            values = spread
        all_steps.append(steps)
        all_values.append(values)
    return padded(all_steps), padded(all_values)


def recent_steps(window: Window, length: int) -> Values:
    """(length,): the mean of the observations nearest to each of the last steps, NaN where there are none."""
    start = window.row_at(-length - 0.5)
    values = window.series.values[start : window.row]
    if window.series.is_on_grid and len(values) == length:
        return values
    slots = np.rint(window.steps(start, window.row)).clip(-length, -1).astype(int) + length
    with np.errstate(invalid="ignore"):
        return np.bincount(slots, values, length) / np.bincount(slots, minlength=length)
