"""Splits that are stated rather than cut: by the names of a user's files, or by a named set."""

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from paperrun.common.errors import InputError
from paperrun.data.splitting.holdout import TRAIN, Holdout, Keys, Splits
from paperrun.data.splitting.splits import UNASSIGNED, split_of_file


def splits_of_names(names: Sequence[str], holdout: Holdout) -> Splits:
    """What each path states below the folder that holds them all. Runs with unchecked repeats pooled their files."""
    shared = os.path.commonpath(names)
    stated = np.array([split_of_file(name.removeprefix(shared)) for name in names], np.int8)
    is_only_held_out = stated.min() > TRAIN
    if holdout.repeats == "unchecked" or len(set(stated)) == 1 or (is_only_held_out and holdout.tests_whole):
        return np.full(len(names), UNASSIGNED, np.int8)
    if is_only_held_out:
        raise InputError("data.path has only validation and test files, which are never trained on. Add others.")
    return stated


def kept_as_stated(holdout: Holdout, splits: Splits, content: Keys) -> Splits:
    """`splits` with their repeats, less the test rows that the run in `from_run` has seen."""
    is_independent = holdout.repeats == "independent"
    fixed = replace(holdout, repeats="independent" if is_independent else "unchecked", tests_whole=False)
    kept = fixed.split(splits, content, content, lambda _: splits, by_column=True)
    holdout.seen = fixed.seen
    return kept
