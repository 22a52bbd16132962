"""Copies of a run's curves and results for W&B or TensorBoard. The run directory stays the record."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from paperrun.common.errors import first_line
from paperrun.report.wandb import client as wandb_client
from paperrun.runner.config.schema import LoggerOptions
from paperrun.runner.jobs import naming
from paperrun.runner.records.record import RunRecord
from paperrun.store.roles import without_roles

log = logging.getLogger(__name__)

Tables = Mapping[str, list[dict[str, Any]]]


class Tracker:
    """Tracks nothing, which is all that `logger=csv` needs."""

    def start(self, record: RunRecord, from_step: int) -> None: ...

    def log_step(self, step: int, metrics: Mapping[str, float]) -> None: ...

    def log_results(self, metrics: Mapping[str, float], figures: Sequence[Path], tables: Tables) -> None: ...

    def log_model(self, files: Mapping[str, Path]) -> None: ...

    def finish(self, exit_status: int) -> None: ...


class WandbTracker(Tracker):
    def __init__(self, options: LoggerOptions) -> None:
        self.options = options

    def start(self, record: RunRecord, from_step: int) -> None:
        config, sweep = record.job.config, record.job.sweep or record.provenance.get("sweep")
        name = record.provenance.get("name") or naming.run_name(config, ())
        if chosen := os.environ.get("WANDB_NAME"):
            # A sweep's jobs must still be told apart.
            name = f"{chosen} {name}" if sweep else chosen
        # A resumed run goes on under the id that an agent gave it.
        record.provenance["tracker_id"] = run_id = (
            wandb_client.agents_run_id() or record.provenance.get("tracker_id") or record.provenance["run_id"]
        )
        self.record = record
        self.run = wandb_client.start_run(
            self.options.model_dump() | {"tags": [*self.options.tags, *(config.get("tags") or [])]},
            record.run.path,
            run_id=run_id,
            name=name,
            notes=config.get("note"),
            group=wandb_client.group_of(self.options.group, sweep),
            job_type=config["stage"],
            config=without_roles(config),
        )
        # W&B's own step restarts when an offline run is resumed.
        self.run.define_metric("*", step_metric=wandb_client.STEP)

    def log_step(self, step: int, metrics: Mapping[str, float]) -> None:
        self.run.log({wandb_client.STEP: step, **metrics})

    def log_results(self, metrics: Mapping[str, float], figures: Sequence[Path], tables: Tables) -> None:
        self.run.log(wandb_client.media(figures, tables))
        self.run.summary.update(dict(metrics))

    def log_model(self, files: Mapping[str, Path]) -> None:
        if self.options.log_model:
            wandb_client.log_model(self.run, files, self.record.result["metrics"])

    def finish(self, exit_status: int) -> None:
        wandb_client.finish_run(self.run, exit_status)


class TensorBoardTracker(Tracker):
    def start(self, record: RunRecord, from_step: int) -> None:
        from torch.utils.tensorboard import SummaryWriter

        self.step = from_step
        # Hides what an earlier attempt logged after its last checkpoint.
        self.writer = SummaryWriter(str(record.run.path / "tensorboard"), purge_step=from_step + 1 if from_step else 0)

    def log_step(self, step: int, metrics: Mapping[str, float]) -> None:
        self.step = step
        for name, value in metrics.items():
            self.writer.add_scalar(name, value, step)

    def log_results(self, metrics: Mapping[str, float], figures: Sequence[Path], tables: Tables) -> None:
        from matplotlib.image import imread

        self.log_step(self.step, {name: value for name, value in metrics.items() if not name.startswith("val/")})
        for figure in figures:
            self.writer.add_image(f"figures/{figure.stem}", imread(figure)[..., :3], self.step, dataformats="HWC")

    def finish(self, exit_status: int) -> None:
        self.writer.close()


class Guarded(Tracker):
    """Gives up on a tracker at its first failure, so that logging never ends a run."""

    def __init__(self, name: str, tracker: Tracker) -> None:
        self.name = name
        self.tracker = tracker
        self.started = self.working = False

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.working = False
            log.warning("Logging to %s failed (%s). The run goes on without it.", self.name, first_line(error))

    def start(self, record: RunRecord, from_step: int) -> None:
        with self._guard():
            self.tracker.start(record, from_step)
            self.started = self.working = True

    def log_step(self, step: int, metrics: Mapping[str, float]) -> None:
        if self.working:
            with self._guard():
                self.tracker.log_step(step, metrics)

    def log_results(self, metrics: Mapping[str, float], figures: Sequence[Path], tables: Tables) -> None:
        if self.working:
            with self._guard():
                self.tracker.log_results(metrics, figures, tables)

    def log_model(self, files: Mapping[str, Path]) -> None:
        if self.working:
            with self._guard():
                self.tracker.log_model(files)

    def finish(self, exit_status: int) -> None:
        if self.started:
            with self._guard():
                self.tracker.finish(exit_status)


def make_tracker(options: LoggerOptions) -> Tracker:
    if options.name == "csv":
        return Tracker()
    return Guarded(options.name, WandbTracker(options) if options.name == "wandb" else TensorBoardTracker())
