"""Checkpoints that load with `weights_only=True` on any hardware.

They hold whole CPU tensors and the step, and none of Lightning's loop state: the step alone decides what
happens next, so the format does not move with Lightning's.
"""

import zipfile
from pathlib import Path
from typing import Any

import torch
from lightning import Trainer
from lightning_utilities.core.apply_func import apply_to_collection
from torch import Tensor
from torch.distributed.tensor import DTensor, distribute_tensor
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR

from paperrun.common.errors import InputError, PaperrunError, first_line
from paperrun.common.files import atomic_file
from paperrun.data.base import DataModule
from paperrun.runner.base import Method
from paperrun.store.formats import FORMAT, check_format

Checkpoint = dict[str, Any]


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


def _whole(state: Any, method: Method) -> Any:
    """`state` with whole CPU tensors on rank 0. Every rank must call this, as it gathers shards."""
    copies: dict[tuple[Any, ...], Tensor] = {}

    def gather(tensor: Tensor) -> Tensor | None:
        if isinstance(tensor, DTensor):
            whole = tensor.full_tensor()
            return whole.cpu() if method.ranks.is_first else None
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


def weights(method: Method, data: DataModule) -> Checkpoint:
    """What evaluation needs."""
    pretrained = method.pretrained_keys()
    state = {key: value for key, value in method.state_dict().items() if key not in pretrained}
    checkpoint = {"format": FORMAT, "step": method.step, "state_dict": _whole(state, method), **data.fitted_state()}
    method.on_save_checkpoint(checkpoint)
    return checkpoint


def restore_weights(method: Method, checkpoint: Checkpoint, path: Path) -> None:
    method.is_trained = True
    method.on_load_checkpoint(checkpoint)
    try:
        missing, unexpected = method.load_state_dict(checkpoint["state_dict"], strict=False)
        unmatched = [*sorted(set(missing) - method.pretrained_keys()), *unexpected]
        problem = f"{len(unmatched)} weights have no counterpart, such as {unmatched[0]}" if unmatched else None
    except RuntimeError as error:
        problem = str(error).splitlines()[-1].strip()
    if problem:
        raise InputError(f"{path} does not fit this model: {problem}\nKeep the model options it was trained with.")


def _optimizers(trainer: Trainer) -> list[Optimizer]:
    """Without the empty stand-in that Lightning gives a method which has none."""
    return [optimizer for optimizer in trainer.optimizers if optimizer.param_groups]


def training_state(trainer: Trainer, method: Method, data: DataModule) -> Checkpoint:
    """What training needs to go on."""
    return weights(method, data) | {
        "optimizer_states": [_whole(optimizer.state_dict(), method) for optimizer in _optimizers(trainer)],
        "lr_schedulers": [config.scheduler.state_dict() for config in trainer.lr_scheduler_configs],
        "precision": trainer.precision_plugin.state_dict(),
        "resume_state": _whole(method.resume_state(), method),
    }


def restore_optimization(trainer: Trainer, checkpoint: Checkpoint) -> None:
    for optimizer, saved in zip(_optimizers(trainer), checkpoint["optimizer_states"], strict=True):
        parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
        for number, moments in saved["state"].items():
            if isinstance(sharded := parameters[number], DTensor):
                for name, moment in moments.items():
                    if isinstance(moment, Tensor) and moment.shape == sharded.shape:
                        moments[name] = distribute_tensor(moment, sharded.device_mesh, sharded.placements)
        optimizer.load_state_dict(saved)
    for config, saved in zip(trainer.lr_scheduler_configs, checkpoint["lr_schedulers"], strict=True):
        scheduler = config.scheduler
        scheduler.load_state_dict(saved)
        if isinstance(scheduler, LambdaLR):
            # An extended run has a longer schedule; the stored rate is the old one's last, often zero.
            groups = scheduler.optimizer.param_groups
            for group, base, factor in zip(groups, scheduler.base_lrs, scheduler.lr_lambdas, strict=True):
                group["lr"] = base * factor(scheduler.last_epoch)
    if checkpoint["precision"]:
        trainer.precision_plugin.load_state_dict(checkpoint["precision"])
