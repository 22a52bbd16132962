"""DLinear and PatchTST: trained baselines that map a fixed number of steps to a fixed horizon."""

import statistics
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, Literal, Self

import numpy as np
import torch
from pydantic import Field, model_validator
from torch import Tensor, nn
from torch.nn import functional

from paperrun.common.errors import InputError
from paperrun.data.base import Batch
from paperrun.data.series.base import SeriesData
from paperrun.data.series.series import Values
from paperrun.data.series.windows import Window, futures, recent_steps
from paperrun.methods.dam.dropout import use_thrifty_dropout
from paperrun.methods.dam.forecaster import Forecaster
from paperrun.methods.dam.intervals import Forecast
from paperrun.methods.dam.scoring import error_sums
from paperrun.options import Count, Options, Positive, Share, checked
from paperrun.parts.training.schedules import scheduled, warmup_cosine

# The published input lengths: 104 is for illness, which is too short for 336.
_LOOKBACKS = (336, 104)


class DLinear(nn.Module):
    """One linear map for the moving average, with replicated edges, and one for the remainder: (S, L) to (S, H)."""

    def __init__(self, lookback: int, horizon: int, kernel: int = 25) -> None:
        super().__init__()
        self.kernel = kernel
        self.trend = nn.Linear(lookback, horizon)
        self.remainder = nn.Linear(lookback, horizon)

    def forward(self, past: Tensor) -> Tensor:
        edges = ((self.kernel - 1) // 2, self.kernel // 2)
        trend = functional.pad(past, edges, mode="replicate").unfold(1, self.kernel, 1).mean(-1)
        return self.trend(trend) + self.remainder(past - trend)


def _halving(step: int, total: int) -> float:
    """DLinear's ten epochs as tenths of the run: two at the full rate, then each at half the rate of the one before."""
    return 0.5 ** max(0, 10 * step // max(1, total) - 1)


class Patches(Options):
    """`method.patchtst.*`"""

    length: Count
    stride: Count
    layers: Count
    heads: Count
    width: Count
    hidden: Count
    dropout: Annotated[float, Field(ge=0, lt=1)]

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        return self


class PatchTST(nn.Module):
    """The network of `transformers` with a flatten head, on one instance-normalised channel: (S, L) to (S, H)."""

    def __init__(self, lookback: int, horizon: int, options: Patches) -> None:
        super().__init__()
        from transformers import PatchTSTConfig, PatchTSTForPrediction

        if lookback + options.stride <= options.length:
            raise InputError(f"An input of {lookback} steps is too short for patches. Lower method.patchtst.length.")
        self.stride = options.stride
        config = PatchTSTConfig(
            context_length=lookback + options.stride,
            prediction_length=horizon,
            patch_length=options.length,
            patch_stride=options.stride,
            num_hidden_layers=options.layers,
            num_attention_heads=options.heads,
            d_model=options.width,
            ffn_dim=options.hidden,
            positional_dropout=options.dropout,
            path_dropout=options.dropout,
            ff_dropout=options.dropout,
            pre_norm=False,
            positional_encoding_type="random",
            pooling_type=None,
            scaling=None,
        )
        self.body = PatchTSTForPrediction(config)
        # The library starts the positions' codes ten times as large as the patches', whose signal dropout then drowns.
        nn.init.uniform_(self.body.model.encoder.positional_encoder.position_enc, -0.02, 0.02)
        for layer in self.body.modules():
            if isinstance(layer, nn.Linear):
                layer.reset_parameters()
        use_thrifty_dropout(self.body)

    def forward(self, past: Tensor) -> Tensor:
        mean = past.mean(1, keepdim=True)
        std = (past.var(1, correction=0, keepdim=True) + 1e-5).sqrt()
        # The paper repeats the last value for one more patch, which the library leaves out.
        extended = functional.pad((past - mean) / std, (0, self.stride), mode="replicate")
        return mean + std * self.body(past_values=extended[..., None]).prediction_outputs[..., 0]


def _carried_forward(window: Window, length: int) -> Values:
    """These networks need a value at every step, so for them alone a gap repeats the value before it."""
    past = recent_steps(window, length)
    if not np.isnan(past).any():
        return past
    earlier = window.series.values[max(0, window.row_at(-length - 0.5) - 1)]
    latest = np.maximum.accumulate(np.where(np.isnan(past), -1, np.arange(length)))
    return np.where(latest < 0, earlier, past[latest])


class FixedWindowForecaster(Forecaster):
    """A network of its own for each horizon, trained side by side. DLinear, unless `patchtst` is given."""

    needs_weights_for = ("test", "predict")

    @checked
    def __init__(
        self,
        *,
        lookback: Count | None,
        lr: Positive,
        warmup: Share,
        schedule: Literal["halving"] | None = None,
        kernel: Count = 25,
        patchtst: Patches | None = None,
    ) -> None:
        super().__init__()
        self.asked_lookback = lookback
        self.lr = lr
        self.warmup = warmup
        self.schedule = schedule
        self.kernel = kernel
        self.patchtst = patchtst

    def build(self, data: SeriesData) -> None:
        super().build(data)
        room = max(1, statistics.median_high(series.val_start for series in data.series) // 4)
        lookback = self.asked_lookback or next((length for length in _LOOKBACKS if length <= room), room)
        self._make_networks(lookback, sorted({horizon for name in data.sets for horizon in data.horizons(name)}))

    def _make_networks(self, lookback: int, horizons: list[int]) -> None:
        self.lookback = lookback
        self.horizons = horizons
        self.data.margins = (lookback, horizons[0])
        self.networks = nn.ModuleList(
            PatchTST(lookback, horizon, self.patchtst) if self.patchtst else DLinear(lookback, horizon, self.kernel)
            for horizon in horizons
        ).to(self.dtype)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint.update(lookback=self.lookback, horizons=self.horizons)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """The sizes are those of the data that the weights were trained on, whatever they are used on."""
        horizons = checkpoint.get("horizons", self.horizons)
        sizes = (self.asked_lookback or checkpoint.get("lookback", self.lookback), horizons)
        self.data.limit_horizons(max(horizons))
        if sizes != (self.lookback, self.horizons):
            self._make_networks(*sizes)

    def configure_optimizers(self) -> Any:
        optimizer = torch.optim.Adam(self.parameters(), lr=self.lr, fused=self.may_fuse)
        if self.schedule == "halving":
            return scheduled(optimizer, partial(_halving, total=self.total_steps))
        return scheduled(optimizer, partial(warmup_cosine, total=self.total_steps, warmup=self.warmup))

    def _tensor(self, array: Values) -> Tensor:
        return torch.from_numpy(array).to(next(self.parameters()))

    def _past(self, windows: Sequence[Window]) -> Tensor:
        return self._tensor(np.stack([_carried_forward(window, self.lookback) for window in windows]))

    def _nearest(self, steps: Values) -> Tensor:
        return torch.from_numpy(np.rint(np.nan_to_num(steps)).astype(np.int64)).to(self.device)

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        windows = self.data.windows(batch)
        steps, values = futures(windows, self.horizons[-1])
        past = self._past(windows)
        nearest = self._nearest(steps)
        targets = self._tensor(values)
        losses = []
        for horizon, network in zip(self.horizons, self.networks, strict=True):
            counts = (nearest < horizon) & ~targets.isnan()
            errors = network(past).gather(1, nearest.clamp(max=horizon - 1)) - targets.nan_to_num(0.0)
            losses.append((errors.square() * counts).sum() / counts.sum())
        return torch.stack(losses).mean()

    def forecast(self, windows: Sequence[Window], steps: Values, horizon: int = 1) -> Values:
        """By the network with the shortest horizon that is at least `horizon` and reaches all `steps`."""
        nearest = self._nearest(steps)
        needed = max(horizon, int(nearest.max()) + 1)
        if needed > self.horizons[-1]:
            raise InputError(
                f"This model forecasts at most {self.horizons[-1]} steps, and {needed} are asked for. "
                f"Train it with data.horizons=[{needed}], or use method=dam, which takes any horizon."
            )
        network = self.networks[int(np.searchsorted(self.horizons, needed))]
        return network(self._past(windows)).gather(1, nearest).double().cpu().numpy()

    def forecast_for(self, data_set: str, horizon: int) -> Forecast:
        return partial(self.forecast, horizon=horizon)

    def horizon_groups(self, data_set: str) -> list[list[int]]:
        return [[horizon] for horizon in self.data.horizons(data_set)]

    def validation_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        name, windows = batch["set"], self.data.windows(batch)
        sums = [error_sums(self.forecast_for(name, group[0]), windows, group) for group in self.horizon_groups(name)]
        return {"errors": torch.cat(sums, 1)}
