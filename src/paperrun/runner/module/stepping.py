"""Counts and seeds training steps, and logs their `train/` metrics."""

# These callbacks are given only to a `Method`.
# mypy: disable-error-code="override"

import math
import time
from typing import TYPE_CHECKING, Any

from lightning import Callback, Trainer
from lightning.pytorch.callbacks import GradientAccumulationScheduler
from torch.distributed.tensor import DTensor
from torch.nn.utils import get_total_norm
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR

from paperrun.common.errors import InputError
from paperrun.common.seeding import reseed
from paperrun.data.base import Batch, DataModule
from paperrun.runner.module.scoring import log_exactly
from paperrun.runner.module.step_metrics import StepMetrics

if TYPE_CHECKING:
    from paperrun.runner.base import Method

THROUGHPUT = "train/steps_per_second"


class Stepping(Callback):
    def __init__(self) -> None:
        self.resume_state: dict[str, Any] | None = None
        self.has_started = False

    def setup(self, trainer: Trainer, method: "Method", stage: str) -> None:
        if stage != "fit":
            return
        data, ranks = method.run_state.data, method.ranks
        assert data is not None
        if any(isinstance(callback, GradientAccumulationScheduler) for callback in trainer.callbacks):  # type: ignore[attr-defined]
            raise InputError("A step is one global batch throughout. Use the Trainer's accumulate_grad_batches.")
        self.data, self.plan = data, data.plan
        self.micro_batches = trainer.accumulate_grad_batches
        self.metrics = StepMetrics(ranks, self.micro_batches)
        self.has_started = False
        method.step = trainer.global_step
        if not method.training:
            method.train()
        if not method.trains:
            data.plan.epoch_steps = 0
            return
        shares_batches = method.config_section.get("about", {}).get("parallel", "gradients") == "gradients"
        data.share_batches(*((ranks.rank, ranks.size) if shares_batches else (0, 1)), self.micro_batches)
        data.plan.epoch_steps = self.epoch_steps(trainer, method, data)
        method.total_steps = _budget(trainer, data.plan.epoch_steps)

    def epoch_steps(self, trainer: Trainer, method: "Method", data: DataModule) -> int:
        """One pass over the data. With a budget in steps alone, it is the stretch up to the next validation."""
        if trainer.max_epochs not in (None, -1):
            return data.steps_per_pass
        if isinstance(trainer.val_check_interval, int):
            return math.ceil(trainer.val_check_interval / self.micro_batches)
        return method.run_state.config["trainer"]["val_check_interval"] or trainer.max_steps

    def is_logged(self, trainer: Trainer, method: "Method") -> bool:
        """Of the step that is under way. An epoch's last one is there for `ModelCheckpoint` to watch."""
        every = trainer.log_every_n_steps  # type: ignore[attr-defined]
        return (every > 0 and (method.step + 1) % every == 0) or trainer.is_last_batch or _is_last_step(method)

    def on_save_checkpoint(self, trainer: Trainer, method: "Method", checkpoint: dict[str, Any]) -> None:
        if self.has_started and "optimizer_states" in checkpoint and method.run_state.stage == "fit":
            checkpoint["resume_state"] = method.resume_state()

    def on_load_checkpoint(self, trainer: Trainer, method: "Method", checkpoint: dict[str, Any]) -> None:
        if trainer.training and self.plan is not self.data.plan:
            # The data was loaded again, to suit the checkpoint.
            self.setup(trainer, method, "fit")
        method.step = checkpoint["step"]
        self.resume_state = checkpoint.get("resume_state") if trainer.training else None

    def on_train_start(self, trainer: Trainer, method: "Method") -> None:
        if self.resume_state is not None:
            method.load_resume_state(self.resume_state)
        self.resume_state, self.has_started = None, True
        for config in trainer.lr_scheduler_configs:
            if isinstance(scheduler := config.scheduler, LambdaLR):
                # An extended run has a longer schedule; the stored rate is the old one's last, often zero.
                groups = scheduler.optimizer.param_groups
                for group, base, factor in zip(groups, scheduler.base_lrs, scheduler.lr_lambdas, strict=True):
                    group["lr"] = base * factor(scheduler.last_epoch)
        self.data.plan.step = self.timed_from = method.step
        self.clock = time.perf_counter()

    def on_train_epoch_start(self, trainer: Trainer, method: "Method") -> None:
        self.data.plan.step = 0 if trainer.overfit_batches else method.step  # type: ignore[attr-defined]

    def on_train_batch_start(self, trainer: Trainer, method: "Method", batch: Batch, position: int) -> None:
        self.logs_step = self.is_logged(trainer, method)
        if method.automatic_optimization and position % self.micro_batches == 0:
            # Lightning would keep the last step's gradients through the forward pass, beside its activations.
            for optimizer in trainer.optimizers:
                method.optimizer_zero_grad(trainer.current_epoch, position, optimizer)
        part = self.data.plan.parts[position % self.micro_batches]
        reseed(method.seed, "train", method.step, part, device=method.device)

    def on_before_optimizer_step(self, trainer: Trainer, method: "Method", optimizer: Optimizer) -> None:
        weights = [weight for group in optimizer.param_groups for weight in group["params"]]
        if self.logs_step and weights:
            norm = get_total_norm([weight.grad for weight in weights if weight.grad is not None])
            self.metrics.note("grad_norm", float(norm.full_tensor() if isinstance(norm, DTensor) else norm))
            self.metrics.note("lr", float(optimizer.param_groups[0]["lr"]))

    def on_train_batch_end(self, trainer: Trainer, method: "Method", outputs: Any, batch: Batch, position: int) -> None:
        self.metrics.add(method.step + 1, outputs, logged=self.logs_step)
        if (position + 1) % self.micro_batches and not trainer.is_last_batch:
            return
        if _is_last_step(method):
            # Lightning then validates, also within an epoch.
            trainer.should_stop = True
        method.step += 1
        set_global_step(trainer, method.step)
        if self.logs_step:
            self.metrics.check_losses()
            now = time.perf_counter()
            speed = (method.step - self.timed_from) / (now - self.clock)
            self.timed_from, self.clock = method.step, now
            self.log_row(trainer, method, self.metrics.row() | {THROUGHPUT: speed})

    def log_row(self, trainer: Trainer, method: "Method", row: dict[str, float]) -> None:
        log_exactly(method, row, on_bar="train/loss")

    def on_validation_start(self, trainer: Trainer, method: "Method") -> None:
        if self.has_started and trainer.state.fn == "fit":
            self.metrics.check_losses()
            self.clock -= time.perf_counter()

    def on_validation_end(self, trainer: Trainer, method: "Method") -> None:
        if self.has_started and trainer.state.fn == "fit":
            self.clock += time.perf_counter()


def set_global_step(trainer: Trainer, step: int) -> None:
    """Lightning counts each optimiser's steps, of which a method may take many in one of its own, or none."""
    loop = trainer.fit_loop.epoch_loop
    loop.automatic_optimization.optim_progress.optimizer.step.total.completed = step
    loop.manual_optimization.optim_step_progress.total.completed = step


def _is_last_step(method: "Method") -> bool:
    return method.step + 1 == method.total_steps


def _budget(trainer: Trainer, epoch_steps: int) -> int:
    limit, batches = trainer.limit_train_batches, epoch_steps * trainer.accumulate_grad_batches
    batches = min(limit, batches) if isinstance(limit, int) else int(limit * batches)
    by_epochs = (trainer.max_epochs or -1) * math.ceil(batches / trainer.accumulate_grad_batches)
    if budgets := [steps for steps in (trainer.max_steps, by_epochs) if steps >= 0]:
        return min(budgets)
    raise InputError("The course of the learning rate needs an end. Give the Trainer max_steps or max_epochs.")
