"""A glance at many run directories, quick enough to repeat every few seconds. It changes and locks nothing."""

import contextlib
import functools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import yaml

from paperrun.common.errors import InputError, first_line
from paperrun.common.files import size_on_disk
from paperrun.store.curves import read_curves
from paperrun.store.formats import read_json
from paperrun.store.identity import flatten, is_path
from paperrun.store.lock import is_held
from paperrun.store.migrations import migrated
from paperrun.store.roles import Roles, is_within, keys_with, roles_in
from paperrun.store.run import RunDirectory
from paperrun.store.validation import choosing_metric

_UNDER_WAY = {True: "running", False: "killed", None: "running or killed"}
# They have columns of their own, or follow from other settings.
_NOT_SETTINGS = ("method.name", "data.name", "data.kind", "method._target_", "data._target_", "origin")


@dataclass
class Glance:
    dir: Path
    # Those of result.json, with `running` only while a process holds the run. Also: killed, waiting, not started,
    # unreadable, and where a file system has no locks, "running or killed".
    status: str
    sweep: Path | None = None
    # The whole config, flat.
    config: dict[str, Any] = field(default_factory=dict)
    # Those that set it apart from the other runs of its method and data.
    settings: dict[str, Any] = field(default_factory=dict)
    step: int | None = None
    steps: int | None = None
    # The validation metric that chooses, its direction, and its value at the best weights so far.
    metric: str | None = None
    better: str | None = None
    score: float | None = None
    bytes: int = 0
    # As a POSIX time.
    started: float | None = None
    seconds: float | None = None
    error: str | None = None

    @property
    def method(self) -> str | None:
        return self.config.get("method.name")

    @property
    def data(self) -> str | None:
        return self.config.get("data.name")

    @property
    def tags(self) -> list[str]:
        tags = self.config.get("tags") or []
        return list(map(str, tags)) if isinstance(tags, list) else [str(tags)]


def survey(paths: Sequence[Path]) -> list[Glance]:
    """The runs in and below `paths`, each once, with the jobs that their sweeps have yet to start."""
    found: dict[str, Glance] = {}
    roles = roles_in(migrated({}))
    for path in paths:
        if not path.is_dir():
            raise InputError(f"{path} is not a folder. Give run or sweep directories, or folders above them.")
        top = path.resolve()
        for glance in _walk(top, top.parent if (top.parent / "sweep.json").exists() else None, roles):
            found.setdefault(str(glance.dir), glance)
    _tell_apart(list(found.values()), roles)
    return list(found.values())


def _walk(folder: Path, sweep: Path | None, roles: Roles) -> Iterator[Glance]:
    try:
        entries = {entry.name: entry for entry in os.scandir(folder)}
    except OSError:
        # Someone else's, or deleted just now.
        return
    if "result.json" in entries or {"run.log", "config.yaml"} <= entries.keys():
        yield _glance(RunDirectory(folder), sweep, roles)
        return
    sweep = folder if "sweep.json" in entries else None
    for name, entry in sorted(entries.items()):
        if entry.is_dir(follow_symlinks=False) and not name.startswith("."):
            yield from _walk(folder / name, sweep, roles)
    if sweep:
        try:
            jobs = [job for job in read_json(sweep / "sweep.json")["jobs"] if job["name"] not in entries]
            status = "waiting" if jobs and is_held(sweep) is not False else "not started"
            for job in jobs:
                roles.update(roles_in(job["config"]))
                yield Glance(sweep / Path(job["name"]).name, status, sweep, flatten(job["config"]))
        except (InputError, KeyError, TypeError, AttributeError) as error:
            yield Glance(sweep, "unreadable", sweep, error=first_line(error))


def _glance(run: RunDirectory, sweep: Path | None, roles: Roles) -> Glance:
    glance = Glance(run.path, "unreadable", sweep, bytes=size_on_disk(run.path))
    try:
        glance.config = _flat_config(run, roles)
        result = run.read_result()
        status = result.get("status", "not started")
        if status == "running" and (status := _UNDER_WAY[is_held(run.path)]) == "killed":
            # It may have ended between the two looks.
            result = run.read_result()
            status = "killed" if result["status"] == "running" else result["status"]
        _fill(glance, run, result)
        glance.status = str(status)
    except (InputError, OSError, yaml.YAMLError, ValueError, TypeError, AttributeError) as error:
        glance.error = first_line(error)
    return glance


def _fill(glance: Glance, run: RunDirectory, result: Mapping[str, Any]) -> None:
    provenance, config = result.get("provenance") or {}, glance.config
    for key, name in (("method.name", "method"), ("data.name", "data"), ("seed", "seed")):
        config.setdefault(key, result.get(name))
    glance.steps, glance.seconds = provenance.get("steps"), provenance.get("wall_time_s")
    glance.error = result.get("error")
    if started := provenance.get("started"):
        glance.started = datetime.fromisoformat(started).timestamp()
    if result.get("status") == "finished":
        rows = [result.get("metrics") or {}]
        glance.step = provenance.get("checkpoint_step", glance.steps)
    else:
        rows = []
        with contextlib.suppress(InputError):
            rows = read_curves(run.curves_file)
        glance.step = max(int(rows[-1]["step"]) if rows else 0, provenance.get("checkpoint_step", 0))
        # The untrained weights are never the ones that are kept.
        rows = [row for row in rows if row["step"]]
    if chooser := choosing_metric(config, {name for row in rows for name in row}):
        glance.metric, glance.better = chooser
        values = [value for row in rows if isinstance(value := row.get(glance.metric), int | float) and value == value]
        # Without a monitor, the last weights are kept.
        values = values if config.get("monitor") else values[-1:]
        glance.score = (max if glance.better == "max" else min)(values, default=None)


def _flat_config(run: RunDirectory, roles: Roles) -> dict[str, Any]:
    """Parsing YAML would be most of the work, and runs have most of their sections in common."""
    if not run.config_file.exists():
        return {}
    text = run.config_file.read_bytes().partition(b"\n# seal: ")[0]
    flat: dict[str, Any] = {}
    # An anchor may be used in another section.
    for section in [text] if b"&id" in text else re.split(rb"\n(?=\w)", text):
        values, declared = _parsed(section)
        flat.update(values)
        roles.update(declared)
    return flat


@functools.lru_cache(maxsize=20_000)
def _parsed(section: bytes) -> tuple[dict[str, Any], Roles]:
    content = yaml.load(section, getattr(yaml, "CSafeLoader", yaml.SafeLoader)) or {}
    return flatten(content), roles_in(content)


def _tell_apart(glances: Sequence[Glance], roles: Roles) -> None:
    """Another method, data set or scale brings options of its own, so those are compared only among alike runs."""
    left_out = (*keys_with(roles, "placement", "description"), *_NOT_SETTINGS)
    readable = [glance for glance in glances if glance.config]
    general = _differing([glance.config for glance in readable], ("arm", "scale", "stage", "hardware.name"))
    families: dict[str, list[Glance]] = {}
    for glance in readable:
        kind = [glance.config.get(key) for key in ("method.name", "data.name", "arm", "scale")]
        families.setdefault(str(kind), []).append(glance)
    seed = _differing([glance.config for glance in readable], ("seed",))
    for family in families.values():
        keys = {key: None for shape in {tuple(glance.config) for glance in family} for key in shape}
        own = [key for key in sorted(keys) if key != "seed" and (is_path(key) or not is_within(key, left_out))]
        shown = dict.fromkeys([*general, *_differing([glance.config for glance in family], own), *seed])
        for glance in family:
            values = {key: glance.config.get(key) for key in shown}
            glance.settings = {key: value for key, value in values.items() if value is not None or key not in general}


def _differing(configs: Sequence[Mapping[str, Any]], keys: Sequence[str]) -> list[str]:
    return [key for key in keys if any(config.get(key) != configs[0].get(key) for config in configs)]
