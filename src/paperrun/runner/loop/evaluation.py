"""The test and predict stages. Finished batches are saved as they come, so a stop loses none."""

# mypy: disable-error-code="override"

import logging
import math
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from lightning import Trainer

from paperrun.common.errors import Interrupted
from paperrun.common.precision import finish_casts
from paperrun.common.seeding import reseed
from paperrun.data.base import Batch, Evaluation
from paperrun.report.rendering.plots import save_run_curves
from paperrun.runner.base import Method, Outputs
from paperrun.runner.loop.context import RunContext
from paperrun.runner.loop.progress import Progress
from paperrun.runner.module import checkpoints
from paperrun.runner.module.binding import Binding
from paperrun.runner.module.items import ItemCollector, named_metrics
from paperrun.runner.module.scoring import Scoring, save_outputs, score
from paperrun.runner.module.sharding import ShardedEvaluation
from paperrun.runner.processes.hardware import make_trainer
from paperrun.runner.records.record import finite_or_none
from paperrun.store.curves import read_curves
from paperrun.store.formats import FORMAT

log = logging.getLogger(__name__)


class _SavedItems(Scoring):
    def __init__(self, context: RunContext, collector: ItemCollector, folder: Path, progress: Progress) -> None:
        self.context = context
        self.collector = collector
        self.folder = folder
        self.progress = progress
        self._last_save = time.monotonic()

    def on_test_start(self, trainer: Trainer, method: Method) -> None:
        """The collector is kept, with the batches of earlier attempts."""

    def on_test_epoch_end(self, trainer: Trainer, method: Method) -> None:
        """Scoring may take long, so it waits until the items are safe and a signal can end it."""
        self.save()

    def on_test_batch_end(self, trainer: Trainer, method: Method, outputs: Any, batch: Batch, *_: Any) -> None:
        super().on_test_batch_end(trainer, method, outputs, batch)
        self.progress.advance()
        interval = self.context.options.checkpoint.items_every_n_seconds
        is_due = time.monotonic() - self._last_save >= interval
        signal_number, due = self.context.ranks.largest(self.context.stop.signal_number, int(is_due))
        if signal_number or due:
            self.save()
        if signal_number:
            raise Interrupted(signal_number)

    on_predict_start = on_test_start
    on_predict_epoch_end = on_test_epoch_end
    on_predict_batch_end = on_test_batch_end

    def save(self) -> None:
        if new := self.collector.share():
            name = f"{len(self.collector.batches):08d}.ckpt"
            self.context.ranks.on_first(
                lambda: checkpoints.save({"format": FORMAT, "batches": new}, self.folder / name)
            )
        self._last_save = time.monotonic()


def evaluate(context: RunContext, method: Method, evaluation: Evaluation, validation: dict[str, float]) -> None:
    """Go through the items, write the method's outputs, and mark the run finished."""
    data, ranks = context.data, context.ranks
    collector = ItemCollector(evaluation, context.options.seed, ranks)
    # Named after the budget, so that an extended run does not pick up the shorter run's items.
    folder = context.run.checkpoints / f"items-{method.total_steps}"

    def load_finished() -> set[tuple[str, int]]:
        for file in sorted(folder.glob("*.ckpt")):
            remedy = f"Delete {folder} to compute the items again."
            collector.batches.update(checkpoints.load(file, remedy)["batches"])
        return set(collector.batches)

    data.plan.done = ranks.on_first(load_finished)
    if data.plan.done:
        log.info("Keeping %d finished %s batches", len(data.plan.done), evaluation)
    remaining = len(data.evaluation_loader(evaluation))
    kept = len(data.plan.done) // ranks.size
    progress = Progress(evaluation, kept + remaining, kept, unit="batch", bar=context.show_bar)
    saver = _SavedItems(context, collector, folder, progress)
    try:
        if remaining:
            # Callbacks are part of the training recipe.
            method.run_state.config = method.run_state.config | {"callbacks": None}
            sharding = [ShardedEvaluation()] if method.is_sharded else []
            trainer = make_trainer(context.hardware, ranks, None, callbacks=[Binding(ranks), *sharding, saver])
            reseed(context.options.seed, evaluation)
            with context.stop.deferred():
                if evaluation == "test":
                    trainer.test(method, data, verbose=False)
                else:
                    trainer.predict(method, data, return_predictions=False)
    finally:
        progress.close()
    ranks.on_first(lambda: _conclude(context, method, collector, validation))


def _conclude(context: RunContext, method: Method, collector: ItemCollector, validation: dict[str, float]) -> None:
    assert context.record is not None
    run, evaluation = context.run, collector.evaluation
    if method.total_steps:
        # For the export.
        finish_casts(method)
    scores = score(method, collector)
    metrics = validation | named_metrics(evaluation, scores)
    if undefined := [name for name, value in metrics.items() if not math.isfinite(value)]:
        log.warning("Not finite, and stored as null: %s", ", ".join(undefined))
    if scores.per_item:
        run.write_item_scores(
            {f"test/{name}": [finite_or_none(float(v)) for v in values] for name, values in scores.per_item.items()}
        )
    figures: list[Path] = []

    def add_curves(made: Outputs) -> None:
        save_run_curves(read_curves(run.curves_file), made.figures / "curves.png")
        # Not the pictures that a user has put beside them, which are not ours to upload.
        figures.extend(run.figures / figure.name for figure in sorted(made.figures.glob("*.png")))

    outputs = save_outputs(method, run.path, add_curves)
    sets = context.data.item_sets(evaluation)
    counts = {name: {"used": items.used, "available": items.size} for name, items in sets.items()}
    caveats = [*context.data.holdout_rules.notes, *scores.caveats]
    described = {"eval_limit": context.data.eval_limit, "items": counts, "caveats": caveats, **scores.notes}
    if scores.left_out:
        described["left_out"] = {f"{evaluation}/{name}": reason for name, reason in scores.left_out.items()}
    if (trivial := scores.trivial) and math.isfinite(trivial.value):
        described["trivial"] = trivial.against(metrics[f"test/{trivial.metric}"])
    if method.keeps_its_data and (context.options.stage == "fit" or not method.is_trained):
        checkpoints.save(checkpoints.weights(method, context.data, {}), run.best_checkpoint)
    if method.total_steps and not outputs.exported and method.exports():
        log.info("The best weights are stored once. For a model of their own: paperrun export %s", run.path)
    with context.stop.deferred():
        context.record.finish(metrics, described)
        context.tracker.log_results(metrics, figures, outputs.tables)
        if method.total_steps:
            exported = {str(name): run.artifacts / name for name in outputs.exported}
            context.tracker.log_model(exported or {run.best_checkpoint.name: run.best_checkpoint})
        for saved_items in run.checkpoints.glob("items-[0-9]*"):
            shutil.rmtree(saved_items, ignore_errors=True)
        # Succeeds only if the run had nothing to put there.
        with suppress(OSError):
            run.checkpoints.rmdir()
