"""What the stages of a run share."""

from dataclasses import dataclass, field

from paperrun.data.base import DataModule
from paperrun.runner.config.schema import RunOptions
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
    # Set once it is loaded.
    data: DataModule = field(init=False)
