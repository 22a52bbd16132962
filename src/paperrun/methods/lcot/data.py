"""Datamodules of kind `angles`: named measures on the circle, some with labels."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from paperrun.common.errors import InputError
from paperrun.common.files import value_digest
from paperrun.common.seeding import generator
from paperrun.data.base import Batch, DataFacts, DataModule, Evaluation, ItemSet, Stage
from paperrun.data.splitting.hashing import hashed
from paperrun.data.splitting.holdout import TRAIN, Holdout, Keys, Splits, content_keys
from paperrun.data.splitting.splits import UNASSIGNED
from paperrun.options import Count, Natural, checked

NUM_FOLDS = 5


@dataclass(frozen=True)
class Measure:
    name: str
    # In turns.
    angles: NDArray[np.float64]
    weights: NDArray[np.float64]
    # "" if it has none.
    label: str = ""
    # Measures of one block are never on both sides of a fold. "" makes it a block by itself.
    block: str = ""
    # What the name of its file states.
    split: int = UNASSIGNED

    @property
    def content(self) -> str:
        """Equal for copies, whatever the order and the number of their rows."""
        angles, bins = np.unique(np.round(self.angles, 9) % 1, return_inverse=True)
        weights = np.bincount(bins, self.weights) / self.weights.sum()
        return str(hashed(angles[weights > 0], weights[weights > 0]).sum())


class AngleData(DataModule):
    """Its `measures` are rows of the distance matrix, and its `pairs` are drawn by the seed for exact transport."""

    is_synthetic = False
    # A named set is split as it always is, so that its results compare with published ones.
    is_named_set = True
    # Whether the run in `from_run` has handed over its measures.
    is_restored = False
    is_scored: NDArray[np.bool_]

    @checked
    def __init__(self, *, batch_size: Count, eval_limit: Count | None, num_workers: Natural, pairs: Count) -> None:
        super().__init__(batch_size=batch_size, eval_limit=eval_limit, num_workers=num_workers)
        self.num_pairs = pairs

    def read_measures(self) -> tuple[list[Measure], str]:
        """The measures, and where they came from."""
        raise NotImplementedError

    def load(self, stage: Stage) -> None:
        super().load(stage)
        found, source = self.read_measures()
        digest = hashlib.sha256()
        for measure in found:
            digest.update(repr((measure.name, measure.label, measure.block, len(measure.angles))).encode())
            digest.update(np.round([measure.angles % 1, measure.weights], 12).tobytes())
        sizes = {"measures": len(found), "angles": sum(len(measure.angles) for measure in found)}
        self._digest = digest.hexdigest()[:16]
        self.facts = DataFacts(source, self._digest, sizes, self.is_synthetic)
        self._found = found
        # Those of the run in `from_run`, where it had other data. These measures are then classified by them alone.
        self.stored: list[Measure] = []

        limit = None if stage == "predict" else self.eval_limit
        self._rows = ItemSet(len(found), self.batch_size, self._fetch_rows, limit)
        kept = [index for number in range(self._rows.num_batches) for index in self._rows.indices(number)]
        self._row_of = {index: row for row, index in enumerate(kept)}
        self.measures = [found[index] for index in kept]
        self._make_folds()

    def fitted_state(self) -> dict[str, Any]:
        """`stage=fit` adds its measures to the stored ones, and replaces those of the same name and content."""
        kept = self.stored or self._found
        if self.stored and self.stage == "fit":
            kept = list({(one.name, one.content): one for one in [*self.stored, *self._found]}.values())
        angles, weights = (np.concatenate([getattr(one, part) for one in kept]) for part in ("angles", "weights"))
        state = {
            "digest": self._digest if kept is self._found else None,
            "groups": [[str(one.name), str(one.label), len(one.angles)] for one in kept],
            "angles": torch.from_numpy(angles),
            "weights": torch.from_numpy(weights),
        }
        return {"measures": state}

    def restore_fitted(self, checkpoint: dict[str, Any]) -> None:
        if "measures" not in checkpoint:
            raise InputError("The run in from_run was not on angles, so it has no groups to compare with.")
        state, self.is_restored = checkpoint["measures"], True
        if state["digest"] == self._digest:
            return
        names, labels, sizes = zip(*state["groups"], strict=True)
        angles, weights = (np.split(state[part].cpu().numpy(), np.cumsum(sizes)[:-1]) for part in ("angles", "weights"))
        self.stored = list(map(Measure, names, angles, weights, labels))
        if self.stage != "predict" and self.holdout_rules.repeats != "independent":
            seen = {measure.content for measure in self.stored if measure.label}
            is_copy = np.array([measure.content in seen for measure in self.measures])
            if copies := int((self.is_scored & is_copy).sum()):
                self.holdout_rules.notes.append(f"{copies:,} groups are copies of stored ones, and are not scored.")
            self.is_scored = self.is_scored & ~is_copy

    def _make_folds(self) -> None:
        """`folds` deals out the blocks in turn, with copies in one. Where files are held out, they are the only fold
        that `is_scored`, and only measures that `is_taught` lend their labels."""
        measures = self.measures
        blocks = content_keys(measure.block or measure.name for measure in measures)
        has_label = np.array([bool(measure.label) for measure in measures])
        self.folds = plain = pd.factorize(blocks)[0] % NUM_FOLDS
        self.is_scored = self.is_taught = has_label
        if self.is_named_set or self.stage == "predict" or not has_label.any():
            return
        given = np.array([measure.split for measure in measures], np.int8)

        def cut(keys: Keys) -> Splits:
            self.folds = pd.factorize(keys)[0] % NUM_FOLDS
            return np.maximum(given, TRAIN)

        # Copies of a stored run's measures are found in `restore_fitted`.
        holdout = Holdout(self.holdout_rules.repeats, notes=self.holdout_rules.notes)
        splits = holdout.split(given, blocks, content_keys(measure.content for measure in measures), cut)
        if given.max() > TRAIN:
            self.is_taught = has_label & (splits == TRAIN)
            self.is_scored = has_label & (splits == given.max())
            self.folds = (splits != TRAIN).astype(np.int64)
        if not np.array_equal(self.folds, plain):
            self.facts.fingerprint = value_digest([self.facts.fingerprint, self.folds.tolist(), splits.tolist()])[:16]

    def _fetch_rows(self, indices: list[int]) -> Batch:
        return {"rows": torch.tensor([self._row_of[index] for index in indices])}

    def _drawn_pairs(self) -> torch.Tensor:
        """(pairs, 2): distinct pairs, or all of them if there are few."""
        count = len(self.measures)
        if count == 1:
            return torch.tensor([[0, 0]])
        if count * (count - 1) // 2 <= self.num_pairs:
            return torch.triu_indices(count, count, 1).T
        random = np.random.default_rng(generator(self.plan.seed, "pairs").initial_seed())
        drawn = random.choice(count * (count - 1) // 2, self.num_pairs, replace=False)
        # Pair number j (j - 1) / 2 + i is (i, j).
        second = ((1 + np.sqrt(1 + 8 * drawn)) // 2).astype(np.int64)
        return torch.from_numpy(np.stack([drawn - second * (second - 1) // 2, second], 1))

    def item_sets(self, evaluation: Evaluation) -> dict[str, ItemSet]:
        if evaluation != "test":
            return {"measures": self._rows} if evaluation == "predict" else {}
        pairs = self._drawn_pairs()
        return {"measures": self._rows, "pairs": ItemSet(len(pairs), 1024, lambda indices: {"pair": pairs[indices]})}
