"""The numbers of a report: each group's summary, and paired differences between groups."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

from paperrun.report.findings.cells import judge_cells
from paperrun.report.findings.claims import judge
from paperrun.report.findings.groups import Group, group_runs, name_rows, varying_keys
from paperrun.report.findings.runs import FINGERPRINT, Run
from paperrun.report.findings.selection import Choice, choose, choose_among
from paperrun.report.findings.statistics import Interval, mean_interval
from paperrun.store.identity import flatten
from paperrun.store.inputs import clashing_model
from paperrun.store.study import Study

# With more groups than this on one data set, each is compared with the first only.
_ALL_PAIRS_UP_TO = 5
ONE_SEED = "one seed"
TOO_FEW = "too few seeds"
NO_SPREAD = "same at every seed"


@dataclass(frozen=True)
class Summary:
    n: int
    mean: float
    std: float | None
    interval: Interval
    # Why the interval has no bounds.
    lack: str | None


@dataclass(frozen=True)
class Difference:
    """first - second, over the seeds that both have. A study's deterministic arm meets every seed."""

    first: Group
    second: Group
    metric: str
    n: int
    interval: Interval
    lack: str | None
    winner: Group | None


@dataclass(frozen=True)
class Standing:
    """Of two or more groups that were scored on the same items."""

    ranked: list[Group]
    # Those with the best mean.
    leaders: list[Group]
    # Whether the first beats each other one, by a paired interval.
    is_clear: bool
    # The fewest that it shares with another.
    seeds: int


class Report:
    def __init__(self, runs: Sequence[Run], study: Study | None = None, *, chooses: bool = True) -> None:
        """Unless it `chooses`, each setting of a sweep stands for itself."""
        self._deterministic = {name for name, arm in study.arms.items() if arm.deterministic} if study else set()
        self.choices = choose(study, runs) if study else {}
        self.verdicts = judge(study, runs) if study else []
        self.short_form_of = study.short_form_of if study else None
        self.cells = judge_cells(study, runs) if study else []
        # The other settings of a study's grid are never shown with their test scores.
        unchosen = {run.path for choice in self.choices.values() for run in choice.others if run.status == "finished"}
        runs = [run for run in runs if run.path not in unchosen]
        self.all_groups, repeats = group_runs([run for run in runs if run.status == "finished"])
        if chooses:
            self.choices |= choose_among(self.all_groups, [run for run in runs if run.result.get("diverged")])
        unchosen = {run.path for choice in self.choices.values() for run in choice.others}
        # Those that are compared.
        self.groups = [group for group in self.all_groups if group.runs[0].path not in unchosen]
        name_rows(self.groups)
        self.by_data: dict[str, list[Group]] = {}
        for group in self.groups:
            self.by_data.setdefault(group.data, []).append(group)
        self.left_out = [(run, run.status, run.error) for run in runs if run.status != "finished"]
        self.left_out += [(run, "repeat", "Another run has the same setting and seed.") for run in repeats]
        self.varying = [key for key in varying_keys(self.all_groups) if key not in self.groups[0].runs[0].inputs]
        names = dict.fromkeys(name for group in self.all_groups for run in group.runs for name in run.metrics)
        self.metrics = sorted(names, key=lambda name: not name.startswith("test/"))
        self.directions = {metric: self._direction(metric) for metric in self.metrics}

    def _choice_of(self, group: Group) -> Choice | None:
        return next((one for one in self.choices.values() if any(run is group.runs[0] for run in one.runs)), None)

    def chosen_setting(self, group: Group) -> str | None:
        return choice.chosen if (choice := self._choice_of(group)) else None

    def chooser(self, group: Group) -> tuple[str, str] | None:
        """The metric that chose it, and its direction."""
        return (choice.metric, choice.direction) if (choice := self._choice_of(group)) else None

    def main_metrics(self, groups: Sequence[Group]) -> list[str]:
        """The test metrics that most of them have, the monitored one first, and then as their method lists them."""
        configs = [flatten(group.runs[0].config) for group in groups]
        names = [str(config.get("monitor")).removeprefix("val/") for config in configs]
        names += [key.removeprefix("method.about.better.") for config in configs for key in config]
        directed = [metric for name in dict.fromkeys(names) if self.directions.get(metric := f"test/{name}")]
        for metrics in (directed, self.headline_metrics):
            holders = {metric: sum(bool(group.by_seed(metric)) for group in groups) for metric in metrics}
            if found := [metric for metric in metrics if holders[metric]]:
                return sorted(found, key=lambda metric: -holders[metric])
        return []

    @property
    def headline_metrics(self) -> list[str]:
        return [name for name in self.metrics if name.startswith("test/")] or self.metrics

    @cached_property
    def curve_names(self) -> list[str]:
        return sorted({name for group in self.all_groups for row in group.runs[0].curves for name in row} - {"step"})

    def _direction(self, metric: str) -> str | None:
        """ "min", "max", or None if neither is better."""
        name = metric.partition("/")[2] or metric
        methods = [group.runs[0].config.get("method") for group in self.all_groups if group.by_seed(metric)]
        declared = [
            method["about"].get("better", {}) for method in methods if isinstance(method, dict) and "about" in method
        ]
        return next((better[name] for better in declared if name in better), None)

    def summary(self, group: Group, metric: str) -> Summary | None:
        values = list(group.by_seed(metric).values())
        if not values:
            return None
        std = statistics.stdev(values) if len(values) > 1 else None
        low, high = self._range(metric, values)
        return Summary(len(values), statistics.fmean(values), std, *_meaningful(values, low, high))

    def _range(self, metric: str, values: Sequence[float]) -> tuple[float, float]:
        """No metric declares one. Values that are never negative have a floor, and a score within 1 is a share."""
        low = 0.0 if min(values) >= 0 else -math.inf
        return low, 1.0 if low == 0 and max(values) <= 1 and self.directions[metric] == "max" else math.inf

    def ranked(self, groups: Sequence[Group], metric: str) -> list[Group]:
        """Those that have the metric, the best first."""
        sign = {"max": -1, "min": 1, None: 0}[self.directions[metric]]
        having = [group for group in groups if group.by_seed(metric)]
        return sorted(having, key=lambda group: sign * statistics.fmean(group.by_seed(metric).values()))

    def standing(self, groups: Sequence[Group], metric: str) -> Standing | None:
        """None unless all of them can be compared."""
        ranked = self.ranked(groups, metric)
        if len(ranked) < 2 or not self.directions[metric] or not all(_meet(ranked[0], other) for other in ranked[1:]):
            return None
        means = [statistics.fmean(group.by_seed(metric).values()) for group in ranked]
        leaders = [group for group, mean in zip(ranked, means, strict=True) if math.isclose(mean, means[0])]
        leads = [self._difference(ranked[0], other, metric) for other in ranked[1:]]
        is_clear = len(leaders) == 1 and all(lead and lead.winner is ranked[0] for lead in leads)
        return Standing(ranked, leaders, is_clear, min(lead.n if lead else 0 for lead in leads))

    @cached_property
    def differences(self) -> list[Difference]:
        """Only between groups that read the same data and were scored on the same items, with the same models."""
        comparable: dict[str, list[Group]] = {}
        for group in self.groups:
            comparable.setdefault(_scored_on(group), []).append(group)
        pairs: list[tuple[Group, Group]] = []
        for groups in comparable.values():
            pairs += (
                combinations(groups, 2) if len(groups) <= _ALL_PAIRS_UP_TO else [(groups[0], g) for g in groups[1:]]
            )
        found = (self._difference(*pair, metric) for metric in self.headline_metrics for pair in pairs if _meet(*pair))
        return [difference for difference in found if difference is not None]

    def _difference(self, first: Group, second: Group, metric: str) -> Difference | None:
        pairs = [
            (ours, theirs)
            for ours, theirs in product(first.runs, second.runs)
            if metric in ours.metrics and metric in theirs.metrics
            if ours.seed == theirs.seed or self._deterministic & {ours.arm, theirs.arm}
        ]
        if not pairs or not all(ours.saw_the_same(theirs) for ours, theirs in pairs):
            return None
        low, high = self._range(metric, [*first.by_seed(metric).values(), *second.by_seed(metric).values()])
        differences = [ours.metrics[metric] - theirs.metrics[metric] for ours, theirs in pairs]
        interval, lack = _meaningful(differences, low - high, high - low)
        winner = None
        if interval.low is not None and interval.high is not None and (direction := self.directions[metric]):
            if interval.low > 0 or interval.high < 0:
                winner = first if (interval.low > 0) == (direction == "max") else second
        return Difference(first, second, metric, len(pairs), interval, lack, winner)


def _scored_on(group: Group) -> str:
    items = None if group.runs[0].data_follows_seed else group.runs[0].item_counts
    return str((group.setting["data.name"], group.setting[FINGERPRINT], items))


def _meet(first: Group, second: Group) -> bool:
    return _scored_on(first) == _scored_on(second) and not clashing_model(
        first.runs[0].provenance, second.runs[0].provenance
    )


def _meaningful(values: Sequence[float], low: float, high: float) -> tuple[Interval, str | None]:
    """The t interval of the mean, unless it is a point or reaches values that cannot be. Then, the reason."""
    interval = mean_interval(values)
    if interval.low is None or interval.high is None:
        return interval, ONE_SEED
    if math.isclose(interval.low, interval.high):
        # A result that ignores the seed is one observation, however often it was repeated.
        return Interval(interval.estimate), NO_SPREAD if len(values) > 2 else TOO_FEW
    if interval.low < low or interval.high > high:
        return Interval(interval.estimate), TOO_FEW
    return interval, None
