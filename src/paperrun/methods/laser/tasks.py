"""Each task's read-out, loss, metrics and table of predictions, as the Long Range Graph Benchmark defines them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import torch
from sklearn.metrics import average_precision_score, f1_score
from torch import Tensor
from torch.nn import functional

from paperrun.common.errors import InputError
from paperrun.data.base import Batch
from paperrun.data.graphs import GraphData, Schema
from paperrun.runner.base import Scores, Trivial

# One entry per graph.
Columns = dict[str, Any]
# How many of a graph's likeliest new links are written out.
_TOP_LINKS = 20


def _at_least_single(values: Tensor) -> Tensor:
    return values.to(torch.promote_types(values.dtype, torch.float32))


def _known_mean(losses: Tensor, y: Tensor) -> Tensor:
    known = ~y.isnan()
    return (losses * known).sum() / known.sum().clamp(min=1)


class Task(ABC):
    # The batch's key for the truth, which unlabelled graphs lack.
    truth = "y"

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    def num_outputs(self, width: int) -> int:
        # Unlabelled graphs have no targets until a checkpoint brings them.
        return max(1, len(self.schema.targets))

    def read_out(self, nodes: Tensor, head: Callable[[Tensor], Tensor], batch: Batch) -> Tensor:
        """(B, outputs), from the mean over each graph's nodes, or over those that `readout` marks."""
        nodes = _at_least_single(nodes)
        graph = batch["batch"]
        count = len(batch["graph"])
        if "readout" in batch:
            nodes = nodes[batch["readout"]]
            graph = graph[batch["readout"]]
        totals = nodes.new_zeros(count, nodes.shape[1]).index_add_(0, graph, nodes)
        return _at_least_single(head(totals / torch.bincount(graph, minlength=count).clamp(min=1)[:, None]))

    @abstractmethod
    def loss(self, outputs: Tensor, batch: Batch) -> Tensor: ...

    def columns(self, outputs: Tensor, batch: Batch) -> Columns:
        return {"output": outputs} | ({"y": batch["y"]} if "y" in batch else {})

    @abstractmethod
    def scores(self, columns: Columns) -> tuple[Scores, float]:
        """The metrics, and the one number, larger for better, that chooses the best weights."""

    @abstractmethod
    def trivial(self, columns: Columns, data: GraphData) -> Trivial:
        """What an answer scores that knows the training targets, and nothing of the graphs."""

    @abstractmethod
    def table(self, columns: Columns, ids: Sequence[str]) -> tuple[list[str], Iterator[list[object]]]:
        """The header and rows of predictions.csv."""


class Classification(Task):
    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        return functional.cross_entropy(outputs, batch["y"])

    def scores(self, columns: Columns) -> tuple[Scores, float]:
        right = (columns["output"].argmax(1) == columns["y"]).double()
        return Scores(per_item={"accuracy": right.tolist()}), float(right.mean())

    def trivial(self, columns: Columns, data: GraphData) -> Trivial:
        return Trivial.majority_accuracy(columns["y"], data.training_targets())

    def table(self, columns: Columns, ids: Sequence[str]) -> tuple[list[str], Iterator[list[object]]]:
        names = self.schema.targets
        chances = columns["output"].double().softmax(1).round(decimals=6)
        rows = zip(ids, chances.argmax(1).tolist(), chances.tolist(), strict=True)
        return ["id", "prediction", *(f"p_{name}" for name in names)], ([i, names[k], *p] for i, k, p in rows)


class Multilabel(Task):
    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        y = batch["y"].to(outputs)
        return _known_mean(functional.binary_cross_entropy_with_logits(outputs, y.nan_to_num(), reduction="none"), y)

    def scores(self, columns: Columns) -> tuple[Scores, float]:
        """AP over the whole split, then the plain mean over the labels that are both present and absent in it."""
        precisions = []
        for output, y in zip(columns["output"].T, columns["y"].T, strict=True):
            if (y == 0).any() and (y == 1).any():
                precisions.append(average_precision_score(y[~y.isnan()].numpy(), output[~y.isnan()].numpy()))
        if not precisions:
            raise InputError(
                "Average precision needs a label that is true for some graphs of the split and false for others. "
                "Evaluate more graphs: raise data.split.val, data.split.test or data.eval_limit."
            )
        mean = float(sum(precisions) / len(precisions))
        return Scores({"average_precision": mean}, notes={"labels_scored": len(precisions)}), mean

    def trivial(self, columns: Columns, data: GraphData) -> Trivial:
        _, precision = self.scores(columns | {"output": torch.zeros_like(columns["output"])})
        return Trivial("one answer for all graphs", "average_precision", precision, "max")

    def table(self, columns: Columns, ids: Sequence[str]) -> tuple[list[str], Iterator[list[object]]]:
        rows = zip(ids, columns["output"].double().sigmoid().round(decimals=6).tolist(), strict=True)
        return ["id", *(f"p_{name}" for name in self.schema.targets)], ([i, *p] for i, p in rows)


class Regression(Task):
    """The network predicts targets standardised by the training split, so that each weighs the same."""

    def _scale(self, like: Tensor) -> tuple[Tensor, Tensor]:
        return like.new_tensor(self.schema.target_mean), like.new_tensor(self.schema.target_std)

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        mean, std = self._scale(outputs)
        y = (batch["y"].to(outputs) - mean) / std
        return _known_mean((outputs - y.nan_to_num()).abs(), y)

    def _predictions(self, columns: Columns) -> Tensor:
        mean, std = self._scale(columns["output"].double())
        return columns["output"] * std + mean

    def scores(self, columns: Columns) -> tuple[Scores, float]:
        if columns["y"].isnan().all():
            raise InputError("No graph of the split has a target. Use stage=predict for unlabelled graphs.")
        errors = (self._predictions(columns) - columns["y"]).abs()
        standardised = float((errors / self._scale(errors)[1]).nanmean())
        return Scores({"mae": float(errors.nanmean()), "standardised_mae": standardised}), -standardised

    def trivial(self, columns: Columns, data: GraphData) -> Trivial:
        y, taught = columns["y"].double(), data.training_targets()
        name, known = ("the median", taught) if len(taught) else ("the test's own median", y)
        return Trivial(name, "mae", float((y - known.nanmedian(0).values).abs().nanmean()), "min")

    def table(self, columns: Columns, ids: Sequence[str]) -> tuple[list[str], Iterator[list[object]]]:
        rows = zip(ids, self._predictions(columns).tolist(), strict=True)
        return ["id", *self.schema.targets], ([i, *values] for i, values in rows)


class _PerNode(Task):
    def read_out(self, nodes: Tensor, head: Callable[[Tensor], Tensor], batch: Batch) -> Tensor:
        """(N, outputs)"""
        return _at_least_single(head(nodes))


class NodeClassification(_PerNode):
    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        """Each class weighs the share of the batch's nodes that are not in it."""
        y = batch["y"]
        weights = 1 - torch.bincount(y)[y] / len(y)
        return (weights * functional.cross_entropy(outputs, y, reduction="none")).sum() / weights.sum().clamp(min=1e-6)

    def columns(self, outputs: Tensor, batch: Batch) -> Columns:
        per_node = {"predicted": outputs.argmax(1)} | ({"y": batch["y"]} if "y" in batch else {})
        sizes = batch["ptr"].diff().tolist()
        return {name: list(values.cpu().split(sizes)) for name, values in per_node.items()}

    def scores(self, columns: Columns) -> tuple[Scores, float]:
        f1 = float(f1_score(torch.cat(columns["y"]).numpy(), torch.cat(columns["predicted"]).numpy(), average="macro"))
        return Scores({"macro_f1": f1}), f1

    def trivial(self, columns: Columns, data: GraphData) -> Trivial:
        return Trivial.majority_macro_f1(torch.cat(columns["y"]), data.training_targets())

    def table(self, columns: Columns, ids: Sequence[str]) -> tuple[list[str], Iterator[list[object]]]:
        return ["id", "node", "prediction"], (
            [i, node, self.schema.targets[k]]
            for i, classes in zip(ids, columns["predicted"], strict=True)
            for node, k in enumerate(classes.tolist())
        )


def reciprocal_ranks(logits: Tensor, links: Tensor) -> tuple[float, float]:
    """The mean of 1 / rank of v among all nodes, by logits[u], over one graph's true links (u, v); 0 without any.

    First as the benchmark defines it, then without u itself and u's other true links as rivals. Ties count half.
    """
    if not links.numel():
        return 0.0, 0.0
    rows = logits[links[0]]
    true_logits = logits[links[0], links[1], None]
    ahead = (rows > true_logits) + (rows == true_logits) / 2
    is_rival = ~torch.eye(len(logits), dtype=torch.bool, device=logits.device)
    is_rival[links[0], links[1]] = False
    raw, filtered = ahead.sum(1) + 0.5, (ahead * is_rival[links[0]]).sum(1) + 1
    return float((1 / raw).mean()), float((1 / filtered).mean())


class Links(_PerNode):
    """The logit of a link is the dot product of its ends' vectors."""

    truth = "pair_y"

    def num_outputs(self, width: int) -> int:
        return width

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        first, second = (outputs.index_select(0, ends) for ends in batch["pair_index"])
        y = batch["pair_y"].to(outputs)
        return _known_mean(functional.binary_cross_entropy_with_logits((first * second).sum(1), y, reduction="none"), y)

    def columns(self, outputs: Tensor, batch: Batch) -> Columns:
        # On the CPU and in float64, which no autocast rounds into ties.
        vectors = outputs.cpu().double()
        edges = batch["edge_index"].cpu()
        links = batch["pair_index"][:, batch["pair_y"] == 1].cpu() if self.truth in batch else edges[:, :0]
        columns: Columns = {"ranks": [], "likeliest": []}
        for start, stop in pairwise(batch["ptr"].tolist()):
            logits = vectors[start:stop] @ vectors[start:stop].T
            true, bonds = (pairs[:, (start <= pairs[0]) & (pairs[0] < stop)] - start for pairs in (links, edges))
            columns["ranks"].append(reciprocal_ranks(logits, true))
            is_new = torch.ones_like(logits, dtype=torch.bool).triu(1)
            is_new[bonds[0], bonds[1]] = False
            top = logits[is_new].topk(min(_TOP_LINKS, int(is_new.sum())))
            chances = top.values.sigmoid().round(decimals=6).tolist()
            columns["likeliest"].append(list(zip(is_new.nonzero()[top.indices].tolist(), chances, strict=True)))
        return columns

    def scores(self, columns: Columns) -> tuple[Scores, float]:
        raw, filtered = zip(*columns["ranks"], strict=True)
        return Scores(per_item={"mrr": raw, "filtered_mrr": filtered}), sum(raw) / len(raw)

    def trivial(self, columns: Columns, data: GraphData) -> Trivial:
        """Among n nodes in a random order, 1 / rank has the mean (1 + 1/2 + ... + 1/n) / n."""
        sizes = data.graphs.node_ptr.diff()[columns["graph"]]
        harmonic = (1 / torch.arange(1, int(sizes.max()) + 1)).cumsum(0)
        has_links = torch.tensor([raw > 0 for raw, _ in columns["ranks"]])
        return Trivial("a random ranking", "mrr", float((has_links * harmonic[sizes - 1] / sizes).mean()), "max")

    def table(self, columns: Columns, ids: Sequence[str]) -> tuple[list[str], Iterator[list[object]]]:
        rows = zip(ids, columns["likeliest"], strict=True)
        return ["id", "node", "other_node", "p"], ([i, *pair, p] for i, top in rows for pair, p in top)


TASKS: dict[str, Callable[[Schema], Task]] = {
    "classification": Classification,
    "multilabel": Multilabel,
    "regression": Regression,
    "nodes": NodeClassification,
    "links": Links,
}
