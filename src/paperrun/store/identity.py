"""What makes two configs the same experiment."""

from collections.abc import Mapping
from typing import Any

from paperrun.common.files import value_digest
from paperrun.store.migrations import first_path

Config = dict[str, Any]

# Where and how a run is carried out, as opposed to what it computes.
_PLACEMENT = (
    "hardware",
    "logger",
    "checkpoint",
    "sweep",
    "resume",
    "from_run",
    "trainer.accelerator",
    "trainer.devices",
    "trainer.num_nodes",
    "trainer.strategy",
    "trainer.precision",
    "trainer.threads",
    "trainer.accumulate_grad_batches",
    "data.num_workers",
    "method.endpoint.key_variable",
    "method.endpoint.concurrency",
    "method.endpoint.timeout_seconds",
    "method.endpoint.attempts",
    "method.endpoint.backoff_seconds",
)
# Descriptions, and ways of reaching data. The data's fingerprint stands in for the latter.
_DESCRIPTIVE = ("method.about", "data.about", "data.source", "data.read")


def flatten(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """{"a": {"b": 1}} as {"a.b": 1}."""
    flat = {}
    for key, value in config.items():
        if isinstance(value, Mapping):
            flat.update(flatten(value, f"{prefix}{key}."))
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def _within(key: str, sections: tuple[str, ...]) -> bool:
    return any(key == section or key.startswith(f"{section}.") for section in sections)


def is_placement(key: str) -> bool:
    return _within(key, _PLACEMENT)


def is_path(key: str) -> bool:
    return key.endswith((".path", "_path"))


def is_model(key: str) -> bool:
    return key.endswith((".model", "_model"))


def identity(config: Mapping[str, Any]) -> dict[str, Any]:
    """The flat keys that define the experiment. A model in a local folder is known by its digest instead."""
    return {
        key: "(local folder)" if is_model(key) and str(value).startswith("/") else value
        for key, value in flatten(config).items()
        if not (is_placement(key) or is_path(key) or _within(key, _DESCRIPTIVE))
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
