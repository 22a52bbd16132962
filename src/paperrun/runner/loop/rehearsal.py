"""Estimates a job's time, memory and disk from a few of its real steps and batches, in one process."""

# These callbacks are given only to a `Method`.
# mypy: disable-error-code="override"

import itertools
import math
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from lightning import Trainer
from lightning.pytorch.utilities.model_helpers import is_overridden

from paperrun.common.errors import first_line
from paperrun.common.files import size_on_disk
from paperrun.data.base import Batch, BatchKey, Evaluation
from paperrun.data.sourcing import pretrained
from paperrun.data.sourcing.withholding import withheld_downloads
from paperrun.report.rendering.plots import save_run_curves
from paperrun.runner.base import Method
from paperrun.runner.config import preflight, schema
from paperrun.runner.config.targets import instantiate
from paperrun.runner.jobs.estimate import Estimate
from paperrun.runner.module import building, checkpoints, exports
from paperrun.runner.module.binding import Binding
from paperrun.runner.module.items import ItemCollector, named_metrics
from paperrun.runner.module.scoring import Scoring, save_outputs, score
from paperrun.runner.module.source import Source
from paperrun.runner.module.stepping import Stepping, set_global_step
from paperrun.runner.processes import hardware
from paperrun.runner.processes.ranks import Ranks
from paperrun.runner.records import logs, provenance
from paperrun.runner.records.code import code_facts
from paperrun.store.identity import Config

# Steps are timed at this many points of the budget, since a method's phases can differ in cost.
_POINTS = 4
_SECONDS_AT_A_POINT = 1.0
_SECONDS_FOR_A_SET = 2.0
_LARGEST_TRIAL_WRITE = 64_000_000
# Of the config, the result and the log, and of a number in metrics.csv or items.json.
_RECORD_BYTES, _NUMBER_BYTES = 10_000, 22


def _now() -> float:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


def _timed(work: Callable[[], object]) -> float:
    started = _now()
    work()
    return _now() - started


class _TimedSteps(Stepping):
    def __init__(self, starts: list[int]) -> None:
        super().__init__()
        self.starts = starts
        # For each point, the seconds of its steps.
        self.times: list[list[float]] = [[]]
        self.rows: list[dict[str, float]] = []

    def epoch_steps(self, trainer: Trainer, *_: Any) -> int:
        return trainer.max_steps

    def on_train_start(self, trainer: Trainer, method: Method) -> None:
        super().on_train_start(trainer, method)
        self.last = _now()

    def is_logged(self, trainer: Trainer, method: Method) -> bool:
        return not self.rows or super().is_logged(trainer, method)

    def log_row(self, trainer: Trainer, method: Method, row: dict[str, float]) -> None:
        self.rows.append(row | {"step": method.step})

    def on_train_batch_end(self, trainer: Trainer, method: Method, outputs: Any, batch: Batch, position: int) -> None:
        super().on_train_batch_end(trainer, method, outputs, batch, position)
        if (position + 1) % self.micro_batches:
            return
        self.times[-1].append(_now() - self.last)
        self.last = _now()
        point, spent = len(self.times), self.times[-1][len(self.times) == 1 :]
        end = [*self.starts, method.total_steps][point]
        if sum(spent) >= _SECONDS_AT_A_POINT * _POINTS / len(self.starts) or (spent and method.step >= end):
            if point == len(self.starts):
                trainer.should_stop = True
            else:
                method.step = max(method.step, self.starts[point])
                set_global_step(trainer, method.step)
                self.times.append([])

    def seconds(self, steps: int) -> float:
        """The very first step also warms up, and counts once."""
        (first, *rest), *later = self.times
        return first + (steps - 1) * statistics.fmean(map(statistics.fmean, filter(None, [rest or [first], *later])))


class _TimedBatches(Scoring):
    """Collects the items of several calls of a Trainer, and scores nothing."""

    def __init__(self, collector: ItemCollector) -> None:
        self.collector = collector
        self.times: dict[BatchKey, float] = {}

    def on_test_start(self, trainer: Trainer, method: Method) -> None:
        self.last = _now()

    def on_test_batch_end(self, trainer: Trainer, method: Method, outputs: Any, batch: Batch, *_: Any) -> None:
        super().on_test_batch_end(trainer, method, outputs, batch)
        self.times[batch["set"], batch["number"]] = _now() - self.last
        self.last = _now()

    def on_test_epoch_end(self, trainer: Trainer, method: Method) -> None:
        self.collector.share()

    on_validation_start = on_predict_start = on_test_start
    on_validation_batch_end = on_predict_batch_end = on_test_batch_end
    on_validation_epoch_end = on_predict_epoch_end = on_test_epoch_end


def rehearse(config: Config, *, awaits_weights: bool = False) -> Estimate:
    """Raises `WouldDownload` where the job would. One that `awaits_weights` from another is timed on fresh ones."""
    started = _now()
    with ExitStack() as held:
        scratch = Path(held.enter_context(tempfile.TemporaryDirectory()))
        for context in (withheld_downloads(), logs.to_terminal(enabled=False), logs.to_file(None)):
            held.enter_context(context)
        try:
            estimate = _Rehearsal(config, scratch, awaits_weights, _POINTS).run()
        except (LookupError, AssertionError, AttributeError, TypeError, RuntimeError):
            # The method's later steps may build on its earlier ones. Any other fault comes again.
            estimate = _Rehearsal(config, scratch, awaits_weights, 1).run()
    peaks = provenance.peak_memory()
    estimate.memory, estimate.gpu_memory = (int(1e6 * peaks.get(f"peak{of}_memory_mb", 0)) for of in ("", "_gpu"))
    estimate.measured_seconds = _now() - started
    return estimate


class _Rehearsal:
    def __init__(self, config: Config, scratch: Path, awaits_weights: bool, points: int) -> None:
        self.config, self.options = config, schema.parse(config)
        self.scratch, self.awaits_weights, self.points = scratch, awaits_weights, points
        self.hardware, self.ranks = hardware.resolve(self.options), Ranks()
        device = torch.device("cuda", 0) if self.hardware.gpu else torch.device("cpu")
        self.place = building.Place(self.ranks, device, self.hardware.precision)
        self.estimate = Estimate(disk=_RECORD_BYTES)
        self.rows: list[dict[str, float]] = []

    def run(self) -> Estimate:
        options, estimate, started = self.options, self.estimate, _now()
        hardware.set_threads(options, self.ranks)
        source = Source.of_run(Path(options.from_run)) if options.from_run and not self.awaits_weights else None
        with pretrained.recording(source.models if source else {}):
            self.method, self.data = preflight.construct(self.config)
            building.load_and_build(self.method, self.data, self.config, options.stage, source, self.place)
            self.method.is_trained |= self.awaits_weights
            building.require_weights(self.method, options.stage, "Add from_run=DIR.")
            kinds = exports.chosen(self.method)
            provenance.versions(), provenance.paperrun_git_state(), code_facts(self.config)
            estimate.other_seconds = _now() - started
            if options.stage == "fit" and self.method.trains:
                self._fit(kinds)
            self._test("predict" if options.stage == "predict" else "test")
            if estimate.steps:
                # The best weights are tested in a module that is built afresh.
                self.method = self.data.loaded_for = instantiate(self.config, "method")
                estimate.other_seconds += _timed(
                    lambda: building.build(self.method, self.data, self.config, "fit", self.place)
                )
        return estimate

    def _trainer(self, callback: Stepping | Scoring, **settings: Any) -> Trainer:
        callbacks = [Binding(self.ranks), callback]
        return hardware.make_trainer(
            self.hardware, self.ranks, None, callbacks=callbacks, default_root_dir=self.scratch, **settings
        )

    def _fit(self, kinds: list[str]) -> None:
        method, settings, estimate = self.method, self.options.trainer, self.estimate
        steps = settings.max_steps or math.ceil((settings.max_epochs or 0) * self.data.steps_per_pass)
        points = self.points if steps >= 10 * self.points else 1
        timer = _TimedSteps([0, *(steps * (2 * point + 1) // (2 * points) for point in range(1, points))])
        # Callbacks may watch a validation, and there is none between these steps.
        method.run_state.config = self.config | {"callbacks": None, "export": "none"}
        trainer = self._trainer(
            timer,
            max_steps=steps,
            limit_val_batches=0,
            accumulate_grad_batches=hardware.micro_batches(self.options, self.data.batch_size, 1),
            log_every_n_steps=settings.log_every_n_steps,
        )
        estimate.other_seconds += _timed(lambda: trainer.fit(method, self.data)) - sum(map(sum, timer.times))
        estimate.steps, estimate.training_seconds, self.rows = steps, timer.seconds(steps), timer.rows
        estimate.disk += _NUMBER_BYTES * len(self.rows[0]) * steps // settings.log_every_n_steps

        stretch = settings.val_check_interval or (steps if settings.max_steps else self.data.steps_per_pass)
        validations = math.ceil(steps / stretch)
        if is_overridden("validation_step", method) and self.data.item_sets("val"):
            seconds, collector, _ = self._evaluate("val")
            seconds += self._attempt("Scoring a validation", lambda: self._note(collector))
            estimate.training_seconds += seconds * (validations + settings.validate_first)
        if settings.patience or self.options.callbacks:
            estimate.caveats.append("The time is that of the whole budget; training may stop earlier.")
        self._count_files(trainer, kinds, validations)

    def _note(self, collector: ItemCollector) -> None:
        self.rows.append(named_metrics("val", score(self.method, collector)) | {"step": self.method.step})

    def _count_files(self, trainer: Trainer, kinds: list[str], validations: int) -> None:
        """The checkpoints' and the export's sizes follow from their tensors, and their time from one small write."""
        method, estimate, frozen = self.method, self.estimate, self.method.pretrained_keys()
        trained = {key: tensor for key, tensor in method.state_dict().items() if key not in frozen}
        method.on_save_checkpoint(extra := {"state_dict": trained})
        best = exports.tensor_bytes([extra, self.data.fitted_state()])
        resumed = exports.tensor_bytes([[one.state_dict() for one in trainer.optimizers], method.resume_state()])
        sizes = itertools.accumulate(tensor.nbytes for tensor in trained.values())
        sample = [
            tensor.cpu() for tensor, size in zip(trained.values(), sizes, strict=True) if size <= _LARGEST_TRIAL_WRITE
        ]
        if best > _LARGEST_TRIAL_WRITE:
            sample = [torch.ones(_LARGEST_TRIAL_WRITE // 4)]
        one_write = _timed(lambda: checkpoints.save({"tensors": sample}, self.scratch / "trial.ckpt"))
        per_byte = one_write / max(1, size_on_disk(self.scratch / "trial.ckpt"))
        every = self.options.checkpoint.every_n_steps
        saves = math.ceil(estimate.steps / every) if every else 1
        # About every other validation finds better weights.
        best_saves = math.ceil(validations / 2) if self.options.monitor else 1
        for size, count in ((best, best_saves), (best + resumed, saves)):
            estimate.training_seconds += count * (per_byte * size if best > 1e6 else one_write)
        exported = sum(best if kind == "adapter" else exports.tensor_bytes(method.state_dict()) for kind in kinds)
        estimate.other_seconds += per_byte * (best + exported) if best > 1e6 else 0
        # Large weights are stored once if training ends at its best, which under a monitor is an even chance.
        second_copy = best if best <= exports.SMALL_BYTES else best // 2 if self.options.monitor else 0
        estimate.disk += best + second_copy + resumed + exported

    def _evaluate(self, evaluation: Evaluation) -> tuple[float, ItemCollector, float]:
        """The seconds for all its batches, the items of those that were run, and the largest share of a set.

        The first batch of each set is run, and then as many more, evenly spaced, as fit in a short time.
        """
        sets = self.data.item_sets(evaluation)
        every = {(name, number) for name, items in sets.items() for number in range(items.num_batches)}
        timer = _TimedBatches(ItemCollector(evaluation, self.options.seed, self.ranks))

        def run(wanted: set[BatchKey]) -> None:
            self.data.plan.done = every - wanted
            if every & wanted:
                trainer = self._trainer(timer)
                if evaluation == "predict":
                    trainer.predict(self.method, self.data, return_predictions=False)
                else:
                    (trainer.validate if evaluation == "val" else trainer.test)(self.method, self.data, verbose=False)
            self.data.plan.done = set()

        run({(name, 0) for name in sets})
        more = set()
        for (name, _), first in timer.times.items():
            rest = sets[name].num_batches - 1
            # Even a slow set gets a second batch if it has many, as its first also loads and warms up.
            count = min(rest, max(int(_SECONDS_FOR_A_SET / max(first, 1e-3)), rest > 2))
            more |= {(name, 1 + place * rest // count) for place in range(count)}
        run(more)
        seconds, share = 0.0, 0.0
        for name, items in sets.items():
            timed = {number: taken for (known, number), taken in timer.times.items() if known == name}
            counts = {number: len(items.indices(number)) for number in timed}
            typical = [number for number in timed if number] or list(timed)
            per_item = sum(timed[number] for number in typical) / max(1, sum(counts[number] for number in typical))
            seconds += sum(timed.values()) + per_item * (items.used - sum(counts.values()))
            # One set has the rows of the files. Pooled with a slow set of another kind, they would seem too few.
            share = max(share, sum(counts.values()) / max(1, items.used))
        return seconds, timer.collector, share

    def _test(self, evaluation: Evaluation) -> None:
        seconds, collector, share = self._evaluate(evaluation)
        folder, estimate = self.scratch / "run", self.estimate

        def conclude() -> None:
            scores = score(self.method, collector)
            estimate.disk += round(_NUMBER_BYTES * sum(map(len, scores.per_item.values())) / share)
            save_outputs(self.method, folder, lambda made: save_run_curves(self.rows, made.figures / "curves.png"))

        estimate.other_seconds += seconds + self._attempt("The final scoring and its files", conclude)
        if self.method.keeps_its_data and (self.options.stage == "fit" or not self.method.is_trained):
            checkpoints.save(checkpoints.weights(self.method, self.data, {}), self.scratch / "kept.ckpt")
            estimate.disk += size_on_disk(self.scratch / "kept.ckpt")
        estimate.disk += size_on_disk(folder / "figures") + round(size_on_disk(folder / "artifacts") / (share or 1))

    def _attempt(self, what: str, work: Callable[[], None]) -> float:
        """Its seconds. A method may be unable to score a few of its items."""
        started = _now()
        try:
            work()
        except Exception as error:
            self.estimate.caveats.append(f"{what} could not be timed on a few items ({first_line(error)}).")
        return _now() - started
