"""Progress with the time left: a bar on a terminal, an occasional line anywhere else."""

import logging
import os
import sys
import time
from collections.abc import Mapping

from tqdm import tqdm

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 20


def _has_terminal() -> bool:
    # Containers and CI jobs often give a terminal of size zero, on which tqdm draws nothing.
    return sys.stderr.isatty() and min(os.get_terminal_size(sys.stderr.fileno())) > 0


class Progress:
    def __init__(self, label: str, total: int, done: int = 0, *, unit: str, bar: bool) -> None:
        self.label = label
        self.total = total
        self.done = done
        self.unit = unit
        self._initial = done
        self._started = self._last_line = time.monotonic()
        self._status = ""
        self._bar = None
        if bar and _has_terminal():
            self._bar = tqdm(desc=label, total=total, initial=done, unit=unit, dynamic_ncols=True, smoothing=0)

    def show(self, metrics: Mapping[str, float]) -> None:
        self._status = ", ".join(f"{name} {value:.4g}" for name, value in metrics.items())
        if self._bar is not None:
            self._bar.set_postfix_str(self._status, refresh=False)

    def advance(self) -> None:
        self.done += 1
        now = time.monotonic()
        if self._bar is not None:
            self._bar.update()
        elif now - self._last_line >= _SECONDS_BETWEEN_LINES or self.done == self.total:
            self._last_line = now
            meter = tqdm.format_meter(
                self.done,
                self.total,
                now - self._started,
                prefix=self.label,
                unit=self.unit,
                ascii=True,
                postfix=self._status,
                initial=self._initial,
            )
            log.info("%s", meter)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
