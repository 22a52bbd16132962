"""Applies the config groups `optimizer`, `scheduler` and `callbacks`, and `trainer.compile`, to any method."""

# These callbacks are given only to a `Method`.
# mypy: disable-error-code="override"

import inspect
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import torch
from lightning import Callback, Trainer
from lightning.pytorch.callbacks import StochasticWeightAveraging, WeightAveraging
from lightning.pytorch.utilities.exceptions import MisconfigurationException
from lightning.pytorch.utilities.types import LRSchedulerConfig
from pydantic import ValidationError
from torch import nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR, LRScheduler, ReduceLROnPlateau

from paperrun.common.errors import InputError, first_line
from paperrun.options import explain
from paperrun.runner.config.targets import build, locate
from paperrun.store.identity import Config

if TYPE_CHECKING:
    from paperrun.runner.base import Method

# The names under which schedulers ask for the length of training.
_LENGTHS = ("total_steps", "T_max", "total_iters")


class Recipe(Callback):
    def setup(self, trainer: Trainer, method: "Method", stage: str) -> None:
        if stage == "fit":
            _refuse_averaging(method, trainer.callbacks)  # type: ignore[attr-defined]

    def on_fit_start(self, trainer: Trainer, method: "Method") -> None:
        config, strategy = method.run_state.config, trainer.strategy
        if (config.get("optimizer") or config.get("scheduler")) and not trainer.optimizers[0].param_groups:
            raise InputError(
                f"method={method.config_section['name']} has no optimiser, so there is no recipe to change."
            )
        if config.get("optimizer"):
            replaced = {old: _optimizer(config, old) for old in trainer.optimizers}
            trainer.optimizers = list(replaced.values())
            for schedule in [] if config.get("scheduler") else strategy.lr_scheduler_configs:
                schedule.scheduler = _moved(schedule.scheduler, replaced[schedule.scheduler.optimizer])
        if config.get("scheduler"):
            strategy.lr_scheduler_configs = [_schedule(config, one, method.total_steps) for one in trainer.optimizers]
        for schedule in strategy.lr_scheduler_configs:
            if isinstance(schedule.scheduler, ReduceLROnPlateau):
                # It is stepped after each validation, wherever in an epoch that falls, and not by Lightning.
                schedule.frequency = sys.maxsize
        if mode := config["trainer"].get("compile"):
            # Otherwise a network of torch's own layers alone, such as a `Sequential`, is passed over.
            with torch._dynamo.config.patch(wrap_top_frame=True):
                for network in _networks(method):
                    network.compile(mode=None if mode is True else mode)

    def on_train_batch_end(self, trainer: Trainer, method: "Method", *_: Any) -> None:
        if method.run_state.config.get("scheduler") and not method.automatic_optimization:
            for schedule in trainer.lr_scheduler_configs:
                if not isinstance(schedule.scheduler, ReduceLROnPlateau):
                    schedule.scheduler.step()

    def on_validation_end(self, trainer: Trainer, method: "Method") -> None:
        if trainer.state.fn == "fit" and not trainer.sanity_checking:
            for schedule in trainer.lr_scheduler_configs:
                if isinstance(schedule.scheduler, ReduceLROnPlateau) and schedule.monitor:
                    schedule.scheduler.step(float(trainer.callback_metrics[schedule.monitor]))


def check(config: Config, method: "Method") -> None:
    """Refuse a wrong choice or option before anything is read."""
    chosen = [group for group in ("optimizer", "scheduler", "callbacks") if config.get(group)]
    if chosen and not method.trains:
        raise InputError(f"method={method.config_section['name']} trains nothing. Leave out {' and '.join(chosen)}.")
    optimizer: Optimizer = torch.optim.Adam([nn.Parameter(torch.zeros(1, 1))])
    if config.get("optimizer"):
        optimizer = _optimizer(config, optimizer)
    if config.get("scheduler"):
        _schedule(config, optimizer, 100)
    _refuse_averaging(method, made := callbacks(config))
    if config["trainer"]["strategy"] == "fsdp" and any(isinstance(callback, WeightAveraging) for callback in made):
        raise InputError("A callback cannot average sharded weights. Use hardware=ddp, or leave it out.")
    if any(isinstance(callback, StochasticWeightAveraging) for callback in made):
        raise InputError("StochasticWeightAveraging needs the max_epochs of your own Trainer. Or use callbacks=ema.")


def _refuse_averaging(method: "Method", chosen: list[Callback]) -> None:
    """What such a method scores is not the weights that a callback sees."""
    has_own_optimizers = "optimizer" in method.config_section.get("about", {}).get("unsupported", {})
    if has_own_optimizers and any(isinstance(one, WeightAveraging | StochasticWeightAveraging) for one in chosen):
        raise InputError(
            f"method={method.config_section['name']} trains with optimisers of its own, so a callback cannot average "
            "its weights."
        )


def clipping(method: "Method") -> float | None:
    """The Trainer's limit on the gradient's norm, or else the recipe's."""
    own = method.trainer.gradient_clip_val
    return method.run_state.config["trainer"]["gradient_clip_val"] if own is None else own


def callbacks(config: Config) -> list[Callback]:
    sections = {f"callbacks.{name}": node for name, node in (config.get("callbacks") or {}).items() if node}
    return [_make(Callback, key, node, **_watching(config, key, node)) for key, node in sections.items()]


def _make(kind: type, key: str, node: Config, *arguments: Any, **defaults: Any) -> Any:
    """Options that are null are left to `defaults`, and of those, only what the constructor takes is given."""
    constructor = locate(node["_target_"])
    accepted = inspect.signature(constructor).parameters
    options = {name: value for name, value in defaults.items() if name in accepted}
    options |= build({name: value for name, value in node.items() if name != "_target_" and value is not None}, key)
    try:
        made = constructor(*arguments, **options)
    except ValidationError as error:
        raise explain(error, key) from error
    except (TypeError, ValueError, MisconfigurationException) as error:
        raise InputError(f"{key}: {first_line(error)}") from error
    if not isinstance(made, kind):
        raise InputError(f"{key}._target_ must be a kind of {kind.__name__}, and {node['_target_']} is not.")
    return made


def _watching(config: Config, key: str, node: Config) -> Config:
    """The metric and its direction, for whatever takes a `monitor` or a `mode`."""
    parameters = inspect.signature(locate(node["_target_"])).parameters
    if "patience" not in parameters and "monitor" not in parameters:
        return {}
    if not (monitor := node.get("monitor") or config["monitor"]):
        if "patience" in parameters:
            raise InputError(f"{key} needs a validation metric to watch. Set monitor=val/NAME.")
        return {}
    if not str(monitor).startswith("val/"):
        raise InputError(f"{key}.monitor={monitor}: choose a val/ metric.")
    better = config["method"].get("about", {}).get("better", {})
    return {"monitor": monitor, "mode": better.get(monitor.partition("/")[2], "min")}


def _optimizer(config: Config, old: Optimizer) -> Optimizer:
    """With the groups, rates and weight decay of `old`. A new rate or decay scales all groups alike."""
    node, first = config["optimizer"], old.param_groups[0]
    groups = []
    for group in old.param_groups:
        rate, decay = group.get("initial_lr", group["lr"]), group.get("weight_decay", 0.0)
        if node.get("lr") is not None:
            rate = node["lr"] * (rate / first.get("initial_lr", first["lr"]))
        # A recipe exempts biases and norms by a group without decay.
        if node.get("weight_decay") is not None and (decay or not first.get("weight_decay")):
            decay = node["weight_decay"]
        groups.append({"params": group["params"], "lr": rate, "weight_decay": decay})
    return _make(Optimizer, "optimizer", node, groups)


def _moved(scheduler: Any, optimizer: Optimizer) -> Any:
    if isinstance(scheduler, LambdaLR):
        return LambdaLR(optimizer, scheduler.lr_lambdas)
    if not isinstance(scheduler, ReduceLROnPlateau):
        raise InputError(f"{type(scheduler).__name__} belongs to the method's own optimiser. Choose a scheduler too.")
    scheduler.optimizer = optimizer
    return scheduler


def _schedule(config: Config, optimizer: Optimizer, total_steps: int) -> LRSchedulerConfig:
    for group in optimizer.param_groups:
        group["lr"] = group.pop("initial_lr", group["lr"])
    node = config["scheduler"]
    watching = _watching(config, "scheduler", node)
    scheduler = _make(LRScheduler, "scheduler", node, optimizer, **dict.fromkeys(_LENGTHS, total_steps), **watching)
    return LRSchedulerConfig(scheduler, interval="step", monitor=watching.get("monitor"))


def _networks(module: nn.Module) -> Iterator[nn.Module]:
    """The outermost parts that are called. Compiled in place, they keep the names of their weights."""
    for child in module.children():
        yield from _networks(child) if type(child).forward is nn.Module.forward else [child]
