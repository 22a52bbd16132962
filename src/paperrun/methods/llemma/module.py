"""Continued pretraining on the mixture, followed by the evaluation."""

import math
import statistics
from copy import copy
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.data.base import Batch, Evaluation
from paperrun.methods.llemma.evaluation import MathsEvaluation
from paperrun.methods.llemma.perplexity import perplexity, summed_losses
from paperrun.options import Count, Natural, NonNegative, Positive, Share, checked
from paperrun.parts.language import language_models
from paperrun.parts.language.backends import Backend, Local
from paperrun.parts.language.exporting import exports_of
from paperrun.parts.language.token_losses.cost import TokenCost
from paperrun.parts.language.token_losses.network import LossNetwork
from paperrun.parts.language.token_losses.objectives import MLE
from paperrun.parts.model_loading import Weights, require_trainable
from paperrun.parts.training.schedules import scheduled
from paperrun.runner.base import Exports, Items, Scores, Trivial


def rate_factor(step: int, warmup: int, total: int, final: float) -> float:
    """Llemma's schedule, as a share of the peak rate. The first update is step 1.

    s / W up to the warm-up W, and then final + (1 - final) (1 + cos(pi (s - W) / (S - W))) / 2 up to the total S.
    """
    if step <= warmup:
        return step / max(warmup, 1)
    return final + (1 - final) * (1 + math.cos(math.pi * min((step - warmup) / max(total - warmup, 1), 1))) / 2


class ContinuedPretraining(MathsEvaluation):
    @checked
    def __init__(
        self,
        *,
        lr: Positive,
        warmup_steps: Natural,
        schedule_steps: Count | None,
        final_lr_share: Share,
        weight_decay: NonNegative,
        rope_base: Positive | None,
        activation_checkpointing: bool,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        if self.endpoint.url or self.generations:
            raise InputError("An endpoint or stored generations cannot be trained. Use method=llemma_base.")
        self.lr = lr
        self.warmup_steps = warmup_steps
        self.schedule_steps = schedule_steps
        self.final_lr_share = final_lr_share
        self.weight_decay = weight_decay
        self.rope_base = rope_base
        self.activation_checkpointing = activation_checkpointing

    def load_backend(self) -> Backend:
        """Without a cache of replies, as the weights are not those that the model's name stands for."""
        model = language_models.load_causal_lm(self.model, Weights(self.weights_dtype, self.is_sharded), self.rope_base)
        options = self.backend_options
        language_models.switch_off_dropout(model)
        if self.activation_checkpointing:
            model.gradient_checkpointing_enable({"use_reentrant": False})
        self.tokenizer = language_models.load_tokenizer(self.model)
        return Local(model, self.tokenizer, chat=options.chat, sequences=options.sequences)

    def configure_optimizers(self) -> Any:
        if not self.data.corpora:
            raise InputError("This data has no corpora to train on. Add data.corpora, or use method=llemma_base.")
        require_trainable(self)
        groups = [
            {"params": [weight for weight in self.parameters() if weight.ndim > 1], "weight_decay": self.weight_decay},
            {"params": [weight for weight in self.parameters() if weight.ndim <= 1], "weight_decay": 0.0},
        ]
        optimizer = torch.optim.AdamW(groups, self.lr, (0.9, 0.95), fused=self.may_fuse)
        total = self.schedule_steps or self.total_steps
        return scheduled(optimizer, lambda done: rate_factor(done + 1, self.warmup_steps, total, self.final_lr_share))

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        """The mean next-token cross-entropy over packed sequences, (batch, length)."""
        return self.network(batch["input_ids"], batch["input_ids"]).loss

    def validation_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        return super().test_step(batch, batch_idx)

    @property
    def _compared_set(self) -> str | None:
        """On the user's own data, the items that the untuned model is tested on too: problems, or else one text."""
        is_own = self.data.names_own_files or any(options.path for options in self.data.corpus_options.values())
        # A model that has to be sharded leaves no room for a second, whole one.
        if not (is_own and self.is_trained) or self.is_sharded:
            return None
        if "answers" in self.answerers and any(problem.answer is not None for problem in self.data.problems):
            return "answers"
        return next((name for name, sequences in self.scored.items() if sequences), None)

    @cached_property
    def _untuned(self) -> Local:
        model = language_models.load_causal_lm(self.model, Weights(self.weights_dtype)).to(self.device)
        return Local(model, self.tokenizer, chat=self.backend_options.chat, sequences=self.backend_options.sequences)

    def test_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        columns, name = super().test_step(batch, batch_idx), batch["set"]
        if name == self._compared_set == "answers":
            greedy = copy(self.answerers[name])
            greedy.votes = 0
            problems = [self.data.problems[at] for at in batch["index"]]
            columns["untuned"] = list(map(greedy.graded, problems, greedy.write(problems, self._untuned, self.seed)))
        elif name == self._compared_set:
            network = LossNetwork(self._untuned.model, MLE(), TokenCost(None))
            sequences = [self.scored[name][at] for at in batch["index"]]
            columns["untuned"] = summed_losses(network, sequences, self.device)["nll"]
        return columns

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        scores = super().score(evaluation, items)
        for name, columns in items.items():
            if len(untuned := columns.get("untuned", ())) < len(columns["index"]):
                continue
            if name != "answers":
                scores.trivial = Trivial("the untuned model", name, perplexity(columns | {"nll": untuned}), "min")
            elif right := [row["scores"]["accuracy"] for row in untuned if "scores" in row]:
                scores.trivial = Trivial("the untuned model", "accuracy", statistics.fmean(right), "max")
        return scores

    def exports(self) -> Exports:
        return exports_of(self.network.model, self.tokenizer)
