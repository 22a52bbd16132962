"""Names by which people know runs and sweeps in an experiment tracker."""

import re
import secrets
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

from paperrun.runner.config import overrides as grammar
from paperrun.runner.jobs import grid
from paperrun.store.identity import Config, flatten, identity, is_path

_LONGEST_SWEEP_NAME = 40


def run_name(config: Config, keys: Iterable[str]) -> str:
    """As in "rqgnn mutag lr=0.001 seed=0", with the values of those `keys` that were swept or typed."""
    flat, words = flatten(config), [config["arm"] or config["method"]["name"], config["data"]["name"]]
    for key in dict.fromkeys([*(key for key in keys if key not in ("method", "data", "seed")), "seed"]):
        # A config group is known by its choice.
        if known := next((one for one in (key, f"{key}.name", f"{key}._target_") if one in flat), None):
            words.append(f"{key.removeprefix('method.')}={_short(known, flat[known])}")
    return " ".join(words)


def typed_settings(config: Config, overrides: Sequence[str]) -> list[str]:
    """The keys of the command line that make the run another experiment."""
    stated = {key.removesuffix(".name").removesuffix("._target_") for key in identity(config)}
    return [key for key in map(grammar.key_of, overrides) if key in stated or is_path(key)]


def _short(key: str, value: object) -> str:
    if isinstance(value, str) and (key.endswith("_target_") or value.startswith("/")):
        return value.rpartition(".")[2] if key.endswith("_target_") else Path(value).name
    return f"{value:.4g}" if type(value) is float else grammar.as_typed(value)


def sweep_id(overrides: Sequence[str], chosen_directory: Path | None) -> str:
    """The name that the user gave its directory, or else what it runs and varies. The end makes it unique."""
    if chosen_directory:
        words = [chosen_directory.name]
    else:
        named = [grammar.value_of(overrides, key) or "" for key in ("experiment", "method", "data")]
        swept = [key.rpartition(".")[2] for key in grid.swept_keys(overrides) if key not in ("method", "data", "seed")]
        words = [*named, *swept]
    name = re.sub(r"[\W]+", "-", "-".join(words)).strip("-")[:_LONGEST_SWEEP_NAME] or "sweep"
    return f"{name}-{datetime.now():%m%d}-{secrets.token_hex(4)}"
