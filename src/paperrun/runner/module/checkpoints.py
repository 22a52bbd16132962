"""Checkpoints that load with `weights_only=True` on any hardware.

They hold CPU tensors and the step, and none of Lightning's loop state: the step alone decides what
happens next, so the format does not move with Lightning's.
"""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from lightning_utilities.core.apply_func import apply_to_collection
from torch import Tensor
from torch.distributed.tensor import DTensor

from paperrun.common.errors import InputError, PaperrunError, first_line
from paperrun.common.files import atomic_file
from paperrun.common.precision import defer_cast, final_dtype
from paperrun.data.base import DataModule
from paperrun.runner.processes.ranks import Ranks
from paperrun.store.formats import FORMAT, check_format

if TYPE_CHECKING:
    from paperrun.runner.base import Method

Checkpoint = dict[str, Any]
# In the place of the `state_dict` of a `last.ckpt` whose weights are those of the `best.ckpt` beside it.
IN_BEST = "state_dict_in_best"


class UnfitWeights(InputError):
    """The networks are not those that the weights were trained in."""


def save(checkpoint: Checkpoint, path: Path) -> None:
    with atomic_file(path) as file:
        torch.save(checkpoint, file)
        file.flush()
        # Found now, this costs a minute. Found on resume, it costs the run.
        if unsafe := torch.serialization.get_unsafe_globals_in_checkpoint(file.name):
            raise PaperrunError(
                f"{path.name} would hold {', '.join(unsafe)}, which cannot be loaded safely. "
                "A method may store only tensors, numbers, strings, lists and dicts."
            )


def load(path: Path, remedy: str = "Restore it from a backup.", *, mapped_by: Ranks | None = None) -> Checkpoint:
    """With `mapped_by`, the first of those processes checks the file, and each reads only what it goes on to use."""

    def check() -> None:
        # torch.load does not look at the archive's checksums, so a flipped bit would pass.
        with _reading(path, remedy), zipfile.ZipFile(path) as archive:
            if member := archive.testzip():
                raise ValueError(f"wrong checksum in {member}")

    (mapped_by or Ranks()).on_first(check)
    with _reading(path, remedy):
        checkpoint = torch.load(path, map_location="cpu", weights_only=True, mmap=mapped_by is not None)
    check_format(checkpoint, path)
    if path.name != "best.ckpt" and checkpoint.pop(IN_BEST, False):
        best = load(path.with_name("best.ckpt"), remedy, mapped_by=mapped_by)
        if best["step"] != checkpoint["step"]:
            raise InputError(f"The best.ckpt beside {path} no longer has its weights. {remedy}")
        checkpoint["state_dict"] = best["state_dict"]
    return checkpoint


@contextmanager
def _reading(path: Path, remedy: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise InputError(f"The checkpoint {path} is damaged ({first_line(error)}). {remedy}") from error


def on_host(state: Any, method: "Method", *, gather: bool) -> Any:
    """`state` with CPU tensors on rank 0. Sharded ones stay as they are, unless every rank comes to `gather` them."""
    copies: dict[Any, Tensor | None] = {}

    def copy(tensor: Tensor) -> Tensor | None:
        is_sharded = isinstance(tensor, DTensor)
        if is_sharded and not gather:
            return tensor
        # Tied weights stay one tensor, and are stored once.
        key = id(tensor) if is_sharded else (tensor.data_ptr(), tensor.shape, tensor.stride(), tensor.dtype)
        if key not in copies:
            whole: Any = tensor.detach()
            whole = whole.full_tensor() if is_sharded else whole
            copies[key] = whole.cpu() if method.ranks.is_first else None
        return copies[key]

    return apply_to_collection(state, Tensor, copy)


def weights(method: "Method", data: DataModule, state: dict[str, Any], *, gather: bool = True) -> Checkpoint:
    """What evaluation needs. `state` is the method's `state_dict`, or what callbacks have made of it."""
    pretrained = method.pretrained_keys()
    state = on_host({key: value for key, value in state.items() if key not in pretrained}, method, gather=gather)
    checkpoint = {"format": FORMAT, "step": method.step, "state_dict": state, **data.fitted_state()}
    method.on_save_checkpoint(checkpoint)
    return checkpoint


def _adopted(method: "Method", state: dict[str, Any]) -> dict[str, Any]:
    """Weights become the stored tensors, which may be mapped, and loading the result copies each onto itself.

    A meta tensor stands for one in the shards' files, which are read once the module is sharded.
    """
    fitting = {
        key: weight
        for key, weight in method.named_parameters(remove_duplicate=False)
        if key in state and state[key].shape == weight.shape
    }
    for key, weight in fitting.items():
        if not state[key].is_meta:
            defer_cast(weight, final_dtype(weight))
            weight.data = state[key]
    return state | fitting


def restore_weights(method: "Method", checkpoint: Checkpoint, path: Path | str) -> None:
    method.is_trained = True
    method.on_load_checkpoint(checkpoint)
    try:
        state = _adopted(method, checkpoint["state_dict"]) if method.is_sharded else checkpoint["state_dict"]
        missing, unexpected = method.load_state_dict(state, strict=False)
        unmatched = [*sorted(set(missing) - method.pretrained_keys()), *unexpected]
        problem = None
        if unmatched and method.strict_loading:
            problem = f"{len(unmatched)} weights have no counterpart, such as {unmatched[0]}"
    except RuntimeError as error:
        problem = str(error).splitlines()[-1].strip()
    if problem:
        raise UnfitWeights(f"{path} does not fit this model: {problem}\nKeep the model options it was trained with.")
