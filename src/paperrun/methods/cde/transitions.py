"""Logged experience, and the transitions in it."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paperrun.common.errors import InputError


class Transitions(NamedTuple):
    observations: NDArray
    actions: NDArray
    rewards: NDArray
    next_observations: NDArray
    terminals: NDArray
    is_initial: NDArray
    # Whether the last reward of the row's episode is positive.
    is_success: NDArray


@dataclass(frozen=True)
class Stream:
    """D4RL's layout: one row per step. A terminal ends the return; a timeout only ends the record of it."""

    observations: NDArray
    actions: NDArray
    rewards: NDArray
    terminals: NDArray
    timeouts: NDArray
    # None if each row's is the row after it.
    next_observations: NDArray | None = None

    def arrays(self) -> dict[str, Any]:
        return {name: array for name, array in vars(self).items() if array is not None}

    def episodes(self) -> tuple[NDArray, NDArray]:
        """Each episode's first row and its length."""
        starts = np.concatenate([[0], np.flatnonzero((self.terminals | self.timeouts)[:-1]) + 1])
        return starts, np.diff(starts, append=len(self.rewards))

    def returns(self) -> NDArray:
        return np.add.reduceat(self.rewards.astype(float), self.episodes()[0])

    def subset(self, rows: int, seed: int) -> "Stream":
        """Whole episodes in a random order, for as long as they stay within `rows`."""
        lengths = self.episodes()[1]
        order = np.random.default_rng(seed).permutation(len(lengths))
        chosen = order[lengths[order].cumsum() <= rows]
        if not len(chosen):
            raise InputError(f"{rows:,} rows hold no whole episode. Raise data.share or data.max_rows.")
        is_kept = np.isin(np.arange(len(lengths)), chosen).repeat(lengths)
        return Stream(**{name: array[is_kept] for name, array in self.arrays().items()})

    def sparse(self, threshold: float) -> "Stream":
        """A reward of 1 wherever the episode's return so far is above `threshold`, and else 0."""
        episodes = np.split(self.rewards.astype(float), self.episodes()[0][1:])
        return replace(
            self, rewards=np.concatenate([rewards.cumsum() > threshold for rewards in episodes]).astype(np.float32)
        )

    def transitions(self) -> Transitions:
        starts, lengths = self.episodes()
        rows = np.arange(len(self.rewards))
        if self.next_observations is None:
            # The row after a timeout belongs to another episode.
            rows = np.flatnonzero((self.terminals | ~self.timeouts)[:-1])
        return Transitions(
            self.observations[rows],
            self.actions[rows],
            self.rewards[rows],
            self.observations[rows + 1] if self.next_observations is None else self.next_observations,
            self.terminals[rows],
            np.isin(rows, starts),
            (self.rewards[starts + lengths - 1] > 0).repeat(lengths)[rows],
        )


def joined(streams: list[Stream]) -> Stream:
    """The end of each stream is a timeout, unless it is a terminal."""
    forms = {(part.observations.shape[1], part.actions.shape[1], part.next_observations is None) for part in streams}
    if len(forms) > 1:
        raise InputError("The files differ in their observations' or actions' size, or in having next_observations.")
    whole = Stream(**{name: np.concatenate([part.arrays()[name] for part in streams]) for name in streams[0].arrays()})
    ends = np.cumsum([len(part.rewards) for part in streams]) - 1
    whole.timeouts[ends] |= ~whole.terminals[ends]
    return whole
