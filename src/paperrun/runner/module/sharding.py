"""Shards a method's weights over its processes, each of which reads only its own part of them."""

# This callback is given only to a `Method`.
# mypy: disable-error-code="override, assignment"

from functools import partial
from typing import TYPE_CHECKING, Any

import torch
import torch.distributed as dist
from lightning import Callback, Trainer
from lightning_utilities.core.apply_func import apply_to_collection
from torch import Tensor, nn
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.tensor import DTensor

from paperrun.common.precision import defer_cast, final_dtype
from paperrun.runner.processes.ranks import Ranks

if TYPE_CHECKING:
    from paperrun.runner.base import Method


def _part(whole: Tensor, rank: int, size: int) -> Tensor:
    """The rows that FSDP gives to `rank`. The last ranks may get fewer, or none."""
    rows = -(-len(whole) // size)
    return whole[rank * rows : (rank + 1) * rows]


@torch.no_grad()
def read_shard(whole: Tensor, into: DTensor) -> DTensor:
    into.to_local().copy_(_part(whole, into.device_mesh.get_local_rank(), into.device_mesh.size()))
    return into


def _inputs_in_bfloat16(unit: nn.Module, *inputs: Any) -> Any:
    """Before torch 2.13, FSDP's own cast is skipped when activation checkpointing runs a unit again."""
    return apply_to_collection(inputs, Tensor, lambda one: one.bfloat16() if one.is_floating_point() else one)


def shard_for_training(method: "Method", mesh: DeviceMesh, device: torch.device, *, in_bfloat16: bool) -> None:
    """FSDP is applied on the meta device, so that no process holds or reads a whole layer."""
    from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard

    sources = {}
    for name, weight in method.named_parameters():
        sources[name] = nn.Parameter(torch.empty_like(weight, dtype=final_dtype(weight), device="meta"))
        sources[name].requires_grad_(weight.requires_grad)
        # In place, so that tied weights stay one.
        torch.utils.swap_tensors(weight, sources[name])
    buffers = dict(method.named_buffers(remove_duplicate=False))
    *inner, outermost = method.shard_units()
    mixed = MixedPrecisionPolicy(torch.bfloat16, reduce_dtype=torch.float32, cast_forward_inputs=False)
    for unit in inner:
        fully_shard(unit, mesh=mesh, mp_policy=mixed if in_bfloat16 else MixedPrecisionPolicy())
        if in_bfloat16:
            unit.register_forward_pre_hook(_inputs_in_bfloat16, with_kwargs=True)
    # It holds a language model's head, which scores in float32.
    fully_shard(outermost, mesh=mesh)
    method.to_empty(device=device)
    for name, values in buffers.items():
        method.get_buffer(name).copy_(values)
    for name, source in sources.items():
        read_shard(source, method.get_parameter(name))  # type: ignore[arg-type]


class _SpreadWeight:
    """A weight that is empty except between `gather` and `release`."""

    def __init__(self, weight: nn.Parameter, ranks: Ranks, device: torch.device) -> None:
        self.weight = weight
        self.whole = weight.data
        self.processes = ranks.size
        own = _part(self.whole.flatten(), ranks.rank, ranks.size).to(device, final_dtype(weight))
        missing = -(-self.whole.numel() // ranks.size) - len(own)
        self.part = nn.functional.pad(own, (0, missing)) if missing else own
        defer_cast(weight, own.dtype)
        self.release()

    def gather(self) -> None:
        joined = self.part.new_empty(len(self.part) * self.processes)
        dist.all_gather(list(joined.chunk(self.processes)), self.part)
        self.weight.data = joined[: self.whole.numel()].view(self.whole.shape)

    def release(self) -> None:
        self.weight.data = self.part.new_empty(0)


class ShardedEvaluation(Callback):
    """Each process evaluates its own items, and gathers an inner unit's weights for as long as that unit runs.

    FSDP needs every process to make the same calls, which texts of different lengths do not. Here the processes agree
    on each unit to gather, and one that has finished its batch goes on serving its shards.
    """

    def setup(self, trainer: Trainer, method: "Method", stage: str) -> None:
        self.ranks, device = method.ranks, trainer.strategy.root_device
        units = method.shard_units()[:-1]
        self.units = [[_SpreadWeight(weight, self.ranks, device) for weight in unit.parameters()] for unit in units]
        for weight in method.parameters():
            weight.data = weight.data.to(device, final_dtype(weight))
        self.hooks = []
        for number, unit in enumerate(units, 1):
            self.hooks.append(unit.register_forward_pre_hook(partial(self._gather, number)))
            self.hooks.append(unit.register_forward_hook(partial(self._release, number)))

    def _gather(self, wanted: int, *_: Any) -> None:
        """Units count from 1. With 0, it returns once no process wants any."""
        while number := self.ranks.largest(wanted)[0]:
            for weight in self.units[number - 1]:
                weight.gather()
            if number == wanted:
                return
            self._release(number)

    def _release(self, number: int, *_: Any) -> None:
        for weight in self.units[number - 1]:
            weight.release()

    def on_test_batch_end(self, trainer: Trainer, method: "Method", *_: Any) -> None:
        self._gather(0)

    on_predict_batch_end = on_test_batch_end

    def teardown(self, trainer: Trainer, method: "Method", stage: str) -> None:
        """The module is whole again, with its weights in their files, for the first process to export."""
        for hook in self.hooks:
            hook.remove()
        for spread in (weight for unit in self.units for weight in unit):
            spread.weight.data = spread.whole
