"""The config that a method and a data set have when nothing else is asked for. It equals what Hydra composes."""

import functools
from collections.abc import Mapping
from typing import Any, cast

from omegaconf import DictConfig, OmegaConf

from paperrun.common.errors import InputError, suggest
from paperrun.configs.catalog import Catalog, merged
from paperrun.store.identity import Config

SCALES = ("smoke", "quick", "paper")


def _by_scale(smoke: Any, quick: Any, paper: Any, *, _root_: DictConfig) -> Any:
    """`${by_scale:a,b,c}` in a config: one value for each scale."""
    return (smoke, quick, paper)[SCALES.index(_root_.scale)]


def _pick(key: Any, cases: dict[Any, Any], otherwise: Any) -> Any:
    """`${pick:${data.name},{a:1,b:2},3}` in a config: the case for the key, or else the last value."""
    return cases.get(key, otherwise)


def register_resolvers() -> None:
    OmegaConf.register_new_resolver("by_scale", _by_scale, replace=True)
    OmegaConf.register_new_resolver("pick", _pick, replace=True)


def check_scale(scale: object) -> None:
    if scale not in SCALES:
        raise InputError(f"There is no scale {scale!r}. {suggest(str(scale), SCALES)}")


@functools.cache
def builtin() -> Catalog:
    return Catalog()


@functools.cache
def names_by_class(group: str) -> dict[str, list[str]]:
    """{`_target_`: the built-in configs of the group that name it}"""
    names: dict[str, list[str]] = {}
    for name in builtin().names(group):
        content = builtin().read(group, name)
        names.setdefault((content["method"] if group == "method" else content)["_target_"], []).append(name)
    return names


def default_config(method: str | None, data: str | None, scale: str, given: Mapping[str, Config]) -> Config:
    """`given` has options by section, which take the place of the defaults and may hold any objects."""
    check_scale(scale)
    catalog, options = builtin(), {section: dict(values) for section, values in given.items()}
    layers = [catalog.root(), {"scale": scale}]
    # Those of a user's own have all their options given.
    method = method if method in catalog.names("method") else None
    data = data if data in catalog.names("data") else None
    if data is None and "data" not in options and method:
        data = catalog.default_data(method)
    elif data is None:
        layers.append({"data": {"name": None, "kind": None}} if method else {})
    if data:
        layers.append({"data": catalog.read("data", data)})
    if method:
        layers.append(catalog.read("method", method))
        for part, choice in catalog.parts_of(method).items():
            if isinstance(options.get("method", {}).get(part), str):
                catalog.require(part, choice := options["method"].pop(part))
            layers.insert(-1, {"method": {part: _without_defaults(catalog.read(part, choice))}})
    config = _without_defaults(functools.reduce(merged, [*layers, _referable(options)]))
    config["data"] = _without_defaults(config["data"])
    del config["hydra"]
    register_resolvers()
    return merged(cast(Config, OmegaConf.to_container(OmegaConf.create(config), resolve=True)), options)


def _without_defaults(content: Config) -> Config:
    return {key: value for key, value in content.items() if key != "defaults"}


def _referable(options: Config) -> Config:
    """Those that a default can depend on."""
    return {
        key: _referable(value) if isinstance(value, dict) else value
        for key, value in options.items()
        if isinstance(value, dict | int | float | None) or (isinstance(value, str) and "${" not in value)
    }
