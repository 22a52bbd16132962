"""The fit stage.

A Lightning epoch is the stretch of steps up to the next validation, so a resumed run just starts with a
shorter one. Checkpoints are taken between steps, after any validation that was due: nothing is ever half done.
"""

# mypy: disable-error-code="override"

import logging
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from lightning import Trainer
from lightning.pytorch.loggers.logger import DummyLogger
from lightning.pytorch.profilers import AdvancedProfiler, Profiler, PyTorchProfiler, SimpleProfiler
from lightning.pytorch.utilities.model_helpers import is_overridden
from torch.distributed.tensor import DTensor

from paperrun.common.errors import InputError, Interrupted
from paperrun.data.base import Batch
from paperrun.runner.base import Method
from paperrun.runner.loop import training_state
from paperrun.runner.loop.context import RunContext
from paperrun.runner.loop.progress import Progress
from paperrun.runner.module import checkpoints, shard_files, shared_weights
from paperrun.runner.module.binding import Binding
from paperrun.runner.module.step_metrics import diverged
from paperrun.runner.module.stepping import Stepping, set_global_step
from paperrun.runner.processes.hardware import make_trainer, micro_batches
from paperrun.store.curves import CurveWriter

log = logging.getLogger(__name__)


@dataclass
class Start:
    """Where training takes up."""

    # The last checkpoint. Its weights are already in the module, but for those in shards.
    checkpoint: checkpoints.Checkpoint | None = None
    # The validation metrics in best.ckpt. That file, which may be newer than last.ckpt, is the one to beat.
    best: dict[str, float] = field(default_factory=dict)
    best_step: int = 0


def fit(context: RunContext, method: Method, start: Start) -> None:
    options, ranks = context.options, context.ranks
    validates = is_overridden("validation_step", method) and bool(context.data.item_sets("val"))
    loop = _TrainingLoop(context, method, start, validates)
    trainer = make_trainer(
        context.hardware,
        ranks,
        options.trainer.strategy if options.method.about.parallel == "gradients" else None,
        callbacks=[Binding(ranks), loop],
        max_steps=method.total_steps,
        reload_dataloaders_every_n_epochs=1,
        limit_val_batches=1.0 if validates else 0,
        num_sanity_val_steps=-1 if validates and options.trainer.validate_first and method.step == 0 else 0,
        accumulate_grad_batches=micro_batches(options, context.data.batch_size, ranks.size),
        log_every_n_steps=1,
        logger=_CallbackMetrics(loop.row) if options.callbacks else False,
        profiler=_profiler(context),
        default_root_dir=context.run.path,
    )
    set_global_step(trainer, method.step)
    epochs: Any = trainer.fit_loop.epoch_progress.current
    epochs.ready = epochs.started = epochs.processed = epochs.completed = method.step // loop.stretch
    try:
        if not loop.is_out_of_patience():
            with context.stop.deferred():
                trainer.fit(method, context.data)
    finally:
        loop.progress.close()


def _profiler(context: RunContext) -> Profiler | None:
    kinds = {"simple": SimpleProfiler, "advanced": AdvancedProfiler, "pytorch": PyTorchProfiler}
    name = context.options.trainer.profiler
    return kinds[name](dirpath=context.run.profile, filename=name) if name else None


class _CallbackMetrics(DummyLogger):
    """Puts what callbacks log, such as the devices' statistics, into the next row of the curves."""

    def __init__(self, row: dict[str, float]) -> None:
        super().__init__()
        self.row = row

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        self.row.update(
            {name: float(value) for name, value in metrics.items() if not name.startswith(("val/", "epoch"))}
        )


class _TrainingLoop(Stepping):
    """Adds the run directory: curves, the best and the last checkpoint, and a stop at a signal."""

    def __init__(self, context: RunContext, method: Method, start: Start, validates: bool) -> None:
        super().__init__()
        self.context = context
        self.method = method
        self.start = start
        self.options = context.options
        self.ranks = context.ranks
        self.selects_best = validates and self.options.monitor is not None
        by_default = method.total_steps if self.options.trainer.max_steps else context.data.steps_per_pass
        self.stretch = self.options.trainer.val_check_interval or by_default
        self.curves = CurveWriter(context.run.curves_file, method.step) if self.ranks.is_first else None
        self.progress = Progress("train", method.total_steps, method.step, unit="step", bar=context.show_bar)
        self.row: dict[str, float] = {}
        self.saved_step = method.step
        self.saved_time = time.monotonic()

    def epoch_steps(self, *_: Any) -> int:
        step = self.method.step
        return min((step // self.stretch + 1) * self.stretch, self.method.total_steps) - step

    def is_logged(self, *_: Any) -> bool:
        step = self.method.step + 1
        return step % self.options.trainer.log_every_n_steps == 0 or step == self.method.total_steps

    def is_out_of_patience(self) -> bool:
        """Follows from the two checkpoints' steps, so a resumed run stops where an unbroken one does."""
        patience, waited = self.options.trainer.patience, self.method.step - self.start.best_step
        if patience is None or not self.start.best or waited < patience * self.stretch:
            return False
        log.info("Stopping: %s has not improved since step %d", self.options.monitor, self.start.best_step)
        return True

    def on_train_start(self, trainer: Trainer, method: Method) -> None:
        if (checkpoint := self.start.checkpoint) is not None:
            checkpoint = self.start.checkpoint = shard_files.read(checkpoint, self.context.run, into=method)
            training_state.restore_optimization(trainer, checkpoint)
            training_state.restore_callbacks(trainer, method, checkpoint)
            self.resume_state = checkpoint.get("resume_state", {})
        super().on_train_start(trainer, method)

    def on_train_batch_start(self, trainer: Trainer, method: Method, batch: Batch, position: int) -> None:
        if (checkpoint := self.start.checkpoint) is not None and checkpoint.get("in_epoch"):
            # Callbacks have just been told again of the start of an epoch that they had begun.
            training_state.restore_callbacks(trainer, method, checkpoint)
        self.start.checkpoint = None
        if position % self.micro_batches == 0:
            self._between_steps(trainer)
        super().on_train_batch_start(trainer, method, batch, position)

    def on_train_batch_end(self, trainer: Trainer, method: Method, outputs: Any, batch: Batch, position: int) -> None:
        super().on_train_batch_end(trainer, method, outputs, batch, position)
        if (position + 1) % self.micro_batches == 0:
            self.progress.advance()

    def log_row(self, trainer: Trainer, method: Method, row: dict[str, float]) -> None:
        self_logged = {n: float(v) for n, v in trainer.callback_metrics.items() if n.startswith("train/")}
        self.row.update(self_logged | row)
        self.progress.show({"loss": self.row["train/loss"]} if "train/loss" in self.row else {})

    def on_validation_end(self, trainer: Trainer, method: Method) -> None:
        scores, monitor = method.run_state.metrics, self.options.monitor
        self.row.update(scores)
        log.info("step %d: %s", method.step, ", ".join(f"{n} {v:.4g}" for n, v in scores.items()))
        if monitor is not None:
            if monitor not in scores:
                raise InputError(f"monitor={monitor} is not computed in validation. Choose from: {', '.join(scores)}.")
            if not math.isfinite(scores[monitor]):
                raise diverged(f"{monitor} is", method.step)
            best = self.start.best
            is_better = not best or self.options.monitor_sign * (scores[monitor] - best[monitor]) > 0
            if is_better and not trainer.sanity_checking:
                self._save_best(trainer, scores)
            trainer.should_stop |= self.is_out_of_patience()
        super().on_validation_end(trainer, method)

    def on_train_epoch_end(self, trainer: Trainer, method: Method) -> None:
        self.data.plan.epoch_steps = self.epoch_steps()

    def on_train_end(self, trainer: Trainer, method: Method) -> None:
        if not self.selects_best:
            self._save_best(trainer, {name: value for name, value in self.row.items() if name.startswith("val/")})
        self._write_row()
        # A callback that ended training early would not say so again.
        self._save_last(trainer, is_final=True, **({"was_stopped": True} if method.step < method.total_steps else {}))

    def _between_steps(self, trainer: Trainer) -> None:
        self._write_row()
        step, every = self.method.step, self.options.checkpoint
        is_late = time.monotonic() - self.saved_time >= 60 * every.every_n_minutes
        signal_number, late = self.ranks.largest(self.context.stop.signal_number, int(is_late))
        on_schedule = every.every_n_steps is not None and step % every.every_n_steps == 0
        if step > self.saved_step and (signal_number or late or on_schedule):
            self._save_last(trainer, **({"in_epoch": True} if self.options.callbacks else {}))
        if signal_number:
            raise Interrupted(signal_number)

    def _write_row(self) -> None:
        if self.row and self.curves is not None:
            self.curves.append(self.method.step, self.row)
            self.context.tracker.log_step(self.method.step, dict(self.row))
        self.row.clear()

    def _check_finite(self, checkpoint: checkpoints.Checkpoint) -> None:
        """A bad gradient spoils the weights one step before the loss shows it. The last good checkpoint is kept."""
        spoilt = []
        for name, parameter in self.method.named_parameters():
            if parameter.requires_grad and (stored := checkpoint["state_dict"].get(name)) is not None:
                held = stored.to_local() if isinstance(stored, DTensor) else stored
                spoilt += [] if held.isfinite().all() else [name]
        if names := next(filter(None, self.ranks.gather(spoilt)), None):
            raise diverged(f"The weight {names[0]} is", self.method.step)

    def _save_best(self, trainer: Trainer, scores: dict[str, float]) -> None:
        self.metrics.check_losses()
        if self.method.is_sharded:
            # Room for the whole weights, where the device is the host.
            self.method.zero_grad()
        checkpoint = training_state.best_state(trainer, self.method, self.context.data) | {"metrics": scores}
        self._check_finite(checkpoint)
        self.ranks.on_first(lambda: checkpoints.save(checkpoint, self.context.run.best_checkpoint))
        self.start.best = scores
        self.start.best_step = self.method.step

    def _save_last(self, trainer: Trainer, *, is_final: bool = False, **notes: bool) -> None:
        self.metrics.check_losses()
        checkpoint = training_state.last_state(trainer, self.method, self.context.data)
        checkpoint.update(notes, has_best=self.context.run.best_checkpoint.exists())
        self._check_finite(checkpoint)
        checkpoint = shard_files.write(checkpoint, self.context.run, self.ranks)

        def write() -> None:
            assert self.curves is not None
            assert self.context.record is not None
            self.curves.sync()
            stored = shared_weights.left_to_best(checkpoint, self.context.run) if is_final else checkpoint
            checkpoints.save(stored, self.context.run.last_checkpoint)
            shard_files.remove_others(checkpoint, self.context.run)
            self.context.record.provenance["checkpoint_step"] = self.method.step
            self.context.record.save("running")

        self.ranks.on_first(write)
        self.saved_step = self.method.step
        self.saved_time = time.monotonic()
