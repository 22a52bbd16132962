"""Overrides in, a plain and fully resolved config out."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from paperrun.common.errors import InputError, first_line, suggest
from paperrun.configs.catalog import GROUPS, Catalog
from paperrun.configs.defaults import check_scale, register_resolvers
from paperrun.options import install_command, not_an_option
from paperrun.runner.config import overrides as grammar
from paperrun.store.identity import Config, flatten, is_model, is_path
from paperrun.store.migrations import with_moved_classes
from paperrun.store.roles import ROLES


class Composer:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        # Hydra's compose API takes one folder, has no multirun mode and keeps global state, hence its internals.
        main, *others = catalog.roots
        search_path = create_config_search_path(str(main))
        for folder in others:
            search_path.prepend("command-line", f"file://{folder}", SearchPathQuery("schema"))
        version.setbase("1.3")
        register_resolvers()
        self.loader = ConfigLoaderImpl(search_path)

    def hydra_config(self, overrides: Sequence[str], *, sweeping: bool = False) -> DictConfig:
        """Unresolved, with the `hydra` node. If `sweeping`, swept keys keep their defaults."""
        self._check_choices(overrides, sweeping)
        mode = RunMode.MULTIRUN if sweeping else RunMode.RUN
        if not sweeping:
            overrides = [*self._papers_data(overrides), *overrides]
        try:
            return self.loader.load_configuration("config", list(overrides), mode)
        except (HydraException, OmegaConfBaseException) as error:
            raise self._explain(error, overrides) from error

    def config(self, overrides: Sequence[str], *, whole: bool = True) -> Config:
        """The config of one run. Unless `whole`, the method and required values may be missing."""
        return self.resolved(self.hydra_config(overrides), whole=whole)

    def resolved(self, composed: DictConfig, *, whole: bool = True) -> Config:
        if whole and "method" not in composed:
            methods = ", ".join(self.catalog.names("method"))
            raise InputError(f"Say what to run: method=NAME, one of {methods}. See --help.")
        keys = [str(key) for key in composed if key not in ("hydra", "study", "resume")]
        return with_absolute_paths(with_moved_classes({key: select(composed, key, whole=whole) for key in keys}))

    def _papers_data(self, overrides: Sequence[str]) -> list[str]:
        """At scale=paper, the paper's main data set, unless the command or its experiment chooses one."""
        chosen = {key: grammar.value_of(overrides, key) for key in ("method", "data", "scale", "experiment")}
        if chosen["experiment"]:
            chosen = self.catalog.choices_of(chosen["experiment"]) | {key: name for key, name in chosen.items() if name}
        if chosen.get("scale") != "paper" or chosen.get("data") or not (method := chosen.get("method")):
            return []
        published = self.catalog.published(method) if method in self.catalog.names("method") else None
        return [f"data={published['data'][0]}"] if published else []

    def _check_choices(self, overrides: Sequence[str], sweeping: bool) -> None:
        for override in overrides:
            key, parsed = grammar.key_of(override), grammar.parse(override)
            if parsed.is_sweep_override() and not sweeping:
                raise InputError(f"{override} gives several values. Add -m to run a sweep over them.")
            if parsed.is_delete() or not (key in (*GROUPS, "scale") or self.catalog.is_part(key)):
                continue
            for choice in parsed.sweep_string_iterator() if parsed.is_sweep_override() else [parsed.value()]:
                if key == "scale":
                    check_scale(choice)
                else:
                    for name in choices_in(key, choice):
                        self.catalog.require(key, name)

    def _explain(self, error: Exception, overrides: Sequence[str]) -> InputError:
        if plugin := re.search(r"hydra/(?:launcher|sweeper)/(submitit|optuna)", str(error)):
            extra = {"submitit": "slurm", "optuna": "optuna"}[plugin[1]]
            return InputError(f"This needs the '{extra}' extra. Run: {install_command(extra)}")
        if found := re.search(r"Could not override '([\w.]+)'", str(error)):
            choices = [o for o in overrides if grammar.key_of(o) in GROUPS or "/" in grammar.key_of(o)]
            if grammar.key_of(found[1]) not in GROUPS and len(choices) < len(overrides):
                known = self.hydra_config(choices, sweeping=True)
                if "method" not in known and found[1].startswith(("method.", "data.")):
                    return InputError(f"{found[1]} needs a method to belong to. Add method=NAME.")
                return unknown_key(found[1], cast(Config, OmegaConf.to_container(known)))
        return InputError(f"The config cannot be composed: {first_line(error)}")


def choices_in(group: str, value: Any) -> list[str]:
    """Only `callbacks` takes several."""
    if group != "callbacks":
        return [str(value)]
    return [str(name) for name in (value if isinstance(value, list) else str(value).strip("[]").split(",")) if name]


def unknown_key(key: str, config: Config) -> InputError:
    section = key.partition(".")[0]
    keys = [known for known in flatten(config) if not re.search(r"\.about\.|_target_", known)]
    nearby = [known for known in keys if known.startswith(f"{section}.")]
    nearby = nearby or [*GROUPS, *(known for known in keys if not known.startswith("hydra."))]
    return InputError(not_an_option(key, suggest(key, nearby)))


@contextmanager
def _explaining_values() -> Iterator[None]:
    try:
        yield
    except MissingMandatoryValue as error:
        raise InputError(f"{error.full_key} needs a value. Add {error.full_key}=...") from error
    except OmegaConfBaseException as error:
        raise InputError(f"{error.full_key} cannot be resolved: {first_line(error)}") from error


def select(composed: DictConfig, key: str, *, whole: bool = False) -> Any:
    """One resolved value of a Hydra config, as plain Python."""
    with _explaining_values():
        value = OmegaConf.select(composed, key, throw_on_missing=whole)
        return (
            OmegaConf.to_container(value, resolve=True, throw_on_missing=whole) if OmegaConf.is_config(value) else value
        )


def with_absolute_paths(config: Config, prefix: str = "") -> Config:
    """So that a stored config means the same from any working directory."""
    absolute = {}
    for name, value in config.items():
        key = f"{prefix}{name}"
        if isinstance(value, dict) and name != ROLES:
            value = with_absolute_paths(value, f"{key}.")
        elif isinstance(value, str) and value not in ("", "???") and (is_path(key) or is_model(key)):
            path = Path(value).expanduser()
            # A bare word such as `gin` may name both a network and an unrelated folder.
            if is_path(key) or (path.is_dir() and ("/" in value or any(path.glob("*config.json")))):
                value = str(path.absolute())
        absolute[name] = value
    return absolute
