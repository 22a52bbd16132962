"""What a run's checkpoints hold of its Trainer: optimisers, schedulers and callbacks."""

from copy import deepcopy

import torch
from lightning import Callback, Trainer
from torch import Tensor
from torch.distributed.tensor import DTensor
from torch.optim import Optimizer

from paperrun.data.base import DataModule
from paperrun.runner.base import Method
from paperrun.runner.module.checkpoints import Checkpoint, on_host, weights
from paperrun.runner.module.sharding import read_shard


def _optimizers(trainer: Trainer) -> list[Optimizer]:
    """Without the empty stand-in that Lightning gives a method which has none."""
    return [optimizer for optimizer in trainer.optimizers if optimizer.param_groups]


def _chosen_callbacks(trainer: Trainer) -> list[Callback]:
    callbacks: list[Callback] = trainer.callbacks  # type: ignore[attr-defined]
    return [callback for callback in callbacks if not type(callback).__module__.startswith("paperrun.runner.")]


def _as_callbacks_save(trainer: Trainer, method: Method) -> Checkpoint:
    """A moving average, for one, puts its own weights in the place of the method's."""
    callbacks = _chosen_callbacks(trainer)
    states = {callback.state_key: callback.state_dict() for callback in callbacks}
    saved = {"state_dict": method.state_dict(keep_vars=True), "callbacks": states}
    for callback in callbacks:
        callback.on_save_checkpoint(trainer, method, saved)
    return saved


def best_state(trainer: Trainer, method: Method, data: DataModule) -> Checkpoint:
    return weights(method, data, _as_callbacks_save(trainer, method)["state_dict"])


def last_state(trainer: Trainer, method: Method, data: DataModule) -> Checkpoint:
    """What training needs to go on. Sharded tensors stay with their processes."""
    saved = _as_callbacks_save(trainer, method)
    checkpoint = weights(method, data, saved.pop("state_dict"), gather=False)
    rest = {
        "optimizer_states": [optimizer.state_dict() for optimizer in _optimizers(trainer)],
        "lr_schedulers": [config.scheduler.state_dict() for config in trainer.lr_scheduler_configs],
        "precision": trainer.precision_plugin.state_dict(),
        "resume_state": method.resume_state(),
    }
    return checkpoint | on_host(rest | ({"of_callbacks": saved} if saved["callbacks"] else {}), method, gather=False)


def restore_callbacks(trainer: Trainer, method: Method, checkpoint: Checkpoint) -> None:
    if "of_callbacks" in checkpoint:
        saved = checkpoint["of_callbacks"] | {"state_dict": method.state_dict() | checkpoint["state_dict"]}
        for callback in _chosen_callbacks(trainer):
            callback.on_load_checkpoint(trainer, method, saved)
            if state := saved["callbacks"].get(callback.state_key):
                callback.load_state_dict(deepcopy(state))


def restore_optimization(trainer: Trainer, checkpoint: Checkpoint) -> None:
    for optimizer, saved in zip(_optimizers(trainer), checkpoint["optimizer_states"], strict=True):
        parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
        for number, moments in saved["state"].items():
            if isinstance(sharded := parameters[number], DTensor):
                for name, moment in moments.items():
                    if type(moment) is Tensor and moment.shape == sharded.shape:
                        moments[name] = read_shard(moment, torch.empty_like(sharded))  # type: ignore[arg-type]
        optimizer.load_state_dict(saved)
    for config, saved in zip(trainer.lr_scheduler_configs, checkpoint["lr_schedulers"], strict=True):
        config.scheduler.load_state_dict(saved)
    if checkpoint["precision"]:
        trainer.precision_plugin.load_state_dict(checkpoint["precision"])
