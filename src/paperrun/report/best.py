"""The run of a sweep that validation puts first, for `from_run=SWEEP`."""

import logging
import shlex
import statistics
from pathlib import Path

from paperrun.common.errors import InputError
from paperrun.common.units import counted
from paperrun.report.findings.analysis import Report
from paperrun.report.findings.groups import Group
from paperrun.report.findings.runs import find_runs
from paperrun.report.findings.selection import chooser_of, validation_data
from paperrun.store.sweep import Manifest

log = logging.getLogger(__name__)


def best_run(directory: Path, method: str | None = None) -> Path:
    """The best seed of the setting with the best mean. A `method` that the sweep has narrows the choice to it."""
    report = Report(find_runs([directory]), Manifest.read(directory).study)
    groups = [group for group in report.groups if group.setting["method.name"] == method] or report.groups
    choosers = [(group, chooser) for group in groups if (chooser := report.chooser(group) or chooser_of(group))]
    if not choosers:
        raise InputError(
            f"from_run={directory} is a sweep in which no finished run has a validation score to choose by. "
            f"Give one of its runs, which `paperrun runs {shlex.quote(str(directory))}` lists."
        )
    rivals: dict[str, list[tuple[Group, tuple[str, str]]]] = {}
    for group, chooser in choosers:
        rivals.setdefault(str([chooser, validation_data(group)]), []).append((group, chooser))
    winners = [_best_of([group for group, _ in alike], *alike[0][1]) for alike in rivals.values()]
    if len(winners) > 1:
        options = "\n".join(f"  {shlex.quote(f'from_run={path}')}  # {text}" for path, text in winners)
        raise InputError(
            f"The runs of {directory} were validated on different data or by different metrics. Choose one:\n{options}"
        )
    ((path, text),) = winners
    unfinished = sum(state != "repeat" for _, state, _ in report.left_out)
    log.info("Taking %s, the best run on validation: %s", path, text)
    if unfinished:
        log.warning("%s of the sweep did not finish, and had no part in the choice.", counted(unfinished, "run"))
    return path


def _best_of(groups: list[Group], metric: str, direction: str) -> tuple[Path, str]:
    best = max if direction == "max" else min
    group = best(groups, key=lambda group: statistics.fmean(group.by_seed(metric).values()))
    run = best((run for run in group.runs if metric in run.metrics), key=lambda run: run.metrics[metric])
    return run.path, f"{group.label}, seed {run.seed}, {metric} {run.metrics[metric]:.4g}"
