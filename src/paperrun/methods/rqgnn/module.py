"""Supervised detection of anomalous graphs, by RQGNN or by an ordinary classifier."""

import math
from typing import Annotated, Any, Literal

import torch
from pydantic import Field
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score
from torch import Tensor, nn

from paperrun.common.errors import InputError
from paperrun.data.base import Batch, Evaluation
from paperrun.data.graphs import GraphData
from paperrun.data.graphs.selection import ANOMALY_CLASSES
from paperrun.methods.rqgnn.baselines import Architecture, GraphClassifier
from paperrun.methods.rqgnn.loss import balanced_focal_loss, class_weights
from paperrun.methods.rqgnn.network import FIXED_VECTORS, Pooling, RayleighNetwork, RayleighVector
from paperrun.methods.rqgnn.outputs import write_diagnostics, write_ranking
from paperrun.options import Count, NonNegative, Positive, checked
from paperrun.runner.base import Items, Method, Outputs, Scores, Trivial

BelowOne = Annotated[float, Field(ge=0, lt=1)]
_GRAPHS_AT_ONCE = 1024
_TIE_BREAKING = 1e-6


class AnomalyDetector(Method):
    """The loss, metrics and outputs that every network here shares. The score is softmax(logits)[1]."""

    class_weights: Tensor
    needs_weights_for = ("test", "predict")

    @checked
    def __init__(
        self,
        *,
        hidden: Count,
        dropout: BelowOne,
        lr: Positive,
        loss: Literal["balanced", "plain"],
        beta: BelowOne,
        gamma: NonNegative,
    ) -> None:
        super().__init__()
        self.hidden = hidden
        self.dropout = dropout
        self.lr = lr
        self.loss = loss
        self.beta = beta
        self.gamma = gamma

    def make_network(self) -> nn.Module:
        """For the features of `self.data`."""
        raise NotImplementedError

    def logits(self, batch: Batch) -> Tensor:
        return self.network(batch["x"], batch["edge_index"], batch["batch"], len(batch["graph"]))

    def build(self, data: GraphData) -> None:
        if data.anomaly.label is None:
            raise InputError("Say which class is the anomaly with data.anomaly.label: its name, or auto.")
        self.data = data
        self.network = self.make_network()
        counts = torch.ones(len(ANOMALY_CLASSES))
        if data.stage == "fit":
            counts = data.graphs.per_graph["y"][data.splits["train"]].bincount()
        self.register_buffer("class_weights", class_weights(counts, self.beta), persistent=False)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam([weight for weight in self.parameters() if weight.requires_grad], self.lr)

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        if len(batch["y"]) < 2:
            raise InputError(
                "Batch statistics need two graphs in each process's part of a batch. Raise data.batch_size."
            )
        if self.loss == "plain":
            return nn.functional.cross_entropy(self.logits(batch), batch["y"])
        return balanced_focal_loss(self.logits(batch), batch["y"], self.class_weights, self.gamma)

    def test_step(self, batch: Batch, batch_idx: int) -> dict[str, Tensor]:
        logits = self.logits(batch).float()
        columns = {"graph": batch["graph"], "margin": logits[:, 1] - logits[:, 0]}
        return columns | ({"label": batch["y"]} if "y" in batch else {})

    validation_step = predict_step = test_step

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        labels, margins = items["graphs"]["label"], items["graphs"]["margin"]
        flagged = (margins > 0).long()
        if not margins.isfinite().all():
            metrics = dict.fromkeys(("macro_f1", "auc", "average_precision"), math.nan)
        elif labels.min() == labels.max():
            caveat = f"All graphs are {ANOMALY_CLASSES[labels[0]]}, so macro_f1 is that class's F1, and none is ranked."
            return Scores({"macro_f1": f1_score(labels, flagged, pos_label=int(labels[0]))}, caveats=[caveat])
        else:
            metrics = {
                "macro_f1": f1_score(labels, flagged, average="macro", zero_division=0),
                "auc": roc_auc_score(labels, margins),
                "average_precision": average_precision_score(labels, margins),
            }
        if evaluation == "val":
            # Until a model flags a graph, all its epochs have one F1, though it learns to rank.
            metrics["score"] = metrics["macro_f1"] + _TIE_BREAKING * metrics["auc"]
        return Scores(metrics, trivial=Trivial.majority_macro_f1(labels, self.data.training_targets()))

    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        graphs = items["graphs"]
        write_ranking(self.data, graphs, outputs)
        if evaluation == "test":
            write_diagnostics(self.data, graphs["label"], graphs["margin"], outputs)


class Rqgnn(AnomalyDetector):
    @checked
    def __init__(
        self,
        *,
        filters: Count,
        terms: Count,
        rq: RayleighVector,
        pooling: Pooling,
        explicit_branch: bool,
        train_filters: bool,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        if pooling == "none" and not explicit_branch:
            raise InputError("method.pooling=none with method.explicit_branch=false leaves no network. Keep one.")
        self.filters = filters
        self.terms = terms
        self.rq = rq
        self.pooling = pooling
        self.explicit_branch = explicit_branch
        self.train_filters = train_filters

    def make_network(self) -> nn.Module:
        if vector := FIXED_VECTORS.get(self.rq):
            # It has no weights, so it is computed once for each graph.
            batches = map(self.data.batch, torch.arange(len(self.data.graphs)).split(_GRAPHS_AT_ONCE))
            vectors = [vector(b["x"], b["edge_index"], b["batch"], len(b["graph"])) for b in batches]
            self.data.graphs.per_graph["rayleigh"] = torch.cat(vectors)
        return RayleighNetwork(
            self.data.schema.num_features,
            hidden=self.hidden,
            filters=self.filters,
            terms=self.terms,
            dropout=self.dropout,
            rq=self.rq,
            pooling=self.pooling,
            explicit_branch=self.explicit_branch,
            train_filters=self.train_filters,
        )

    def logits(self, batch: Batch) -> Tensor:
        return self.network(batch["x"], batch["edge_index"], batch["batch"], len(batch["graph"]), batch.get("rayleigh"))


class Baseline(AnomalyDetector):
    @checked
    def __init__(self, *, architecture: Architecture, layers: Count, terms: Count = 1, **shared: Any) -> None:
        super().__init__(**shared)
        self.architecture = architecture
        self.layers = layers
        self.terms = terms

    def make_network(self) -> nn.Module:
        return GraphClassifier(
            self.data.schema.num_features,
            self.architecture,
            hidden=self.hidden,
            layers=self.layers,
            terms=self.terms,
            dropout=self.dropout,
        )
