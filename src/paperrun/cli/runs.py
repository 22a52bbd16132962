"""`paperrun runs`: a line for each run, whether it is waiting, under way or over."""

import json
import os
import re
import sys
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from paperrun.common import units
from paperrun.common.errors import InputError, suggest
from paperrun.store.survey import Glance, survey

_SECONDS_BETWEEN_LOOKS = 2.0
_LIVE = ("running", "waiting", "running or killed")
_STATUSES = (*_LIVE, "finished", "failed", "interrupted", "killed", "not started", "unreadable")
# What a filter or --sort may name, besides any key of the config.
_FIELDS: dict[str, Callable[[Glance], Any]] = {
    "dir": lambda run: _short(run.dir),
    "status": lambda run: run.status,
    "method": lambda run: run.method,
    "data": lambda run: run.data,
    "sweep": lambda run: run.sweep and run.sweep.name,
    "tags": lambda run: run.tags,
    "note": lambda run: run.config.get("note"),
    "progress": lambda run: (run.step or 0) / run.steps if run.steps else None,
    # So that the best comes first.
    "score": lambda run: run.score and (-run.score if run.better == "max" else run.score),
    "size": lambda run: -run.bytes,
    "age": lambda run: run.started and -run.started,
}
_ONLY_SORTED = ("progress", "score", "size", "age")


def show_runs(words: Sequence[str], arguments: Namespace) -> int:
    """A word with `=` is a filter, unless it is a folder."""
    filters = [word for word in words if "=" in word and not Path(word).expanduser().is_dir()]
    folders = [Path(word).expanduser() for word in words if word not in filters]
    if arguments.watch and arguments.json:
        raise InputError("--watch redraws a table, and --json prints once. Choose one.")
    while True:
        everything = survey(folders or [path for path in [Path("outputs")] if path.is_dir()])
        runs = _sorted(_filtered(everything, filters), arguments.sort)
        if arguments.json:
            print(json.dumps([_as_json(run) for run in runs], indent=2, default=str))
        else:
            clear_screen = "\x1b[H\x1b[2J" if arguments.watch and sys.stdout.isatty() else ""
            print(clear_screen + _table(runs, folders, is_filtered=bool(everything)), flush=True)
        if not arguments.watch or not any(run.status in _LIVE for run in everything):
            return 0
        time.sleep(_SECONDS_BETWEEN_LOOKS)


def _getter(key: str, runs: Sequence[Glance], fields: Sequence[str]) -> Callable[[Glance], Any]:
    key = "tags" if key == "tag" else key
    if key in fields:
        return _FIELDS[key]
    for known in (key, f"{key}.name"):
        if not runs or any(known in run.config for run in runs):
            return lambda run: run.config.get(known)
    hint = suggest(key, {*fields, *(known for run in runs for known in run.config)})
    choices = f"Choose from {', '.join(fields)}, or a key of the config."
    raise InputError(f"No run has {key!r}. {hint if hint.endswith('?') else choices}")


def _filtered(runs: list[Glance], filters: Sequence[str]) -> list[Glance]:
    """KEY=A,B keeps the runs with either value, and KEY!=A the others. A value may have *."""
    kept = runs
    for word in filters:
        key, _, values = word.partition("=")
        is_wanted, key = not key.endswith("!"), key.removesuffix("!")
        value_of = _getter(key, runs, [name for name in _FIELDS if name not in _ONLY_SORTED])
        patterns = [values, *values.split(",")]
        for pattern in patterns[1:] if key == "status" else ():
            if not any(fnmatchcase(status, pattern) for status in _STATUSES):
                raise InputError(f"There is no status {pattern!r}. {suggest(pattern, _STATUSES)}")
        kept = [run for run in kept if any(_matches(value_of(run), one) for one in patterns) == is_wanted]
    return kept


def _matches(value: Any, pattern: str) -> bool:
    if isinstance(value, list) and any(_matches(entry, pattern) for entry in value):
        return True
    if type(value) in (int, float) and re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", pattern):
        return value == float(pattern)
    return fnmatchcase(_text(value), pattern.replace("[", "[[]"))


def _sorted(runs: list[Glance], keys: str | None) -> list[Glance]:
    """By default the newest come last, next to the prompt. Runs without a value go to the end."""
    runs = sorted(runs, key=lambda run: run.started or float("inf"))
    for key in reversed(keys.split(",") if keys else []):
        value_of = _getter(key.removeprefix("-"), runs, list(_FIELDS))

        def rank(run: Glance, value_of: Callable[[Glance], Any] = value_of) -> tuple[int, Any]:
            return (0, value) if type(value := value_of(run)) in (int, float) else (1, _text(value))

        valued = sorted((run for run in runs if value_of(run) is not None), key=rank, reverse=key.startswith("-"))
        if key.removeprefix("-") == "score":
            # Scores on other data, or of another metric, say nothing of each other.
            valued.sort(key=lambda run: str([run.data, run.metric]))
        runs = [*valued, *(run for run in runs if value_of(run) is None)]
    return runs


def _short(path: Path) -> str:
    return str(path).removeprefix(os.getcwd() + os.sep)  # noqa: PTH109


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), default=str)


def _progress(run: Glance) -> str:
    if not run.steps:
        return "testing" if run.steps == 0 and run.status == "running" else ""
    return f"{run.step}/{run.steps}" + (", testing" if run.step == run.steps and run.status == "running" else "")


def _setting(key: str, value: Any) -> str:
    if key.endswith("path") and isinstance(value, str):
        value = _short(Path(value))
    shown = f"{value:.4g}" if type(value) is float else _text(value)
    return f"{key.removeprefix('method.').removesuffix('.name')}={shown}"


def _cells(run: Glance, now: float) -> dict[str, str]:
    remarks = [*(f"#{tag}" for tag in run.tags), run.config.get("note"), (run.error or "").partition("\n")[0]]
    return {
        "run": _short(run.dir),
        "status": run.status,
        "method": str(run.method or ""),
        "data": str(run.data or ""),
        "settings": " ".join(_setting(key, value) for key, value in run.settings.items()),
        "sweep": run.sweep.name if run.sweep else "",
        "progress": _progress(run),
        "validation": "" if run.score is None else f"{str(run.metric).removeprefix('val/')} {run.score:.4g}",
        "size": units.size(run.bytes) if run.bytes else "",
        "age": units.duration(max(0.0, now - run.started)) if run.started else "",
        "notes": " ".join(str(remark) for remark in remarks if remark),
    }


def _table(runs: Sequence[Glance], folders: Sequence[Path], *, is_filtered: bool) -> str:
    """Plain text, since rich takes a second over a thousand rows and would fold a run onto several lines."""
    if not runs:
        return "No run fits." if is_filtered else f"There are no runs in {', '.join(map(str, folders)) or 'outputs'}."
    now = time.time()
    rows = [_cells(run, now) for run in runs]
    widths = {name: max(len(row[name]) for row in rows) for name in rows[0]}
    layout = "  ".join(f"{{{name}:<{max(width, len(name))}}}" for name, width in widths.items() if width)
    lines = [layout.format_map(row).rstrip() for row in ({name: name for name in widths}, *rows)]
    tally = ", ".join(f"{count} {status}" for status, count in Counter(run.status for run in runs).most_common())
    total = f"{units.counted(len(runs), 'run')} in {units.size(sum(run.bytes for run in runs))}: {tally}"
    return "\n".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", line) for line in (*lines, total))


def _as_json(run: Glance) -> dict[str, Any]:
    started = datetime.fromtimestamp(run.started, UTC).isoformat() if run.started else None
    return {
        "dir": str(run.dir),
        "status": run.status,
        "method": run.method,
        "data": run.data,
        "seed": run.config.get("seed"),
        "settings": run.settings,
        "sweep": run.sweep and str(run.sweep),
        **{name: getattr(run, name) for name in ("step", "steps", "metric", "score", "bytes", "seconds", "tags")},
        "started": started,
        "note": run.config.get("note"),
        "error": run.error,
    }
