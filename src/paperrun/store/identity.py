"""What makes two configs the same experiment."""

from collections.abc import Mapping
from typing import Any

from paperrun.common.files import value_digest
from paperrun.store.migrations import first_path
from paperrun.store.roles import ROLES, is_within, keys_with, roles_in

Config = dict[str, Any]


def flatten(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """{"a": {"b": 1}} as {"a.b": 1}. Declarations of roles are left out."""
    flat = {}
    for key, value in config.items():
        if key == ROLES:
            continue
        if isinstance(value, Mapping):
            flat.update(flatten(value, f"{prefix}{key}."))
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def is_path(key: str) -> bool:
    return f".{key}".endswith((".path", "_path"))


def is_model(key: str) -> bool:
    return key.endswith((".model", "_model"))


def identity(config: Mapping[str, Any]) -> dict[str, Any]:
    """The flat keys that define the experiment. A model in a local folder is known by its digest instead."""
    left_out = keys_with(roles_in(config), "placement", "description")
    return {
        key: "(local folder)" if is_model(key) and str(value).startswith("/") else value
        for key, value in flatten(config).items()
        if not (is_path(key) or is_within(key, left_out))
    }


def differences(stored: Mapping[str, Any], asked: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    """{key: (stored value, asked value)} for the keys in which two experiments differ."""
    old, new = identity(stored), identity(asked)
    return {key: (old.get(key), new.get(key)) for key in sorted(old | new) if old.get(key) != new.get(key)}


def describe_differences(changed: Mapping[str, tuple[Any, Any]]) -> str:
    return "\n".join(f"  {key}: {old!r} there, {new!r} here" for key, (old, new) in changed.items())


def stated(config: Mapping[str, Any]) -> dict[str, Any]:
    """`identity` without its nulls, so that a new option that is off by default renames no stored job."""
    return {
        key: first_path(value) if key.endswith("._target_") else value
        for key, value in identity(config).items()
        if value is not None
    }


def setting_digest(config: Mapping[str, Any]) -> str:
    """Equal for runs that differ only in their seed."""
    return value_digest({key: value for key, value in stated(config).items() if key != "seed"})[:12]
