"""Fits an autoencoder to each size of kernel, and classifies every kernel by the curve that it decodes."""

import logging
from typing import Annotated, Any

import numpy as np
import pandas as pd
import torch
from pydantic import Field
from torch import Tensor, nn

from paperrun.common.errors import InputError
from paperrun.common.precision import full_precision
from paperrun.data.base import Batch, Evaluation
from paperrun.methods.dog_kernels import figures, naming
from paperrun.methods.dog_kernels.analysis import CLUSTERS, Clusters, Curve
from paperrun.methods.dog_kernels.data import Kernels
from paperrun.methods.dog_kernels.directions import is_constant
from paperrun.options import Count, Positive, Share, checked
from paperrun.runner.base import Items, Method, Outputs, Scores
from paperrun.spreadsheets import write_csv

log = logging.getLogger(__name__)

_UNTRAINED_SHARE = 0.05


class KernelClusters(Method):
    @checked
    def __init__(
        self,
        *,
        widths: list[Count],
        restarts: Count,
        lr: Positive,
        codes: Annotated[int, Field(ge=2)],
        threshold: Share,
        small_threshold: Share,
        intervals_path: str | None,
    ) -> None:
        super().__init__()
        self.widths = widths
        self.restarts = restarts
        self.lr = lr
        self.codes = codes
        self.thresholds = (small_threshold, threshold)
        self.intervals_path = intervals_path
        self.is_trained = False

    def threshold(self, size: int) -> float:
        return self.thresholds[size >= 7]

    def _make(self, sizes: list[int]) -> None:
        made = {
            str(size): Curve(size, self.widths, self.restarts, self.codes) if size > 3 else Clusters(size)
            for size in sizes
        }
        self.sizes: Any = nn.ModuleDict(made).to(self.dtype)
        # An optimiser and DDP both need a weight, also where there are only 3 x 3 kernels.
        self.anchor = nn.Parameter(torch.zeros(()))

    def build(self, data: Kernels) -> None:
        self.data = data
        self.intervals = naming.read_intervals(self.intervals_path) if self.intervals_path else None
        enough = [
            size for size, own in data.pools.items() if len(own.splits["train"]) >= CLUSTERS and len(own.splits["val"])
        ]
        self._make(enough if data.stage == "fit" else [])
        for name, own in self.sizes.items():
            own.fit(data.pools[int(name)].kernels[data.pools[int(name)].splits["train"]], self.seed)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["sizes"] = list(map(int, self.sizes))

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._make(checkpoint["sizes"])
        self.is_trained = True

    def setup(self, stage: str) -> None:
        if stage == "fit" and self.intervals is not None:
            raise InputError("Intervals name one trained spectrum. Add from_run=DIR and stage=test or predict.")
        if stage != "fit" and not self.is_trained:
            raise InputError("This needs a fitted spectrum. Add from_run=DIR, or leave out stage= to fit one.")
        if not set(self.sizes) & set(map(str, self.data.pools)):
            raise InputError(
                f"No size of kernel is both in this data and fitted. Fitting takes some {4 * CLUSTERS} of one size."
            )

    def configure_optimizers(self) -> Any:
        return torch.optim.Adam(self.parameters(), self.lr, fused=self.may_fuse)

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        curves = [(own, batch[name]) for name, own in self.sizes.items() if isinstance(own, Curve) and name in batch]
        return torch.stack(
            [0 * self.anchor, *(own.mean() for curve, kernels in curves for own in curve(kernels).values())]
        ).sum()

    def validation_step(self, batch: Batch, batch_idx: int) -> dict[str, Tensor]:
        own = self.sizes[batch["set"]] if batch["set"] in self.sizes else None  # noqa: SIM401
        return own(batch["kernels"]) if isinstance(own, Curve) else {}

    def test_step(self, batch: Batch, batch_idx: int) -> dict[str, Tensor]:
        with full_precision(self.device):
            return self.sizes[batch["set"]].classify(batch["kernels"]) if batch["set"] in self.sizes else {}

    predict_step = test_step

    def _names(self, size: int) -> list[str]:
        """Of each code, or each centre."""
        if self.intervals is not None and size > 3:
            return naming.by_intervals(self.intervals, size, self.codes)
        names = naming.by_templates(self.sizes[str(size)].prototypes(), size, self.threshold(size))
        return names if size > 3 else [f"{name} (centre {at})" for at, name in enumerate(names)]

    def _table(self, size: int, found: dict[str, Tensor]) -> pd.DataFrame:
        pool, layers = self.data.pools[size], self.data.layers
        classes = np.where(
            found["clustered"] < self.threshold(size),
            np.array(self._names(size))[found["number"].numpy()],
            naming.UNCLASSIFIED,
        )
        depths = [sum(other.model == own.model for other in layers[:at]) for at, own in enumerate(layers)]
        columns = {"model": [own.model for own in layers], "layer": [own.name for own in layers], "depth": depths}
        table = pd.DataFrame(columns).iloc[pool.layers.numpy()].assign(size=size, channel=pool.channels.numpy())
        table["class"] = np.where(is_constant(pool.kernels), naming.CONSTANT, classes)
        table["code"] = found["number"].numpy() / (self.codes - 1) if size > 3 else None
        return table.assign(distance=found["clustered"].numpy(), total_activation=pool.kernels.sum((1, 2)).numpy())

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        scores, pooled = Scores(), dict[str, list[float]]()
        for name, found in ((name, own) for name, own in items.items() if len(own) > 1):
            size, rows = int(name), self.data.pools[int(name)].splits["test"]
            if evaluation == "val":
                for kind in ("real", "control"):
                    getattr(self.sizes[name], kind).best.fill_(found[kind].mean(0).argmin())
                scores.metrics[f"loss_{size}x{size}"] = float(found["real"].mean(0).min())
            elif len(rows):
                classes = self._table(size, found)["class"].to_numpy()[rows.numpy()]
                hits = {
                    kind: (own[rows] < self.threshold(size)).numpy()
                    for kind, own in found.items()
                    if kind not in ("index", "number")
                }
                hits["named"] = hits["clustered"] & ~np.char.startswith(classes.astype(str), naming.OTHER)
                if self.data.labels and size > 3:
                    hits["label_accuracy"] = classes == np.array(self.data.labels[size])[rows.numpy()]
                scores.metrics |= {f"{kind}_{size}x{size}": float(own.mean()) for kind, own in hits.items()}
                for kind, own in hits.items() if size > 3 else ():
                    pooled.setdefault(kind, []).extend(own.astype(float).tolist())
        scores.per_item = dict(pooled)
        return scores

    def _warn(self, items: Items, table: pd.DataFrame) -> None:
        if unfitted := [f"{name} x {name}" for name in items if name not in self.sizes]:
            log.warning("Kernels of %s are left out, as nothing was fitted to their size.", ", ".join(unfitted))
        # 3 x 3 noise is too often near a template to tell by.
        for model, rows in table[(table["size"] > 3) & (table["class"] != naming.CONSTANT)].groupby("model"):
            if rows["is_like_a_template"].mean() < _UNTRAINED_SHARE:
                log.warning("%s looks untrained: hardly any of its kernels is like a template.", model)

    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        tables, intervals = [], list[naming.Interval]()
        for name, found in ((name, own) for name, own in items.items() if name in self.sizes):
            size, pool, table = int(name), self.data.pools[int(name)], self._table(int(name), found)
            tables.append(table.assign(is_like_a_template=(found["templates_alone"] < self.threshold(size)).numpy()))
            paths = {
                kind: outputs.figures / f"{kind}_{size}x{size}.png"
                for kind in ("spectrum", "samples", "layers", "structure", "coverage")
            }
            if size > 3:
                intervals += (own := list(naming.as_intervals(self._names(size), size)))
                figures.spectrum(paths["spectrum"], self.sizes[name].prototypes().cpu(), own)
            if len(rows := pool.splits["test"] if evaluation == "test" else torch.cat(list(pool.splits.values()))):
                figures.samples(paths["samples"], table, pool.kernels)
                figures.layer_shares(paths["layers"], table)
                figures.structure(paths["structure"], table, pool.kernels)
                figures.coverage(
                    paths["coverage"],
                    {kind: own[rows] for kind, own in found.items() if kind not in ("index", "number")},
                    self.threshold(size),
                )
        table = pd.concat(tables, ignore_index=True)
        self._warn(items, table)
        varying = table[table["class"] != naming.CONSTANT]
        models = (
            (varying["class"] != naming.UNCLASSIFIED)
            .groupby([varying["model"], varying["size"]])
            .agg(kernels="size", clustered="mean")
        )
        layers = table.groupby(["model", "depth", "layer", "size", "class"]).size().rename("kernels")
        for name, own in (("kernels", table), ("models", models.reset_index()), ("layers", layers.reset_index())):
            write_csv(outputs.artifacts / f"{name}.csv", list(own), own.itertuples(index=False))
        write_csv(outputs.artifacts / "intervals.csv", ["size", "start", "end", "name"], intervals)
