"""What the stages of a run share."""

from dataclasses import dataclass, field

import torch

from paperrun.data.base import DataModule
from paperrun.runner.config.schema import RunOptions
from paperrun.runner.module.building import Place
from paperrun.runner.processes.hardware import Hardware
from paperrun.runner.processes.ranks import Ranks
from paperrun.runner.processes.signals import StopRequest
from paperrun.runner.records.record import RunRecord
from paperrun.runner.records.tracking import Tracker
from paperrun.store.run import RunDirectory


@dataclass
class RunContext:
    options: RunOptions
    run: RunDirectory
    hardware: Hardware
    ranks: Ranks
    stop: StopRequest
    # Does nothing on ranks other than the first.
    tracker: Tracker
    # None on ranks other than the first.
    record: RunRecord | None
    show_bar: bool
    reply_scope: str
    data: DataModule = field(init=False)

    @property
    def place(self) -> Place:
        device = torch.device("cuda", self.ranks.local_rank) if self.hardware.gpu else torch.device("cpu")
        return Place(self.ranks, device, self.hardware.precision, self.reply_scope, self.sharding_ranks is not None)

    @property
    def sharding_ranks(self) -> Ranks | None:
        """The processes, if they share one copy of the weights."""
        return self.ranks if self.options.trainer.strategy == "fsdp" and self.ranks.size > 1 else None
