"""Imputation by the basis fit alone, always beside linear interpolation."""

import logging
import statistics
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field

from paperrun.common.errors import InputError
from paperrun.common.seeding import derive_seed
from paperrun.data.base import Batch, Evaluation
from paperrun.data.series.base import SeriesData
from paperrun.data.series.clock import DAY, Times
from paperrun.data.series.series import Series, Values
from paperrun.data.series.windows import Window, padded
from paperrun.methods.dam import figures
from paperrun.methods.dam.basis import fit_basis
from paperrun.methods.dam.history import in_days
from paperrun.methods.dam.outputs import as_written
from paperrun.options import Count, Positive, checked
from paperrun.runner.base import Items, Method, Outputs, Scores, Trivial

log = logging.getLogger(__name__)

# (a window at the start of a block, the rows to fit to, the steps from its origin to fill)
Task = tuple[Window, NDArray[np.intp], Values]
# A series with more absent steps than this many times its length is taken to be irregular, not gappy.
_MOST_ABSENT = 1


def missing_times(series: Series) -> Times:
    """Those of empty cells and, if the series keeps to its calendar, of absent rows."""
    rows = np.union1d(series.times, series.blanks)
    absent = series.calendar.absent(rows, most=_MOST_ABSENT * len(rows))
    return series.blanks if absent is None else np.union1d(series.blanks, absent)


class Imputation(Method):
    """Fills a block of steps from what is observed in it and within `context` steps on both sides."""

    @checked
    def __init__(
        self,
        *,
        block: Count,
        context: Count,
        ridge: Annotated[Positive, Field(ge=1e-6)],
        masked: Annotated[list[Annotated[float, Field(gt=0, lt=1)]], Field(min_length=1)],
    ) -> None:
        super().__init__()
        self.block = block
        self.context = context
        self.ridge = ridge
        self.masked = masked

    def build(self, data: SeriesData) -> None:
        self.data = data
        data.block = self.block

    def _rows_around(self, window: Window) -> NDArray[np.intp]:
        """With one more on each side, so that a block inside a long gap has something to go by."""
        first = window.row_at(-self.context - 0.5)
        stop = window.row_at(self.block + self.context - 0.5)
        return np.arange(max(0, min(first, window.row - 1)), min(len(window.series.times), max(stop, window.row + 1)))

    def _fill(self, tasks: Sequence[Task]) -> list[Values]:
        """For each task (2, steps): by the basis and by interpolation."""
        windows = [window for window, _, _ in tasks]
        known = [(w.series.times[rows] - w.origin) / w.series.step for w, rows, _ in tasks]
        values = [w.series.values[rows] for w, rows, _ in tasks]
        curve = fit_basis(in_days(windows, padded(known)), torch.from_numpy(padded(values)).to(self.device), self.ridge)
        fitted = curve.at(in_days(windows, padded([wanted for _, _, wanted in tasks]))).cpu().numpy()
        return [
            np.stack([fitted[at, : len(wanted)], np.interp(wanted, known[at], values[at])])
            for at, (_, _, wanted) in enumerate(tasks)
        ]

    def _hide(self, window: Window, share: float) -> tuple[Task, NDArray[np.intp]]:
        """The task, and the rows that it hides. These go by time, so all channels lose the same steps."""
        random = np.random.default_rng(derive_seed(self.seed, "mask", window.origin))
        slots = random.permutation(self.block)[: max(1, round(share * self.block))]
        rows = self._rows_around(window)
        steps = window.steps(rows[0], rows[-1] + 1)
        is_hidden = np.isin(np.rint(steps), slots) & (rows >= window.row)
        return (window, rows[~is_hidden], steps[is_hidden]), rows[is_hidden]

    def test_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        windows = self.data.windows(batch)
        # Squared errors of the basis and of interpolation, and how many values were hidden.
        sums = np.zeros((len(windows), len(self.masked), 3))
        for column, share in enumerate(self.masked):
            tasks, hidden = zip(*(self._hide(window, share) for window in windows), strict=True)
            if any(map(len, hidden)):
                for at, (window, rows, filled) in enumerate(zip(windows, hidden, self._fill(tasks), strict=True)):
                    sums[at, column] = *np.square(filled - window.series.values[rows]).sum(1), len(rows)
        return {"errors": torch.from_numpy(sums)}

    def predict_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        columns = []
        for series in (window.series for window in self.data.windows(batch)):
            missing = missing_times(series)
            tasks = []
            while len(missing):
                origin = int(missing[0])
                window = Window(series, origin, int(series.times.searchsorted(origin)), len(series.times))
                wanted, missing = np.split(missing, [missing.searchsorted(origin + self.block * series.step)])
                tasks.append((window, self._rows_around(window), (wanted - origin) / series.step))
            columns.append(torch.from_numpy(np.concatenate(self._fill(tasks), 1) if tasks else np.empty((2, 0))))
        return {"filled": columns}

    def _errors(self, items: Items) -> list[list[Any]]:
        """Rows of (data set, masked share, MSE, interpolation's MSE)."""
        rows = []
        for name, columns in items.items():
            for share, (basis, line, count) in zip(self.masked, columns["errors"].sum(0).tolist(), strict=True):
                if not count:
                    raise InputError(f"{name} has too few test values to hide {share:.1%} of. Raise data.split.test.")
                rows.append([name, share, basis / count, line / count])
        return rows

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        rows = self._errors(items)
        metrics = {}
        for name, column in (("imputation_mse", 2), ("interpolation_mse", 3)):
            metrics[name] = statistics.fmean(row[column] for row in rows)
            for share in self.masked:
                metrics[f"{name}_{100 * share:g}"] = statistics.fmean(row[column] for row in rows if row[1] == share)
        return Scores(metrics, trivial=Trivial("interpolation", "imputation_mse", metrics["interpolation_mse"], "min"))

    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        if evaluation == "test":
            header = ["data_set", "masked", "imputation_mse", "interpolation_mse"]
            outputs.write_table("scores", header, self._errors(items))
            (window,) = self.data.windows(next(iter(self.data.item_sets("test").values())).fetch([0]))
            task, hidden = self._hide(window, self.masked[-1])
            if len(hidden):
                figures.draw_imputation(outputs.figures / "imputation.png", *task, hidden, self._fill([task])[0])
            return
        rows: list[Sequence[object]] = []
        for name, columns in items.items():
            data_set = self.data.sets[name]
            as_days = not any(
                (one.times % DAY).any() or (one.blanks % DAY).any() or one.step < DAY for one in data_set.series
            )
            for series, filled in zip(data_set.series, columns["filled"], strict=True):
                times = data_set.layout.written(missing_times(series), as_days=as_days)
                cells = zip(times, *(as_written(series, values) for values in filled.numpy()), strict=True)
                rows += [(name, series.name, *row) for row in cells]
        if not rows:
            log.warning("Nothing to fill: no cell is empty, and the rows are complete or keep to no regular step.")
        outputs.write_table("imputed", ["data_set", "series", "timestamp", "basis", "interpolated"], rows)
