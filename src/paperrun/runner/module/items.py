"""Collects what evaluation steps return, one batch at a time, whichever rank ran it."""

import statistics
from collections.abc import Mapping
from typing import Any

import torch
from lightning import LightningModule
from torch import Tensor

from paperrun.common.errors import PaperrunError
from paperrun.common.seeding import reseed
from paperrun.data.base import Batch, BatchKey, Evaluation
from paperrun.runner.module.results import Items, Scores
from paperrun.runner.processes.ranks import Ranks

BatchOutputs = dict[BatchKey, dict[str, Any]]


class ItemCollector:
    def __init__(self, evaluation: Evaluation, seed: int, ranks: Ranks) -> None:
        self.evaluation = evaluation
        self.seed = seed
        self.ranks = ranks
        self.batches: BatchOutputs = {}
        self._unshared: BatchOutputs = {}

    def before_batch(self, batch: Batch, module: LightningModule) -> None:
        # By batch and not by rank, so that sampled metrics do not change with the number of processes.
        reseed(self.seed, self.evaluation, batch["set"], batch["number"], device=module.device)

    def after_batch(self, batch: Batch, outputs: Any) -> None:
        size = len(batch["index"])
        is_columns = isinstance(outputs, Mapping) and all(
            (
                column.shape[:1] == (size,)
                if isinstance(column, Tensor)
                else isinstance(column, list) and len(column) == size
            )
            for column in outputs.values()
        )
        if not is_columns:
            raise PaperrunError(
                f"The {self.evaluation} step must return a dict of tensors or lists with one entry for each "
                f"of the batch's {size} items."
            )
        # A copy, because a view would keep, and store, all of the tensor behind it.
        columns = {name: c.detach().to("cpu", copy=True) if isinstance(c, Tensor) else c for name, c in outputs.items()}
        self._unshared[batch["set"], batch["number"]] = {"index": batch["index"], **columns}

    def share(self) -> BatchOutputs:
        """Bring every rank's new batches to rank 0, and return them. Every rank must call this."""
        new = {key: batch for share in self.ranks.gather(self._unshared) for key, batch in share.items()}
        self._unshared = {}
        if self.ranks.is_first:
            self.batches.update(new)
        return new

    def items(self) -> Items:
        pieces: dict[str, dict[str, list[Any]]] = {}
        for (name, _), batch in sorted(self.batches.items()):
            for column, values in batch.items():
                pieces.setdefault(name, {}).setdefault(column, []).append(values)
        return {name: {column: _join(parts) for column, parts in columns.items()} for name, columns in pieces.items()}


def _join(parts: list[Any]) -> Any:
    return torch.cat(parts) if isinstance(parts[0], Tensor) else [value for part in parts for value in part]


def named_metrics(evaluation: Evaluation, scores: Scores) -> dict[str, float]:
    means = {name: statistics.fmean(map(float, values)) for name, values in scores.per_item.items()}
    return {f"{evaluation}/{name}": float(value) for name, value in (scores.metrics | means).items()}
