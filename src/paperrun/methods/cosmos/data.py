"""Episodes of frames and actions: simulated, or from a user's arrays."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

import numpy as np
import pandas as pd
import torch
from pydantic import Field
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.common.seeding import derive_seed, generator
from paperrun.data.base import Batch, DataFacts, DataModule, Evaluation, ItemSet, Stage, tensor_digest
from paperrun.data.splitting.holdout import TEST, TRAIN, VAL, Keys, Splits
from paperrun.data.splitting.splits import SPLITS, shuffle_keys
from paperrun.data.splitting.stated import splits_of_names
from paperrun.data.tables import ReadOptions, find_files
from paperrun.methods.cosmos import sprites
from paperrun.methods.cosmos.compositions import Composition, simulate
from paperrun.methods.cosmos.environment import DIRECTIONS
from paperrun.methods.cosmos.episode_files import SUFFIXES, read_episodes
from paperrun.options import Count, Natural, Options, Share, checked

MOVES = len(DIRECTIONS)

_TRANSITIONS_AT_ONCE = 50
_PLANS_AT_ONCE = 5
_SMALLEST_CELL = 6
_RUN = 4


class Episodes(DataModule):
    """Kind `episodes`. An action is 4 * an object's id + a direction."""

    # {split: (episodes, steps)}
    actions: dict[str, Tensor]
    vocabulary: dict[str, list[str]]
    ids: int

    @checked
    def __init__(
        self,
        *,
        size: Count,
        objects: Count,
        candidates: Count,
        plans: Natural,
        batch_size: Count,
        eval_limit: Count | None,
        num_workers: Natural,
    ) -> None:
        super().__init__(batch_size=batch_size, eval_limit=eval_limit, num_workers=num_workers)
        self.size = size
        self.objects = objects
        self.candidates = candidates
        self.plans = plans

    def frames(self, split: str, episodes: Tensor, times: Tensor) -> tuple[Tensor, Tensor | None]:
        """Frames (N, 3, size, size) in [0, 1], and masks (N, k, size, size) if the data has some."""
        raise NotImplementedError

    @property
    def tests_whole(self) -> bool:
        """Whether every test episode is scored, beyond `candidates` and `plans`."""
        return False

    def steps_seen(self, split: str) -> int:
        """How many of an episode's actions have a frame after them."""
        return self.actions[split].shape[1]

    def transitions(self, split: str, episodes: Tensor, times: Tensor) -> Batch:
        frames, masks = self.frames(split, episodes, times)
        after, masks_after = self.frames(split, episodes, times + 1)
        return {
            "frames": frames,
            "masks": masks,
            "after": after,
            "masks_after": masks_after,
            "actions": self.actions[split][episodes, times],
        }

    def episodes(self, split: str, numbers: Sequence[int]) -> Batch:
        """Frames (B, T + 1, ...), and the actions (B, T) between them."""
        pairs = torch.cartesian_prod(torch.tensor(numbers), torch.arange(self.steps_seen(split) + 1))
        frames, masks = self.frames(split, *pairs.T)
        frames = frames.unflatten(0, (len(numbers), -1))
        if masks is not None:
            masks = masks.unflatten(0, (len(numbers), -1))
        return {"frames": frames, "masks": masks, "actions": self.actions[split][list(numbers)]}

    def train_size(self) -> int:
        return self.actions["train"].numel()

    def fetch_train(self, indices: Tensor) -> Batch:
        steps = self.actions["train"].shape[1]
        return self.transitions("train", indices // steps, indices % steps)

    def item_sets(self, evaluation: Evaluation) -> dict[str, ItemSet]:
        split = "val" if evaluation == "val" else "test"
        count, steps = self.actions[split].shape
        at_once = min(_PLANS_AT_ONCE, math.ceil(count / 2))
        if evaluation == "predict":
            return {"rollouts": ItemSet(count, at_once, partial(self.episodes, split), self.item_limit)}

        # A short run of steps from each episode in turn. Among unrelated boards, even a copy would rank first.
        pairs = torch.cartesian_prod(torch.arange(count), torch.arange(steps))
        pairs = pairs[(pairs[:, 1] // _RUN).argsort(stable=True)]

        def fetch(numbers: list[int]) -> Batch:
            episodes, times = pairs[numbers].T
            return self.transitions(split, episodes, (episodes + times) % steps)

        scored = count * steps if self.tests_whole else min(self.candidates, count * steps)
        sets = {"transitions": ItemSet(scored, _TRANSITIONS_AT_ONCE, fetch, self.eval_limit)}
        if evaluation == "test" and self.plans:
            planned = count if self.tests_whole else min(self.plans, count)
            sets["plans"] = ItemSet(planned, at_once, partial(self.episodes, split), self.eval_limit)
        return {name: items for name, items in sets.items() if items.size}


class BlockPushing(Episodes):
    """States are stored, and frames drawn on demand."""

    @checked
    def __init__(
        self,
        *,
        composition: Composition,
        grid: Annotated[int, Field(ge=3)],
        steps: Count,
        train_episodes: Count,
        seed: Natural,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        fewest = 3 if composition == "entity" else 2
        if not fewest <= self.objects <= len(sprites.SHAPES):
            raise InputError(
                f"data.objects={self.objects}: there are 5 shapes, and a split needs 3 objects, or a linked pair."
            )
        if self.size < _SMALLEST_CELL * grid:
            raise InputError(f"data.size must be at least {_SMALLEST_CELL * grid}, or the shapes look alike.")
        self.composition = composition
        self.grid = grid
        self.steps = steps
        self.train_episodes = train_episodes
        self.seed = seed
        self.vocabulary = {"colour": list(sprites.COLOURS), "shape": list(sprites.SHAPES)}
        self.ids = len(sprites.SHAPES)

    def load(self, stage: Stage) -> None:
        super().load(stage)
        counts = {"train": self.train_episodes, "val": self.candidates, "test": max(self.candidates, self.plans)}
        self.boards = {
            name: simulate(
                self.composition, self.objects, name, count, self.steps, self.grid, derive_seed(self.seed, name)
            )
            for name, count in counts.items()
        }
        self.actions = {name: boards.actions for name, boards in self.boards.items()}
        fingerprint = tensor_digest(tensor for boards in self.boards.values() for tensor in vars(boards).values())[:16]
        self.facts = DataFacts(f"block pushing, {self.composition} compositions", fingerprint, counts, synthetic=True)

    def frames(self, split: str, episodes: Tensor, times: Tensor) -> tuple[Tensor, Tensor | None]:
        boards = self.boards[split]
        return sprites.draw(
            boards.positions[episodes, times], boards.shapes[episodes], boards.colours[episodes], self.grid, self.size
        )

    def transitions(self, split: str, episodes: Tensor, times: Tensor) -> Batch:
        boards = self.boards[split]
        truth = {
            "shapes": boards.shapes[episodes],
            "colours": boards.colours[episodes],
            "cells_after": boards.positions[episodes, times + 1],
        }
        return super().transitions(split, episodes, times) | truth

    def episodes(self, split: str, numbers: Sequence[int]) -> Batch:
        return super().episodes(split, numbers) | {"ids": self.boards[split].shapes[list(numbers)]}


class EpisodeSplit(Options):
    val: Share
    test: Share
    seed: Natural


def _taken(episodes: dict[str, Tensor], rows: np.ndarray) -> dict[str, Tensor]:
    return {name: array[torch.from_numpy(rows)] for name, array in episodes.items()}


class EpisodeFiles(Episodes):
    path: str

    @checked
    def __init__(
        self,
        *,
        path: str,
        test_path: str | None,
        ids: Count,
        vocabulary: Annotated[dict[str, Annotated[list[str], Field(min_length=1)]], Field(min_length=1)],
        split: EpisodeSplit,
        read: ReadOptions,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.path = path
        self.test_path = test_path
        self.ids = ids
        self.vocabulary = vocabulary
        self.split = split
        self.read = read

    @property
    def tests_whole(self) -> bool:
        return self.holdout_rules.tests_whole

    def _read(self, path: str, *, is_test: bool) -> tuple[dict[str, Tensor], Splits, Keys]:
        """The episodes, the splits that are stated for them, and their content keys."""
        files = find_files(path, self.read, SUFFIXES)
        episodes, contents = read_episodes(
            files, self.size, self.objects, MOVES * self.ids, is_whole=not self.has_only_items
        )
        names = [file.name for file in files]
        stated = np.full(len(files), TEST, np.int8) if is_test else splits_of_names(names, self.holdout_rules)
        return episodes, stated.repeat(list(map(len, contents))), np.concatenate(contents)

    def _cut(self, given: Splits, keys: Keys) -> Splits:
        """Splits that are not `given` are shares of the distinct keys. Sets `_places`, the order within a split."""
        is_free = given <= TRAIN
        groups, distinct = pd.factorize(keys[is_free])
        count = len(distinct)
        val = 0 if (given == VAL).any() else math.ceil(self.split.val * count)
        test = 0 if (given == TEST).any() else max(math.ceil(self.split.test * count), 1)
        train = count - val - test
        if train < (0 if self.stage == "test" else 1):
            raise InputError(f"{self.path} has too few episodes ({count}) to keep some for validation and test.")
        places = torch.randperm(count, generator=generator(self.split.seed)).argsort().numpy()[groups]
        self._places[is_free] = places
        splits = given.copy()
        splits[is_free] = np.searchsorted([train, train + val], places, side="right")
        return splits

    def _split_episodes(self) -> dict[str, dict[str, Tensor]]:
        whole, given, content = self._read(self.path, is_test=False)
        count = len(given)
        if self.test_path:
            tested, tested_given, tested_content = self._read(self.test_path, is_test=True)
            given, content = np.concatenate([given, tested_given]), np.concatenate([content, tested_content])
        self._places = np.arange(len(given))
        keys = shuffle_keys(map(str, range(len(given))), 0)
        splits = self.holdout_rules.split(given, keys, content, partial(self._cut, given))
        order = self._places[:count].argsort(kind="stable")
        arrays = {name: _taken(whole, order[splits[order] == number]) for number, name in enumerate(SPLITS)}
        if self.test_path:
            # Its episodes may have another length, so they take the place of any test file in `path`.
            arrays["test"] = _taken(tested, np.flatnonzero(splits[count:] == TEST))
        return arrays

    def load(self, stage: Stage) -> None:
        super().load(stage)
        if self.has_only_items:
            self.arrays = {"test": self._read(self.path, is_test=True)[0]}
        else:
            self.arrays = self._split_episodes()
        self.actions = {name: arrays["actions"] for name, arrays in self.arrays.items()}
        fingerprint = tensor_digest(tensor for arrays in self.arrays.values() for tensor in arrays.values())[:16]
        self.facts = DataFacts(self.path, fingerprint, {name: len(actions) for name, actions in self.actions.items()})

    def steps_seen(self, split: str) -> int:
        return self.arrays[split]["frames"].shape[1] - 1

    def frames(self, split: str, episodes: Tensor, times: Tensor) -> tuple[Tensor, Tensor | None]:
        arrays = self.arrays[split]
        frames = arrays["frames"][episodes, times] / 255
        if "masks" not in arrays:
            return frames, None
        numbers = torch.arange(1, self.objects + 1)[:, None, None]
        return frames, arrays["masks"][episodes, times, None] == numbers
