"""Datamodules of kind `angles`: named measures on the circle, some with labels."""

import hashlib
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from paperrun.common.errors import InputError
from paperrun.common.seeding import generator
from paperrun.data.base import Batch, DataFacts, DataModule, Evaluation, ItemSet, Stage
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


class AngleData(DataModule):
    """Its `measures` are rows of the distance matrix, and its `pairs` are drawn by the seed for exact transport."""

    is_synthetic = False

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
        self.facts = DataFacts(source, digest.hexdigest()[:16], sizes, self.is_synthetic)

        limit = None if stage == "predict" else self.eval_limit
        self._rows = ItemSet(len(found), self.batch_size, self._fetch_rows, limit)
        kept = [index for number in range(self._rows.num_batches) for index in self._rows.indices(number)]
        self._row_of = {index: row for row, index in enumerate(kept)}
        self.measures = [found[index] for index in kept]
        if len(self.measures) < 2:
            raise InputError(f"The data is too small: distances need 2 measures, and {len(self.measures)} is in use.")

    @property
    def folds(self) -> NDArray[np.int64]:
        """Each measure's fold: its block's place among the blocks, in turn."""
        blocks = [measure.block or measure.name for measure in self.measures]
        places = {block: place for place, block in enumerate(dict.fromkeys(blocks))}
        return np.array([places[block] % NUM_FOLDS for block in blocks])

    def _fetch_rows(self, indices: list[int]) -> Batch:
        return {"rows": torch.tensor([self._row_of[index] for index in indices])}

    def _drawn_pairs(self) -> torch.Tensor:
        """(pairs, 2): distinct pairs, or all of them if there are few."""
        count = len(self.measures)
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
