"""Collects what evaluation steps return, and turns it into `val/` and `test/` metrics and into files."""

# These callbacks are given only to a `Method`.
# mypy: disable-error-code="override, assignment"

import logging
import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from lightning import Callback, Trainer

from paperrun.common.errors import InputError, first_line
from paperrun.common.files import staging_folder
from paperrun.common.seeding import reseed
from paperrun.data.base import Batch, Evaluation
from paperrun.runner.module import exports
from paperrun.runner.module.items import ItemCollector, named_metrics
from paperrun.runner.module.results import Outputs, Scores
from paperrun.store.outputs import Ledger

if TYPE_CHECKING:
    from paperrun.runner.base import Method

log = logging.getLogger(__name__)


class Scoring(Callback):
    collector: ItemCollector

    def on_validation_start(self, trainer: Trainer, method: "Method") -> None:
        self.collector = ItemCollector("val", method.seed, method.ranks)

    def on_test_start(self, trainer: Trainer, method: "Method") -> None:
        self.collector = ItemCollector("predict" if trainer.predicting else "test", method.seed, method.ranks)

    def on_test_batch_start(self, trainer: Trainer, method: "Method", batch: Batch, *_: Any) -> None:
        self.collector.before_batch(batch, method)

    def on_test_batch_end(self, trainer: Trainer, method: "Method", outputs: Any, batch: Batch, *_: Any) -> None:
        self.collector.after_batch(batch, outputs)

    on_predict_start = on_test_start
    on_validation_batch_start = on_predict_batch_start = on_test_batch_start
    on_validation_batch_end = on_predict_batch_end = on_test_batch_end

    def on_validation_epoch_end(self, trainer: Trainer, method: "Method") -> None:
        # A method may keep a record of its scores, in which a glance at two batches has no place.
        if not trainer.sanity_checking or trainer.num_sanity_val_steps == math.inf:
            self._conclude(method, is_limited=_limits(trainer.limit_val_batches))

    def on_test_epoch_end(self, trainer: Trainer, method: "Method") -> None:
        self._conclude(method, is_limited=_limits(trainer.limit_test_batches))

    def on_predict_epoch_end(self, trainer: Trainer, method: "Method") -> None:
        self._conclude(method, is_limited=False)

    def _conclude(self, method: "Method", *, is_limited: bool) -> None:
        def metrics() -> dict[str, float]:
            try:
                return named_metrics(self.collector.evaluation, score(method, self.collector))
            except (LookupError, ValueError, RuntimeError) as error:
                if not is_limited:
                    raise
                log.warning("These few batches cannot be scored (%s). Use data.eval_limit.", first_line(error))
                return {}

        self.collector.share()
        method.run_state.metrics = method.ranks.on_first(metrics)
        if self.collector.evaluation != "predict":
            log_exactly(method, method.run_state.metrics, on_bar=method.run_state.config["monitor"])


def _limits(batches: float) -> bool:
    return isinstance(batches, int) or batches < 1


def score(method: "Method", collector: ItemCollector) -> Scores:
    """In the first process."""
    state = method.run_state
    state.evaluation, state.items = collector.evaluation, collector.items()
    if collector.evaluation == "val":
        return method.score("val", state.items)
    # Where the items are.
    method.cpu().eval()
    reseed(method.seed, "conclude")
    with torch.enable_grad():
        return method.score("test", state.items) if collector.evaluation == "test" else Scores()


def log_exactly(method: "Method", metrics: dict[str, float], *, on_bar: str | None) -> None:
    """Every process has the same values, and Lightning would round them to float32."""
    dtype = torch.float32 if method.device.type == "mps" else torch.float64
    for name, value in metrics.items():
        exact = torch.tensor(value, dtype=dtype, device=method.device)
        method.log(name, exact, prog_bar=name == on_bar, batch_size=1, sync_dist=True, reduce_fx="max")


def save_outputs(method: "Method", folder: Path, add: Callable[[Outputs], None] | None = None) -> Outputs:
    """`add` writes more beside the method's own. The outputs that are returned have been moved into `folder`."""
    evaluation: Evaluation | None = method.run_state.evaluation
    if evaluation not in ("test", "predict") and method.ranks.is_first:
        raise InputError("There are no outputs yet. Call trainer.test or trainer.predict first.")
    outputs = Outputs(folder / "artifacts", folder / "figures")
    if evaluation is None or not method.ranks.is_first:
        return outputs
    with staging_folder(folder / "outputs") as staged:
        made = Outputs(staged / outputs.artifacts.name, staged / outputs.figures.name, outputs.tables)
        made.artifacts.mkdir()
        made.figures.mkdir()
        was_training = method.training
        method.eval().write_outputs(evaluation, method.run_state.items, made)
        if method.total_steps:
            outputs.exported = exports.write(method, exports.to_renew(method, outputs.artifacts), made.artifacts)
        method.train(was_training)
        if add:
            add(made)
        Ledger(folder, "outputs").publish(staged)
    return outputs
