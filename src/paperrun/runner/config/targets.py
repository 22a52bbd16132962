"""Builds the objects that a config names, and decides which names a stored config may use."""

import functools
import importlib
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import ValidationError

from paperrun.common.errors import InputError
from paperrun.options import explain
from paperrun.runner.config.catalog import Catalog
from paperrun.store.identity import Config
from paperrun.store.roles import without_roles

_NOT_ARGUMENTS = ("name", "kind", "about", "identical_rows")
# Classes under these only compute. Their libraries' other callables (torch.load, torch.hub) run code.
_TRUSTED = ("paperrun.methods.", "paperrun.data.", "paperrun.parts.", "torch.nn.", "torch.optim.")


def targets_in(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        if "_target_" in node:
            yield str(node["_target_"])
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from targets_in(child)


def refuse_foreign_code(stored: Config, catalog: Catalog, allowed_packages: Sequence[str]) -> None:
    """Check a config from a run directory, which anyone may have written, before anything is imported."""
    users_targets = set(targets_in(catalog.user_configs()))
    for target in targets_in(stored):
        package = target.partition(".")[0]
        if not (target.startswith(_TRUSTED) or target in users_targets or package in allowed_packages):
            raise InputError(
                f"The stored config would run {target}, which is not part of paperrun. If you trust it, "
                f"add --allow-code {package}, or the --config-dir that defines it."
            )


def _locate(target: str) -> Any:
    # One import and one attribute: a longer chain could walk from paperrun to any module it imports.
    module, _, name = target.rpartition(".")
    try:
        found = getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"_target_ {target} cannot be imported: {error}. Install its package or put it on PYTHONPATH."
        ) from error
    if target.startswith(_TRUSTED):
        from torch import nn, optim

        from paperrun.data.base import DataModule

        kinds = (nn.Module, DataModule, optim.Optimizer, optim.lr_scheduler.LRScheduler)
        if not (isinstance(found, type) and issubclass(found, kinds) and f"{found.__module__}.".startswith(_TRUSTED)):
            raise InputError(f"_target_ {target} is not a method, datamodule, network or optimiser.")
    return found


def _build(node: Any, key: str) -> Any:
    if isinstance(node, list):
        return [_build(child, key) for child in node]
    if not isinstance(node, dict):
        return node
    arguments = {name: _build(child, f"{key}.{name}") for name, child in node.items()}
    if "_target_" not in arguments:
        return arguments
    constructor = _locate(str(arguments.pop("_target_")))
    if arguments.pop("_partial_", False):
        return functools.partial(constructor, **arguments)
    try:
        return constructor(**arguments)
    except ValidationError as error:
        raise explain(error, key) from error


def instantiate(config: Config, section: str) -> Any:
    """Like Hydra's `instantiate`, except that `${...}` in users' text stays text."""
    arguments = {key: value for key, value in config[section].items() if key not in _NOT_ARGUMENTS}
    return _build(without_roles(arguments), section)
