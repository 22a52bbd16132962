import logging
import os
import sys
import termios

import pytest

from paperrun.runner.loop.progress import Progress


@pytest.mark.parametrize(("size", "as_bar"), [((24, 80), True), ((0, 0), False)])
def test_progress_shows_on_a_terminal_of_any_size(size, as_bar, monkeypatch, caplog):
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, size)
    with os.fdopen(terminal, "w") as stderr, caplog.at_level(logging.INFO, "paperrun"):
        monkeypatch.setattr(sys, "stderr", stderr)
        progress = Progress("train", 1, unit="step", bar=True)
        progress.advance()
        progress.close()
        print("end", file=stderr, flush=True)
        drawn = ""
        while "end" not in drawn:
            drawn += os.read(screen, 4096).decode()
    os.close(screen)
    assert ("1/1 [" in drawn, "1/1 [" in caplog.text) == (as_bar, not as_bar)
