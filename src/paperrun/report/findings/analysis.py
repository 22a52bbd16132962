"""The numbers of a report: each group's summary, and paired differences between groups."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from paperrun.report.findings.cells import judge_cells
from paperrun.report.findings.claims import judge
from paperrun.report.findings.groups import Group, group_runs, varying_keys
from paperrun.report.findings.runs import FINGERPRINT, Run
from paperrun.report.findings.selection import choose
from paperrun.report.findings.statistics import Interval, mean_interval
from paperrun.store.inputs import clashing_model
from paperrun.store.study import Study

# With more groups than this on one data set, each is compared with the first only.
_ALL_PAIRS_UP_TO = 5


@dataclass(frozen=True)
class Summary:
    n: int
    std: float | None
    interval: Interval


@dataclass(frozen=True)
class Difference:
    """first - second, over the seeds that both have."""

    first: Group
    second: Group
    metric: str
    n: int
    interval: Interval
    winner: Group | None


class Report:
    def __init__(self, runs: Sequence[Run], study: Study | None = None) -> None:
        self.choices = choose(study, runs) if study else {}
        self.verdicts = judge(study, runs) if study else []
        self.cells = judge_cells(study, runs) if study else []
        # The other settings of a grid are never shown with their test scores.
        unchosen = {run.path for choice in self.choices.values() for run in choice.others if run.status == "finished"}
        runs = [run for run in runs if run.path not in unchosen]
        self.groups, repeats = group_runs([run for run in runs if run.status == "finished"])
        self.left_out = [(run, run.status, run.error) for run in runs if run.status != "finished"]
        self.left_out += [(run, "repeat", "Another run has the same setting and seed.") for run in repeats]
        self.varying = [key for key in varying_keys(self.groups) if key not in self.groups[0].runs[0].inputs]
        names = dict.fromkeys(name for group in self.groups for run in group.runs for name in run.metrics)
        self.metrics = sorted(names, key=lambda name: not name.startswith("test/"))
        self.directions = {metric: self._direction(metric) for metric in self.metrics}

    @property
    def headline_metrics(self) -> list[str]:
        return [name for name in self.metrics if name.startswith("test/")] or self.metrics

    @cached_property
    def curve_names(self) -> list[str]:
        return sorted({name for group in self.groups for row in group.runs[0].curves for name in row} - {"step"})

    def _direction(self, metric: str) -> str | None:
        """ "min", "max", or None if neither is better."""
        name = metric.partition("/")[2] or metric
        methods = [group.runs[0].config.get("method") for group in self.groups if group.by_seed(metric)]
        declared = [
            method["about"].get("better", {}) for method in methods if isinstance(method, dict) and "about" in method
        ]
        return next((better[name] for better in declared if name in better), None)

    def summary(self, group: Group, metric: str) -> Summary | None:
        values = list(group.by_seed(metric).values())
        if not values:
            return None
        return Summary(len(values), statistics.stdev(values) if len(values) > 1 else None, mean_interval(values))

    @cached_property
    def differences(self) -> list[Difference]:
        """Only between groups that read the same data and were scored on the same items, with the same models."""
        comparable: dict[str, list[Group]] = {}
        for group in self.groups:
            items = None if group.runs[0].data_follows_seed else group.runs[0].item_counts
            scored_on = (group.setting["data.name"], group.setting[FINGERPRINT], items)
            comparable.setdefault(str(scored_on), []).append(group)
        pairs: list[tuple[Group, Group]] = []
        for groups in comparable.values():
            pairs += (
                combinations(groups, 2) if len(groups) <= _ALL_PAIRS_UP_TO else [(groups[0], g) for g in groups[1:]]
            )
        pairs = [pair for pair in pairs if not clashing_model(*(group.runs[0].provenance for group in pair))]
        found = (self._difference(*pair, metric) for metric in self.headline_metrics for pair in pairs)
        return [difference for difference in found if difference is not None]

    def _difference(self, first: Group, second: Group, metric: str) -> Difference | None:
        ours, theirs = first.by_seed(metric), second.by_seed(metric)
        seeds = [seed for seed in ours if seed in theirs]
        partners = {run.seed: run for run in second.runs}
        if not seeds or not all(run.saw_the_same(partners[run.seed]) for run in first.runs if run.seed in seeds):
            return None
        interval = mean_interval([ours[seed] - theirs[seed] for seed in seeds])
        if len({(ours[seed], theirs[seed]) for seed in seeds}) == 1:
            # A result that ignores the seed is one observation, however often it was repeated.
            interval = Interval(interval.estimate)
        winner = None
        if interval.low is not None and interval.high is not None and (direction := self.directions[metric]):
            if interval.low > 0 or interval.high < 0:
                winner = first if (interval.low > 0) == (direction == "max") else second
        return Difference(first, second, metric, len(seeds), interval, winner)
