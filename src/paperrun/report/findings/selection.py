"""Chooses the setting of each arm or method, by the mean validation score over seeds."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from paperrun.configs.catalog import RECIPE
from paperrun.report.findings.groups import PLACEMENT, Group, setting_of, varying_keys
from paperrun.report.findings.runs import FINGERPRINT, Run
from paperrun.store.identity import flatten
from paperrun.store.roles import is_within
from paperrun.store.study import Study
from paperrun.store.validation import choosing_metric

# What a grid may tune. Any other difference, such as of the data, the hardware or the pretrained model's revision,
# makes another row, as the validation scores then measure different things.
_TUNED = ("method", "trainer", *RECIPE, "data.batch_size", "data.eval_batch_size")


@dataclass(frozen=True)
class Choice:
    metric: str
    # "min" or "max"
    direction: str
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
    chosen, direction = None, config["method"]["about"]["better"][metric.removeprefix("val/")]
    if scored and all(map(is_settled, by_setting.values())):
        chosen = (max if direction == "max" else min)(scored, key=scored.__getitem__)
    others = [run for setting, seeds in by_setting.items() if setting != chosen for run in seeds]
    return Choice(metric, direction, scores, chosen, by_setting[chosen] if chosen else [], others)


def chooser_of(group: Group) -> tuple[str, str] | None:
    return choosing_metric(flatten(group.runs[0].config), {name for run in group.runs for name in run.metrics})


def validation_data(group: Group) -> list[object]:
    """Equal for groups whose validation scores are of the same items."""
    return [group.setting.get(key) for key in ("data.name", FINGERPRINT, "data.eval_limit", "scale")]


def choose_among(groups: Sequence[Group], diverged: Sequence[Run]) -> dict[str, Choice]:
    """For each method that ran at several settings on one data set, as in a sweep or a search."""
    families: dict[str, list[Group]] = {}
    for group in groups:
        if chooser := chooser_of(group):
            fixed = {key: value for key, value in sorted(group.setting.items()) if not _is_tuned(key)}
            families.setdefault(str([chooser, fixed]), []).append(group)
    broken = [_stated(run) for run in diverged]
    choices: dict[str, Choice] = {}
    for family in (family for family in families.values() if len(family) > 1):
        keys = varying_keys(family)
        name = " ".join([family[0].name, *(words for key, words in family[0].details.items() if key not in keys)])
        if choice := _choose_among(family, keys, broken):
            choices[name if name not in choices else f"{name} ({len(choices) + 1})"] = choice
    return choices


def _is_tuned(key: str) -> bool:
    return is_within(key, _TUNED) and key not in ("method.name", *PLACEMENT)


def _stated(run: Run) -> dict[str, object]:
    return {key: value for key, value in setting_of(run).items() if key not in run.inputs}


def _choose_among(family: list[Group], keys: list[str], broken: list[dict[str, object]]) -> Choice | None:
    """A setting that diverged at any seed has lost. The others meet on the seeds that they all have, if any."""
    metric, direction = chooser_of(family[0]) or ("", "")
    settings = {" ".join(f"{key}={group.setting.get(key)}" for key in keys): group for group in family}
    sound = {words: group.by_seed(metric) for words, group in settings.items() if _stated(group.runs[0]) not in broken}
    if not sound:
        return None
    shared = set.intersection(*map(set, sound.values()))
    means = {words: statistics.fmean(values[seed] for seed in shared or values) for words, values in sound.items()}
    chosen = (max if direction == "max" else min)(means, key=means.__getitem__)
    others = [run for words, group in settings.items() if words != chosen for run in group.runs]
    return Choice(metric, direction, dict.fromkeys(settings) | means, chosen, settings[chosen].runs, others)
