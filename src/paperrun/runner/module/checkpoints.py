"""Checkpoints that load with `weights_only=True` on any hardware.

They hold whole CPU tensors and the step, and none of Lightning's loop state: the step alone decides what
happens next, so the format does not move with Lightning's.
"""

import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from lightning_utilities.core.apply_func import apply_to_collection
from torch import Tensor
from torch.distributed.tensor import DTensor

from paperrun.common.errors import InputError, PaperrunError, first_line
from paperrun.common.files import atomic_file
from paperrun.data.base import DataModule
from paperrun.store.formats import FORMAT, check_format

if TYPE_CHECKING:
    from paperrun.runner.base import Method

Checkpoint = dict[str, Any]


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


def load(path: Path, remedy: str = "Restore it from a backup.") -> Checkpoint:
    try:
        # torch.load does not look at the archive's checksums, so a flipped bit would pass.
        with zipfile.ZipFile(path) as archive:
            if member := archive.testzip():
                raise ValueError(f"wrong checksum in {member}")
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:
        raise InputError(f"The checkpoint {path} is damaged ({first_line(error)}). {remedy}") from error
    check_format(checkpoint, path)
    return checkpoint


def whole(state: Any, method: "Method") -> Any:
    """`state` with whole CPU tensors on rank 0. Every rank must call this, as it gathers shards."""
    copies: dict[tuple[Any, ...], Tensor] = {}

    def gather(tensor: Tensor) -> Tensor | None:
        if isinstance(tensor, DTensor):
            full = tensor.full_tensor()
            return full.cpu() if method.ranks.is_first else None
        if not method.ranks.is_first:
            return None
        if tensor.is_cpu:
            return tensor
        # Tied weights stay one tensor, and are stored once.
        key = (tensor.data_ptr(), tensor.shape, tensor.stride(), tensor.dtype)
        if key not in copies:
            copies[key] = tensor.cpu()
        return copies[key]

    return apply_to_collection(state, Tensor, gather)


def weights(method: "Method", data: DataModule, state: dict[str, Any]) -> Checkpoint:
    """What evaluation needs. `state` is the method's `state_dict`, or what callbacks have made of it."""
    pretrained = method.pretrained_keys()
    state = {key: value for key, value in state.items() if key not in pretrained}
    checkpoint = {"format": FORMAT, "step": method.step, "state_dict": whole(state, method), **data.fitted_state()}
    method.on_save_checkpoint(checkpoint)
    return checkpoint


def restore_weights(method: "Method", checkpoint: Checkpoint, path: Path | str) -> None:
    method.is_trained = True
    method.on_load_checkpoint(checkpoint)
    try:
        missing, unexpected = method.load_state_dict(checkpoint["state_dict"], strict=False)
        unmatched = [*sorted(set(missing) - method.pretrained_keys()), *unexpected]
        problem = None
        if unmatched and method.strict_loading:
            problem = f"{len(unmatched)} weights have no counterpart, such as {unmatched[0]}"
    except RuntimeError as error:
        problem = str(error).splitlines()[-1].strip()
    if problem:
        raise UnfitWeights(f"{path} does not fit this model: {problem}\nKeep the model options it was trained with.")
