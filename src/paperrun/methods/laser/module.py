"""The Lightning module for LASER and the rewirings it is compared with."""

import logging
import math
from functools import partial
from typing import Annotated, Any, Literal

import torch
from lightning_utilities.core.apply_func import apply_to_collection
from pydantic import Field
from torch import Tensor
from torch.optim.lr_scheduler import ReduceLROnPlateau

from paperrun.common.devices import sent
from paperrun.common.seeding import generator
from paperrun.data.base import Batch, Evaluation
from paperrun.data.graphs import GraphData
from paperrun.methods.laser.inspection import Inspection
from paperrun.methods.laser.layers import Convolution
from paperrun.methods.laser.network import SnapshotNetwork, count_parameters, matched_width
from paperrun.methods.laser.rewiring import Fosr, Laser, Rewiring, Rho, Sdrf, WalkLength
from paperrun.methods.laser.stored import cached_edges
from paperrun.methods.laser.tasks import TASKS, Columns
from paperrun.options import Count, Natural, NonNegative, Positive, Share, checked
from paperrun.parts.training.schedules import scheduled, warmup_cosine
from paperrun.runner.base import Items, Method, Outputs, Scores

log = logging.getLogger(__name__)


class RewiredNetwork(Method):
    """Rewires the data set once, and trains a network with weights for each type of edge."""

    needs_weights_for = ("predict",)

    @checked
    def __init__(
        self,
        *,
        rewiring: Literal["laser", "random", "none", "fosr", "sdrf"],
        model: Convolution,
        layers: Count,
        width: Count,
        match_parameters: bool,
        head_layers: Count,
        residual: bool,
        l2_normalise: bool,
        dropout: Annotated[Share, Field(lt=1)],
        lr: Positive,
        weight_decay: NonNegative,
        schedule: Literal["cosine", "plateau"],
        patience: Natural,
        min_lr: NonNegative,
        diagnosed_graphs: Count,
        statistics_graphs: Count | None = None,
        rewiring_seed: Natural | None = None,
        relations: Literal["separate", "shared"] = "separate",
        snapshots: Count = 1,
        rho: Rho = 1.0,
        walk_length: WalkLength = 8,
        symmetric: bool = False,
        edges: Natural = 0,
        tau: NonNegative = 1.0,
    ) -> None:
        super().__init__()
        in_orbits = partial(Laser, snapshots=snapshots, rho=rho, symmetric=symmetric)
        self.make_rewiring = {
            "laser": partial(in_orbits, walk_length=walk_length),
            "random": partial(in_orbits, choice="random"),
            "none": partial(Laser, snapshots=1),
            "fosr": partial(Fosr, edges=edges),
            "sdrf": partial(Sdrf, edges=edges, tau=tau),
        }[rewiring]
        self.make_network = partial(
            SnapshotNetwork,
            layers=layers,
            convolution=model,
            head_layers=head_layers,
            residual=residual,
            l2_normalise=l2_normalise,
            dropout=dropout,
        )
        self.statistics_graphs = statistics_graphs
        self.rewiring_seed = rewiring_seed
        self.relations = relations
        self.diagnosed_graphs = diagnosed_graphs
        self.width = width
        self.match_parameters = match_parameters
        self.lr = lr
        self.weight_decay = weight_decay
        self.schedule = schedule
        self.patience = patience
        self.min_lr = min_lr
        self._inspection: Inspection | None = None

    def build(self, data: GraphData) -> None:
        self.data = data
        seed = self.seed if self.rewiring_seed is None else self.rewiring_seed
        self.rewiring: Rewiring = self.make_rewiring(seed=seed)
        index, kind = cached_edges(self.rewiring, data.graphs)
        data.graphs.attach_edges("added", index, type=kind)
        schema = data.schema
        self.task = TASKS[schema.task](schema)
        snapshots = self.rewiring.num_types if self.relations == "separate" else 1

        def make(width: int, snapshots: int) -> SnapshotNetwork:
            outputs = self.task.num_outputs(width)
            return self.make_network(features=schema.num_features, outputs=outputs, width=width, snapshots=snapshots)

        width = matched_width(make, self.width, snapshots) if self.match_parameters else self.width
        self.network = make(width, snapshots)

    def configure_optimizers(self) -> Any:
        log.info("The network has width %d and %s parameters", self.network.width, f"{count_parameters(self):,}")
        optimizer = torch.optim.AdamW(self.parameters(), self.lr, weight_decay=self.weight_decay, fused=self.may_fuse)
        if self.schedule == "cosine":
            return scheduled(optimizer, lambda step: warmup_cosine(step, self.total_steps, 0.0))
        halving = ReduceLROnPlateau(optimizer, factor=0.5, patience=self.patience, min_lr=self.min_lr)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": halving, "monitor": "val/loss"}}

    def forward(self, batch: Batch) -> Tensor:
        edges = torch.cat([batch["edge_index"], batch["added_index"]], dim=1)
        kinds = torch.zeros_like(edges[0])
        if self.relations == "separate":
            kinds[batch["edge_index"].shape[1] :] = batch["added_type"]
        return self.task.read_out(self.network(batch["x"].to(self.dtype), edges, kinds), self.network.head, batch)

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        return self.task.loss(self(batch), batch)

    def on_validation_start(self) -> None:
        """Batch norm's running averages lag behind the weights. On graphs without features, that leaves only chance."""
        if not self.statistics_graphs or self.trainer.state.fn != "fit":
            return
        rows = torch.randperm(self.data.train_size(), generator=generator(self.seed, "statistics"), device="cpu")
        rows = rows[: self.statistics_graphs]
        with self.network.measuring_statistics():
            for part in rows.tensor_split(math.ceil(len(rows) / self.data.batch_size)):
                self(apply_to_collection(self.data.fetch_train(part), Tensor, sent, self.device))

    def test_step(self, batch: Batch, batch_idx: int) -> Columns:
        outputs = self(batch)
        columns = {"graph": batch["graph"], **self.task.columns(outputs, batch)}
        if self.task.truth in batch:
            columns["loss"] = self.task.loss(outputs, batch).expand(len(batch["graph"]))
        return columns

    validation_step = predict_step = test_step

    def _inspect(self, items: Items) -> Inspection:
        if self._inspection is None:
            self._inspection = Inspection(self.data, items["graphs"]["graph"].tolist(), self.diagnosed_graphs)
        return self._inspection

    @property
    def _has_learned(self) -> bool:
        """Without weights, `stage=test` describes the rewiring alone."""
        return self.is_trained or self.data.stage == "fit"

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        scores = Scores()
        if self._has_learned:
            scores, headline = self.task.scores(items["graphs"])
            scores.metrics["loss"] = float(items["graphs"]["loss"].mean())
            if evaluation == "val":
                scores.metrics["score"] = headline
                return scores
            scores.trivial = self.task.trivial(items["graphs"], self.data)
        diagnostics = self._inspect(items).scores()
        scores.metrics |= diagnostics.metrics | {"parameters": count_parameters(self)}
        scores.notes |= diagnostics.notes | {"width": self.network.width}
        return scores

    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        ids = [self.data.ids[number] for number in items["graphs"]["graph"].tolist()]
        if self._has_learned:
            outputs.write_table("predictions", *self.task.table(items["graphs"], ids))
        if self.data.skipped:
            outputs.write_columns("skipped", {"id": self.data.skipped})
        self._inspect(items).write(outputs, self.rewiring.type_names[1:])
