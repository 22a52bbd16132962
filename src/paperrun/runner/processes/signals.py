"""Stopping on Ctrl-C, SIGTERM or a scheduler's warning, at a point from which the run can continue."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, Self

from paperrun.common.errors import Interrupted

# SLURM warns of a time limit with SIGUSR1 or, under submitit, SIGUSR2. A closed terminal sends SIGHUP.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)


class StopRequest:
    """Raises `Interrupted` on a signal, or, inside `deferred`, only notes it for the loop to act on."""

    def __init__(self, *, announce: bool = True) -> None:
        self.announce = announce and os.environ.get("RANK", "0") == "0"
        self.signal_number = 0
        self._deferring = False
        self._ctrl_c_seen = False
        self._previous: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in STOP_SIGNALS:
                is_nohup = number == signal.SIGHUP and signal.getsignal(number) is signal.SIG_IGN
                if not is_nohup:
                    self._previous[number] = signal.signal(number, self._handle)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler or signal.SIG_DFL)

    @contextmanager
    def deferred(self) -> Iterator[None]:
        outer = self._deferring
        self._deferring = True
        try:
            yield
        finally:
            self._deferring = outer

    def _handle(self, number: int, _frame: FrameType | None) -> None:
        is_first = not self.signal_number
        self.signal_number = self.signal_number or number
        # Supervisors repeat SIGTERM, so only a person's second Ctrl-C gives up on saving.
        insists = number == signal.SIGINT and self._ctrl_c_seen
        self._ctrl_c_seen |= number == signal.SIGINT
        if insists or (is_first and not self._deferring):
            raise Interrupted(number)
        if is_first and number == signal.SIGINT and self.announce:
            os.write(2, b"\nSaving after this step. Press Ctrl-C again to stop at once.\n")
