"""One run to carry out, and how it ended. Both cross process boundaries."""

from dataclasses import dataclass
from pathlib import Path

from paperrun.store.identity import Config


@dataclass(frozen=True)
class Job:
    config: Config
    directory: Path
    command: str
    # Whether a larger trainer.max_steps extends the stored run instead of being refused.
    may_extend: bool = False
    # The id of the sweep that the job belongs to.
    sweep: str | None = None
    # Starts each line of output where several jobs share a terminal.
    prefix: str = ""
    # Config keys that are filled from other runs or the seed, and so differ by seed without being another setting.
    taken: tuple[str, ...] = ()


@dataclass(frozen=True)
class Outcome:
    status: str
    exit_status: int
    directory: Path
    error: str | None = None
    traceback: str | None = None
    # Whether resuming would only meet the same error.
    would_recur: bool = False
