"""What DAM and its baselines share, so that they are scored on the same windows and write the same files."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import torch

from paperrun.data.base import Batch, Evaluation
from paperrun.data.series.base import SeriesData
from paperrun.data.series.series import Values
from paperrun.data.series.windows import Window, padded
from paperrun.methods.dam import figures
from paperrun.methods.dam.outputs import write_forecasts
from paperrun.methods.dam.scoring import Forecast, Score, error_sums, metrics_of, scores_of
from paperrun.runner.base import Items, Method, Outputs, Scores

_MOST_PANELS = 6


class Forecaster(Method):
    def build(self, data: SeriesData) -> None:
        self.data = data

    def forecast(self, windows: Sequence[Window], steps: Values) -> Values:
        """Z-scores (S, Q) at `steps` (S, Q) from each window's origin. NaN steps are padding."""
        raise NotImplementedError

    def forecast_for(self, data_set: str) -> Forecast:
        """What `stage=predict` and the figures use."""
        return self.forecast

    def test_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        return {"errors": error_sums(self.forecast, self.data.windows(batch), self.data.horizons(batch["set"]))}

    def predict_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        windows = self.data.windows(batch)
        asked = self.data.sets[batch["set"]].asked
        steps = [(asked[window.series.id] - window.origin) / window.series.step for window in windows]
        forecasts = self.forecast_for(batch["set"])(windows, padded(steps))
        return {
            "forecast": [
                torch.from_numpy(row[: len(wanted)].copy()) for row, wanted in zip(forecasts, steps, strict=True)
            ]
        }

    def scores(self, items: Items, column: str = "errors") -> list[Score]:
        return [s for name, set_ in items.items() for s in scores_of(name, set_[column], self.data.horizons(name))]

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        scores = self.scores(items)
        windows = {name: dict[str, int]() for name in items}
        for score in scores:
            windows[score.data_set][str(score.horizon)] = score.windows
        return Scores(metrics_of(scores), notes={"windows": windows})

    def examples(self, evaluation: Evaluation) -> list[tuple[str, Window]]:
        """A few evenly spread (data set, window) pairs to draw."""
        sets = self.data.item_sets(evaluation)
        chosen = []
        for name, items in list(sets.items())[:_MOST_PANELS]:
            few = dataclasses.replace(items, batch_size=_MOST_PANELS, limit=max(1, _MOST_PANELS // len(sets)))
            batch = {**few.fetch(few.indices(0)), "set": name, "index": few.indices(0)}
            chosen += [(name, window) for window in self.data.windows(batch)]
        return chosen

    @torch.no_grad()
    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        if evaluation == "predict":
            forecasts = {
                series: forecast.numpy()
                for name, columns in items.items()
                for series, forecast in zip(self.data.sets[name].series, columns["forecast"], strict=True)
            }
            write_forecasts(list(self.data.sets.values()), forecasts, outputs)
        else:
            rows = [dataclasses.asdict(score) for score in self.scores(items)]
            outputs.write_records("scores", rows, tracked=len(rows))
        shown = []
        for name, window in self.examples(evaluation):
            data_set = self.data.sets[name]
            if evaluation == "predict":
                times = data_set.asked[window.series.id]
                values = forecasts[window.series]
            else:
                times = window.series.times[window.row : window.row_at(data_set.horizons[0] - 0.5)]
                values = self.forecast_for(name)([window], window.steps(window.row, window.row + len(times))[None])[0]
            shown.append(figures.Shown(data_set, window, times, values))
        figures.draw_forecasts(outputs.figures / "forecast.png", shown)
