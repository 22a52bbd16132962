"""Errors that are shown as a message, without a traceback, and their exit statuses."""

import difflib
import signal
from collections.abc import Iterable, Sequence


class PaperrunError(Exception):
    """A failure whose message says all there is to say."""

    exit_status = 1
    # Whether resuming would only meet it again.
    would_recur = False


class Diverged(PaperrunError):
    """A loss or a weight is not finite. A resumed run repeats the same steps."""

    would_recur = True


class InputError(PaperrunError, ValueError):
    """A mistake in the config or the input. The message names the cause and the fix."""

    exit_status = 2
    would_recur = True


class StorageError(PaperrunError):
    """The disk is full or cannot be written."""


class Interrupted(BaseException):
    """A signal stopped the work. Not an `Exception`, so that no library's catch-all swallows it."""

    def __init__(self, signal_number: int) -> None:
        super().__init__(f"stopped by {signal.Signals(signal_number).name}")
        self.signal_number = signal_number
        self.exit_status = 128 + signal_number


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choices nearest to `word`, or all of them if none is near."""
    choices = sorted(choices)
    if nearest := difflib.get_close_matches(word, choices, n=3, cutoff=0.6):
        return f"Did you mean {' or '.join(nearest)}?"
    return f"Choose from: {', '.join(choices)}."


def first_few(names: Sequence[str], count: int = 5) -> str:
    return ", ".join([*names[:count], "..."] if len(names) > count else names)


def first_line(error: BaseException) -> str:
    """What a library's error says, without the pages of advice that often follow."""
    lines = str(error).strip().splitlines()
    return lines[0][:300] if lines else type(error).__name__
