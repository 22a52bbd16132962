"""Episodes of frames and actions: simulated, or from a user's arrays."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import torch
from pydantic import Field
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.common.seeding import derive_seed, generator
from paperrun.data.base import Batch, DataFacts, DataModule, Evaluation, ItemSet, Stage, tensor_digest
from paperrun.data.splits import SPLITS
from paperrun.data.tables import ReadOptions
from paperrun.methods.cosmos import sprites
from paperrun.methods.cosmos.compositions import Composition, simulate
from paperrun.methods.cosmos.environment import DIRECTIONS
from paperrun.methods.cosmos.episode_files import read_episodes
from paperrun.options import Count, Natural, Options, Share, checked

MOVES = len(DIRECTIONS)

_TRANSITIONS_AT_ONCE, _PLANS_AT_ONCE, _SMALLEST_CELL, _RUN = 50, 5, 6, 4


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

    def steps_seen(self, split: str) -> int:
        """How many of an episode's actions have a frame after them."""
        return self.actions[split].shape[1]

    def transitions(self, split: str, episodes: Tensor, times: Tensor) -> Batch:
        (frames, masks), (after, masks_after) = (self.frames(split, episodes, times + own) for own in (0, 1))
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
        frames, masks = (
            own if own is None else own.unflatten(0, (len(numbers), -1)) for own in self.frames(split, *pairs.T)
        )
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
            return {"rollouts": ItemSet(count, at_once, lambda own: self.episodes(split, own), self.eval_limit)}

        # A short run of steps from each episode in turn. Among unrelated boards, even a copy would rank first.
        pairs = torch.cartesian_prod(torch.arange(count), torch.arange(steps))
        pairs = pairs[(pairs[:, 1] // _RUN).argsort(stable=True)]

        def fetch(numbers: list[int]) -> Batch:
            episodes, times = pairs[numbers].T
            return self.transitions(split, episodes, (episodes + times) % steps)

        sets = {
            "transitions": ItemSet(min(self.candidates, count * steps), _TRANSITIONS_AT_ONCE, fetch, self.eval_limit)
        }
        if evaluation == "test":
            sets["plans"] = ItemSet(
                min(self.plans, count), at_once, lambda own: self.episodes(split, own), self.eval_limit
            )
        return {name: own for name, own in sets.items() if own.size}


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
        if not 2 + (composition == "entity") <= self.objects <= len(sprites.SHAPES):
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
        counts = dict(
            zip(SPLITS, (self.train_episodes, self.candidates, max(self.candidates, self.plans)), strict=True)
        )
        self.boards = {
            name: simulate(
                self.composition, self.objects, name, count, self.steps, self.grid, derive_seed(self.seed, name)
            )
            for name, count in counts.items()
        }
        self.actions = {name: own.actions for name, own in self.boards.items()}
        fingerprint = tensor_digest(tensor for own in self.boards.values() for tensor in vars(own).values())[:16]
        self.facts = DataFacts(f"block pushing, {self.composition} compositions", fingerprint, counts, synthetic=True)

    def frames(self, split: str, episodes: Tensor, times: Tensor) -> tuple[Tensor, Tensor | None]:
        own = self.boards[split]
        return sprites.draw(
            own.positions[episodes, times], own.shapes[episodes], own.colours[episodes], self.grid, self.size
        )

    def transitions(self, split: str, episodes: Tensor, times: Tensor) -> Batch:
        own = self.boards[split]
        truth = {
            "shapes": own.shapes[episodes],
            "colours": own.colours[episodes],
            "cells_after": own.positions[episodes, times + 1],
        }
        return super().transitions(split, episodes, times) | truth

    def episodes(self, split: str, numbers: Sequence[int]) -> Batch:
        return super().episodes(split, numbers) | {"ids": self.boards[split].shapes[list(numbers)]}


class EpisodeSplit(Options):
    val: Share
    test: Share
    seed: Natural


class EpisodeFiles(Episodes):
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

    def load(self, stage: Stage) -> None:
        def read(path: str) -> dict[str, Tensor]:
            return read_episodes(
                path, self.read, self.size, self.objects, MOVES * self.ids, is_whole=stage != "predict"
            )

        whole = read(self.path)
        count = len(whole["actions"])
        if stage == "predict":
            self.arrays = {"test": whole}
        else:
            sizes = [
                math.ceil(self.split.val * count),
                0 if self.test_path else max(math.ceil(self.split.test * count), 1),
            ]
            if sum(sizes) >= count + (stage == "test"):
                raise InputError(f"{self.path} has too few episodes ({count}) to keep some for validation and test.")
            parts = torch.randperm(count, generator=generator(self.split.seed)).split([count - sum(sizes), *sizes])
            self.arrays = {
                name: {key: own[part] for key, own in whole.items()} for name, part in zip(SPLITS, parts, strict=True)
            }
            if self.test_path:
                self.arrays["test"] = read(self.test_path)
        self.actions = {name: own["actions"] for name, own in self.arrays.items()}
        fingerprint = tensor_digest(tensor for own in self.arrays.values() for tensor in own.values())[:16]
        self.facts = DataFacts(self.path, fingerprint, {name: len(own) for name, own in self.actions.items()})

    def steps_seen(self, split: str) -> int:
        return self.arrays[split]["frames"].shape[1] - 1

    def frames(self, split: str, episodes: Tensor, times: Tensor) -> tuple[Tensor, Tensor | None]:
        own = self.arrays[split]
        numbers = torch.arange(1, self.objects + 1)[:, None, None]
        return own["frames"][episodes, times] / 255, own["masks"][
            episodes, times, None
        ] == numbers if "masks" in own else None
