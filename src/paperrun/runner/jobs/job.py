"""One run to carry out, and how it ended. Both cross process boundaries."""

from dataclasses import dataclass
from pathlib import Path

from paperrun.common.errors import InputError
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
    # In an experiment tracker. A resumed run keeps the one that it has.
    name: str | None = None


@dataclass(frozen=True)
class Outcome:
    status: str
    exit_status: int
    directory: Path
    error: str | None = None
    traceback: str | None = None
    # Whether resuming would only meet the same error.
    would_recur: bool = False
    # Only in the process where it was raised.
    cause: BaseException | None = None

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"cause": None}


@dataclass(frozen=True)
class Ended:
    """A whole command."""

    directory: Path
    outcomes: list[Outcome]
    is_sweep: bool = False

    @property
    def exit_status(self) -> int:
        statuses = {outcome.exit_status for outcome in self.outcomes}
        if not self.is_sweep or statuses == {InputError.exit_status}:
            return statuses.pop()
        return 0 if statuses <= {0} else 1
