"""A stored run is data, never an instruction.

Unless this user's paperrun sealed it, its options that act take effect only when typed again. Which options act is
read from the installed configs, and never from the stored one.
"""

import copy
import logging
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from paperrun.common.errors import InputError
from paperrun.runner.config import overrides as grammar
from paperrun.runner.config.compose import Composer
from paperrun.runner.config.targets import refuse_foreign_code
from paperrun.store.identity import Config
from paperrun.store.roles import ACTING, is_within, keys_with, without_roles

log = logging.getLogger(__name__)

_NOT_SEALED = "was not made by you with this version of paperrun, or has been edited"
# Hydra's options are not ours to declare. These only size a search or a job; others can run code or write elsewhere.
_HARMLESS_FOR_HYDRA = re.compile(
    r"\+*(hydra/(sweeper|sweeper/sampler)"
    r"|hydra\.sweeper\.(n_trials|n_jobs|direction|max_failure_rate|sampler\.(seed|n_startup_trials))"
    r"|hydra\.launcher\.(partition|qos|account|constraint|gres|timeout_min|signal_delay_s|max_num_timeout"
    r"|array_parallelism|(cpus|gpus|mem)_\w+))=[\w.:-]+"
)


class Trust:
    def __init__(self, composer: Composer, allowed_packages: Sequence[str]) -> None:
        self.composer = composer
        self.allowed_packages = allowed_packages
        self._defaults: dict[tuple[str, ...], Config] = {}
        self._announced: set[str] = set()

    def config(self, stored: Config, typed: Sequence[str], *, is_sealed: bool) -> Config:
        """`stored`, with every option that acts at its default, ready for the `typed` overrides.

        A program, or an option that is part of the experiment, is refused instead, unless it is typed again.
        """
        refuse_foreign_code(stored, self.composer.catalog, self.allowed_packages, is_sealed=is_sealed)
        if is_sealed:
            return stored
        roles = self.composer.catalog.roles
        config, defaults = copy.deepcopy(stored), self._defaults_for(stored)
        typed_keys = tuple(key for key in map(grammar.key_of, typed) if self._replaces(key, typed, stored))
        refused = []
        for pattern in keys_with(roles, *ACTING):
            for key, section, name in _matches(config, pattern.split(".")):
                default = next((found[name] for _, found, _ in _matches(defaults, key.split("."))), None)
                if section[name] is None or without_roles(section[name]) == without_roles(default):
                    continue
                if is_within(key, typed_keys):
                    pass
                elif is_within(key, keys_with(roles, "placement", "description")) and "program" not in roles[pattern]:
                    self._announce(key)
                else:
                    refused.append(shlex.quote(f"{key}={grammar.as_typed(without_roles(section[name]))}"))
                section[name] = copy.deepcopy(default)
        if refused:
            raise InputError(
                f"The stored run {_NOT_SEALED}. It names a program, an address or a place to write. "
                f"If you trust that, type it again:\n  {' '.join(refused)}"
            )
        return config

    def command(self, stored: Sequence[str]) -> None:
        """Check the overrides of a sweep that is not sealed, before they are replayed."""
        if risky := [override for override in stored if self._acts(override)]:
            raise InputError(
                f"The stored sweep {_NOT_SEALED}. Its command can run code, or names an address or a place to write. "
                f"If you trust that, type it again:\n  {shlex.join(risky)}"
            )

    def _acts(self, override: str) -> bool:
        key = grammar.key_of(override)
        if key.startswith("hydra"):
            return not _HARMLESS_FOR_HYDRA.fullmatch(override)
        if key == "hardware":
            return "slurm" in override
        if key == "logger":
            return override != "logger=csv"
        # An @ moves a config group to another key, and a dict sets keys that the override does not show.
        if "@" in key or re.search(r"_target_|\$\{|^[^=]*=\s*\{", override):
            return True
        return is_within(key, keys_with(self.composer.catalog.roles, *ACTING))

    @staticmethod
    def _replaces(key: str, typed: Sequence[str], stored: Config) -> bool:
        """Another method keeps the stored one's options, and so does the same data."""
        if key == "data":
            return grammar.value_of(typed, key) != stored["data"]["name"]
        return key != "method"

    def _defaults_for(self, stored: Config) -> Config:
        names = {group: stored[group]["name"] for group in ("method", "data")}
        known = (f"{group}={name}" for group, name in names.items() if name in self.composer.catalog.names(group))
        choices = (*known, f"scale={stored['scale']}")
        if choices not in self._defaults:
            self._defaults[choices] = self.composer.config(choices, whole=False)
        return self._defaults[choices]

    def _announce(self, key: str) -> None:
        if key not in self._announced:
            self._announced.add(key)
            log.info("The stored run %s, so its %s is not used. Type it again to use it.", _NOT_SEALED, key)


def _matches(node: Any, parts: Sequence[str], prefix: str = "") -> Iterator[tuple[str, Config, str]]:
    """(full key, the dict that holds it, its name there), where a part may be `*`."""
    first, *rest = parts
    for name in list(node) if isinstance(node, dict) else ():
        if first in ("*", name):
            yield from _matches(node[name], rest, f"{prefix}{name}.") if rest else [(f"{prefix}{name}", node, name)]
