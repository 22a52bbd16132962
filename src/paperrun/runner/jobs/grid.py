"""The sweep that a command lists: every combination of its values."""

import itertools
from collections.abc import Sequence

from omegaconf import DictConfig

from paperrun.common.errors import InputError
from paperrun.runner.config import overrides as grammar
from paperrun.runner.config.compose import select


def is_grid(composed: DictConfig) -> bool:
    return composed.hydra.sweeper._target_.endswith(".BasicSweeper")


def preset_overrides(composed: DictConfig) -> list[str]:
    """The sweep that an experiment file sets in `hydra.sweeper.params`."""
    return [f"{key}={values}" for key, values in (select(composed, "hydra.sweeper.params") or {}).items()]


def last_of_each(overrides: Sequence[str]) -> list[str]:
    return list({grammar.key_of(override): override for override in overrides}.values())


def swept_keys(overrides: Sequence[str]) -> list[str]:
    return [grammar.key_of(word) for word in last_of_each(overrides) if grammar.parse(word).is_sweep_override()]


def combinations(overrides: Sequence[str]) -> list[list[str]]:
    """Every combination of the swept values."""
    axes = []
    for override in last_of_each(overrides):
        parsed = grammar.parse(override)
        if not parsed.is_sweep_override():
            axes.append([override])
        elif parsed.is_discrete_sweep():
            axes.append([f"{parsed.get_key_element()}={value}" for value in parsed.sweep_string_iterator()])
        else:
            raise InputError(f"{override} is a range to search. Add hydra/sweeper=optuna, or list the values.")
    return [list(combination) for combination in itertools.product(*axes)]
