"""Child processes that cannot outlast their time, and those that are confined as well."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from paperrun.common.errors import InputError

# What any program needs to start, and to know its own stack and memory.
_SYSTEM_FILES = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"),
    *("/dev/urandom", "/proc/self/maps", "/proc/self/statm"),
)
_TRIAL_SECONDS = 60


def run_for(command: Sequence[str], seconds: float, **options: Any) -> int | None:
    """The exit status, or None if time ran out. Whatever it started in its process group ends with it."""
    with subprocess.Popen(command, start_new_session=True, **options) as child:
        try:
            return child.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)


def output_of(command: Sequence[str], given: str, seconds: float, **options: Any) -> tuple[int | None, str]:
    """The exit status, and all that it printed within its time."""
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as printed:
        stdin.write(given.encode(errors="replace"))
        stdin.seek(0)
        status = run_for(command, seconds, stdin=stdin, stdout=printed, stderr=printed, **options)
        printed.seek(0)
        return status, printed.read().decode(errors="replace")


@dataclass(frozen=True)
class Confinement:
    """For a command that runs a model's text: no network, no other processes, and only the files named here."""

    # Besides the system's libraries.
    readable: Sequence[str | Path]
    # All of its environment.
    variables: Mapping[str, str] = field(default_factory=dict)
    # {a name after RLIMIT_: the limit}
    limits: Mapping[str, int] = field(default_factory=dict)

    def around(self, command: Sequence[str], writable: Iterable[str] = ()) -> list[str]:
        """To be started with `env=self.variables`."""
        rules = {
            "readable": [*_SYSTEM_FILES, command[0], *map(str, self.readable)],
            "writable": [os.devnull, *writable],
            "limits": {"CORE": 0, **self.limits},
        }
        return [sys.executable, "-I", "-S", str(Path(__file__).with_name("confine.py")), json.dumps(rules), *command]

    def require(self, trial: Sequence[str], task: str) -> None:
        """Refuse the task unless the harmless `trial` succeeds in confinement."""
        status, said = output_of(self.around(trial), "", _TRIAL_SECONDS, env=self.variables, cwd="/")
        if status != 0:
            raise InputError(
                f"The task {task} runs text that a model wrote, and cannot be confined here: {said.strip()[-300:]}\n"
                "That needs Linux 5.13 or later with Landlock switched on, and libseccomp. Use another machine, "
                f"or leave {task} out of method.tasks."
            )
