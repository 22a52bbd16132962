"""What the terminal shows when a run or a sweep ends."""

import shlex
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from paperrun.report.rendering import terminal
from paperrun.runner.jobs.job import Outcome
from paperrun.runner.jobs.sweep import Sweep
from paperrun.store.run import RunDirectory

_SCALE_NOTES = {
    "smoke": "scale=smoke only checks that the code runs: these numbers mean nothing.",
    "quick": "scale=quick is a small setting. Add scale=paper for the paper's data, model, budget and evaluation.",
}


def _scale_note(result: dict[str, Any]) -> str:
    if result["scale"] in _SCALE_NOTES:
        return _SCALE_NOTES[result["scale"]]
    if "departures" not in result:
        return "scale=paper. This run has no record of how it differs from the published setting."
    if not result["departures"]:
        return "scale=paper: the published setting."
    return "\n  ".join(["scale=paper, but not the published setting:", *result["departures"]])


def _beside_the_trivial_answer(result: dict[str, Any], trivial: dict[str, Any]) -> str:
    verb = {"won": "beat", "tied": "did NO BETTER than", "lost": "LOST to"}[trivial["outcome"]]
    score = result["metrics"][trivial["metric"]]
    scores = f"{'undefined' if score is None else f'{score:.5g}'} against {trivial['value']:.5g}"
    return f"{result['method']} {verb} {trivial['name']}: {trivial['metric']} is {scores}."


def _show_losses(directories: list[Path]) -> None:
    """For each method and data set of a sweep, how many finished runs did not beat the trivial answer."""
    outcomes = defaultdict(list)
    for result in (RunDirectory(directory).read_result() for directory in directories):
        if trivial := result["provenance"]["evaluation"].get("trivial"):
            outcomes[f"{result['method']} on {result['data']}", trivial["name"]].append(trivial["outcome"])
    for (label, name), found in outcomes.items():
        if failures := len(found) - found.count("won"):
            print(f"{label} did NOT beat {name} in {failures} of {len(found)} runs.")


def _short(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _how_to_resume(directory: Path) -> str:
    return f"To continue: paperrun {shlex.quote(f'resume={_short(directory)}')}"


def show_run(outcome: Outcome) -> None:
    run = RunDirectory(outcome.directory)
    if outcome.status != "finished":
        word = "error" if outcome.status == "failed" else outcome.status
        print(f"{outcome.traceback or ''}{word}: {outcome.error}", file=sys.stderr)
        if not outcome.would_recur and run.config_file.exists():
            print(_how_to_resume(run.path), file=sys.stderr)
        return
    result = run.read_result()
    facts = result["provenance"]
    if result["metrics"]:
        rows = [[name, "undefined" if value is None else f"{value:.5g}"] for name, value in result["metrics"].items()]
        terminal.show_table(f"{result['method']} on {result['data']}, seed {result['seed']}", ["metric", "value"], rows)
    if trivial := facts["evaluation"].get("trivial"):
        print(_beside_the_trivial_answer(result, trivial))
    for name, reason in facts["evaluation"].get("left_out", {}).items():
        print(f"{name} is left out. {reason}")
    print(_scale_note(result))
    for name, count in facts["evaluation"]["items"].items():
        if count["used"] < count["available"]:
            print(f"Evaluated on {count['used']:,} of {count['available']:,} {name}.")
    for caveat in facts["evaluation"].get("caveats", []):
        print(caveat)
    if facts["data"]["synthetic"]:
        print("The data is synthetic.")
    if facts["data"]["subset"] and "departures" not in result:
        print(facts["data"]["subset"])
    print(f"Wrote {_short(run.path)}/")
    for path in run.written():
        inside = ", ".join(sorted(child.name for child in path.iterdir())) if path.is_dir() else ""
        print(f"  {path.name}/  {inside}" if inside else f"  {path.name}")


def show_sweep(sweep: Sweep) -> None:
    """Write the report, then list each job's state."""
    from paperrun.report.build import build_report

    build_report([sweep.directory], sweep.directory, upload=None, show_problems=False)
    rows = []
    for job in sweep.planned.values():
        outcome = sweep.outcomes.get(job.name)
        error = (outcome.error or "").partition("\n")[0] if outcome else ""
        rows.append([job.label, outcome.status if outcome else "not started", job.name, error])
    terminal.show_table(f"Jobs in {_short(sweep.directory)}", ["job", "state", "directory", "error"], rows)
    outcomes = [sweep.outcomes.get(job.name) for job in sweep.planned.values()]
    _show_losses([outcome.directory for outcome in outcomes if outcome and outcome.status == "finished"])
    if any(outcome is None or not (outcome.status == "finished" or outcome.would_recur) for outcome in outcomes):
        print(_how_to_resume(sweep.directory))
