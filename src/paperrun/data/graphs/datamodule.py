"""The datamodule for every set of graphs."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.common.files import value_digest
from paperrun.data.base import Batch, DataFacts, DataModule, Evaluation, ItemSet, Stage, tensor_digest
from paperrun.data.graphs import schema as coding
from paperrun.data.graphs.collection import Collection
from paperrun.data.graphs.edge_lists import edge_tables, read_edge_lists
from paperrun.data.graphs.molecules import AtomFeatures
from paperrun.data.graphs.schema import Schema
from paperrun.data.graphs.selection import (
    AnomalyOptions,
    as_anomaly_task,
    split_numbers,
)
from paperrun.data.graphs.smiles_tables import read_smiles
from paperrun.data.graphs.tables import ColumnNames, Targets
from paperrun.data.graphs.tu import read_tu, tu_sets
from paperrun.data.splits import SPLITS, UNASSIGNED, Limits, SplitOptions, within_limits
from paperrun.data.tables import InputFile, ReadOptions, find_files
from paperrun.data.tables.labels import check_classes
from paperrun.options import Count, Natural, checked

log = logging.getLogger(__name__)


class GraphData(DataModule):
    """A subclass implements `read_graphs`. In `predict`, `path` holds the items, in any of the three formats.

    A batch is one block-diagonal graph: `x` (N, F), `edge_index` (2, E), `batch` (N,), `ptr` (B + 1,), `graph` (B,)
    with the graphs' numbers, `y` if there are labels, and whatever a method has attached to `graphs`.
    """

    @checked
    def __init__(
        self,
        *,
        batch_size: Count,
        eval_batch_size: Count,
        eval_limit: Count | None,
        num_workers: Natural,
        path: str | None,
        read: ReadOptions,
        split: SplitOptions,
        limit: Limits,
        anomaly: AnomalyOptions,
        atom_features: AtomFeatures,
        node_attributes: bool,
        skip_invalid: bool,
        smiles_column: str,
        id_column: str,
        graph_column: str,
        source_column: str,
        target_column: str,
        node_column: str,
        type_column: str,
    ) -> None:
        super().__init__(batch_size=batch_size, eval_limit=eval_limit, num_workers=num_workers)
        if anomaly.label is None and (anomaly.count or anomaly.normal_count):
            raise InputError("data.anomaly.count and normal_count need data.anomaly.label: a class, or auto.")
        self.eval_batch_size = eval_batch_size
        self.path = path
        self.read = read
        self.split = split
        self.limit = limit
        self.anomaly = anomaly
        self.atom_features = atom_features
        self.node_attributes = node_attributes
        self.skip_invalid = skip_invalid
        self.columns = ColumnNames(
            smiles_column, id_column, graph_column, source_column, target_column, node_column, type_column
        )

    def read_graphs(self) -> Collection:
        """All graphs, with their labels."""
        raise NotImplementedError

    def read_molecules(self, files: list[tuple[InputFile, int]], targets: Targets | None) -> Collection:
        return read_smiles(
            files, str(self.path), self.columns, targets, features=self.atom_features, skip_invalid=self.skip_invalid
        )

    def read_items(self, path: str) -> Collection:
        files = find_files(path, self.read)
        if tu_sets(files):
            return read_tu(files, path, labelled=False)
        if "edges" in edge_tables(files):
            return read_edge_lists(files, path, self.columns, None)
        if Path(path).is_dir() or len(files) > 1:
            log.info("%s has no NAME_A.txt and no table called edges, so it is read as SMILES", path)
        return self.read_molecules([(file, UNASSIGNED) for file in files], None)

    def load(self, stage: Stage) -> None:
        super().load(stage)
        if self.has_only_items:
            found = self.read_items(str(self.path))
            splits = np.full(len(found.graphs), SPLITS.index("test"))
        else:
            found = as_anomaly_task(self.read_graphs(), self.anomaly, self.split.seed)
            if found.task == "classification":
                check_classes(found.targets)
            splits = split_numbers(found, self.split)
            is_kept = within_limits(splits, self.limit, self.split.seed)
            found = found.select(is_kept)
            splits = splits[is_kept]
        self._collection = found if self.node_attributes else replace(found, attributes={})
        self.graphs = found.graphs
        self.ids = found.names
        self.skipped = found.skipped
        self.splits = {name: torch.from_numpy(np.flatnonzero(splits == i)) for i, name in enumerate(SPLITS)}
        self._use(coding.schema_of(self._collection, self.splits["test" if self.has_only_items else "train"]))
        self._check_targets()

        content = [*self.graphs.as_batch().values(), *self.splits.values()]
        names = [self.ids, self.skipped] if self.has_only_items else []
        fingerprint = value_digest([tensor_digest(content), self.schema.model_dump(), *names])[:16]
        sizes = self.recorded_sizes({name: len(numbers) for name, numbers in self.splits.items()})
        self.facts = DataFacts(found.source, fingerprint, sizes, found.synthetic, found.subset)

    def _check_targets(self) -> None:
        y = self.graphs.per_graph.get("y")
        if y is None:
            return
        if y.is_floating_point():
            for name, column in zip(self.schema.targets, y[self.splits["train"]].T, strict=True):
                if column.isnan().all():
                    raise InputError(f"The target {name!r} has no value in the training split.")
        if self.anomaly.label is None:
            return
        for split, numbers in self.splits.items():
            for name, count in zip(self.schema.targets, y[numbers].bincount(minlength=2), strict=True):
                if not count:
                    raise InputError(
                        f"None of the {len(numbers):,} graphs in the {split} split is {name}, and every split "
                        "needs both classes. Add such graphs, or change data.split, data.limit or data.anomaly."
                    )

    def _use(self, schema: Schema) -> None:
        found = self._collection
        self.graphs.per_node["label_columns"] = coding.label_columns(found, schema)
        self.graphs.per_node["attributes"] = coding.attribute_matrix(found, schema)
        y = coding.targets_as(found, schema)
        if y is not None:
            holder = self.graphs.per_node if found.task == "nodes" else self.graphs.per_graph
            holder["y"] = y
        self.schema = schema
        self._num_features = schema.num_features

    def fitted_state(self) -> dict[str, Any]:
        return {"schema": self.schema.model_dump()}

    def restore_fitted(self, checkpoint: dict[str, Any]) -> None:
        stored = Schema(**checkpoint["schema"]) if "schema" in checkpoint else self.schema
        if stored == self.schema:
            return
        self._use(stored)
        if any(all(value.isdecimal() for value in values) for values in list(stored.node_labels.values())[:1]):
            log.warning("Node labels are matched by number. Make sure that the numbers mean the same in both sets.")
        if unknown := self.unknown_labels():
            values = ", ".join(sorted({value for values in unknown.values() for value in values})[:20])
            log.warning(
                "%s of %s graphs have node labels that the model has not seen, which it takes as absent: %s",
                *(f"{len(unknown):,}", f"{len(self.graphs):,}", values),
            )

    def unknown_labels(self) -> dict[int, list[str]]:
        """{graph: its nodes' labels that have no column in x}, for the graphs that have any."""
        found: dict[int, set[str]] = {}
        graph = self.graphs.graph_of_node
        for number, name in enumerate(self.schema.node_labels):
            label = self._collection.node_labels[name]
            is_unknown = self.graphs.per_node["label_columns"][:, number] == coding.UNKNOWN
            for owner, code in zip(graph[is_unknown].tolist(), label.codes[is_unknown].tolist(), strict=True):
                found.setdefault(owner, set()).add(f"{name}={label.names[code]}" if number else label.names[code])
        return {owner: sorted(values) for owner, values in found.items()}

    def batch(self, numbers: Tensor) -> Batch:
        batch = self.graphs.select(numbers).as_batch()
        x = coding.features(batch.pop("label_columns"), batch.pop("attributes"), self._num_features)
        return batch | {"x": x, "graph": numbers}

    def train_size(self) -> int:
        return len(self.splits["train"])

    def fetch_train(self, indices: Tensor) -> Batch:
        return self.batch(self.splits["train"][indices])

    def item_sets(self, evaluation: Evaluation) -> dict[str, ItemSet]:
        numbers = self.splits["val" if evaluation == "val" else "test"]
        limit = self.item_limit
        return {"graphs": ItemSet(len(numbers), self.eval_batch_size, lambda rows: self.batch(numbers[rows]), limit)}
