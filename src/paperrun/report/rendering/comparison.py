"""The table that a paper has: methods by data sets, with the metrics, labels and digits that its author chooses."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from paperrun.common.errors import InputError, suggest
from paperrun.report.findings.analysis import Report, Summary
from paperrun.report.findings.groups import Group

# By default, as many metrics as fit a page's width.
_MOST_COLUMNS = 4
_SIGNIFICANT_DIGITS = 3


@dataclass(frozen=True)
class Layout:
    # With or without `test/`. The first ranks the methods.
    metrics: Sequence[str] = ()
    # {a method, arm, row, data set or metric: what to call it}
    labels: Mapping[str, str] = field(default_factory=dict)
    # Decimals: one number for all metrics, or one for each.
    digits: Sequence[int] = ()
    percent: Sequence[str] = ()


@dataclass(frozen=True)
class Column:
    data: str
    metric: str
    direction: str | None
    times: int
    digits: int


@dataclass(frozen=True)
class Entry:
    group: Group
    mean: str
    spread: str | None
    # "clear" if it beats every other in its column, "best" if it only has the best mean.
    lead: Literal["clear", "best"] | None


class Comparison:
    def __init__(self, report: Report, layout: Layout) -> None:
        self.report = report
        self.labels = layout.labels
        asked, percent = ([_full_name(name, report) for name in names] for names in (layout.metrics, layout.percent))
        if len(layout.digits) > 1 and len(layout.digits) != len(asked):
            raise InputError("--digits takes one number, or one for each of --metrics.")
        self.columns = []
        for data, groups in report.by_data.items():
            metrics = asked or report.main_metrics(groups)[: max(1, _MOST_COLUMNS // len(report.by_data))]
            for position, metric in enumerate(metrics):
                if any(group.by_seed(metric) for group in groups):
                    times = 100 if metric in percent else 1
                    digits = layout.digits[position % len(layout.digits)] if layout.digits else None
                    digits = self._usual_digits(metric, times) if digits is None else digits
                    self.columns.append(Column(data, metric, report.directions[metric], times, digits))
        # {row: an entry, or None, for each column}
        self.rows: dict[str, list[Entry | None]] = {}
        for position, column in enumerate(self.columns):
            for entry in self._entries(column):
                self.rows.setdefault(entry.group.row, [None] * len(self.columns))[position] = entry
        self._check_labels()

    def _usual_digits(self, metric: str, times: int) -> int:
        """The same for a metric on every data set, so that decimal points line up."""
        means = [abs(s.mean) for group in self.report.groups if (s := self.report.summary(group, metric))]
        largest = times * max(means)
        return max(0, _SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(0.999 * largest))) if largest else 2

    def _entries(self, column: Column) -> list[Entry]:
        groups = self.report.by_data[column.data]
        standing = self.report.standing(groups, column.metric)

        def entry(group: Group, summary: Summary) -> Entry:
            mean, spread = (
                None if value is None else f"{column.times * value:z.{column.digits}f}"
                for value in (summary.mean, summary.std or None)
            )
            is_best = standing is not None and any(group is leader for leader in standing.leaders)
            lead: Literal["clear", "best"] = "clear" if standing and standing.is_clear else "best"
            return Entry(group, str(mean), spread, lead if is_best else None)

        return [entry(group, summary) for group in groups if (summary := self.report.summary(group, column.metric))]

    def _check_labels(self) -> None:
        known = {*self.report.by_data, *self.report.metrics, *self.report.curve_names} if self.labels else set()
        known |= {name.partition("/")[2] for name in known if "/" in name}
        for group in self.report.groups:
            known |= {group.row, group.row_name, group.setting["data.name"]}
        for name in self.labels.keys() - known:
            raise InputError(f"--label {name}: no method, data set or metric is called that. {suggest(name, known)}")

    def group_label(self, group: Group) -> str:
        named = self.labels.get(group.row_name, group.row_name) + group.row.removeprefix(group.row_name)
        return self.labels.get(group.row, named)

    def row_label(self, row: str) -> str:
        return self.group_label(next(entry.group for entry in self.rows[row] if entry))

    def data_label(self, data: str) -> str:
        config_name = self.report.by_data[data][0].setting["data.name"]
        return self.labels.get(data, self.labels.get(config_name, data))

    def metric_label(self, metric: str) -> str:
        """A metric that is not the test's keeps its split."""
        split, _, name = metric.partition("/")
        label = self.labels.get(name, (name or split).replace("_", " "))
        return self.labels.get(metric, label if split == "test" or not name else f"{split} {label}")

    def heading(self, column: Column) -> str:
        return self.metric_label(column.metric) + (" (%)" if column.times == 100 else "")

    @property
    def leading_columns(self) -> list[Column]:
        """The first of each data set."""
        return list({column.data: column for column in reversed(self.columns)}.values())[::-1]

    @property
    def entries(self) -> list[Entry]:
        return [entry for row in self.rows.values() for entry in row if entry]

    def seeds(self) -> str:
        """What the numbers are, as a sentence."""
        fewest, most = (pick((len(entry.group.runs) for entry in self.entries), default=0) for pick in (min, max))
        if most <= 1:
            return "One seed each."
        return f"Mean and standard deviation over {fewest if fewest == most else f'{fewest} to {most}'} seeds."


def _full_name(name: str, report: Report) -> str:
    if found := next((metric for metric in (name, f"test/{name}") if metric in report.metrics), None):
        return found
    raise InputError(
        f"No run has the metric {name!r}. {suggest(name, [m.removeprefix('test/') for m in report.metrics])}"
    )
