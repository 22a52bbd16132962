"""The datamodule that every data set extends."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal, Self

import torch
from lightning import LightningDataModule
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.common.seeding import generator, reseed
from paperrun.configs.constructors import Configured, DirectCall
from paperrun.data.loaders import Batches, Epochs
from paperrun.data.splitting.holdout import Holdout

Batch = dict[str, Any]
Stage = Literal["fit", "test", "predict"]
Evaluation = Literal["val", "test", "predict"]
BatchKey = tuple[str, int]


@dataclass
class DataFacts:
    """What a result records about its data."""

    source: str
    # A digest of the content as it was understood, the same for every way of saving it.
    fingerprint: str
    sizes: dict[str, int]
    synthetic: bool = False
    # Set if this is a local copy that differs from the official release; says how.
    subset: str | None = None


@dataclass(frozen=True)
class ItemSet:
    """Items to evaluate. `fetch` maps item numbers in [0, size) to a batch."""

    size: int
    batch_size: int
    fetch: Callable[[list[int]], Batch]
    # Use only this many items, evenly spaced.
    limit: int | None = None

    @property
    def used(self) -> int:
        return min(self.size, self.limit or self.size)

    @property
    def num_batches(self) -> int:
        return -(-self.used // self.batch_size)

    def indices(self, number: int) -> list[int]:
        start = number * self.batch_size
        return [i * self.size // self.used for i in range(start, min(start + self.batch_size, self.used))]


@dataclass
class BatchPlan:
    """Which batches this process loads next."""

    seed: int = 0
    rank: int = 0
    world_size: int = 1
    # The run's own, for data that a model has to generate.
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    # The next one to load, and how many make an epoch, if that is not one pass over the data.
    step: int = 0
    epoch_steps: int | None = None
    # A step's batch is cut into `num_parts` equal parts, of which this process loads `parts`.
    parts: range = range(1)
    num_parts: int = 1
    # Evaluation batches that an earlier attempt finished.
    done: set[BatchKey] = field(default_factory=set)


class DataModule(LightningDataModule, metaclass=Configured):
    """Batch t is a pure function of (seed, t), which is what makes resumed and multi-process runs exact.

    A subclass checks its arguments in the constructor, reads in `load`, and implements `train_size`,
    `fetch_train` and `item_sets`. Global generators are seeded before each fetch, so it may draw from them.
    """

    config_group = "data"
    # Set by `Configured`.
    config_section: dict[str, Any]
    known_numbers: dict[str, Any]
    direct_call: DirectCall | None = None
    # The module that it was last loaded for, which may have changed it.
    loaded_for: object = None
    facts: DataFacts
    # The user's own file, glob or folder, where the subclass takes one.
    path: str | None = None
    # Whether the rows are items to predict, which have no labels and no splits.
    has_only_items = False

    def __init__(self, *, batch_size: int, eval_limit: int | None, num_workers: int) -> None:
        super().__init__()
        self.batch_size = batch_size
        self.eval_limit = eval_limit
        self.num_workers = num_workers
        self.plan = BatchPlan()
        self.holdout_rules = Holdout()

    def __getstate__(self) -> dict[str, Any]:
        # What the stored weights had seen is asked for only while the data is loaded.
        return vars(self) | {"trainer": None, "holdout_rules": replace(self.holdout_rules, seen_before=None)}

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A copy of a module, such as a moving average of it, shares the data."""
        return self

    def setup(self, stage: str) -> None:
        """For Lightning modules of any other kind. A `Method` loads its data itself, to suit its weights."""
        trainer = self.trainer
        if trainer and isinstance(type(trainer.lightning_module), Configured):
            return
        if not hasattr(self, "facts"):
            self.holdout_rules = Holdout(self.config_section.get("identical_rows"))
            self.load("predict" if stage == "predict" else "fit")
        if trainer:
            self.plan.rank, self.plan.world_size = trainer.global_rank, trainer.world_size
            self.share_batches(trainer.global_rank, trainer.world_size, trainer.accumulate_grad_batches)

    def load(self, stage: Stage) -> None:
        """A subclass goes on to find and read the data, and sets `facts`. Runs in every process."""
        self.stage = stage
        self.has_only_items = stage == "predict" and self.names_own_files

    @property
    def names_own_files(self) -> bool:
        return bool(self.path)

    @property
    def item_limit(self) -> int | None:
        """How many items of a set are evaluated. Items to predict are never thinned out."""
        return None if self.has_only_items else self.eval_limit

    def recorded_sizes(self, split_sizes: dict[str, int]) -> dict[str, int]:
        """For `facts`. Items to predict are held as the test split."""
        return {"items": split_sizes["test"]} if self.has_only_items else split_sizes

    def fitted_state(self) -> dict[str, Any]:
        """What was fitted to the training split, such as scales and class numbers. Every checkpoint holds it."""
        return {}

    def restore_fitted(self, checkpoint: dict[str, Any]) -> None:
        """Code the data as the weights in `checkpoint` expect it. Called after `load`, and before `Method.build`."""

    def train_size(self) -> int:
        raise NotImplementedError

    def fetch_train(self, indices: Tensor) -> Batch:
        raise NotImplementedError

    def item_sets(self, evaluation: Evaluation) -> dict[str, ItemSet]:
        """The named sets of items that `evaluation` goes through; {} if there are none."""
        raise NotImplementedError

    def train_indices(self, step: int) -> Tensor:
        """The step's global batch, (batch_size,): the next stretch of an endless run of shuffled epochs."""
        size = self.train_size()
        start, stop = step * self.batch_size, (step + 1) * self.batch_size
        pieces = [
            _shuffled(self.plan.seed, epoch, size)[max(start - epoch * size, 0) : stop - epoch * size]
            for epoch in range(start // size, (stop - 1) // size + 1)
        ]
        return torch.cat(pieces)

    def train_batch(self, step: int, part: int, num_parts: int) -> Batch:
        """One process's micro-batch. Override it where batches are generated rather than drawn."""
        return self.fetch_train(self.train_indices(step).chunk(num_parts)[part])

    @property
    def steps_per_pass(self) -> int:
        return -(-self.train_size() // self.batch_size)

    def share_batches(self, rank: int, processes: int, micro_batches: int) -> None:
        """Cut each global batch among the processes, and again for accumulation."""
        parts = processes * micro_batches
        if self.batch_size % parts:
            raise InputError(
                f"data.batch_size={self.batch_size} is the global batch, and cannot be cut into {parts} equal parts "
                f"({processes} processes x trainer.accumulate_grad_batches={micro_batches}). Use a multiple of {parts}."
            )
        self.plan.parts, self.plan.num_parts = range(rank * micro_batches, (rank + 1) * micro_batches), parts

    def train_dataloader(self) -> Epochs:
        plan = self.plan
        length = (self.steps_per_pass if plan.epoch_steps is None else plan.epoch_steps) * len(plan.parts)

        def epoch() -> Iterator[Batch]:
            first = plan.step

            def load(position: int) -> Batch:
                step, part = first + position // len(plan.parts), plan.parts[position % len(plan.parts)]
                reseed(plan.seed, "fetch", step, part)
                return self.train_batch(step, part, plan.num_parts)

            for count, batch in enumerate(Batches(load, length, self.num_workers), 1):
                plan.step = first + count // len(plan.parts)
                yield batch

        return Epochs(epoch, length)

    def evaluation_loader(self, evaluation: Evaluation) -> Batches:
        """Batches do not depend on the number of processes, which only decides who runs which.

        Every process gets equally many of each set, so that collectives line up. Outputs are kept
        by (`set`, `number`), so a batch that is repeated to fill a round counts once.
        """
        plan, sets = self.plan, self.item_sets(evaluation)
        keys: list[BatchKey] = []
        for name, items in sets.items():
            todo = [(name, n) for n in range(items.num_batches) if (name, n) not in plan.done]
            todo += todo[-1:] * (-len(todo) % plan.world_size)
            keys += todo[plan.rank :: plan.world_size]

        def load(position: int) -> Batch:
            name, number = keys[position]
            indices = sets[name].indices(number)
            reseed(plan.seed, "fetch", evaluation, name, number)
            return {**sets[name].fetch(indices), "set": name, "number": number, "index": indices}

        return Batches(load, len(keys), self.num_workers)

    def val_dataloader(self) -> Batches:
        return self.evaluation_loader("val")

    def test_dataloader(self) -> Batches:
        return self.evaluation_loader("test")

    def predict_dataloader(self) -> Batches:
        return self.evaluation_loader("predict")


@lru_cache(maxsize=2)
def _shuffled(seed: int, epoch: int, size: int) -> Tensor:
    return torch.randperm(size, generator=generator(seed, "order", epoch))


def tensor_digest(tensors: Iterable[Tensor]) -> str:
    digest = hashlib.sha256()
    for tensor in tensors:
        digest.update(str(tuple(tensor.shape)).encode())
        digest.update(tensor.contiguous().flatten().numpy().data)
    return digest.hexdigest()
