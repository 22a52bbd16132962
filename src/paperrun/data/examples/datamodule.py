"""The datamodule for examples that fit into one tensor."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from pydantic import ValidationError
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.common.files import value_digest
from paperrun.data.base import Batch, DataFacts, DataModule, Evaluation, ItemSet, Stage, tensor_digest
from paperrun.data.examples.coding import Coding, Normalisation
from paperrun.data.splitting.holdout import LEFT_OUT, TEST, Keys, Splits
from paperrun.data.splitting.splits import SPLITS, Limits, SplitOptions, assign_splits, stratified_splits, within_limits
from paperrun.data.tables import ReadOptions
from paperrun.data.tables.labels import check_classes, encode, plain_names
from paperrun.options import Count, Natural, checked


@dataclass
class Examples:
    """What a reader found, row by row."""

    # Before coding, in the subclass's own form.
    inputs: Any
    ids: list[str]
    # For `assign_splits`.
    given: NDArray[np.int8]
    keys: Keys
    # From `content_keys`.
    content: Keys
    source: str
    labels: list[str] | None = None
    clients: list[str] | None = None
    subset: str | None = None


class ExampleData(DataModule):
    """`x` (N, *input_shape) and `y` (N,) hold every row, and `splits` the rows of each split.

    A batch has `x`, `row`, and `y` if there are labels. In `predict`, `path` holds items without labels, and `x`
    and `coding` are placeholders until `restore_fitted` brings the coding that the model was trained with.
    """

    # A named set is split as it always is, so that its results compare with published ones.
    is_named_set = True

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
        normalise: Normalisation,
    ) -> None:
        super().__init__(batch_size=batch_size, eval_limit=eval_limit, num_workers=num_workers)
        self.eval_batch_size = eval_batch_size
        self.path = path
        self.read = read
        self.split = split
        self.limit = limit
        self.normalise = normalise
        # Set by a method whose items are not the examples, but models or clients, say.
        self.own_items: Callable[[Evaluation], dict[str, ItemSet]] | None = None

    def read_examples(self, stored: Coding | None) -> Examples:
        """All rows, or the items if `has_only_items`. With `stored`, in the form that it codes."""
        raise NotImplementedError

    def fit_coding(self, inputs: Any, rows: Tensor) -> Coding:
        """From the training `rows` alone. The classes are filled in here."""
        raise NotImplementedError

    def coded(self, inputs: Any, rows: Tensor, coding: Coding) -> Tensor:
        """(len(rows), *coding.shape), float32."""
        raise NotImplementedError

    @property
    def own_path(self) -> str:
        if not self.path:
            raise InputError("data.path needs a value: a file, a glob or a folder.")
        return self.path

    def load(self, stage: Stage) -> None:
        super().load(stage)
        self._load(None)

    def _load(self, stored: Coding | None) -> None:
        found = self.read_examples(stored)
        # Rows that are not trained on need no particular classes, and get their coding from the stored model.
        self.is_all_test = self.has_only_items or (
            not self.is_named_set and self.holdout_rules.is_all_test(found.given)
        )
        classes, y = ([], None) if found.labels is None else encode(found.labels)
        if y is not None and not self.is_all_test:
            check_classes(classes, "example")
        if self.has_only_items:
            splits, is_kept = np.full(len(found.ids), TEST, np.int8), np.ones(len(found.ids), bool)
        else:
            splits = self._split(found, y)
            is_kept = within_limits(splits, self.limit, self.split.seed) & (splits != LEFT_OUT)
            self.holdout_rules.note_limit(splits, is_kept)
        self._kept = torch.from_numpy(np.flatnonzero(is_kept))
        self.splits = {name: torch.from_numpy(np.flatnonzero(splits[is_kept] == i)) for i, name in enumerate(SPLITS)}
        self.ids = [found.ids[row] for row in self._kept.tolist()]
        self.client_names: list[str] = []
        self.clients: Tensor | None = None
        if found.clients is not None:
            self.client_names, self.clients = encode([found.clients[row] for row in self._kept.tolist()])
        fitted = self._kept[self.splits["test" if self.is_all_test else "train"]]
        self._use(found, stored or self.fit_coding(found.inputs, fitted).model_copy(update={"classes": classes}))

        # The keys are digests of the rows as they were read, which tells items apart before they are coded.
        content = [self.x, self.y, self.clients, torch.tensor(found.keys)[self._kept], *self.splits.values()]
        digest = tensor_digest(tensor for tensor in content if tensor is not None and tensor.numel())
        fingerprint = value_digest([digest, classes, self.ids if self.has_only_items else None])[:16]
        sizes = self.recorded_sizes({name: len(rows) for name, rows in self.splits.items()})
        self.facts = DataFacts(found.source, fingerprint, sizes, subset=found.subset)

    def _split(self, found: Examples, y: Tensor | None) -> Splits:
        def cut(keys: Keys) -> Splits:
            what = "groups" if self.split.group_column else "times" if self.split.time_column else "examples"
            if y is None or self.split.time_column:
                return assign_splits(found.given, keys, self.split, what)
            return stratified_splits(found.given, keys, y.numpy(), self.split, what)

        if not self.is_named_set:
            by_column = bool(self.split.group_column or self.split.time_column)
            return self.holdout_rules.split(found.given, found.keys, found.content, cut, by_column=by_column)
        splits = cut(found.keys)
        self.holdout_rules.note_seen(found.content[splits < TEST])
        return splits

    def _use(self, found: Examples, coding: Coding) -> None:
        self.y: Tensor | None = None
        if found.labels is not None and coding.classes:
            names = plain_names(found.labels)
            y = pd.Index(coding.classes).get_indexer(names)
            if (y < 0).any():
                raise InputError(
                    f"{found.source} has the class {names[y.argmin()]!r}, which the model was not trained on. "
                    f"It knows: {', '.join(coding.classes[:30])}."
                )
            self.y = torch.tensor(y)[self._kept]
        self.x = self.coded(found.inputs, self._kept, coding)
        self.coding = coding

    def fitted_state(self) -> dict[str, Any]:
        return {"coding": self.coding.model_dump()}

    def restore_fitted(self, checkpoint: dict[str, Any]) -> None:
        if "coding" in checkpoint:
            try:
                stored = Coding.model_validate(checkpoint["coding"])
            except ValidationError as error:
                raise InputError(
                    "The run in from_run was not trained on images or a table, as this data is."
                ) from error
            if self.holdout_rules.seen_before and not self.is_named_set:
                # Rows are the same as those trained on if they agree in the model's columns, whatever else they have.
                self._load(stored)
            else:
                self.adopt(stored)

    def adopt(self, stored: Coding) -> bool:
        """Code inputs and classes as a trained model expects them. Returns whether that changes anything."""
        if stored == self.coding:
            return False
        self._use(self.read_examples(stored), stored)
        return True

    @property
    def input_shape(self) -> tuple[int, ...]:
        return tuple(self.coding.shape)

    @property
    def classes(self) -> list[str]:
        return self.coding.classes

    @property
    def num_classes(self) -> int:
        return len(self.coding.classes)

    def require_labels(self) -> Tensor:
        """`y`, for a method that cannot do without."""
        if self.y is None and self.has_only_items:
            raise InputError("Items without labels need a trained model. Add from_run=DIR.")
        if self.y is None:
            raise InputError("This method needs labels. Leave out data.labelled=false or data.label_column=null.")
        return self.y

    def denormalised(self, x: Tensor) -> Tensor:
        """Pixels in [0, 1], or a table's features in their own units."""
        return self.coding.denormalised(x)

    def tensors(self, split: str) -> tuple[Tensor, Tensor]:
        """A copy of the split's (x, y)."""
        return self.x[self.splits[split]], self.require_labels()[self.splits[split]]

    def batch(self, rows: Tensor) -> Batch:
        return {"x": self.x[rows], "row": rows} | ({} if self.y is None else {"y": self.y[rows]})

    def train_size(self) -> int:
        return len(self.splits["train"])

    def fetch_train(self, indices: Tensor) -> Batch:
        return self.batch(self.splits["train"][indices])

    def item_sets(self, evaluation: Evaluation) -> dict[str, ItemSet]:
        if self.own_items is not None:
            return self.own_items(evaluation)
        rows = self.splits["val" if evaluation == "val" else "test"]
        items = ItemSet(len(rows), self.eval_batch_size, lambda chosen: self.batch(rows[chosen]), self.item_limit)
        return {"examples": items}
