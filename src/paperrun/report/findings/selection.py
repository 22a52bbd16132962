"""Chooses each arm's setting from its grid, by the mean validation score over its seeds."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from paperrun.report.findings.runs import Run
from paperrun.store.identity import flatten
from paperrun.store.study import Study


@dataclass(frozen=True)
class Choice:
    metric: str
    # {setting, as key=value words: mean validation score, or None if it diverged or is unfinished}
    scores: dict[str, float | None]
    # None while a setting is unfinished, or if none has a score.
    chosen: str | None
    runs: list[Run]
    others: list[Run]


def runs_of_arm(study: Study, arm: str, runs: Sequence[Run]) -> list[Run]:
    """In the order of their seeds."""
    return sorted((run for run in runs if run.arm == arm and run.seed in study.seeds_of(arm)), key=lambda run: run.seed)


def choose(study: Study, runs: Sequence[Run]) -> dict[str, Choice]:
    """For each arm that has a grid and runs."""
    by_arm = {name: runs_of_arm(study, name, runs) for name, arm in study.arms.items() if arm.grid}
    return {name: _choose(study, name, arm_runs) for name, arm_runs in by_arm.items() if arm_runs}


def _choose(study: Study, name: str, runs: list[Run]) -> Choice:
    arm, config = study.arms[name], runs[0].config
    metric = arm.chosen_by or config["monitor"]
    by_setting: dict[str, list[Run]] = {}
    for run in runs:
        used = flatten(run.config)
        by_setting.setdefault(" ".join(f"{key}={used.get(key)}" for key in arm.searched_keys), []).append(run)

    def mean(seeds: list[Run]) -> float | None:
        values = [run.metrics[metric] for run in seeds if run.status == "finished" and metric in run.metrics]
        return statistics.fmean(values) if len(values) == len(study.seeds_of(name)) else None

    def is_settled(seeds: list[Run]) -> bool:
        # A rate that diverges has lost. Any other failure may hide the best setting.
        return all(run.status == "finished" for run in seeds) or any(run.result.get("diverged") for run in seeds)

    scores = {setting: mean(seeds) for setting, seeds in by_setting.items()}
    scored = {setting: score for setting, score in scores.items() if score is not None}
    chosen = None
    if scored and all(map(is_settled, by_setting.values())):
        best = max if config["method"]["about"]["better"][metric.removeprefix("val/")] == "max" else min
        chosen = best(scored, key=scored.__getitem__)
    others = [run for setting, seeds in by_setting.items() if setting != chosen for run in seeds]
    return Choice(metric, scores, chosen, by_setting[chosen] if chosen else [], others)
