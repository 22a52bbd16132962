"""Finished runs and sweeps, as Python objects and DataFrames. Imports no torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from paperrun.common.errors import InputError
from paperrun.configs.catalog import RECIPE
from paperrun.report.findings.runs import find_runs
from paperrun.store.curves import read_curves
from paperrun.store.identity import Config, flatten, identity, is_path
from paperrun.store.roles import without_roles
from paperrun.store.run import RunDirectory

_NAMING = ("method", "data", "seed", "scale", "stage", "arm")


@dataclass(frozen=True)
class Run:
    """A run directory. Each attribute is read from it when asked for."""

    dir: Path

    @property
    def _stored(self) -> RunDirectory:
        run = RunDirectory(Path(self.dir).expanduser())
        if not run.config_file.exists():
            raise InputError(f"{self.dir} is not a run directory: it has no {run.config_file.name}.")
        return run

    @property
    def result(self) -> dict[str, Any]:
        """All of result.json, with the status and the provenance."""
        return self._stored.read_result()

    @property
    def metrics(self) -> dict[str, float | None]:
        """The test scores, and the validation scores of the weights that were tested."""
        return self.result["metrics"]

    @property
    def curves(self) -> pd.DataFrame:
        """metrics.csv: a row for each logged step."""
        return pd.DataFrame(read_curves(self._stored.curves_file) or {"step": []})

    @property
    def config(self) -> Config:
        return without_roles(self._stored.read_config())


@dataclass(frozen=True)
class Sweep:
    """The directory of a sweep, a search or a study."""

    dir: Path

    @property
    def runs(self) -> list[Run]:
        return [Run(run.path) for run in find_runs([Path(self.dir)])]

    @property
    def results(self) -> pd.DataFrame:
        return results(self.dir)


def results(*directories: str | Path) -> pd.DataFrame:
    """A row for each run in or below them: what ran, its status, the settings that differ among them, its metrics."""
    runs = find_runs([Path(directory).expanduser() for directory in directories or ["outputs"]])
    settings = [_settings(run.config) for run in runs]
    keys = dict.fromkeys(key for one in settings for key in one)
    differing = [
        key for key in keys if len({repr(one.get(key)) for one in settings if key in one or _is_recipe(key)}) > 1
    ]
    rows = [
        {"dir": str(run.path), "status": run.status}
        | {key: run.result.get(key, _name(run.config.get(key))) for key in _NAMING}
        | {key: one.get(key) for key in differing}
        | run.metrics
        | {"data_fingerprint": run.data.get("fingerprint"), "seconds": run.provenance.get("wall_time_s")}
        | {"error": run.error or None}
        for run, one in zip(runs, settings, strict=True)
    ]
    return pd.DataFrame(rows)


def _is_recipe(key: str) -> bool:
    """Such a key's absence is a setting too, where another is only absent from another method."""
    return key.partition(".")[0] in RECIPE


def _name(section: Any) -> Any:
    return section.get("name") if isinstance(section, dict) else section


def _settings(config: Config) -> dict[str, Any]:
    flat, stated = flatten(config), identity(config)
    named = (*_NAMING, *RECIPE, "method.name", "data.name", "data.kind", "method._target_", "data._target_", "origin")
    return {key: value for key, value in flat.items() if (key in stated or is_path(key)) and key not in named}
