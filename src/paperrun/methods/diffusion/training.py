"""The samplers on a score that is learned by denoising."""

from functools import partial
from typing import Any, Literal

import torch
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.data.base import Batch, Evaluation, ItemSet
from paperrun.data.examples import ExampleData
from paperrun.methods.diffusion.learned import Denoiser, LearnedScore, RegressedScore
from paperrun.methods.diffusion.module import Sampling
from paperrun.methods.diffusion.networks import Mlp, UNet
from paperrun.methods.diffusion.scores import Score
from paperrun.options import Count, Positive, Share, checked
from paperrun.parts.training.schedules import scheduled, warmup_cosine
from paperrun.runner.base import Items, Scores


class LearnedSampling(Sampling):
    needs_weights_for = ("predict",)

    @checked
    def __init__(
        self,
        *,
        network: Literal["mlp", "unet"],
        width: Count,
        depth: Count,
        derivatives: Literal["autodiff", "regressed"],
        dequantise: Share,
        lr: Positive,
        warmup: Share,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.network = network
        self.width = width
        self.depth = depth
        self.derivatives = derivatives
        self.dequantise = dequantise
        self.lr = lr
        self.warmup = warmup

    def build(self, data: ExampleData) -> None:
        super().build(data)
        if self.network == "unet" and len(self.coding.shape) == 1:
            raise InputError("method.network=unet takes images. Use method.network=mlp for a table.")
        make = partial(UNet if self.network == "unet" else Mlp, tuple(self.coding.shape), self.width, self.depth)
        self.denoiser = Denoiser(make, regresses=self.derivatives == "regressed")

    def configure_optimizers(self) -> Any:
        optimizer = torch.optim.Adam(self.parameters(), self.lr, fused=self.may_fuse)
        return scheduled(optimizer, lambda step: warmup_cosine(step, self.total_steps, self.warmup, 0.0))

    def _losses(self, x: Tensor) -> dict[str, Tensor]:
        if self.dequantise and x.ndim == 4:
            # The theory asks for a density, which pixels on a lattice do not have.
            x = x + self.dequantise * (torch.rand_like(x) - 0.5) / x.new_tensor(self.coding.scale)[:, None, None]
        return self.denoiser.losses(x.flatten(1))

    def training_step(self, batch: Batch, batch_idx: int) -> dict[str, Tensor]:
        means = {name: losses.mean() for name, losses in self._losses(batch["x"]).items()}
        return {"loss": torch.stack(list(means.values())).sum()} | {name: loss.detach() for name, loss in means.items()}

    def item_sets(self, evaluation: Evaluation) -> dict[str, ItemSet]:
        sets = super().item_sets(evaluation)
        data = self.data
        if evaluation != "predict":
            rows = data.splits[evaluation]
            sets["rows"] = ItemSet(
                len(rows), data.eval_batch_size, lambda chosen: data.batch(rows[chosen]), data.eval_limit
            )
        return sets

    def validation_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        return self._losses(batch["x"])

    def test_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        return self._losses(batch["x"]) if batch["set"] == "rows" else super().test_step(batch, batch_idx)

    def source(self) -> Score:
        return (RegressedScore if self.denoiser.regresses else LearnedScore)(self.denoiser)

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        scores = super().score(evaluation, items) if evaluation == "test" else Scores()
        scores.per_item = {"denoising_loss": items["rows"]["denoising_loss"].tolist()}
        return scores
