"""Keeps finished studies as data: python -m tools.store_results FOLDER SWEEP_DIR...

A study goes to FOLDER/<paper>/<name>.json. A table's cells that were not run keep the figures that they have there.
"""

import json
import shlex
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from paperrun.common.files import write_json
from paperrun.report.build import read_report
from paperrun.report.findings.analysis import Report
from paperrun.report.findings.runs import Run
from paperrun.report.rendering.tables import describe_hardware
from paperrun.store.formats import FORMAT
from paperrun.store.sweep import Manifest


def _joined(values: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(values))


def _origin(runs: Sequence[Run], command: str) -> dict[str, str]:
    commits = [run.provenance["git"] for run in runs]
    # Where the runs were kept is no part of how to repeat them.
    words = [word for word in shlex.split(command) if not word.startswith(("hydra.sweep.dir", "hydra.run.dir"))]
    return {
        "command": shlex.join(words),
        "commit": _joined(f"{str(git['commit'])[:7]}{', edited' if git['dirty'] else ''}" for git in commits),
        "hardware": _joined(describe_hardware(run.provenance["hardware"]) for run in runs),
    }


def describe_data(runs: Sequence[Run]) -> str:
    """Each set once, with a range for a size that differs between its runs."""
    # Arms that only test the same data count fewer of its parts.
    fullest = {run.data["fingerprint"]: run for run in sorted(runs, key=lambda run: len(run.data["sizes"]))}
    sets: dict[str, dict[str, set[int]]] = {}
    for run in fullest.values():
        for part, size in run.data["sizes"].items():
            sets.setdefault(run.result["data"], {}).setdefault(part, set()).add(size)

    def span(sizes: set[int]) -> str:
        return " to ".join(f"{size:,}" for size in sorted({min(sizes), max(sizes)}))

    return _joined(
        f"{name} ({', '.join(f'{span(sizes)} {part}' for part, sizes in parts.items())})"
        for name, parts in sets.items()
    )


def _setting(report: Report, runs: Sequence[Run]) -> dict[str, str]:
    facts = {
        "data": describe_data(runs),
        "models": _joined(model for run in runs for model in run.provenance["models"]),
        "training": _joined(
            f"{steps:,} {'steps' if steps > 1 else 'step'}, batch {run.config['data']['batch_size']}, "
            f"scale={run.config['scale']}"
            for run in runs
            if (steps := run.provenance["steps"])
        ),
        "seeds": ", ".join(map(str, sorted({run.seed for run in runs}))),
        # Mismatches explain the report's table of differences, which is not stored. A statement gives its own reason.
        "notes": _joined(
            mark.rstrip(".") for group in report.groups for mark in group.marks if mark not in group.mismatches
        ),
    }
    return {name: text for name, text in facts.items() if text}


def _claim(report: Report, manifest: Manifest) -> dict[str, Any]:
    runs = [run for group in report.groups for run in group.runs]
    stated = {verdict.statement.metric for verdict in report.verdicts}
    metrics = [metric for metric in report.metrics if metric in stated or metric in report.headline_metrics]
    return _origin(runs, manifest.command) | {
        "setting": _setting(report, runs),
        "statements": [verdict.as_row() for verdict in report.verdicts],
        "better": {metric: report.directions[metric] for metric in metrics},
        "arms": {
            group.label: {
                metric: {"mean": summary.interval.estimate, "std": summary.std, "by_seed": group.by_seed(metric)}
                for metric in metrics
                if (summary := report.summary(group, metric))
            }
            for group in report.groups
        },
    }


def _table(report: Report, earlier: dict[str, Any]) -> dict[str, Any]:
    kept = {cell["name"]: cell for cell in earlier.get("cells", []) if cell["verdict"] != "not_run"}
    cells = []
    for cell in report.cells:
        if cell.verdict == "not_run":
            cells.append(kept.get(cell.name) or replace(cell, ours=None, reason=None, notes=[], runs=()).as_row())
        else:
            cells.append(cell.as_row() | _origin(cell.runs, cell.runs[0].provenance["command"]))
    return {"cells": cells}


def store(folder: Path, sweep: Path) -> None:
    report, manifest = read_report([sweep])
    if manifest is None or manifest.study is None:
        raise SystemExit(f"{sweep} is not the directory of a study.")
    file = folder / f"{manifest.experiment}.json"
    if report.cells:
        content = _table(report, json.loads(file.read_bytes()) if file.exists() else {})
    elif report.left_out:
        raise SystemExit(f"{sweep} has unfinished runs, so {file} stays as it is.")
    else:
        content = _claim(report, manifest)
    write_json(file, {"format": FORMAT, "experiment": manifest.experiment} | content)


if __name__ == "__main__":
    for directory in sys.argv[2:]:
        store(Path(sys.argv[1]), Path(directory))
