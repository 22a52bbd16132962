"""The Lightning module that trains and evaluates DAM."""

import dataclasses
import logging
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, Self

import torch
from pydantic import Field, model_validator
from torch import Tensor

from paperrun.data.base import Batch, Evaluation
from paperrun.data.series.base import SeriesData
from paperrun.data.series.clock import describe_step
from paperrun.data.series.series import Values
from paperrun.data.series.windows import Window
from paperrun.methods.dam import figures
from paperrun.methods.dam.basis import fit_basis
from paperrun.methods.dam.forecaster import Forecaster
from paperrun.methods.dam.history import History, in_days
from paperrun.methods.dam.intervals import Forecast
from paperrun.methods.dam.layers import AttentionPaid, Block
from paperrun.methods.dam.network import DAM
from paperrun.methods.dam.scoring import error_sums, metrics_of
from paperrun.methods.dam.training import PercentileClipper, decayed_huber, rate_factor
from paperrun.methods.dam.tuning import Grid, Trial, try_grid
from paperrun.options import Count, Options, Positive, Share, checked
from paperrun.parts.training.schedules import scheduled
from paperrun.runner.base import Items, Outputs, Scores

log = logging.getLogger(__name__)

# With fewer observations before an origin, the context's scale says nothing of what follows.
_FEWEST_TRAINING_POINTS = 8


class NetworkOptions(Options):
    """`method.network.*`: the arguments of `DAM`."""

    width: Count
    layers: Count
    heads: Count
    hidden: Count
    cross_basis_hidden: Count
    dropout: Annotated[float, Field(ge=0, lt=1)]
    keep: Annotated[float, Field(gt=0, le=1)]
    ridge: Annotated[Positive, Field(ge=1e-6)]
    coefficient_scale: Positive

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        return self


class DAMForecaster(Forecaster):
    needs_weights_for = ("test", "predict")

    @checked
    def __init__(
        self,
        *,
        network: NetworkOptions,
        history: History,
        train_points: Count,
        target_points: Count,
        target_sigma: Positive,
        half_life: Positive,
        lr: Positive,
        warmup: Share,
        second_phase: Share,
        clip_percentile: Annotated[float, Field(gt=0, le=100)],
        skip: list[Block],
        tune: bool,
        tuning: Grid,
    ) -> None:
        super().__init__()
        self.network_options = network
        self.history = history
        self.skip = frozenset(skip)
        self.train_history = history.model_copy(update={"points": train_points})
        self.target_history = History(points=target_points, sigma=target_sigma, reach=history.reach)
        self.half_life = half_life
        self.lr = lr
        self.warmup = warmup
        self.second_phase = second_phase
        self.clip_percentile = clip_percentile
        self.grid = tuning if tune else None
        # The sampling intervals that the weights have seen, over all training and fine-tuning.
        self.trained_steps: set[int] = set()
        self._trials: dict[str, list[Trial]] = {}

    def build(self, data: SeriesData) -> None:
        super().build(data)
        if self.grid is not None:
            data.keep_validation()
        data.margins = (_FEWEST_TRAINING_POINTS, 1)
        self.network = DAM(**self.network_options.model_dump())
        self.clip = PercentileClipper(self.clip_percentile)

    def on_fit_start(self) -> None:
        self.trained_steps |= {series.step for series in self.data.series}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["trained_steps"] = sorted(self.trained_steps)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.trained_steps = set(checkpoint.get("trained_steps", ()))

    def configure_optimizers(self) -> Any:
        optimizer = torch.optim.Adam(self.parameters(), lr=self.lr, fused=self.may_fuse)
        return scheduled(optimizer, lambda step: rate_factor(step, self.total_steps, self.warmup, self.second_phase))

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        self.clip(optimizer.param_groups[0]["params"], self.step)

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        windows = self.data.windows(batch)
        curve = self.network(*self.train_history.contexts(windows, self.seed, training=True), self.skip)
        steps, values = self.target_history.targets(windows, self.seed)
        targets, distances = (torch.from_numpy(array).to(self.device) for array in (values, steps))
        return decayed_huber(curve.at(in_days(windows, steps)), targets, distances, self.half_life)

    def forecast(self, windows: Sequence[Window], steps: Values, history: History | None = None) -> Values:
        curve = self.network(*(history or self.history).contexts(windows, self.seed), self.skip)
        return curve.at(in_days(windows, steps)).cpu().numpy()

    def trials(self, data_set: str) -> list[Trial]:
        """Every process finds the same order."""
        assert self.grid is not None
        if data_set not in self._trials:
            self._trials[data_set] = try_grid(
                self.grid, self.history, self.data, data_set, lambda history: partial(self.forecast, history=history)
            )
        return self._trials[data_set]

    def history_for(self, data_set: str) -> History:
        if self.grid is None:
            return self.history
        best = self.trials(data_set)[0]
        return self.history.model_copy(update={"points": best.points, "sigma": best.sigma})

    def forecast_for(self, data_set: str, horizon: int) -> Forecast:
        return partial(self.forecast, history=self.history_for(data_set))

    def validation_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        return {"errors": error_sums(self.forecast, self.data.windows(batch), self.data.horizons(batch["set"]))}

    def on_test_start(self) -> None:
        super().on_test_start()
        unseen = sorted({series.step for series in self.data.series} - self.trained_steps)
        if unseen and self.trained_steps:
            log.warning(
                "These weights were trained on steps of %s, and the data has steps of %s. The basis counts in days, "
                "so forecasts may be poor until they are fine-tuned with stage=fit.",
                *(", ".join(map(describe_step, steps[:6])) for steps in (sorted(self.trained_steps), unseen)),
            )

    on_predict_start = on_test_start

    def test_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        columns = super().test_step(batch, batch_idx)
        if self.grid is not None:
            columns |= {"tuned": columns["errors"], **self.validation_step(batch, batch_idx)}
        return columns

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        scores = super().score(evaluation, items)
        if evaluation == "test" and self.grid is not None:
            scores.metrics |= metrics_of(self.scores(items, "tuned"), "tuned_")
            with torch.no_grad():
                chosen = {name: self.history_for(name).model_dump(include={"points", "sigma"}) for name in items}
            scores.notes["tuned"] = chosen
            scores.trivial = scores.trivial and dataclasses.replace(scores.trivial, metric="tuned_mse")
        return scores

    @torch.no_grad()
    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        super().write_outputs(evaluation, items, outputs)
        name, window = self.examples(evaluation)[0]
        days, values = self.history_for(name).contexts([window], self.seed)
        paid: list[AttentionPaid] = []
        curve = self.network(days, values, self.skip, paid)
        start = fit_basis(days, values.to(self.device), self.network.ridge)
        figures.draw_basis(
            outputs.figures / "basis.png", window, days, values, start, curve, self.data.horizons(name)[0]
        )
        if paid:
            figures.draw_attention(outputs.figures / "attention.png", paid)
        if self.grid is not None:
            trials = {name: self.trials(name) for name in items}
            rows = [{"data_set": name, **dataclasses.asdict(trial)} for name in trials for trial in trials[name]]
            outputs.write_records("tuning", rows)
            figures.draw_tuning(outputs.figures / "tuning.png", trials)
