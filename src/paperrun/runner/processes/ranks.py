"""The processes of one run, and the few things they tell each other outside Lightning's strategy."""

import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self, TypeVar

import torch
import torch.distributed as dist
from lightning import Trainer
from torch import Tensor

from paperrun.common.errors import PaperrunError
from paperrun.runner.processes.cluster import launched_ranks

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")

# The others wait while rank 0 scores or exports. A rank that dies closes its sockets, which ends the wait.
_CONTROL_TIMEOUT = timedelta(hours=12)


@functools.lru_cache(maxsize=1)
def _control_group(world: Any) -> Any:
    return dist.new_group(backend="gloo", timeout=_CONTROL_TIMEOUT)


@dataclass(frozen=True)
class Ranks:
    """With one process, every method does the obvious local thing."""

    rank: int = 0
    size: int = 1
    local_rank: int = 0
    local_size: int = 1
    # A gloo group, so that flags and objects never touch the GPU.
    group: Any = None

    @classmethod
    def connect(cls, *, gpu: bool) -> Self:
        """Join the processes that torchrun, SLURM or paperrun started, if there are any."""
        launched = launched_ranks()
        if launched is None or launched.size == 1:
            return cls()
        if "MASTER_ADDR" not in os.environ or "MASTER_PORT" not in os.environ:
            from lightning.pytorch.plugins.environments import SLURMEnvironment

            slurm = SLURMEnvironment(auto_requeue=False)
            os.environ.update(MASTER_ADDR=slurm.main_address, MASTER_PORT=str(slurm.main_port))
        os.environ.update(launched.environment())
        if gpu:
            torch.cuda.set_device(launched.local_rank)
        dist.init_process_group("nccl" if gpu else "gloo")
        group = _control_group(dist.group.WORLD)
        return cls(launched.rank, launched.size, launched.local_rank, launched.local_size, group)

    @classmethod
    def of_trainer(cls, trainer: Trainer) -> Self:
        """Those that Lightning has connected."""
        if trainer.world_size == 1:
            return cls()
        group = _control_group(dist.group.WORLD)
        return cls(trainer.global_rank, trainer.world_size, trainer.local_rank, trainer.num_devices, group)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def disconnect(self) -> None:
        if self.size > 1:
            dist.barrier(self.group)
            dist.destroy_process_group()

    @property
    def is_first(self) -> bool:
        return self.rank == 0

    def on_first(self, work: Callable[[], _Value]) -> _Value:
        """Run `work` on rank 0, and give every rank its result or its error."""
        if self.size == 1:
            return work()
        outcome: list[Any] = [None]
        if self.is_first:
            try:
                outcome[0] = work()
            except PaperrunError as error:
                outcome[0] = error
        dist.broadcast_object_list(outcome, src=0, group=self.group)
        if isinstance(outcome[0], PaperrunError):
            raise outcome[0]
        return outcome[0]

    def gather(self, value: _Value) -> list[_Value]:
        """Every rank's value, on every rank."""
        if self.size == 1:
            return [value]
        values: list[Any] = [None] * self.size
        dist.all_gather_object(values, value, group=self.group)
        return values

    def map(self, work: Callable[[_Item], _Value], items: Sequence[_Item]) -> list[_Value]:
        """[work(item) for item in items], with the items shared out. `work` must seed itself by item."""
        shares = self.gather([work(item) for item in items[self.rank :: self.size]])
        return [shares[i % self.size][i // self.size] for i in range(len(items))]

    def largest(self, *numbers: int) -> list[int]:
        """The maximum of each number over the ranks."""
        if self.size == 1:
            return list(numbers)
        packed = torch.tensor(numbers)
        dist.all_reduce(packed, dist.ReduceOp.MAX, group=self.group)
        return packed.tolist()

    def mean(self, values: Tensor) -> Tensor:
        """The mean over the ranks of a CPU tensor."""
        if self.size > 1:
            dist.all_reduce(values, group=self.group)
        return values / self.size
