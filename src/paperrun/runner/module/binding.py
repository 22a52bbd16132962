"""Keeps a method built for the datamodule and the stage that a Trainer brings, and keeps its weights meanwhile."""

# These callbacks are given only to a `Method`.
# mypy: disable-error-code="override, assignment"

import os
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from lightning import Callback, Trainer
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.strategies.launchers import _MultiProcessingLauncher

from paperrun.common.errors import InputError
from paperrun.configs.constructors import arguments_in, numbers_on
from paperrun.configs.defaults import default_config
from paperrun.data.base import DataModule, Stage
from paperrun.data.sourcing import pretrained
from paperrun.runner.config.schema import refuse_unsupported
from paperrun.runner.config.targets import of_section
from paperrun.runner.module import checkpoints
from paperrun.runner.module.building import Place, load_and_build, require_weights, trained_on
from paperrun.runner.module.source import TRAINED_ON, Source, storable
from paperrun.runner.module.trainer_files import StatedCheckpoints
from paperrun.runner.processes.ranks import Ranks
from paperrun.runner.records.secrets import refuse_secrets
from paperrun.store.identity import Config, flatten

if TYPE_CHECKING:
    from paperrun.runner.base import Method

# The one key of the `state_dict` with which a spawned or forked worker hands a whole checkpoint back.
FROM_WORKER = "paperrun.checkpoint"
# {what a Trainer is asked: the stages whose data serves it, the first being what is loaded otherwise}
_SERVED_BY: dict[str, tuple[Stage, ...]] = {
    "fit": ("fit",),
    "validate": ("fit",),
    "test": ("test", "fit"),
    "predict": ("predict",),
}


class Binding(Callback):
    """The runner gives the `ranks`, since it may have a Trainer of one device in each process."""

    def __init__(self, ranks: Ranks | None = None) -> None:
        self.ranks = ranks
        self.is_stock = ranks is None
        # From the module's user, whose edits it has noted. What changes from then on is no edit.
        self.has_taken_over = False

    def setup(self, trainer: Trainer, method: "Method", stage: str) -> None:
        state, stage = method.run_state, getattr(stage, "value", stage)
        data = getattr(trainer, "datamodule", None) or state.data
        if not isinstance(data, DataModule):
            raise InputError(f"{type(method).__name__} needs its datamodule, as in trainer.{stage}(module, data).")
        ranks = self.ranks or Ranks.of_trainer(trainer)
        self.place = Place(ranks, trainer.strategy.root_device, str(trainer.precision), method.reply_scope)
        is_edited = self.is_stock and _notice_edits(method, data)
        self.has_taken_over = self.is_stock
        if is_edited or state.data is not data or data.loaded_for is not method or state.stage not in _SERVED_BY[stage]:
            bind(method, data, _SERVED_BY[stage][0], self.place)
        method.ranks, data.plan.rank, data.plan.world_size = ranks, ranks.rank, ranks.size
        refuse_unsupported(method.run_state.config, stage, precision=self.place.precision, is_sharded=False)
        _adapt(trainer, method)
        if self.is_stock:
            hooks = partial(_stated, method), partial(_prepare_for, method, self.place)
            trainer.strategy.checkpoint_io = StatedCheckpoints(trainer.strategy.checkpoint_io, *hooks)

    def teardown(self, trainer: Trainer, method: "Method", stage: str) -> None:
        if self.has_taken_over and method.edits.handed is not None:
            method.edits.hand_over(method)
        self.has_taken_over = False

    on_exception = teardown

    def on_train_start(self, trainer: Trainer, method: "Method") -> None:
        method.is_trained, method.run_state.source = True, trained_on(method)

    def on_test_start(self, trainer: Trainer, method: "Method") -> None:
        require_weights(method, "predict" if trainer.predicting else "test", "Fit it, or load a checkpoint.")

    on_predict_start = on_test_start

    def on_save_checkpoint(self, trainer: Trainer, method: "Method", checkpoint: dict[str, Any]) -> None:
        checkpoint.update(_stated(method))

    def on_fit_end(self, trainer: Trainer, method: "Method") -> None:
        if isinstance(trainer.strategy.launcher, _MultiProcessingLauncher):
            # Lightning takes only the `state_dict` back to the main process, where nothing may have been built.
            checkpoint = _snapshot(method)
            method.state_dict = lambda: {FROM_WORKER: checkpoint}


def bind(method: "Method", data: DataModule, stage: Stage, place: Place, source: Source | None = None) -> None:
    """With the weights of `source`, or else its own."""
    state = method.run_state
    if source is None and state.source:
        source = state.source if state.data is None else Source.of_checkpoint(_snapshot(method), state.source.name)
    total_steps, was_training = method.total_steps, method.training
    with _undone_on_failure(method), _undone_on_failure(data), pretrained.recording(source.models if source else {}):
        config = _config_of(method, data)
        refuse_secrets(flatten(storable(config)))
        load_and_build(method, data, config, stage, source, place)
    method.total_steps = total_steps
    if not was_training:
        method.eval()
    method.known_numbers, data.known_numbers = numbers_on(method), numbers_on(data)
    method.edits.hand_over(method)
    if not method.hparams:
        method._set_hparams(storable(arguments_in(method.config_section)))
        method._hparams_initial, method._log_hyperparams = dict(method.hparams), True


def take_over(method: "Method", checkpoint: checkpoints.Checkpoint) -> None:
    """The networks get these weights now if they are built, and otherwise when they are."""
    state, source = method.run_state, Source.of_checkpoint(checkpoint, "this module")
    if state.data is None or state.stage is None:
        state.source = source
    else:
        _notice_edits(method, state.data)
        bind(method, state.data, state.stage, Place(reply_scope=method.reply_scope), source)
    method.step = method.total_steps = checkpoint["step"]


def default_seed() -> int:
    """That of `lightning.seed_everything`, which would otherwise have no effect: every step is seeded anew."""
    return int(os.environ.get("PL_GLOBAL_SEED", 0))


def _config_of(method: "Method", data: DataModule) -> Config:
    """Some defaults of each depend on the other, so those of a pair that was made directly are settled here."""
    state = method.run_state
    given: Config = {}
    for group, made in (("method", method), ("data", data)):
        edits = {key: value for key, value in numbers_on(made).items() if made.known_numbers.get(key, value) != value}
        if made.direct_call:
            made.direct_call = replace(made.direct_call, options=made.direct_call.options | edits)
        given[group] = made.direct_call.options if made.direct_call else made.config_section | edits
    method_name, data_name = (
        made.direct_call.name if made.direct_call else made.config_section["name"] for made in (method, data)
    )
    scale = (
        (method.direct_call and method.direct_call.scale)
        or state.config.get("scale")
        or (data.direct_call and data.direct_call.scale)
    )
    config = default_config(method_name, data_name, scale or "quick", given)
    for group, made in (("method", method), ("data", data)):
        section = config[group] if made.direct_call else given[group]
        section = section | {key: made.config_section[key] for key in ("name", "_target_")}
        config[group] = made.config_section if storable(section) == storable(made.config_section) else section
    kind, kinds = config["data"].get("kind"), config["method"].get("about", {}).get("kinds")
    if kind and kinds and kind not in kinds:
        raise InputError(f"{type(method).__name__} takes {' or '.join(kinds)} data, and this is {kind}.")
    seed = state.config.get("seed", default_seed())
    run_options = {"seed": seed} if method.direct_call or not state.config else state.config
    return config | run_options | {"method": config["method"], "data": config["data"]}


@contextmanager
def _undone_on_failure(made: Any) -> Iterator[None]:
    """Data that turns out to be wrong must not cost the networks."""
    before = {key: copy(value) if key == "_modules" else value for key, value in vars(made).items()}
    try:
        yield
    except BaseException:
        vars(made).clear()
        vars(made).update(before)
        raise


def _notice_edits(method: "Method", data: DataModule) -> bool:
    """Whether options were changed, which takes a rebuild. Weights that the user has set count as trained."""
    state, edits = method.run_state, method.edits
    if state.data is None:
        edits.notice_unbuilt(method, of_section(type(method), method.config_section))
    if edits.handed is None:
        return False
    if state.source is None and edits.have_changed_weights(method):
        method.is_trained, state.source = True, trained_on(method)
    edits.notice(method)
    return any(numbers_on(made) != made.known_numbers for made in (method, data))


def _stated(method: "Method") -> checkpoints.Checkpoint:
    """What a checkpoint holds beside the weights."""
    state = method.run_state
    assert state.data is not None
    source = state.source or trained_on(method)
    return {**state.data.fitted_state(), "step": method.step, TRAINED_ON: source.for_checkpoint()}


def _snapshot(method: "Method") -> checkpoints.Checkpoint:
    checkpoint = {"state_dict": method.state_dict(), **_stated(method)}
    method.on_save_checkpoint(checkpoint)
    return checkpoint


def _prepare_for(method: "Method", place: Place, checkpoint: checkpoints.Checkpoint, name: str) -> None:
    """Before a Trainer loads its `ckpt_path`: weights from other data bring their scales, classes and seen rows."""
    state, source = method.run_state, Source.of_checkpoint(checkpoint, name)
    assert state.data is not None
    assert state.stage is not None
    is_same_data = all(source.config[key] == storable(state.config[key]) for key in ("data", "seed"))
    if not is_same_data or source.fingerprint != state.data.facts.fingerprint:
        bind(method, state.data, state.stage, place, source)
    method.is_trained, method.run_state.source, method.step = True, replace(source, weights=None), checkpoint["step"]


def _adapt(trainer: Trainer, method: "Method") -> None:
    parallel = method.config_section.get("about", {}).get("parallel", "gradients")
    if parallel == "none" and trainer.world_size > 1:
        raise InputError(f"{type(method).__name__} runs in one process. Use devices=1.")
    if isinstance(trainer.strategy, DDPStrategy):
        # This also keeps DDP from regrouping its buckets after the first step, which would change the order of
        # additions in a resumed run.
        trainer.strategy._ddp_kwargs.setdefault("find_unused_parameters", True)
        if parallel == "items" or not method.trains:
            # Each process has a model of its own, and there are no gradients to average.
            trainer.strategy.configure_ddp = lambda: None
    # Some methods differentiate at test time.
    for loop in (trainer.validate_loop, trainer.test_loop, trainer.predict_loop):
        loop.inference_mode = False
