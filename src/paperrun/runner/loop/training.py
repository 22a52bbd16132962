"""The fit stage.

A Lightning epoch is the stretch of steps up to the next validation, so a resumed run just starts with a
shorter one. Checkpoints are taken between steps, after any validation that was due: nothing is ever half done.
"""

import logging
import math
import time
from dataclasses import dataclass, field
from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.utilities.model_helpers import is_overridden

from paperrun.common.errors import InputError, Interrupted
from paperrun.common.seeding import reseed
from paperrun.data.base import Batch
from paperrun.runner.base import Method
from paperrun.runner.loop import checkpoints
from paperrun.runner.loop.context import RunContext
from paperrun.runner.loop.items import ItemCollector, named_metrics
from paperrun.runner.loop.progress import Progress
from paperrun.runner.loop.step_metrics import StepMetrics, diverged
from paperrun.runner.processes.hardware import make_trainer
from paperrun.store.curves import CurveWriter

log = logging.getLogger(__name__)


@dataclass
class Start:
    """Where training takes up."""

    # The last checkpoint, whose weights are already in the module.
    checkpoint: checkpoints.Checkpoint | None = None
    # The validation metrics in best.ckpt. That file, which may be newer than last.ckpt, is the one to beat.
    best: dict[str, float] = field(default_factory=dict)
    best_step: int = 0


def fit(context: RunContext, method: Method, start: Start) -> None:
    options, ranks, plan = context.options, context.ranks, context.data.plan
    shares_batches = options.method.about.parallel == "gradients"
    micro_batches = options.trainer.accumulate_grad_batches
    first_part = ranks.rank * micro_batches if shares_batches else 0
    plan.parts = range(first_part, first_part + micro_batches)
    plan.num_parts = micro_batches * (ranks.size if shares_batches else 1)

    validates = is_overridden("validation_step", method) and bool(context.data.item_sets("val"))
    loop = _TrainingLoop(context, method, start, validates)
    trainer = make_trainer(
        context.hardware,
        ranks,
        options.trainer.strategy if shares_batches else None,
        callbacks=[loop],
        max_epochs=loop.num_stretches,
        reload_dataloaders_every_n_epochs=1,
        limit_val_batches=1.0 if validates else 0,
        num_sanity_val_steps=-1 if validates and options.trainer.validate_first and method.step == 0 else 0,
        accumulate_grad_batches=micro_batches,
        gradient_clip_val=options.trainer.gradient_clip_val,
    )
    try:
        if not loop.is_out_of_patience():
            with context.stop.deferred():
                trainer.fit(method.train(), context.data)
    finally:
        loop.progress.close()


class _TrainingLoop(Callback):
    def __init__(self, context: RunContext, method: Method, start: Start, validates: bool) -> None:
        self.context = context
        self.method = method
        self.start = start
        self.options = context.options
        self.ranks = context.ranks
        self.selects_best = validates and self.options.monitor is not None
        self.micro_batches = self.options.trainer.accumulate_grad_batches
        self.stretch = self.options.trainer.val_check_interval or self._default_stretch()
        self.num_stretches = math.ceil(method.total_steps / self.stretch) - method.step // self.stretch
        self.metrics = StepMetrics(self.ranks, self.micro_batches)
        self.curves = CurveWriter(context.run.curves_file, method.step) if self.ranks.is_first else None
        self.progress = Progress("train", method.total_steps, method.step, unit="step", bar=context.show_bar)
        self.row: dict[str, float] = {}
        self.saved_step = method.step
        self.saved_time = time.monotonic()
        self._plan_stretch()

    def _default_stretch(self) -> int:
        if self.options.trainer.max_steps is None:
            return math.ceil(self.context.data.train_size() / self.context.data.batch_size)
        return self.method.total_steps

    def _plan_stretch(self) -> None:
        step = self.method.step
        self.context.data.plan.steps = range(
            step, min((step // self.stretch + 1) * self.stretch, self.method.total_steps)
        )

    def is_out_of_patience(self) -> bool:
        """Follows from the two checkpoints' steps, so a resumed run stops where an unbroken one does."""
        patience, waited = self.options.trainer.patience, self.method.step - self.start.best_step
        if patience is None or not self.start.best or waited < patience * self.stretch:
            return False
        log.info("Stopping: %s has not improved since step %d", self.options.monitor, self.start.best_step)
        return True

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        if self.start.checkpoint is not None:
            checkpoints.restore_optimization(trainer, self.start.checkpoint)
            self.method.load_resume_state(self.start.checkpoint.get("resume_state", {}))
            self.start.checkpoint = None

    def on_train_batch_start(self, trainer: Trainer, module: LightningModule, batch: Batch, position: int) -> None:
        if position % self.micro_batches == 0:
            self._between_steps(trainer)
        part = self.context.data.plan.parts[position % self.micro_batches]
        reseed(self.options.seed, "train", self.method.step, part, device=module.device)

    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, batch: Batch, position: int
    ) -> None:
        step = self.method.step + 1
        logged = step % self.options.trainer.log_every_n_steps == 0 or step == self.method.total_steps
        self.metrics.add(step, outputs, logged=logged)
        if (position + 1) % self.micro_batches:
            return
        self.method.step = step
        if logged:
            self.metrics.check_losses()
            self_logged = {n: float(v) for n, v in trainer.callback_metrics.items() if n.startswith("train/")}
            self.row.update(self_logged | self.metrics.row())
            self.progress.show({"loss": self.row["train/loss"]} if "train/loss" in self.row else {})
        self.progress.advance()

    def on_validation_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.metrics.check_losses()
        self.collector = ItemCollector("val", self.options.seed, self.ranks)

    def on_validation_batch_start(self, trainer: Trainer, module: LightningModule, batch: Batch, *_: Any) -> None:
        self.collector.before_batch(batch, module)

    def on_validation_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, batch: Batch, *_: Any
    ) -> None:
        self.collector.after_batch(batch, outputs)

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        self.collector.share()
        scores = self.ranks.on_first(lambda: named_metrics("val", self.method.score("val", self.collector.items())))
        self.row.update(scores)
        log.info("step %d: %s", self.method.step, ", ".join(f"{n} {v:.4g}" for n, v in scores.items()))
        monitor = self.options.monitor
        if monitor is None:
            return
        if monitor not in scores:
            raise InputError(f"monitor={monitor} is not computed in validation. Choose from: {', '.join(scores)}.")
        if not math.isfinite(scores[monitor]):
            raise diverged(f"{monitor} is", self.method.step)
        best = self.start.best
        is_better = not best or self.options.monitor_sign * (scores[monitor] - best[monitor]) > 0
        if is_better and not trainer.sanity_checking:
            self._save_best(scores)
        trainer.should_stop = self.is_out_of_patience()

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._plan_stretch()

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        if not self.selects_best:
            self._save_best({name: value for name, value in self.row.items() if name.startswith("val/")})
        self._write_row()
        self._save_last(trainer)

    def _between_steps(self, trainer: Trainer) -> None:
        self._write_row()
        step, every = self.method.step, self.options.checkpoint
        is_late = time.monotonic() - self.saved_time >= 60 * every.every_n_minutes
        signal_number, late = self.ranks.largest(self.context.stop.signal_number, int(is_late))
        on_schedule = every.every_n_steps is not None and step % every.every_n_steps == 0
        if step > self.saved_step and (signal_number or late or on_schedule):
            self._save_last(trainer)
        if signal_number:
            raise Interrupted(signal_number)

    def _write_row(self) -> None:
        if self.row and self.curves is not None:
            self.curves.append(self.method.step, self.row)
            self.context.tracker.log_step(self.method.step, self.row)
        self.row = {}

    def _check_finite(self, checkpoint: checkpoints.Checkpoint) -> None:
        # A bad gradient spoils the weights one step before the loss shows it; keep the last good checkpoint.
        for name, parameter in self.method.named_parameters():
            stored = checkpoint["state_dict"].get(name)
            if parameter.requires_grad and stored is not None and not torch.isfinite(stored.sum(dtype=torch.float64)):
                raise diverged(f"The weight {name} is", self.method.step)

    def _save_best(self, scores: dict[str, float]) -> None:
        self.metrics.check_losses()
        checkpoint = checkpoints.weights(self.method, self.context.data) | {"metrics": scores}

        def write() -> None:
            self._check_finite(checkpoint)
            checkpoints.save(checkpoint, self.context.run.best_checkpoint)

        self.ranks.on_first(write)
        self.start.best = scores
        self.start.best_step = self.method.step

    def _save_last(self, trainer: Trainer) -> None:
        self.metrics.check_losses()
        checkpoint = checkpoints.training_state(trainer, self.method, self.context.data) | {
            "has_best": self.context.run.best_checkpoint.exists()
        }

        def write() -> None:
            assert self.curves is not None
            assert self.context.record is not None
            self._check_finite(checkpoint)
            self.curves.sync()
            checkpoints.save(checkpoint, self.context.run.last_checkpoint)
            self.context.record.provenance["checkpoint_step"] = self.method.step
            self.context.record.save("running")

        self.ranks.on_first(write)
        self.saved_step = self.method.step
        self.saved_time = time.monotonic()
