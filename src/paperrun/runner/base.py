"""The Lightning module that every method extends."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import torch
from lightning import Callback, LightningModule, Trainer
from torch import nn
from torch.optim import Optimizer

from paperrun.common.errors import InputError
from paperrun.configs.constructors import Configured, DirectCall
from paperrun.data.base import DataModule, Evaluation, Stage
from paperrun.runner.module import binding, recipe, scoring, sharding, stepping
from paperrun.runner.module.edits import Edits
from paperrun.runner.module.results import Exports, Items, Outputs, Scores, Trivial
from paperrun.runner.module.state import RunState
from paperrun.runner.processes.ranks import Ranks

__all__ = ["Exports", "Items", "Method", "Outputs", "Scores", "Trivial"]


class Method(LightningModule, metaclass=Configured):
    """A constructor that only checks its arguments, `build`, Lightning's step hooks, and `score`.

    `training_step` returns the loss, or a dict of scalars that become `train/<name>` curves.
    `validation_step`, `test_step` and `predict_step` return a dict of columns with one entry per item of the
    batch. Global generators are seeded before every step. State outside `state_dict` goes through
    `on_save_checkpoint` and `on_load_checkpoint`, as tensors and plain values. A method without a
    `training_step` is only evaluated.

    Callbacks that it gives to its Trainer do the rest, so a subclass may define any hook without calling `super`.
    """

    config_group = "method"
    # Set by `Configured`.
    config_section: dict[str, Any]
    known_numbers: dict[str, Any]
    direct_call: DirectCall | None = None
    # The stages that are refused without the weights of an earlier run.
    needs_weights_for: tuple[Stage, ...] = ()
    # Whether its data is its model, as for nearest neighbours. A run then leaves a checkpoint though it trains nothing.
    keeps_its_data = False

    def __init__(self) -> None:
        super().__init__()
        # Optimisation steps finished, over all attempts, however many optimisers each has moved.
        self.step = 0
        self.total_steps = 0
        self.seed = 0
        # The id of the sweep, or else of the run: those who may share a cache of a server's replies.
        self.reply_scope = ""
        # Whether it has trained or loaded weights. Set just before `on_load_checkpoint`.
        self.is_trained = False
        # With `parallel: items`, use `ranks.map` to spread a step's work over the processes.
        self.ranks = Ranks()
        # Whether the runner will shard it, so that `build` may leave large weights mapped from their files.
        self.is_sharded = False
        self.run_state = RunState()
        self.edits = Edits()

    @property
    def trains(self) -> bool:
        return type(self).training_step is not Method.training_step

    @property
    def may_fuse(self) -> bool:
        """Under mixed precision a fused optimiser unscales gradients itself, too late for any clipping."""
        precision = str(self.trainer.precision)
        return precision != "16-mixed" and not ("mixed" in precision and recipe.clipping(self))

    def build(self, data: Any) -> None:
        """Create the networks for the loaded datamodule, and locate every pretrained model the run needs."""

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        """Metrics from the steps' outputs over all items. Runs in one process."""
        raise NotImplementedError

    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        """Write artifacts and figures after `test` or `predict`. Runs in one process."""

    def exports(self) -> Exports:
        """The forms in which other programs can load its trained weights. The run's `export` chooses among them."""
        return {}

    def resume_state(self) -> dict[str, Any]:
        """What only further training needs. Like an optimiser's state, it is kept in `last.ckpt` alone."""
        return {}

    def load_resume_state(self, state: dict[str, Any]) -> None:
        """Called after `on_fit_start` when a run continues, and never for `from_run`. Tensors are on the CPU."""

    def pretrained_keys(self) -> set[str]:
        """Keys of `state_dict` that never change and that `build` restores. Checkpoints leave them out."""
        return set()

    def shard_units(self) -> list[nn.Module]:
        """Under FSDP: the blocks to shard, and last the module around them, which holds every other parameter."""
        return []

    def training_step(self, batch: Any, batch_idx: int) -> Any:
        """Never called. It lets `fit` be asked of a method that trains nothing."""

    def configure_optimizers(self) -> Any:
        return None

    @property
    def trainer(self) -> Trainer:
        return super().trainer

    @trainer.setter
    def trainer(self, trainer: Trainer | None) -> None:
        """`configure_callbacks` would put them last, and other callbacks need the networks and the metrics."""
        LightningModule.trainer.fset(self, trainer)  # type: ignore[attr-defined]
        if trainer is not None:
            present: list[Callback] = trainer.callbacks  # type: ignore[attr-defined]
            own = [binding.Binding(), recipe.Recipe(), scoring.Scoring(), stepping.Stepping()]
            kinds = [type(callback) for callback in present]
            for place, callback in enumerate(own + recipe.callbacks(self.run_state.config)):
                if not any(issubclass(kind, type(callback)) for kind in kinds):
                    present.insert(place, callback)

    def configure_gradient_clipping(
        self, optimizer: Optimizer, gradient_clip_val: float | None = None, gradient_clip_algorithm: str | None = None
    ) -> None:
        self.clip_gradients(optimizer, recipe.clipping(self), gradient_clip_algorithm)

    def save_outputs(self, folder: str | Path) -> None:
        """Write `artifacts/` and `figures/` of the last `test` or `predict` into `folder`, as a run does."""
        with self.edits.unnoticed(self):
            scoring.save_outputs(self, Path(folder))

    @classmethod
    def load_from_checkpoint(  # type: ignore[override]
        cls,
        checkpoint_path: str | Path,
        map_location: Any = None,
        *,
        data: DataModule | None = None,
        strict: bool | None = None,
        weights_only: bool | None = None,
        **options: Any,
    ) -> Self:
        """From a Trainer's checkpoint or a run's. It is built for `data`, or else for what it was trained on."""
        from paperrun.runner.module.loading import from_checkpoint

        how = {"strict": strict is not False, "weights_only": weights_only is not False}
        method = from_checkpoint(cls, Path(checkpoint_path), data, options, **how)
        # It is built on the CPU, which is all that a function or a dict is given for.
        return method.to(map_location) if isinstance(map_location, str | torch.device) else method

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False) -> Any:
        if binding.FROM_WORKER in state_dict:
            return binding.take_over(self, state_dict[binding.FROM_WORKER])
        if state_dict and self.run_state.data is None and not self.state_dict():
            raise InputError(
                f"This {type(self).__name__} has no networks yet, as their sizes follow from the data. "
                "Take the module from paperrun.build, or use load_from_checkpoint."
            )
        return super().load_state_dict(state_dict, strict, assign)

    def configure_model(self) -> None:
        if self.device_mesh is not None:
            device, in_bfloat16 = self.trainer.strategy.root_device, self.trainer.precision == "bf16-mixed"
            sharding.shard_for_training(self, self.device_mesh["data_parallel"], device, in_bfloat16=in_bfloat16)
