"""NfgTransformer and its baselines, which share the games, the scores and the outputs."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from paperrun.common.errors import InputError
from paperrun.common.seeding import generator
from paperrun.data.base import Batch, Evaluation
from paperrun.methods.nfg_transformer import figures, tasks
from paperrun.methods.nfg_transformer.baselines import FlatNetwork, fit_elo
from paperrun.methods.nfg_transformer.clipping import clip_by_unit
from paperrun.methods.nfg_transformer.data import SampledGames
from paperrun.methods.nfg_transformer.game import Games
from paperrun.methods.nfg_transformer.games import max_deviation_gain
from paperrun.methods.nfg_transformer.network import Encoder, NfgTransformer, Task
from paperrun.methods.nfg_transformer.outputs import write_answers
from paperrun.options import Count, Natural, NonNegative, Positive, Share, checked
from paperrun.parts.training.schedules import scheduled, warmup_cosine
from paperrun.runner.base import Items, Method, Outputs, Scores, Trivial

_BATCHES_FOR_THE_MEAN = 32
# {task: (its constant answer, the metric to compare by)}
_CONSTANTS = {
    "nash": ("uniform play", "nash_gap"),
    "deviation_gain": ("the test's own mean gain", "mse"),
    "payoff": ("even chances", "mse"),
}


def _mean_gain(groups: Iterable[Games]) -> float:
    gains = [max_deviation_gain(*tasks.model_inputs("deviation_gain", games))[games.known] for games in groups]
    return float(torch.cat(gains).mean())


def _filled(task: Task, payoffs: Tensor, mask: Tensor, value: float) -> Tensor:
    """An output that is `value` everywhere."""
    shapes = {"nash": (len(mask), sum(mask.shape[1:])), "deviation_gain": mask.shape, "payoff": payoffs.shape}
    return payoffs.new_full(shapes[task], value)


def _by_game(items: Items) -> dict[str, list[Any]]:
    """The sets' columns joined, in the order of the games."""
    names = [name for name in next(iter(items.values())) if name != "index"]
    rows = [row for columns in items.values() for row in zip(*(columns[name] for name in names), strict=True)]
    rows.sort(key=lambda row: row[names.index("game")])
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


class GameModel(Method):
    @checked
    def __init__(self, *, task: Task) -> None:
        super().__init__()
        self.task = task

    def forward(self, payoffs: Tensor, mask: Tensor) -> Tensor:
        """As `NfgTransformer`'s."""
        raise NotImplementedError

    def build(self, data: SampledGames) -> None:
        self.data = data
        data.prepare(hides_payoffs=self.task == "payoff")

    def test_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        """The games are float64, so the scores are exact for the output, whatever the model's precision."""
        inputs, mask = tasks.model_inputs(self.task, batch["games"])
        scores, answers = tasks.judged(self.task, self(inputs, mask), inputs, batch["games"])
        numbered = zip(batch["game"], answers, strict=True)
        kept: list[Any] = [answer.tolist() if self.data.is_written(number) else [] for number, answer in numbered]
        return {"game": batch["game"], "answer": kept} | {name: values.tolist() for name, values in scores.items()}

    predict_step = test_step

    def _constant(self) -> Trivial:
        """What `Constant` scores. Its deviation gain is the test games' own mean, which no constant improves on."""

        def batches() -> Iterator[Games]:
            for items in self.data.item_sets("test").values():
                yield from (items.fetch(items.indices(number))["games"] for number in range(items.num_batches))

        name, metric = _CONSTANTS[self.task]
        value = _mean_gain(batches()) if self.task == "deviation_gain" else 0.5
        errors = []
        for games in batches():
            inputs, mask = tasks.model_inputs(self.task, games)
            errors.append(tasks.judged(self.task, _filled(self.task, inputs, mask, value), inputs, games)[0][metric])
        return Trivial(name, metric, float(torch.cat(errors).nanmean()), "min")

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        columns = {name: np.array(values) for name, values in _by_game(items).items() if name not in ("game", "answer")}
        if self.task == "payoff":
            has_hidden = ~np.isnan(columns["mse"])
            if not has_hidden.any():
                raise InputError("No known cell was hidden, so there is none to test. Lower data.observed.")
            columns = {name: values[has_hidden] for name, values in columns.items()}
        scores = Scores(per_item={name: values.tolist() for name, values in columns.items()}, notes={"task": self.task})
        if evaluation == "test" and not isinstance(self, Constant):
            scores.trivial = self._constant()
        return scores

    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        write_answers(self.task, self.data, evaluation, _by_game(items), outputs)


class TrainedModel(GameModel):
    network: nn.Module
    needs_weights_for = ("test", "predict")

    @checked
    def __init__(
        self,
        *,
        lr: Positive,
        warmup: Share,
        final_lr_share: Share,
        weight_decay: NonNegative,
        unit_clip: Positive | None,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.lr = lr
        self.warmup = warmup
        self.final_lr_share = final_lr_share
        self.weight_decay = weight_decay
        self.unit_clip = unit_clip

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["task"] = self.task

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if checkpoint.get("task") != self.task:
            raise InputError(f"The stored weights were not trained for method.task={self.task}. Start a new run.")

    def configure_optimizers(self) -> Any:
        groups = [
            {"params": [weight for weight in self.parameters() if weight.ndim > 1], "weight_decay": self.weight_decay},
            {"params": [weight for weight in self.parameters() if weight.ndim == 1], "weight_decay": 0.0},
        ]
        optimizer = torch.optim.AdamW(groups, self.lr, fused=self.may_fuse)
        return scheduled(optimizer, lambda n: warmup_cosine(n, self.total_steps, self.warmup, self.final_lr_share))

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        if self.unit_clip:
            clip_by_unit(self.parameters(), self.unit_clip)

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        losses = []
        for games in batch["groups"]:
            inputs, mask = tasks.model_inputs(self.task, games)
            losses.append(tasks.losses(self.task, self(inputs, mask), inputs, games))
        return torch.cat(losses).mean()

    def validation_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        return self.test_step(batch, batch_idx)


class Transformer(TrainedModel):
    network: NfgTransformer

    @checked
    def __init__(
        self,
        *,
        width: Count,
        attention_width: Count,
        heads: Count,
        blocks: Count,
        action_layers: Natural,
        activation_checkpointing: bool,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        if attention_width % heads:
            raise InputError(f"method.heads={heads} must divide method.attention_width={attention_width}.")
        sizes = {"width": width, "attention_width": attention_width, "heads": heads, "blocks": blocks}
        self.make_encoder = partial(
            Encoder, **sizes, action_layers=action_layers, activation_checkpointing=activation_checkpointing
        )

    def build(self, data: SampledGames) -> None:
        super().build(data)
        self.network = NfgTransformer(self.task, self.make_encoder())

    def forward(self, payoffs: Tensor, mask: Tensor) -> Tensor:
        return self.network(payoffs, mask)

    @torch.no_grad()
    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        super().write_outputs(evaluation, items, outputs)
        first = _by_game(items)["game"][0]
        inputs, mask = tasks.model_inputs(self.task, self.data.batch(evaluation, [first]))
        states = self.network.encoder.inspect(inputs.to(self.device), mask.to(self.device))
        figures.attention(outputs.figures / "attention.png", self.data.game(evaluation, first), inputs, mask, states)


class Mlp(TrainedModel):
    network: FlatNetwork

    @checked
    def __init__(self, *, hidden: list[Count], sort: bool, **shared: Any) -> None:
        super().__init__(**shared)
        if self.task == "payoff":
            raise InputError("The MLPs do not predict payoffs. That task's baselines are method=elo and method=melo.")
        self.make_network = partial(FlatNetwork, self.task, hidden=hidden, sort=sort)

    def build(self, data: SampledGames) -> None:
        super().build(data)
        self.network = self.make_network(data.shape)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        checkpoint["shape"] = list(self.network.shape)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_load_checkpoint(checkpoint)
        if tuple(checkpoint.get("shape", self.network.shape)) != self.network.shape:
            self.network = self.make_network(checkpoint["shape"]).to(self.dtype)

    def forward(self, payoffs: Tensor, mask: Tensor) -> Tensor:
        if payoffs.shape[2:] != self.network.shape or not mask.all():
            raise InputError(
                f"This MLP takes only games of the shape it is trained on, {list(self.network.shape)}. "
                "method=nfg_transformer takes any."
            )
        return self.network(payoffs.to(self.dtype))


class Constant(GameModel):
    """The floors: a uniform profile, the training games' mean deviation gain, or even chances."""

    def build(self, data: SampledGames) -> None:
        super().build(data)
        self.value = 0.5
        if self.task == "deviation_gain":
            groups = [
                games for step in range(_BATCHES_FOR_THE_MEAN) for games in data.train_batch(step, 0, 1)["groups"]
            ]
            self.value = _mean_gain(groups)

    def forward(self, payoffs: Tensor, mask: Tensor) -> Tensor:
        return _filled(self.task, payoffs, mask, self.value)


class Elo(GameModel):
    @checked
    def __init__(self, *, cycles: Natural, ridge: Positive, steps: Count, starts: Count, **shared: Any) -> None:
        super().__init__(**shared)
        if self.task != "payoff":
            raise InputError("Ratings only predict payoffs. Leave out method.task.")
        self.fit = partial(fit_elo, cycles=cycles, ridge=ridge, steps=steps, starts=starts)

    def forward(self, payoffs: Tensor, mask: Tensor) -> Tensor:
        wins = self.fit(payoffs[:, 0], mask, generator=generator(self.seed, "ratings"))
        return torch.stack([wins, 1 - wins], 1)
