"""Lets a dry run learn of a download without making it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_withheld = ContextVar("is_withheld", default=False)


class WouldDownload(BaseException):
    """Not an `Exception`, which the code around a download takes for its failure."""

    def __init__(self, name: str, size: int | None) -> None:
        super().__init__(name, size)
        self.name = name
        # In bytes, if its server tells.
        self.size = size


@contextmanager
def withheld_downloads() -> Iterator[None]:
    token = _is_withheld.set(True)
    try:
        yield
    finally:
        _is_withheld.reset(token)


def downloads_are_withheld() -> bool:
    return _is_withheld.get()


def before_download(name: str, size: Callable[[], int | None] = lambda: None) -> None:
    if downloads_are_withheld():
        raise WouldDownload(name, size())
