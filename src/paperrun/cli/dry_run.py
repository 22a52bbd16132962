"""`--dry-run`: a command's jobs, its downloads, and what it would cost. It downloads nothing and leaves no run."""

import copy
import logging
import shutil
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from paperrun.common import units
from paperrun.common.errors import InputError, PaperrunError, first_line
from paperrun.common.files import value_digest
from paperrun.data.sourcing.withholding import WouldDownload
from paperrun.report.rendering import terminal
from paperrun.runner.jobs.commands import Launch, SweepPlan
from paperrun.runner.jobs.estimate import Estimate
from paperrun.runner.jobs.job import Job
from paperrun.runner.processes import workers
from paperrun.runner.processes.pool import usable_cores
from paperrun.store.identity import Config, describe_differences, differences, flatten, identity, is_path
from paperrun.store.run import RunDirectory

log = logging.getLogger(__name__)

_DONE = "done"
# Past this many measured settings, a job is taken to cost what another of its method and data does.
_MOST_SETTINGS = 8
_MOST_ROWS = 200

# An estimate, the download that stands in its way, or why there is none.
_Finding = Estimate | WouldDownload | str


@dataclass
class _Row:
    label: str
    config: Config
    state: str
    steps_done: int = 0
    awaits_weights: bool = False
    follows_seed: Sequence[str] = ()
    finding: _Finding = ""


def dry_run(launch: Launch) -> int:
    plan = launch.plan()
    if isinstance(plan, Job):
        directory, rows, repeats = plan.directory, [_single_row(plan)], 1
    else:
        directory, rows, repeats = plan.sweep.directory, *_sweep_rows(plan)
    pending = [row for row in rows if row.state != _DONE]
    at_once = 1 if isinstance(plan, Job) or not pending else _at_once(pending[0].config, len(pending) * repeats)
    startup = _measure(pending, at_once, in_place=isinstance(plan, Job)) if pending else 0.0

    _show_jobs(rows, directory)
    if isinstance(plan, SweepPlan) and plan.search:
        print(
            f"A search draws its values later. These are the jobs of one of {units.counted(repeats, 'trial')} to run."
        )
    _show_downloads(pending)
    _show_total(pending, repeats, at_once, startup, directory)
    print("This was a dry run, which leaves no run.")
    return 0


def _state(run: RunDirectory, config: Config, filled_in: Sequence[str] = ()) -> tuple[str, int]:
    """With the steps that are already saved."""
    if run.has_finished(config, filled_in):
        return _DONE, 0
    if not run.config_file.exists():
        return "new", 0
    step = run.read_result().get("provenance", {}).get("checkpoint_step", 0)
    if step and not run.last_checkpoint.exists():
        raise InputError(f"{run.path} cannot be continued, as it has no {run.last_checkpoint.name}.")
    return "to be continued" + f" from step {step}" * bool(step), step


def _single_row(job: Job) -> _Row:
    run = RunDirectory(job.directory)
    changed = differences(run.read_config(), job.config) if run.config_file.exists() else {}
    if changed.keys() - ({"trainer.max_steps"} if job.may_extend else set()):
        raise InputError(f"{run.path} holds a different experiment:\n{describe_differences(changed)}")
    label = job.name or f"{job.config['method']['name']} {job.config['data']['name']} seed={job.config['seed']}"
    return _Row(label, job.config, *_state(run, job.config))


def _sweep_rows(plan: SweepPlan) -> tuple[list[_Row], int]:
    """With how often they are run, which for a search is once in each trial that is left."""
    sweep, rows = plan.sweep, []
    if plan.search:
        earlier = sweep.stored_jobs()
        left = plan.search.trials - sum(map(sweep.is_finished, earlier)) // len(plan.jobs)
        return [_Row(job.label, job.config, "new" if left > 0 else _DONE) for job in plan.jobs], max(left, 0)
    jobs = [sweep.with_stored_splits(job) for job in plan.jobs]
    sweep.refuse_other_work(jobs)
    for job in jobs:
        state = _state(RunDirectory(sweep.directory / job.name), job.config, list(job.takes))
        rows.append(_Row(job.label, job.config, *state, bool(job.needs), job.follows_seed))
    return rows, 1


def _at_once(config: Config, jobs: int) -> int:
    return max(1, min(jobs, len(config["sweep"]["gpus"] or []) or config["sweep"]["workers"]))


def _cost_class(row: _Row) -> str:
    """Equal for jobs that differ only in their seed, or in a method's rates and weights."""
    settings = identity(row.config) | {key: value for key, value in flatten(row.config).items() if is_path(key)}
    return value_digest(
        {
            key: value
            for key, value in settings.items()
            if key not in ("seed", "arm", "origin", *row.follows_seed)
            and not (type(value) is float and key.startswith(("method.", "optimizer.", "scheduler.")))
        }
        | {"precision": row.config["trainer"]["precision"]}
    )


def _measure(rows: Sequence[_Row], at_once: int, *, in_place: bool) -> float:
    """Fill in each row's finding, where the jobs themselves would run. Returns the seconds that the imports took."""
    started, here = time.monotonic(), all(row.config["hardware"]["launched_by"] == "paperrun" for row in rows)
    if in_place:
        from paperrun.runner.config import preflight
        from paperrun.runner.loop import execute  # noqa: F401

        preflight.check(rows[0].config, here=here)
    else:
        workers.check_configs([(row.label, row.config) for row in rows], here=here)
    startup = time.monotonic() - started
    found: dict[str, _Finding] = {}
    alike: dict[str, _Finding] = {}
    for row in rows:
        kind = str([row.config["method"]["name"], row.config["data"]["name"], row.config["stage"]])
        if (cost_class := _cost_class(row)) not in found:
            if len(found) >= _MOST_SETTINGS and isinstance(similar := alike.get(kind), Estimate):
                row.finding = copy.deepcopy(similar)
                row.finding.caveats.append("Some settings are taken to cost what another of their method does.")
                continue
            found[cost_class] = alike[kind] = _finding(row, at_once, in_place=in_place)
        row.finding = found[cost_class]
    return startup


def _finding(row: _Row, at_once: int, *, in_place: bool) -> _Finding:
    if row.config["method"].get("endpoint", {}).get("url"):
        return "it would send requests to the endpoint"
    log.info("Timing a few steps of %s", row.label)
    config = copy.deepcopy(row.config)
    config["trainer"].update(devices=1, num_nodes=1, strategy="ddp", profiler=None)
    config["hardware"]["launched_by"] = "paperrun"
    if at_once > 1 and config["trainer"]["threads"] is None:
        config["trainer"]["threads"] = max(1, usable_cores() // at_once)
    if "cache" in config["method"].get("backend", {}):
        # Replies that an earlier dry run had kept would take no time.
        config["method"]["backend"]["cache"] = False
    started = time.monotonic()
    try:
        finding = (
            _rehearse(config, row.awaits_weights) if in_place else workers.ask(_rehearse, config, row.awaits_weights)
        )
    except InputError as error:
        finding = error
    except PaperrunError:
        return "its process died, most often for using too much memory"
    if isinstance(finding, InputError):
        if not row.awaits_weights:
            raise InputError(f"{row.label}: {finding}")
        return f"it builds on another job ({first_line(finding)})"
    if isinstance(finding, Estimate):
        finding.other_seconds += time.monotonic() - started - finding.measured_seconds
        if row.config["trainer"]["devices"] != 1 or row.config["hardware"]["launched_by"] != "paperrun":
            finding.caveats.append("It was measured in one process on this machine, not on the job's own hardware.")
    return finding


def _rehearse(config: Config, awaits_weights: bool) -> _Finding | InputError:
    from paperrun.runner.loop.rehearsal import rehearse

    try:
        return rehearse(config, awaits_weights=awaits_weights)
    except (WouldDownload, InputError) as stop:
        return stop
    except Exception as error:
        return f"its first steps failed with {type(error).__name__}: {first_line(error)}"


def _show_jobs(rows: Sequence[_Row], directory: Path) -> None:
    def costs(row: _Row) -> list[str]:
        if not isinstance(found := row.finding, Estimate):
            return [""] * 5
        sizes = [units.size(size) if size else "" for size in (found.memory, found.gpu_memory, found.disk)]
        return [f"{found.steps:,}" if found.steps else "", units.duration(found.seconds(row.steps_done)), *sizes]

    tally = Counter(row.state.partition(" from ")[0] for row in rows)
    title = (
        f"{units.counted(len(rows), 'job')} in {directory}: {', '.join(f'{n} {state}' for state, n in tally.items())}"
    )
    header = ["job", "state", "steps", "time", "memory", "GPU memory", "disk"]
    cut = f"And {len(rows) - _MOST_ROWS} more, which --cfg job -m prints." if len(rows) > _MOST_ROWS else ""
    terminal.show_table(title, header, [[row.label, row.state, *costs(row)] for row in rows[:_MOST_ROWS]], cut)


def _show_downloads(rows: Sequence[_Row]) -> None:
    """A job stops at its first download, so the others are those that its config names and the caches lack."""
    unmeasured = [row for row in rows if not isinstance(row.finding, Estimate)]
    certain = {row.finding.name: row.finding for row in unmeasured if isinstance(row.finding, WouldDownload)}
    named: dict[str, WouldDownload] = {}
    if unmeasured:
        from paperrun.cli.fetch import missing_downloads

        named = {one.name: one for one in missing_downloads([row.config for row in unmeasured])}
    for name, download in (certain | named).items():
        size = units.size(download.size) if download.size else "size unknown"
        print(f"To download{'' if name in certain else ', if a job comes to use it'}: {name} ({size})")
    if certain:
        print("There is no estimate without these. Run `paperrun fetch` with the same words, and then this again.")
    elif not named:
        print("Nothing needs downloading.")


def _show_total(rows: Sequence[_Row], repeats: int, at_once: int, startup: float, directory: Path) -> None:
    for reason in dict.fromkeys(row.finding for row in rows if isinstance(row.finding, str)):
        labels = [row.label for row in rows if row.finding == reason]
        print(f"No estimate for {labels[0] if len(labels) == 1 else units.counted(len(labels), 'job')}: {reason}")
    measured = [(row.finding, row.steps_done) for row in rows if isinstance(row.finding, Estimate)]
    if not measured:
        return
    times = [found.seconds(done) for found, done in measured]
    seconds = startup + max(*times, repeats * sum(times) / at_once)
    memory = at_once * max(found.memory for found, _ in measured)
    disk = repeats * sum(found.disk for found, _ in measured)
    free = shutil.disk_usage(next(folder for folder in (directory, *directory.parents) if folder.exists())).free
    scope = "In all" if len(measured) == len(rows) else f"For {len(measured)} of the {len(rows)} jobs to run"
    print(
        f"{scope}: about {units.duration(seconds)}{f' with {at_once} jobs at once' * (at_once > 1)}, "
        f"{units.size(memory)} of memory, and {units.size(disk)} of disk, "
        f"{'which is more than the' if disk > free else 'with'} {units.size(free)} free."
    )
    for caveat in dict.fromkeys(caveat for found, _ in measured for caveat in found.caveats):
        print(caveat)
