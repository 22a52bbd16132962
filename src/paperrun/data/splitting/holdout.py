"""Keeps the test rows of a user's own files unseen: by this run's training, and by that of the run in `from_run`."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from paperrun.common.errors import InputError
from paperrun.data.splitting.splits import TooFewToSplit, shuffle_keys

log = logging.getLogger(__name__)

TRAIN, VAL, TEST = range(3)
# In place of a split, for a row that is not used at all.
LEFT_OUT = 3
Keys = NDArray[np.int64]
Splits = NDArray[np.int8]
Result = TypeVar("Result")

# Repeats look natural when there are this few distinct rows, or this many copies of each.
_FEW_DISTINCT = 100
_MANY_COPIES = 10
# 2^64 over the golden ratio, whose multiples spread evenly.
_SPREAD = np.int64(-7046029254386353131)


def content_keys(contents: Iterable[str]) -> Keys:
    """Equal for rows that a model cannot tell apart, in any file and under any seed. Leave out labels and ids."""
    return shuffle_keys(contents, seed=0)


@dataclass
class Holdout:
    """The runner sets one on each datamodule before `load`, which passes its rows through `split`."""

    # `data.identical_rows`. Runs that were stored before rows were compared have "unchecked".
    repeats: Literal["together", "independent", "unchecked"] | None = None
    # Whether stored weights are tested on other data than their own, so that no row is needed for training.
    tests_whole: bool = False
    # Gives the content keys of the rows that the stored weights were trained or chosen on, or None if nobody knows.
    seen_before: Callable[[], Keys | None] | None = None
    # Whether the stored weights' data had `independent` repeats.
    had_natural_repeats: bool = False
    # Found by `split` or `note_seen`: the same keys for this run, and sentences that go with its scores.
    seen: Keys | None = None
    notes: list[str] = field(default_factory=list)

    def is_all_test(self, given: Splits) -> bool:
        """Whether every row is a test row: so it is for a new file, unless it states a test split itself."""
        return self.tests_whole and not (given == TEST).any()

    def split(
        self, given: Splits, keys: Keys, content: Keys, cut: Callable[[Keys], Splits], *, by_column: bool = False
    ) -> Splits:
        """Each row's index into SPLITS, or LEFT_OUT. All arrays are (N,).

        `given` has the splits that the files state. `cut` makes the others from `keys`, as `assign_splits` does.
        Rows of equal `content` get one key, unless the user's groups or times are the keys (`by_column`). Where such
        rows still lie in two splits, the test split keeps them, and then validation. With no repeats, this is `cut`.
        """
        if self.is_all_test(given):
            splits = np.full(len(given), TEST, np.int8)
        elif self.repeats == "unchecked":
            splits = cut(keys)
            if not by_column and (copies := np.isin(content[splits == TEST], content[splits == TRAIN]).sum()):
                self.note(
                    f"{copies:,} test rows have a copy among the training rows, as in the splits that were stored."
                )
        elif self.repeats == "independent":
            splits = cut(keys if by_column else _set_apart(keys, content))
        else:
            self._refuse_natural_repeats(content)
            splits = self._without_overlap(cut(keys if by_column else _joined(keys, content, given)), content)
        splits = self._without_rows_seen_before(splits, content)
        self.note_seen(content[splits < TEST])
        return splits

    def or_all_test(self, stage: str, split: Callable[[], Result]) -> Result:
        """`split()`, whose test rows are those that a trained method gets. Too few for that can still be tested."""
        try:
            return split()
        except TooFewToSplit as error:
            if stage != "test":
                raise TooFewToSplit(f"{error} With stage=test, all of it is tested and none trained on.") from None
        self.tests_whole = True
        self.note("The data is too small to split, so all of it is tested.")
        return split()

    def note_seen(self, content: Keys) -> None:
        """For a named set, whose splits stay as they are: its training and validation rows."""
        self.seen = np.unique(content if self.seen is None else np.concatenate([self.seen, content]))

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)
            log.info("%s", sentence)

    def note_limit(self, splits: Splits, is_kept: NDArray[np.bool_]) -> None:
        """`data.limit.test` makes a test of all rows into one of some."""
        tested, rows = (is_kept & (splits == TEST)).sum(), (splits == TEST).sum()
        if self.tests_whole and tested < rows:
            self.note(f"data.limit.test keeps {tested:,} of the {rows:,} test rows.")

    def _refuse_natural_repeats(self, content: Keys) -> None:
        rows, distinct = len(content), len(np.unique(content))
        copies_needed = 2 if distinct < _FEW_DISTINCT else _MANY_COPIES
        if self.repeats is None and rows >= copies_needed * distinct > 0:
            raise InputError(
                f"The {rows:,} rows have only {distinct:,} distinct inputs. If equal rows are separate records, as is "
                "natural with a few categories, set data.identical_rows=independent. If they are copies, which would "
                "be tested after being trained on, set data.identical_rows=together."
            )

    def _without_overlap(self, splits: Splits, content: Keys) -> Splits:
        splits = splits.copy()
        for split, name in ((VAL, "validation"), (TRAIN, "training")):
            is_held_out = (splits > split) & (splits != LEFT_OUT)
            overlaps = (splits == split) & np.isin(content, content[is_held_out])
            if overlaps.any() and overlaps.sum() == (splits == split).sum():
                raise InputError(f"Every {name} row is also among the rows that are held out from it. Give other rows.")
            if overlaps.any():
                self.note(f"{overlaps.sum():,} {name} rows are left out, as they are also among the held-out rows.")
                splits[overlaps] = LEFT_OUT
        return splits

    def _without_rows_seen_before(self, splits: Splits, content: Keys) -> Splits:
        if self.seen_before is None:
            return splits
        if (seen := self.seen_before()) is None:
            self.note("The run in from_run has no record of its training rows, so they could not be left out.")
            return splits
        self.note_seen(seen)
        is_seen = (splits == TEST) & np.isin(content, seen)
        if self.repeats == "independent":
            if is_seen.any():
                self.note(
                    f"{is_seen.sum():,} test rows equal ones that the run in from_run saw, and count as new records."
                )
            return splits
        if is_seen.any() and self.had_natural_repeats and self.repeats is None:
            raise InputError(
                f"{is_seen.sum():,} test rows equal ones that the run in from_run was trained or chosen on. "
                "If they are all new records, set data.identical_rows=independent. "
                "To leave them out, set data.identical_rows=together."
            )
        if is_seen.sum() == (splits == TEST).sum():
            raise InputError(
                "The run in from_run was trained or chosen on every one of these test rows. Give unseen rows, or set "
                "data.identical_rows=independent if equal rows are separate records."
            )
        if is_seen.any():
            self.note(f"{is_seen.sum():,} rows are not tested, as the run in from_run was trained or chosen on them.")
        return np.where(is_seen, LEFT_OUT, splits).astype(np.int8)


def _joined(keys: Keys, content: Keys, given: Splits) -> Keys:
    """One key for rows that are linked by a key or by their content: the sum of theirs, whatever their order."""
    is_free = given <= TRAIN
    distinct, key_node = np.unique(keys[is_free], return_inverse=True)
    content_node = len(distinct) + np.unique(content[is_free], return_inverse=True)[1]
    size = len(distinct) + len(key_node)
    links = coo_array((np.ones(len(key_node), bool), (key_node, content_node)), shape=(size, size))
    count, component = connected_components(links, directed=False)
    sums = np.zeros(count, np.int64)
    np.add.at(sums, component[: len(distinct)], distinct)
    joined = keys.copy()
    joined[is_free] = sums[component[key_node]]
    return joined


def _set_apart(keys: Keys, content: Keys) -> Keys:
    """Another key for each copy of a row. Rows that share a key for another reason, such as an id, keep it."""
    rows = pd.DataFrame({"key": keys, "content": content})
    is_only_content = rows.groupby("key")["content"].transform("nunique").to_numpy() == 1
    return keys + _SPREAD * rows.groupby("key").cumcount().to_numpy() * is_only_content
