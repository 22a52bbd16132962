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
from paperrun.data.graphs.collection import NODE_TYPE, Collection
from paperrun.data.graphs.edge_lists import edge_tables, read_edge_lists
from paperrun.data.graphs.identity import graph_keys
from paperrun.data.graphs.molecules import AtomFeatures
from paperrun.data.graphs.schema import Schema
from paperrun.data.graphs.selection import (
    AnomalyOptions,
    GraphSplit,
    anomalous_classes,
    as_anomaly_task,
    split_numbers,
    stated_splits,
)
from paperrun.data.graphs.smiles_tables import read_smiles
from paperrun.data.graphs.tables import ColumnNames, Targets
from paperrun.data.graphs.tu import are_numbers, read_tu, tu_sets
from paperrun.data.splitting.holdout import LEFT_OUT, TEST, Keys
from paperrun.data.splitting.splits import SPLITS, UNASSIGNED, Limits, within_limits
from paperrun.data.tables import InputFile, ReadOptions, find_files
from paperrun.data.tables.labels import check_classes
from paperrun.options import Count, Natural, checked

log = logging.getLogger(__name__)

# In a set with official splits, which no option moves. Comparing more would take many seconds at every start.
_MOST_EDGES_COMPARED = 10_000_000


class GraphData(DataModule):
    """A subclass implements `read_graphs`. In `predict`, `path` holds the items, in any of the three formats.

    A batch is one block-diagonal graph: `x` (N, F), `edge_index` (2, E), `batch` (N,), `ptr` (B + 1,), `graph` (B,)
    with the graphs' numbers, `y` if there are labels, and whatever a method has attached to `graphs`.
    """

    # A named set is split as it always is, so that its results compare with published ones.
    is_named_set = True
    # Whether the task is made of copies, so that to have seen one is no advantage.
    has_natural_repeats = False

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
        split: GraphSplit,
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
        same_numbering: bool | None = None,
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
        self.same_numbering = same_numbering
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
            return read_edge_lists(files, path, self.columns, None, None)
        if Path(path).is_dir() or len(files) > 1:
            log.info("%s has no NAME_A.txt and no table called edges, so it is read as SMILES", path)
        return self.read_molecules([(file, UNASSIGNED) for file in files], None)

    def load(self, stage: Stage) -> None:
        super().load(stage)
        self._collection = self.read_items(str(self.path)) if self.has_only_items else self.read_graphs()
        # The stored model decides which graphs it has seen, so `restore_fitted` selects for it.
        if not self.holdout_rules.seen_before:
            self._select(None, {})

    def _select(self, stored: Schema | None, stored_anomalies: dict[str, Any]) -> None:
        found = self._collection if self.node_attributes else replace(self._collection, attributes={})
        self._anomalies = stored_anomalies
        if self.has_only_items:
            splits = np.full(len(found.graphs), TEST, np.int8)
        else:
            found = self._as_task(found)
            if found.task == "classification" and not self.holdout_rules.tests_whole:
                check_classes(found.targets)
            content = self._content(found, stored)
            splits = split_numbers(found, self.split, self.holdout_rules, content, is_named_set=self.is_named_set)
            is_kept = within_limits(splits, self.limit, self.split.seed) & (splits != LEFT_OUT)
            self.holdout_rules.note_limit(splits, is_kept)
            found = found.select(is_kept)
            splits = splits[is_kept]
        self._collection = found
        self.graphs = found.graphs
        self.ids = found.names
        self.skipped = found.skipped
        self.splits = {name: torch.from_numpy(np.flatnonzero(splits == i)) for i, name in enumerate(SPLITS)}
        self._use(coding.schema_of(found, self.splits["train" if self.train_size() else "test"]))
        if not self.holdout_rules.tests_whole:
            self._check_targets()

        tensors = [*self.graphs.as_batch().values(), *self.splits.values()]
        names = [self.ids, self.skipped] if self.has_only_items else []
        fingerprint = value_digest([tensor_digest(tensors), self.schema.model_dump(), *names])[:16]
        sizes = self.recorded_sizes({name: len(numbers) for name, numbers in self.splits.items()})
        self.facts = DataFacts(found.source, fingerprint, sizes, found.synthetic, found.subset)

    def _as_task(self, found: Collection) -> Collection:
        """More of a user's graphs have the anomalies that the stored model has, however many they are."""
        label, stored = self.anomaly.label, self._anomalies
        if label is None:
            return found
        if self.is_named_set or stored.get("label") != label or not set(found.targets) <= set(stored["classes"]):
            is_all_test = not self.is_named_set and self.holdout_rules.is_all_test(stated_splits(found))
            anomalous = anomalous_classes(found, label, is_all_test=is_all_test)
            self._anomalies = {"label": label, "classes": found.targets, "anomalous": anomalous}
        return as_anomaly_task(found, self._anomalies["anomalous"], self.anomaly, self.split.seed)

    def _content(self, found: Collection, stored: Schema | None) -> Keys | None:
        """By the features that the model takes."""
        if self.has_natural_repeats:
            self.holdout_rules.note_seen(np.empty(0, np.int64))
            return None
        if self.is_named_set and found.given is not None and found.graphs.edge_index.shape[1] > _MOST_EDGES_COMPARED:
            return None
        if stored is None:
            return graph_keys(found, found.node_labels, found.attributes)
        coding.check_features(found, stored)
        return graph_keys(found, stored.node_labels, stored.node_attributes)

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
        return {
            "schema": self.schema.model_dump(),
            "anomalies": self._anomalies,
            "numbered_in": self._collection.numbered_in,
        }

    def restore_fitted(self, checkpoint: dict[str, Any]) -> None:
        stored = Schema(**checkpoint["schema"]) if "schema" in checkpoint else None
        if self.holdout_rules.seen_before:
            self._select(stored, checkpoint.get("anomalies", {}))
        if stored is None:
            return
        is_same_set = stored == self.schema and not self.holdout_rules.seen_before
        if stored != self.schema:
            self._use(stored)
        # Checkpoints of the first release do not say whose numbers they have.
        self._check_numbering(checkpoint.get("numbered_in", self._collection.numbered_in if is_same_set else None))
        if is_same_set:
            return
        if unknown := self.unknown_labels():
            values = ", ".join(sorted({value for values in unknown.values() for value in values})[:20])
            log.warning(
                "%s of %s graphs have node labels that the model has not seen, which it takes as absent: %s",
                *(f"{len(unknown):,}", f"{len(self.graphs):,}", values),
            )

    def _check_numbering(self, numbered_in: str | None) -> None:
        ours = self._collection.numbered_in
        types = [values for name, values in self.schema.node_labels.items() if name.startswith(NODE_TYPE)]
        if numbered_in != ours and any(map(are_numbers, types)) and not self.same_numbering:
            raise InputError(
                f"The node labels of {ours or numbered_in} are bare numbers, which may mean other things in the "
                "model's data than in this. If they mean the same, add +data.same_numbering=true."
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

    def training_targets(self) -> Tensor:
        """Of the training graphs, or of their nodes if those have the targets."""
        if "y" in self.graphs.per_graph:
            return self.graphs.per_graph["y"][self.splits["train"]]
        return self.graphs.per_node["y"][self.graphs.node_rows(self.splits["train"])]

    def fetch_train(self, indices: Tensor) -> Batch:
        return self.batch(self.splits["train"][indices])

    def item_sets(self, evaluation: Evaluation) -> dict[str, ItemSet]:
        numbers = self.splits["val" if evaluation == "val" else "test"]
        limit = self.item_limit
        return {"graphs": ItemSet(len(numbers), self.eval_batch_size, lambda rows: self.batch(numbers[rows]), limit)}
