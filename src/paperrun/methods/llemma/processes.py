"""A child process that cannot outlast its time."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import Any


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
