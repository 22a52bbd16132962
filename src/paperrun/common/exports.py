"""Lets a paper's package offer its Lightning classes, while its maths still loads without them."""

import importlib
from collections.abc import Callable
from typing import Any


def imported_on_use(**modules: str) -> Callable[[str], Any]:
    """A package's `__getattr__`, from {class: its module within paperrun}."""

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(name)
        return getattr(importlib.import_module(f"paperrun.{modules[name]}"), name)

    return find
