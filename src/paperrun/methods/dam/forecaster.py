"""What DAM and its baselines share, so that they are scored on the same windows and write the same files."""

import dataclasses
import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch

from paperrun.common.errors import InputError
from paperrun.data.base import Batch, Evaluation
from paperrun.data.series.base import SeriesData
from paperrun.data.series.series import DataSet, Values
from paperrun.data.series.windows import Window, after_the_end, padded
from paperrun.methods.dam import figures
from paperrun.methods.dam.intervals import Forecast, Intervals, calibrate
from paperrun.methods.dam.outputs import Predicted, write_forecasts, write_intervals
from paperrun.methods.dam.scoring import Score, error_sums, metrics_of, scores_of
from paperrun.methods.dam.seasons import seasonal_forecast
from paperrun.methods.dam.series_errors import add_means, series_errors
from paperrun.runner.base import Items, Method, Outputs, Scores, Trivial

log = logging.getLogger(__name__)

_MOST_PANELS = 6


def _steps_asked(history: DataSet, window: Window) -> Values:
    return (history.asked[window.series.id] - window.origin) / window.series.step


class Forecaster(Method):
    def build(self, data: SeriesData) -> None:
        self.data = data
        self._intervals: dict[tuple[str, int], Intervals] = {}

    def forecast(self, windows: Sequence[Window], steps: Values) -> Values:
        """Z-scores (S, Q) at `steps` (S, Q) from each window's origin. NaN steps are padding."""
        raise NotImplementedError

    def forecast_for(self, data_set: str, horizon: int) -> Forecast:
        """What the user gets, when they ask for this many steps."""
        return self.forecast

    def horizon_groups(self, data_set: str) -> list[list[int]]:
        """The horizons of a group are scored on one forecast."""
        return [self.data.horizons(data_set)]

    @property
    def is_seasonal_naive(self) -> bool:
        return False

    def on_test_start(self) -> None:
        # The weights may have moved since the last test.
        self._intervals = {}

    def _validated(self, name: str, horizon: int) -> Intervals:
        """Every process finds the same."""
        if (name, horizon) not in self._intervals:
            forecast = self.forecast_for(name, horizon)
            self._intervals[name, horizon] = calibrate(forecast, self.data.sets[name].series, horizon)
        return self._intervals[name, horizon]

    def test_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        name, windows = batch["set"], self.data.windows(batch)
        parts = [
            error_sums(self.forecast_for(name, group[-1]), windows, group, self._validated(name, group[-1]))
            for group in self.horizon_groups(name)
        ]
        sums = torch.cat(parts, 1)
        return {
            "errors": sums[..., :3],
            "with_intervals": sums.float(),
            "naive": error_sums(seasonal_forecast, windows, self.data.horizons(name)).float(),
            "series": [self.data.sets[name].places[window.series] for window in windows],
        }

    def _continued(self, history: DataSet, windows: Sequence[Window]) -> list[Values]:
        steps = [_steps_asked(history, window) for window in windows]
        forecasts = self.forecast_for(history.name, history.steps_asked)(windows, padded(steps))
        return [row[: len(wanted)].copy() for row, wanted in zip(forecasts, steps, strict=True)]

    def predict_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        forecasts = self._continued(self.data.sets[batch["set"]], self.data.windows(batch))
        return {"forecast": list(map(torch.from_numpy, forecasts))}

    def scores(self, items: Items, column: str = "errors") -> list[Score]:
        return [s for name, set_ in items.items() for s in scores_of(name, set_[column], self.data.horizons(name))]

    def _series_errors(self, items: Items) -> pd.DataFrame | None:
        """None in validation, and for a test that the first release began, whose batches lack these columns."""
        if any(len(columns.get("series", ())) < len(columns["errors"]) for columns in items.values()):
            return None
        return pd.concat(
            series_errors(self.data.sets[name], set_["series"], set_["with_intervals"], self.data.horizons(name))
            for name, set_ in items.items()
        )

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        found = self.scores(items)
        windows = {name: dict[str, int]() for name in items}
        for score in found:
            windows[score.data_set][str(score.horizon)] = score.windows
        scores = Scores(metrics_of(found), notes={"windows": windows})
        if (errors := self._series_errors(items)) is not None:
            add_means(errors, scores, in_units=not self.data.is_named_set)
            if not self.is_seasonal_naive:
                scores.trivial = Trivial("seasonal naive", "mse", metrics_of(self.scores(items, "naive"))["mse"], "min")
        return scores

    def examples(self, evaluation: Evaluation) -> list[tuple[str, Window]]:
        """A few evenly spread (data set, window) pairs to draw."""
        sets = self.data.item_sets(evaluation)
        chosen = []
        for name, items in list(sets.items())[:_MOST_PANELS]:
            few = dataclasses.replace(items, batch_size=_MOST_PANELS, limit=max(1, _MOST_PANELS // len(sets)))
            batch = {**few.fetch(few.indices(0)), "set": name, "index": few.indices(0)}
            chosen += [(name, window) for window in self.data.windows(batch)]
        return chosen

    def _predictions(self, history: DataSet, made: Sequence[torch.Tensor] | None) -> list[Predicted]:
        """For each series, what follows its last row. `made` has the forecasts, if the steps have made them."""
        windows = [after_the_end(history, series) for series in history.series]
        if made is None:
            size = self.data.eval_batch_size
            parts = (windows[start : start + size] for start in range(0, len(windows), size))
            forecasts = [row for some in parts for row in self._continued(history, some)]
        else:
            forecasts = [row.numpy() for row in made]
        forecast = self.forecast_for(history.name, history.steps_asked)
        intervals = calibrate(forecast, history.series, history.steps_asked, with_test=True)
        predictions = []
        for window, values in zip(windows, forecasts, strict=True):
            (widths,) = intervals.half_widths([window], _steps_asked(history, window)[None])
            predictions.append(Predicted(history, window, history.asked[window.series.id], values, widths))
        if any(np.isnan(one.half_widths).any() for one in predictions):
            log.warning(
                "%s has too few held-out rows for some intervals, which are left empty. Errors were seen up to %d "
                "steps ahead. Give a longer history, or raise data.split.val.",
                *(history.name, intervals.ahead[-1]),
            )
        return predictions

    def _write_forecast(self, items: Items, outputs: Outputs) -> None:
        sets = [self._predictions(self.data.history(name), set_.get("forecast")) for name, set_ in items.items()]
        every = [one for predictions in sets for one in predictions]
        write_forecasts([one[0].data_set for one in sets], {one.window.series: one.forecast for one in every}, outputs)
        write_intervals(every, outputs)
        each = max(1, _MOST_PANELS // len(sets))
        shown = [one for predictions in sets for one in predictions[:: -(-len(predictions) // each)]]
        figures.draw_forecasts(outputs.figures / "forecast.png", shown[:_MOST_PANELS])

    def _write_test(self, items: Items, outputs: Outputs) -> None:
        rows = [dataclasses.asdict(score) for score in self.scores(items)]
        outputs.write_records("scores", rows, tracked=len(rows))
        if (errors := self._series_errors(items)) is not None:
            outputs.write_records("errors", errors.astype(object).where(errors.notna(), None).to_dict("records"))
        shown = []
        for name, window in self.examples("test"):
            horizon = self.horizon_groups(name)[0][-1]
            times = window.series.times[window.row : window.row_at(self.data.horizons(name)[0] - 0.5)]
            steps = window.steps(window.row, window.row + len(times))[None]
            (values,) = self.forecast_for(name, horizon)([window], steps)
            (widths,) = self._validated(name, horizon).half_widths([window], steps)
            shown.append(Predicted(self.data.sets[name], window, times, values, widths))
        figures.draw_forecasts(outputs.figures / "backtest.png", shown)

    @torch.no_grad()
    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        if evaluation == "predict":
            self._write_forecast(items, outputs)
            return
        self._write_test(items, outputs)
        try:
            self._write_forecast(items, outputs)
        except InputError as error:
            # Asking a model for more than it reaches must not cost the run its scores.
            log.warning("No forecast was written. %s", error)
