"""Training, validation and test splits, which never depend on the training seed."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePath
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from paperrun.common.errors import InputError
from paperrun.options import Count, Natural, Options

SPLITS = ("train", "val", "test")
UNASSIGNED = -1
SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), 0),
    **dict.fromkeys(("val", "valid", "validation", "dev"), 1),
    **dict.fromkeys(("test", "testing"), 2),
}


class TooFewToSplit(InputError):
    """Some split would be empty."""


class SplitOptions(Options):
    """`data.split.*`. The shares apply to the splits that the user has not provided."""

    val: Annotated[float, Field(gt=0, lt=1)] = 0.1
    test: Annotated[float, Field(gt=0, lt=1)] = 0.1
    seed: Natural = 0
    # Holds train, validation or test. A column called `split` is used without being named.
    column: str | None = None
    # Rows with the same value stay together.
    group_column: str | None = None
    # The latest rows are the test split, and those before them validation.
    time_column: str | None = None

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.val + self.test >= 1:
            raise ValueError("val and test together must leave something to train on")
        if self.group_column and self.time_column:
            raise ValueError("give group_column or time_column, not both")
        return self


def split_of_file(relative_name: str) -> int:
    """The split that a name like train.csv, wiki.valid.raw or test/part-0.json states."""
    for part in reversed(PurePath(relative_name).parts):
        if stated := {SPLIT_NAMES[word] for word in re.findall("[a-z]+", part.lower()) if word in SPLIT_NAMES}:
            return stated.pop() if len(stated) == 1 else UNASSIGNED
    return UNASSIGNED


def shuffle_keys(values: Iterable[str], seed: int) -> NDArray[np.int64]:
    """A random order in which equal values stay equal, whatever the order of the rows."""
    digests = (hashlib.blake2b(value.encode(), digest_size=8, key=str(seed).encode()).digest() for value in values)
    return np.frombuffer(b"".join(digests), dtype="<i8")


def assign_splits(
    given: NDArray[np.int8], keys: NDArray[np.int64], options: SplitOptions, what: str
) -> NDArray[np.int8]:
    """Each row's index into SPLITS. Splits that `given` lacks are cut from the training rows with the largest
    keys, and rows with equal keys stay together."""
    splits = np.maximum(given, 0)
    missing = [(index, share) for index, share in ((2, options.test), (1, options.val)) if not (given == index).any()]
    is_free = splits == 0
    distinct = np.unique(keys[is_free])
    counts = [max(1, round(share * len(distinct))) for _, share in missing]
    if len(distinct) <= sum(counts):
        raise TooFewToSplit(
            f"The data is too small: it has {len(distinct)} distinct {what} to train on, and splitting it "
            f"needs at least {sum(counts) + 1}."
        )
    end = len(distinct)
    for (index, _), count in zip(missing, counts, strict=True):
        splits[is_free & (keys >= distinct[end - count]) & (keys <= distinct[end - 1])] = index
        end -= count
    return splits


class Limits(Options):
    """`data.limit.*`: a random subset of each split."""

    train: Count | None = None
    val: Count | None = None
    test: Count | None = None


def at_most(groups: NDArray[np.integer], sizes: list[int | None], seed: int) -> NDArray[np.bool_]:
    """Keeps a random sizes[g] of the rows in group g. A smaller size keeps a subset of a larger one."""
    is_kept = np.ones(len(groups), dtype=bool)
    for group, size in enumerate(sizes):
        rows = np.flatnonzero(groups == group)
        if size is not None and size < len(rows):
            is_kept[rows[shuffle_keys((f"subset {row}" for row in rows), seed).argsort()[size:]]] = False
    return is_kept


def within_limits(splits: NDArray[np.integer], limits: Limits, seed: int) -> NDArray[np.bool_]:
    return at_most(splits, [getattr(limits, split) for split in SPLITS], seed)


def stratified_splits(
    given: NDArray[np.int8], keys: NDArray[np.int64], y: NDArray[np.int64], options: SplitOptions, what: str
) -> NDArray[np.int8]:
    """`assign_splits` for one class of `y` at a time, so that each split has the classes' proportions."""
    unstratified = assign_splits(given, keys, options, what)
    # Rows with one key stay together, and count towards the rarest class among them.
    rarity = np.bincount(y).argsort(kind="stable").argsort()[y]
    group = np.unique(keys, return_inverse=True)[1]
    strata = np.full(len(y), y.max() + 1)
    np.minimum.at(strata, group, rarity)
    splits = np.maximum(given, 0)
    for stratum in np.unique(strata[group]):
        rows = (strata[group] == stratum) | (given > 0)
        # A class too small to split stays in training.
        with suppress(InputError):
            splits[rows] = assign_splits(given[rows], keys[rows], options, what)
    return splits if len(np.unique(splits)) == len(SPLITS) else unstratified
