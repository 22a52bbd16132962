"""Builds the objects that a config names, and decides which names a stored config may use."""

import functools
import importlib
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import ValidationError

from paperrun.common.errors import InputError, first_line
from paperrun.configs.catalog import RECIPE, Catalog
from paperrun.configs.constructors import Configured, arguments_in, numbers_on
from paperrun.options import explain
from paperrun.store.identity import Config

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


def refuse_foreign_code(stored: Config, catalog: Catalog, allowed_packages: Sequence[str], *, is_sealed: bool) -> None:
    """Check a config from a run directory, which anyone may have written, before anything is imported."""
    callbacks = [catalog.read("callbacks", name) for name in catalog.names("callbacks")]
    users_targets = set(targets_in([*catalog.user_configs(), *callbacks]))
    # What this user typed for the recipe has no config file to vouch for it.
    for target in targets_in({key: node for key, node in stored.items() if not (is_sealed and key in RECIPE)}):
        package = target.partition(".")[0]
        if not (target.startswith(_TRUSTED) or target in users_targets or package in allowed_packages):
            raise InputError(
                f"The stored config would run {target}, which is not part of paperrun. If you trust it, "
                f"add --allow-code {package}, or the --config-dir that defines it."
            )


def locate(target: str) -> Any:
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


def build(node: Any, key: str) -> Any:
    """Like Hydra's `instantiate`, except that `${...}` in users' text stays text."""
    if isinstance(node, list):
        return [build(child, key) for child in node]
    if not isinstance(node, dict):
        return node
    arguments = {name: build(child, f"{key}.{name}") for name, child in node.items()}
    if "_target_" not in arguments:
        return arguments
    constructor = locate(str(arguments.pop("_target_")))
    if arguments.pop("_partial_", False):
        return functools.partial(constructor, **arguments)
    try:
        if isinstance(constructor, Configured):
            return constructor.of_section(node, arguments_in(arguments))
        return constructor(**arguments)
    except ValidationError as error:
        raise explain(error, key) from error
    except (TypeError, ValueError) as error:
        raise InputError(f"{key}: {first_line(error)}") from error


def instantiate(config: Config, group: str) -> Any:
    """The method or the data."""
    section = config[group]
    kind = locate(section["_target_"])
    if getattr(kind, "config_group", None) != group:
        base = {"method": "paperrun.runner.base.Method", "data": "paperrun.data.base.DataModule"}[group]
        raise InputError(f"{group}._target_ must extend {base}.")
    return of_section(kind, section)


def of_section(kind: Configured, section: Config) -> Any:
    try:
        return kind.of_section(section, build(arguments_in(section), kind.config_group))
    except ValidationError as error:
        raise explain(error, kind.config_group) from error


def renew(made: Any, section: Config, *kept: str) -> None:
    """Construct a module or datamodule again in place, so that those who hold it see the change."""
    attributes = {name: vars(made)[name] for name in ("direct_call", *kept) if name in vars(made)}
    vars(made).clear()
    made.__init__(**build(arguments_in(section), type(made).config_group))
    vars(made).update(attributes, config_section=section)
    made.known_numbers = numbers_on(made)
