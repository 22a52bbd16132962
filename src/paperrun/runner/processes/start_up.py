"""Keeps Python's cycle collector from slowing down the import of torch and Lightning."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing_torch() -> Iterator[None]:
    """The import makes objects that last as long as the process, and collecting among them takes 40% of its time.

    They are left out of later collections too, with whatever was there before them. A process that has torch already
    may hold tensors in cycles, and is left alone.
    """
    if "torch" in sys.modules or not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
