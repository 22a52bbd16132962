"""The Lightning module that every method extends."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lightning import LightningModule
from torch import nn

from paperrun.data.base import Evaluation, Stage
from paperrun.runner.processes.ranks import Ranks
from paperrun.spreadsheets import write_csv

# items[set][column]: a tensor or list with one entry per item, in the set's order.
Items = dict[str, dict[str, Any]]


@dataclass
class Scores:
    """Names carry no `val/` or `test/` prefix; the runner adds it."""

    metrics: dict[str, float] = field(default_factory=dict)
    # Metrics that are a mean over items. The mean is reported, and the items are kept for paired intervals.
    per_item: dict[str, Sequence[float]] = field(default_factory=dict)
    # What a reader must know to compare the numbers, such as the model behind a learned metric.
    notes: dict[str, Any] = field(default_factory=dict)
    # Sentences that go wherever the numbers are shown, such as that the method read the labels.
    caveats: list[str] = field(default_factory=list)


@dataclass
class Outputs:
    """Where a method leaves what it made. The folders appear in the run directory once they are whole."""

    artifacts: Path
    figures: Path
    # {name: rows}: small tables that the experiment tracker may upload.
    tables: dict[str, list[dict[str, Any]]] = field(default_factory=dict)

    def write_table(self, name: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """artifacts/`name`.csv, in which text stays text when a spreadsheet opens it."""
        write_csv(self.artifacts / f"{name}.csv", header, rows)

    def write_columns(self, name: str, columns: Mapping[str, Iterable[Any]]) -> None:
        self.write_table(name, list(columns), zip(*columns.values(), strict=True))

    def write_records(self, name: str, records: Sequence[dict[str, Any]], *, tracked: int = 0) -> None:
        """The first record's keys are the header. The first `tracked` records also go to the tracker."""
        header = list(records[0])
        self.write_table(name, header, ([record[column] for column in header] for record in records))
        if tracked:
            self.tables[name] = list(records[:tracked])


class Method(LightningModule):
    """A constructor that only checks its arguments, `build`, Lightning's step hooks, and `score`.

    `training_step` returns the loss, or a dict of scalars that become `train/<name>` curves.
    `validation_step`, `test_step` and `predict_step` return a dict of columns with one entry per item of the
    batch. Global generators are seeded before every step. State outside `state_dict` goes through
    `on_save_checkpoint` and `on_load_checkpoint`, as tensors and plain values. A method without a
    `training_step` is only evaluated.
    """

    # The stages that are refused without the weights of an earlier run.
    needs_weights_for: tuple[Stage, ...] = ()

    def __init__(self) -> None:
        super().__init__()
        # Optimisation steps finished, over all attempts. Lightning's `global_step` restarts on resume and
        # counts each optimiser.
        self.step = 0
        self.total_steps = 0
        self.seed = 0
        # The id of the sweep, or else of the run: those who may share a cache of a server's replies.
        self.reply_scope = ""
        # Whether stored weights have been loaded. Set just before `on_load_checkpoint`.
        self.is_trained = False
        # With `parallel: items`, use `ranks.map` to spread a step's work over the processes.
        self.ranks = Ranks()

    @property
    def may_fuse(self) -> bool:
        """Under mixed precision a fused optimiser unscales gradients itself, too late for any clipping."""
        precision = str(self.trainer.precision)
        return precision != "16-mixed" and not ("mixed" in precision and self.trainer.gradient_clip_val)

    def build(self, data: Any) -> None:
        """Create the networks for the loaded datamodule, and locate every pretrained model the run needs."""

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        """Metrics from the steps' outputs over all items. Runs in one process."""
        raise NotImplementedError

    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        """Write artifacts and figures after `test` or `predict`. Runs in one process."""

    def resume_state(self) -> dict[str, Any]:
        """What only further training needs. Like an optimiser's state, it is kept in `last.ckpt` alone."""
        return {}

    def load_resume_state(self, state: dict[str, Any]) -> None:
        """Called after `on_fit_start` when a run continues, and never for `from_run`. Tensors are on the CPU."""

    def pretrained_keys(self) -> set[str]:
        """Keys of `state_dict` that never change and that `build` restores. Checkpoints leave them out."""
        return set()

    def shard_units(self) -> list[nn.Module]:
        """Under FSDP: the modules to shard, inner ones first. Together they hold every parameter."""
        return []

    def configure_model(self) -> None:
        if self.device_mesh is not None:
            from torch.distributed.fsdp import fully_shard

            for unit in self.shard_units():
                fully_shard(unit, mesh=self.device_mesh["data_parallel"])
