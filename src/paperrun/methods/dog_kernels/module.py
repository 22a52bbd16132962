"""Fits an autoencoder to each size of kernel, and classifies every kernel by the curve that it decodes."""

import logging
import math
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
from paperrun.runner.base import Items, Method, Outputs, Scores, Trivial

log = logging.getLogger(__name__)

_UNTRAINED_SHARE = 0.05


def _distances(found: dict[str, Tensor], rows: Tensor) -> dict[str, Tensor]:
    """Of these kernels, to the curve or the centres and under each control."""
    return {kind: values[rows] for kind, values in found.items() if kind not in ("index", "number")}


def _write_tables(kernels: pd.DataFrame, outputs: Outputs) -> None:
    """Every kernel, each model's share that is clustered, and each layer's classes."""
    varying = kernels[kernels["class"] != naming.CONSTANT]
    is_clustered = varying["class"] != naming.UNCLASSIFIED
    models = is_clustered.groupby([varying["model"], varying["size"]]).agg(kernels="size", clustered="mean")
    layers = kernels.groupby(["model", "depth", "layer", "size", "class"]).size().rename("kernels")
    for name, table in (("kernels", kernels), ("models", models.reset_index()), ("layers", layers.reset_index())):
        outputs.write_table(name, list(table), table.itertuples(index=False))


class KernelClusters(Method):
    needs_weights_for = ("test", "predict")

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
        self.large_threshold = threshold
        self.small_threshold = small_threshold
        self.intervals_path = intervals_path

    def threshold(self, size: int) -> float:
        """tau: a kernel is clustered if its distance is below it."""
        return self.large_threshold if size >= 7 else self.small_threshold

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
            size
            for size, pool in data.pools.items()
            if len(pool.splits["train"]) >= CLUSTERS and len(pool.splits["val"])
        ]
        self._make(enough if data.stage == "fit" else [])
        for name, clusters in self.sizes.items():
            pool = data.pools[int(name)]
            clusters.fit(pool.kernels[pool.splits["train"]], self.seed)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["sizes"] = list(map(int, self.sizes))

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._make(checkpoint["sizes"])

    def setup(self, stage: str) -> None:
        if stage == "fit" and self.intervals is not None:
            raise InputError("Intervals name one trained spectrum. Add from_run=DIR and stage=test or predict.")
        if not set(self.sizes) & set(map(str, self.data.pools)):
            raise InputError(
                f"No size of kernel is both in this data and fitted. Fitting takes some {4 * CLUSTERS} of one size."
            )

    def configure_optimizers(self) -> Any:
        return torch.optim.Adam(self.parameters(), self.lr, fused=self.may_fuse)

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        """The sum over all autoencoders, which share no weights, of their mean 1 - cosine."""
        losses = [0 * self.anchor]
        for name, curve in self.sizes.items():
            if isinstance(curve, Curve) and name in batch:
                losses += [loss.mean() for loss in curve(batch[name]).values()]
        return torch.stack(losses).sum()

    def validation_step(self, batch: Batch, batch_idx: int) -> dict[str, Tensor]:
        fitted = self.sizes[batch["set"]] if batch["set"] in self.sizes else None  # noqa: SIM401
        return fitted(batch["kernels"]) if isinstance(fitted, Curve) else {}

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
        pool = self.data.pools[size]
        layers = self.data.layers
        classes = np.where(
            found["clustered"] < self.threshold(size),
            np.array(self._names(size))[found["number"].numpy()],
            naming.UNCLASSIFIED,
        )
        depths = [sum(other.model == layer.model for other in layers[:at]) for at, layer in enumerate(layers)]
        columns = {
            "model": [layer.model for layer in layers],
            "layer": [layer.name for layer in layers],
            "depth": depths,
        }
        table = pd.DataFrame(columns).iloc[pool.layers.numpy()].reset_index(drop=True)
        table = table.assign(size=size, channel=pool.channels.numpy())
        table["class"] = np.where(is_constant(pool.kernels), naming.CONSTANT, classes)
        table["code"] = found["number"].numpy() / (self.codes - 1) if size > 3 else None
        return table.assign(distance=found["clustered"].numpy(), total_activation=pool.kernels.sum((1, 2)).numpy())

    def _hits(self, size: int, found: dict[str, Tensor], rows: Tensor) -> dict[str, np.ndarray]:
        """For each metric, whether each of these kernels counts towards it."""
        classes = self._table(size, found)["class"].to_numpy()[rows.numpy()]
        hits = {kind: (values < self.threshold(size)).numpy() for kind, values in _distances(found, rows).items()}
        hits["named"] = hits["clustered"] & ~np.char.startswith(classes.astype(str), naming.OTHER)
        if self.data.labels and size > 3:
            hits["label_accuracy"] = classes == np.array(self.data.labels[size])[rows.numpy()]
        return hits

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        scores = Scores()
        pooled: dict[str, list[float]] = {}
        for name, found in items.items():
            if found.keys() <= {"index"}:
                continue
            size = int(name)
            rows = self.data.pools[size].splits["test"]
            if evaluation == "val":
                for kind in ("real", "control"):
                    getattr(self.sizes[name], kind).best.fill_(found[kind].mean(0).argmin())
                scores.metrics[f"loss_{size}x{size}"] = float(found["real"].mean(0).min())
            elif len(rows):
                for kind, hits in self._hits(size, found, rows).items():
                    scores.metrics[f"{kind}_{size}x{size}"] = float(hits.mean())
                    if size > 3:
                        pooled.setdefault(kind, []).extend(hits.astype(float).tolist())
                # The paper's figure: a share of every kernel, also of the fitted and the constant ones.
                classes = self._table(size, found)["class"]
                is_clustered = ~classes.isin([naming.UNCLASSIFIED, naming.CONSTANT])
                scores.metrics[f"all_clustered_{size}x{size}"] = float(is_clustered.mean())
        if evaluation == "val":
            # The sum over sizes, as in training.
            scores.metrics["loss"] = math.fsum(scores.metrics.values())
        scores.per_item = dict(pooled)
        if "templates_alone" in pooled:
            covered = float(np.mean(pooled["templates_alone"]))
            scores.trivial = Trivial("the templates alone", "clustered", covered, "max")
        return scores

    def _warn(self, items: Items, table: pd.DataFrame) -> None:
        if unfitted := [f"{name} x {name}" for name in items if name not in self.sizes]:
            log.warning("Kernels of %s are left out, as nothing was fitted to their size.", ", ".join(unfitted))
        # 3 x 3 noise is too often near a template to tell by.
        for model, rows in table[(table["size"] > 3) & (table["class"] != naming.CONSTANT)].groupby("model"):
            if rows["is_like_a_template"].mean() < _UNTRAINED_SHARE:
                log.warning("%s looks untrained: hardly any of its kernels is like a template.", model)

    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        tables = []
        intervals: list[naming.Interval] = []
        for name, found in items.items():
            if name not in self.sizes:
                continue
            size = int(name)
            pool = self.data.pools[size]
            table = self._table(size, found)
            tables.append(table.assign(is_like_a_template=(found["templates_alone"] < self.threshold(size)).numpy()))
            paths = {
                kind: outputs.figures / f"{kind}_{size}x{size}.png"
                for kind in ("spectrum", "samples", "layers", "structure", "coverage")
            }
            if size > 3:
                named = list(naming.as_intervals(self._names(size), size))
                intervals += named
                figures.spectrum(paths["spectrum"], self.sizes[name].prototypes().cpu(), named)
            rows = pool.splits["test"] if evaluation == "test" else torch.cat(list(pool.splits.values()))
            if len(rows):
                figures.samples(paths["samples"], table, pool.kernels)
                figures.layer_shares(paths["layers"], table)
                figures.structure(paths["structure"], table, pool.kernels)
                figures.coverage(paths["coverage"], _distances(found, rows), self.threshold(size))
        kernels = pd.concat(tables, ignore_index=True)
        self._warn(items, kernels)
        _write_tables(kernels, outputs)
        outputs.write_table("intervals", ["size", "start", "end", "name"], intervals)
