"""The datamodule of every time-series data set.

A batch only says which windows it holds. Methods differ in how they look at a window's past, so they cut it.
"""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from paperrun.common.errors import InputError
from paperrun.common.seeding import derive_seed
from paperrun.data.base import Batch, DataFacts, DataModule, Evaluation, ItemSet, Stage
from paperrun.data.series.clock import describe_step
from paperrun.data.series.repeats import with_copies_aligned
from paperrun.data.series.series import DataSet, Series
from paperrun.data.series.windows import Window, after_the_end, origins
from paperrun.options import Count, Natural, checked

log = logging.getLogger(__name__)


class SeriesData(DataModule):
    """One or more data sets. A subclass implements `read_sets`, and sets `facts` there through `describe`."""

    # A named set is split as it always is, so that its results compare with published ones.
    is_named_set = True

    @checked
    def __init__(
        self,
        *,
        batch_size: Count,
        eval_batch_size: Count,
        eval_limit: Count | None,
        val_limit: Count | None,
        num_workers: Natural,
    ) -> None:
        super().__init__(batch_size=batch_size, eval_limit=eval_limit, num_workers=num_workers)
        self.eval_batch_size = eval_batch_size
        self.val_limit = val_limit
        # A method may set these in `build`: how many training rows it wants before and after an origin,
        self.margins = (1, 1)
        # and the length of the blocks that it scores instead of overlapping windows.
        self.block: int | None = None

    def read_sets(self, stage: Stage) -> list[DataSet]:
        raise NotImplementedError

    def load(self, stage: Stage) -> None:
        super().load(stage)
        self.sets = {data_set.name: data_set for data_set in self.read_sets(stage)}
        self.series = [series for data_set in self.sets.values() for series in data_set.series]
        self._numbers = {series: number for number, series in enumerate(self.series)}
        # Data sets are drawn equally often, and within one, every training observation is.
        lengths = [np.array([max(1, s.val_start) for s in data_set.series]) for data_set in self.sets.values()]
        self._chances = np.concatenate([length / length.sum() / len(lengths) for length in lengths])
        for name, data_set in self.sets.items():
            steps = sorted({series.step for series in data_set.series})
            every = " to ".join(dict.fromkeys(describe_step(step) for step in (steps[0], steps[-1])))
            uneven = sum(map(_has_gaps, data_set.series))
            log.info("%s: %d series, a step of %s, %d with uneven gaps", name, len(data_set.series), every, uneven)

    def keep_validation(self) -> None:
        """For a method that tunes on a new file, which then is split as if it were trained on."""
        if self.holdout_rules.tests_whole and not self.is_named_set:
            self.holdout_rules.tests_whole = False
            self.holdout_rules.notes.clear()
            self.load(self.stage)

    def limit_horizons(self, longest: int) -> None:
        """For a model that reaches no further. Horizons that the user asked for stay."""

        def limited(data_set: DataSet) -> DataSet:
            if not data_set.has_fitted_horizons:
                return data_set
            return replace(
                data_set,
                horizons=sorted({min(horizon, longest) for horizon in data_set.horizons}),
                asked={group: times[:longest] for group, times in data_set.asked.items()},
                history=data_set.history and limited(data_set.history),
            )

        self.sets = {name: limited(data_set) for name, data_set in self.sets.items()}

    def history(self, name: str) -> DataSet:
        """In any stage: the data set with all its rows, and the times to forecast after them."""
        return replace(self.sets[name].history or self.sets[name], name=name)

    def aligned(self, sets: list[DataSet], stage: Stage) -> list[DataSet]:
        """No series is trained on rows that are held out under another name."""
        if self.is_named_set or stage == "predict" or self.holdout_rules.repeats in ("independent", "unchecked"):
            return sets
        return sets if self.holdout_rules.tests_whole else with_copies_aligned(sets)

    def describe(self, sets: Sequence[DataSet], source: str, **more: Any) -> None:
        digest = hashlib.sha256()
        every = [series for data_set in sets for series in data_set.series]
        for s in every:
            digest.update(repr((s.id, s.column, s.mean, s.std, s.step, s.val_start, s.test_start)).encode())
            digest.update(s.times.tobytes() + s.values.tobytes())
        for data_set in sets:
            digest.update(b"".join(times.tobytes() for times in data_set.asked.values()))
        sizes = {f"{split} values": sum(len(s.rows(split)) for s in every) for split in ("train", "val", "test")}
        if any(data_set.asked for data_set in sets):
            sizes = {"values": sum(sizes.values())}
        self.facts = DataFacts(source, digest.hexdigest()[:16], {"series": len(every), **sizes}, **more)

    def train_size(self) -> int:
        return sum(series.val_start for series in self.series)

    def train_batch(self, step: int, part: int, num_parts: int) -> Batch:
        random = np.random.default_rng(derive_seed(self.plan.seed, "windows", step))
        numbers = random.choice(len(self.series), self.batch_size, p=self._chances)
        ends = np.array([self.series[number].val_start for number in numbers])
        first = np.minimum(self.margins[0], ends // 2)
        rows = random.integers(first, np.maximum(first, ends - self.margins[1]), endpoint=True)
        columns = np.stack([numbers, rows, ends, np.full_like(rows, step)], 1)
        return {"windows": np.split(columns, num_parts)[part]}

    def horizons(self, name: str) -> list[int]:
        return [self.block] if self.block else self.sets[name].horizons

    def item_sets(self, evaluation: Evaluation) -> dict[str, ItemSet]:
        """A set for each data set: its series to predict, or every window of its shortest horizon."""
        if evaluation == "predict":
            return {name: ItemSet(len(s.series), self.eval_batch_size, lambda _: {}) for name, s in self.sets.items()}
        return {name: self._window_set(name, evaluation) for name in self.sets}

    def _window_set(self, name: str, split: Evaluation) -> ItemSet:
        members = self.sets[name].series
        horizon = min(self.horizons(name))
        starts = [origins(series, split, horizon)[:: self.block or 1] for series in members]
        offsets = np.cumsum([0, *map(len, starts)])
        if not offsets[-1]:
            fix = f"Lower {'method.block' if self.block else 'data.horizons'}, or raise data.split.{split}."
            raise InputError(f"The {split} split of {name} is shorter than {horizon} steps. {fix}")

        def fetch(indices: list[int]) -> Batch:
            owners = offsets.searchsorted(indices, "right") - 1
            columns = [
                (self._numbers[members[at]], starts[at][index - offsets[at]], members[at].rows(split).stop, index)
                for at, index in zip(owners, indices, strict=True)
            ]
            return {"windows": np.array(columns)}

        limits = [limit for limit in (self.eval_limit, self.val_limit if split == "val" else None) if limit]
        return ItemSet(int(offsets[-1]), self.eval_batch_size, fetch, min(limits, default=None))

    def windows(self, batch: Batch) -> list[Window]:
        if "windows" not in batch:
            data_set = self.sets[batch["set"]]
            return [after_the_end(data_set, data_set.series[index]) for index in batch["index"]]
        return [
            Window(self.series[at], int(self.series[at].times[row]), row, end, number)
            for at, row, end, number in batch["windows"].tolist()
        ]


def _has_gaps(series: Series) -> bool:
    return bool((np.diff(series.times) != series.step).any()) and not series.calendar.is_complete(series.times)
