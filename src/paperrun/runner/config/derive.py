"""The config of a run that continues, or starts from, a stored one."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from paperrun.common.errors import InputError
from paperrun.configs.catalog import GROUPS, RECIPE
from paperrun.runner.config import overrides as grammar
from paperrun.runner.config import schema
from paperrun.runner.config.compose import Composer, unknown_key, with_absolute_paths
from paperrun.store.identity import Config, describe_differences, differences, flatten, setting_digest
from paperrun.store.roles import is_within, keys_with, roles_in
from paperrun.store.run import RunDirectory

_TESTED_FILES = ("path", "test_path")


def stored_config(directory: Path, key: str) -> Config:
    run = RunDirectory(directory)
    if not run.config_file.exists():
        raise InputError(f"{key}={directory} is not a run directory: it has no config.yaml.")
    run.read_result()
    config = run.read_config()
    try:
        schema.parse(config)
    except InputError as error:
        raise InputError(f"{run.config_file} is not a valid config:\n{error}") from error
    return config


def continued(stored: Config, overrides: Sequence[str], composer: Composer) -> Config:
    """`stored`, with groups that the overrides choose composed afresh and the other overrides applied."""
    overrides = grammar.without(overrides, "hydra", "resume", "from_run")
    config = copy.deepcopy(stored)
    chosen = {group: name for group in GROUPS if (name := grammar.value_of(overrides, group))}
    if "experiment" in chosen:
        raise InputError("experiment= starts new runs, and cannot be combined with resume= or from_run=.")
    scale = grammar.value_of(overrides, "scale") or stored["scale"]
    if scale != stored["scale"]:
        raise InputError(f"The run was made at scale={stored['scale']}, which its weights cannot leave.")

    renewed = [
        group for group in ("method", "data") if chosen.get(group, stored[group]["name"]) != stored[group]["name"]
    ]
    if renewed:
        pair = [f"{group}={chosen.get(group, stored[group]['name'])}" for group in ("method", "data")]
        fresh = composer.config([*pair, f"scale={scale}"], whole=False)
        if "method" in renewed:
            config["monitor"] = fresh["monitor"]
            # The stored weights fit only the stored model, so the new method keeps the options they share,
            # unless they are what sets the two methods apart.
            old_defaults = composer.config([f"method={stored['method']['name']}", f"scale={scale}"], whole=False)
            _keep_changes(stored["method"], old_defaults["method"], fresh["method"])
        config.update({group: fresh[group] for group in renewed})
    parts = [override for override in overrides if composer.catalog.is_part(grammar.key_of(override))]
    if parts:
        pair = [f"{group}={config[group]['name']}" for group in ("method", "data")]
        fresh = composer.config([*pair, *parts, f"scale={scale}"], whole=False)
        config["method"].update({key: fresh["method"][key] for key in map(grammar.key_of, parts)})
    if "hardware" in chosen:
        _take(config, composer.config([f"hardware={chosen['hardware']}"], whole=False), "hardware", "trainer")
    for group in chosen.keys() & {"logger", *RECIPE}:
        words = [word for word in overrides if grammar.key_of(word) == group]
        config[group] = composer.config([*words, f"monitor={config['monitor'] or 'null'}"], whole=False)[group]

    for override in overrides:
        key, parsed = grammar.key_of(override), grammar.parse(override)
        if parsed.is_sweep_override():
            raise InputError(f"{override} gives several values. Add -m to run a sweep over them.")
        if key not in GROUPS and override not in parts:
            assign(config, key, _unescaped(parsed.value()), may_add=parsed.is_add() or parsed.is_force_add())
    for key, value in flatten(config).items():
        if value == "???":
            raise InputError(f"{key} needs a value. Add {key}=...")
    return with_absolute_paths(config)


def _keep_changes(stored: Config, defaults: Config, fresh: Config) -> None:
    for key, value in stored.items():
        if all(isinstance(node.get(key), dict) for node in (stored, defaults, fresh)):
            _keep_changes(value, defaults[key], fresh[key])
        elif key in fresh and value != defaults.get(key):
            fresh[key] = value


def started_from(source: Config, directory: Path, overrides: Sequence[str], composer: Composer) -> Config:
    """A new run on the weights of `source`. Where that one ran and logged is not inherited."""
    base = copy.deepcopy(source)
    _take(base, composer.config([], whole=False), "hardware", "trainer", "logger", "sweep")
    base.update(stage="fit", arm=None, callbacks=None, from_run=str(directory), origin=setting_digest(source))
    base.update(tags=None, note=None, export="auto")
    if base["data"].get("identical_rows") != "together":
        # It was said of the stored run's data, whose splits are kept. Other data is asked about anew.
        base["data"]["identical_rows"] = None
    config = continued(base, overrides, composer)
    before, after = source["data"], config["data"]
    if before["name"] != after["name"] or config["stage"] == "predict":
        return config
    if before.get("path") != after.get("path"):
        for key in keys_with(composer.catalog.roles, "companion"):
            if after.get(name := key.removeprefix("data.")) and not grammar.only(overrides, key):
                after[name] = None
    else:
        moved = {key: values for key, values in differences(source, config).items() if key.startswith("data.split.")}
        if moved:
            raise InputError(
                f"Another split would test the stored weights on rows that they were trained on:\n"
                f"{describe_differences(moved)}\nLeave the split as it is, or train anew without from_run."
            )
    return config


def without_limits(config: Config, source: Config, overrides: Sequence[str], composer: Composer) -> Config:
    """For a test on another file than that of `source`: with no limits on the test items but those that are typed."""
    has_other_file = any(config["data"].get(name) not in (None, source["data"].get(name)) for name in _TESTED_FILES)
    if config["stage"] != "test" or not has_other_file:
        return config
    whole, typed = copy.deepcopy(config), tuple(map(grammar.key_of, overrides))
    for key in flatten(config).keys() & set(keys_with(composer.catalog.roles, "thinning")):
        if not is_within(key, typed):
            assign(whole, key, None)
    return whole


def _take(config: Config, fresh: Config, *sections: str) -> None:
    """Copy the placement keys of these sections."""
    placement = keys_with(roles_in(fresh), "placement")
    for section in sections:
        if section in placement:
            config[section] = fresh[section]
        else:
            for key, value in fresh[section].items():
                if f"{section}.{key}" in placement and key not in ("accumulate_grad_batches", "max_batch_per_device"):
                    config[section][key] = value


def _unescaped(value: Any) -> Any:
    if isinstance(value, list):
        return [_unescaped(child) for child in value]
    if isinstance(value, dict):
        return {name: _unescaped(child) for name, child in value.items()}
    if isinstance(value, str) and "${" in value:
        from omegaconf import OmegaConf

        if "${" in value.replace("\\${", ""):
            raise InputError(f"{value}: a stored config is already resolved, so give the value itself.")
        return OmegaConf.create({"text": value}).text
    return value


def assign(config: Config, key: str, value: Any, *, may_add: bool = False) -> None:
    *sections, name = key.split(".")
    node: Any = config
    for section in sections:
        if may_add and isinstance(node, dict) and sections[0] in RECIPE and node.get(section) is None:
            node[section] = {}
        node = node.get(section) if isinstance(node, dict) else None
    if not isinstance(node, dict) or (name not in node and not may_add):
        raise unknown_key(key, config)
    is_merge = isinstance(value, dict) and isinstance(node.get(name), dict)
    node[name] = node[name] | value if is_merge else value
