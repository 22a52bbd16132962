"""A report's tables as plain text cells, which each output format escapes in its own way."""

import math
import statistics
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from paperrun.report.findings.analysis import ONE_SEED, Difference, Report, Summary
from paperrun.report.findings.groups import Group
from paperrun.report.findings.runs import FINGERPRINT
from paperrun.report.findings.statistics import Interval
from paperrun.report.rendering.comparison import Comparison, Entry
from paperrun.store.results import statement_text

ARROWS = {"min": " ↓", "max": " ↑", None: ""}
CELL_COLUMNS = ["cell", "published", "ours", "95% interval", "n", "verdict", "notes"]


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""

    def compact(self) -> "Table":
        """Without empty columns. What every row would say of its seeds is said once, in the note."""
        columns = dict(enumerate(zip(*self.rows, strict=True)))
        said = []
        for position, cells in list(columns.items()):
            is_constant, name = len(set(cells)) == 1, self.header[position]
            if is_constant and name == "n" and cells[0]:
                said += [f"{cells[0]} seeds each."] if cells[0] != "1" else []
            elif is_constant and name == "95% interval" and cells[0][:1].isalpha():
                said.append(f"No intervals: {cells[0]}.")
            elif any(cells):
                continue
            del columns[position]
        rows = [list(row) for row in zip(*columns.values(), strict=True)]
        return Table(
            self.title, [self.header[position] for position in columns], rows, " ".join([*said, self.note]).strip()
        )


def number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:.4g}"


def bounds(interval: Interval) -> str:
    return "" if interval.low is None else f"[{number(interval.low)}, {number(interval.high)}]"


def _bounds_or_lack(found: Summary | Difference) -> str:
    """A single seed is plain from the report's first sentence, or from the column of counts."""
    return bounds(found.interval) or ("" if found.lack == ONE_SEED else str(found.lack))


def mean_and_spread(mean: float | None, std: float | None) -> str:
    """A result that ignores the seed has no spread to show: "± 0" would read as certainty."""
    return number(mean) + (f" ± {std:.2g}" if std else "")


def _finding(difference: Difference) -> str:
    low, high = difference.interval.low, difference.interval.high
    if low is None or high is None:
        return ""
    if difference.winner is not None:
        return f"{difference.winner.label} is better"
    return (
        f"{difference.first.label} is {'higher' if low > 0 else 'lower'}"
        if low > 0 or high < 0
        else "no clear difference"
    )


def claim_table(report: Report) -> Table:
    rows = [
        [
            statement_text(v.as_row()),
            v.verdict,
            number(v.interval.estimate),
            bounds(v.interval),
            " ".join(filter(None, [f"{v.rule}.", v.reason])),
        ]
        for v in report.verdicts
    ]
    note = "A verdict speaks of this setting, not of the paper's."
    return Table("Claim", ["statement", "verdict", "estimate", "interval", "rule"], rows, note)


def cell_cells(row: Mapping[str, Any]) -> list[str]:
    """Under CELL_COLUMNS, from an entry of table.json."""
    published = f"{row['published']:g}" + ("" if row["spread"] is None else f" ± {row['spread']:g}")
    ours = mean_and_spread(row["mean"], row["std"])
    chosen = row["chosen"] and f"chosen: {row['chosen']}"
    few = 0 < (row["n"] or 0) < row["runs"] and f"fewer seeds than the paper's {row['runs']}"
    notes = "; ".join(note.rstrip(".") for note in (row["reason"], chosen, few, *row["notes"]) if note)
    interval = bounds(Interval(row["mean"], row["low"], row["high"]))
    return [row["name"], published, ours, interval, str(row["n"] or ""), row["verdict"], notes]


def departures_text(rows: Iterable[Mapping[str, Any]]) -> str:
    """Of entries of table.json, each sentence once. Those that only some cells have follow the names of these cells."""
    # A cell without runs has no departures yet, and must not make the others' look particular.
    departures = {row["name"]: row["departures"] for row in rows if row["verdict"] != "not_run" or row["departures"]}
    by_cells: dict[str, list[str]] = {"": []}
    for sentence in dict.fromkeys(sentence for sentences in departures.values() for sentence in sentences):
        names = [name for name, sentences in departures.items() if sentence in sentences]
        by_cells.setdefault("" if len(names) == len(departures) else f"In {', '.join(names)}: ", []).append(sentence)
    groups = [cells + " ".join(sentences) for cells, sentences in by_cells.items() if sentences]
    return " ".join(["These runs depart from the paper.", *groups]) if groups else ""


def cells_table(report: Report, *, only_started: bool = False) -> Table:
    entries = [cell.as_row() for cell in report.cells if cell.ours or cell.reason or not only_started]
    rows = [[*cell_cells(entry), entry["source"]] for entry in entries]
    rule = "A cell matches if the two means are within two standard errors of their difference."
    note = f"{rule} {departures_text(entries)}".strip()
    return Table("Beside the published figures", [*CELL_COLUMNS, "source"], rows, note)


def _rank(score: float | None, direction: str) -> float:
    return math.inf if score is None else -score if direction == "max" else score


def comparison_table(comparison: Comparison) -> Table:
    def cell(entry: Entry | None) -> str:
        if entry is None:
            return ""
        return entry.mean + (f" ± {entry.spread}" if entry.spread else "") + (" *" if entry.lead == "clear" else "")

    several_data = len(comparison.leading_columns) > 1
    header = [
        f"{comparison.data_label(column.data)}: " * several_data + comparison.heading(column) + ARROWS[column.direction]
        for column in comparison.columns
    ]
    rows = [[comparison.row_label(row), *map(cell, entries)] for row, entries in comparison.rows.items()]
    spread = [comparison.seeds()] if any(entry.spread for entry in comparison.entries) else []
    stars = ["* is better than each other row, by a paired 95% interval."]
    note = " ".join(spread + stars * any(entry.lead == "clear" for entry in comparison.entries))
    return Table("Comparison", ["method", *header], rows, note)


def choices_table(report: Report) -> Table:
    rows = [
        [
            arm,
            setting,
            choice.metric + ARROWS[choice.direction],
            number(score) or "none",
            "chosen" if setting == choice.chosen else "",
        ]
        for arm, choice in report.choices.items()
        for setting, score in sorted(choice.scores.items(), key=lambda pair: _rank(pair[1], choice.direction))
    ]
    note = "Means over seeds, the best first. Only the chosen setting is shown with its test scores."
    return Table("Chosen on validation", ["for", "setting", "metric", "mean", ""], rows, note)


def results_table(report: Report, metrics: list[str]) -> Table:
    rows = [
        [
            metric + ARROWS[report.directions[metric]],
            group.label,
            mean_and_spread(summary.interval.estimate, summary.std),
            _bounds_or_lack(summary),
            str(summary.n),
        ]
        for metric in metrics
        for groups in report.by_data.values()
        for group in report.ranked(groups, metric)
        if (summary := report.summary(group, metric))
    ]
    note = "The best first. ↓ lower is better, ↑ higher is better."
    return Table("Results", ["metric", "group", "mean ± sd", "95% interval", "n"], rows, note)


def differences_table(report: Report, metrics: Collection[str]) -> Table:
    rows = [
        [
            d.metric,
            f"{d.first.label} − {d.second.label}",
            number(d.interval.estimate),
            _bounds_or_lack(d),
            str(d.n),
            _finding(d),
        ]
        for d in report.differences
        if d.metric in metrics
    ]
    note = "Paired by seed, and not corrected for the number of comparisons."
    return Table("Differences", ["metric", "pair", "difference", "95% interval", "n", "finding"], rows, note)


def left_out_table(report: Report) -> Table:
    rows = []
    for run, state, reason in report.left_out:
        method = run.config.get("method")
        name = run.arm or run.result.get("method") or (method.get("name") if isinstance(method, dict) else "")
        rows.append(
            [f"{name} seed={run.seed}", "running or killed" if state == "running" else state, run.path.name, reason]
        )
    return Table("Runs left out", ["run", "state", "directory", "reason"], rows)


def notes_table(report: Report) -> Table:
    labels_by_mark: dict[str, list[str]] = {}
    for group in report.groups:
        for mark in group.marks:
            labels_by_mark.setdefault(mark, []).append(group.label)
    rows = [
        ["all" if len(labels) == len(report.groups) else ", ".join(labels), mark]
        for mark, labels in labels_by_mark.items()
    ]
    return Table("Notes", ["groups", "note"], rows)


def _mean_fact(group: Group, name: str) -> float | None:
    values = [run.provenance[name] for run in group.runs if isinstance(run.provenance.get(name), int | float)]
    return statistics.fmean(values) if values else None


def describe_hardware(hardware: Any) -> str:
    if not isinstance(hardware, dict):
        return ""
    device, processes, threads, precision = map(hardware.get, ("device", "processes", "threads", "precision"))
    return f"{device}, {precision}, processes: {processes}, threads: {threads}"


def cost_table(report: Report) -> Table:
    rows = []
    for group in report.groups:
        first = group.runs[0].provenance
        costs = [number(_mean_fact(group, name)) for name in ("wall_time_s", "peak_memory_mb")]
        commands = "\n".join(dict.fromkeys(str(run.provenance.get("command", "")) for run in group.runs))
        rows.append(
            [
                group.label,
                str(group.setting.get("scale", "")),
                *costs,
                describe_hardware(first.get("hardware")),
                commands,
            ]
        )
    return Table(
        "Cost and commands", ["group", "scale", "seconds", "peak MB", "hardware", "command"], rows, "Means per run."
    )


def all_tables(comparison: Comparison) -> list[Table]:
    """Those with rows, in reading order."""
    report = comparison.report
    tables = [
        cells_table(report),
        claim_table(report),
        comparison_table(comparison),
        notes_table(report),
        choices_table(report),
        left_out_table(report),
        differences_table(report, report.metrics),
        results_table(report, report.metrics),
        cost_table(report),
    ]
    return [table.compact() for table in tables if table.rows]


SUMMARY_COLUMNS = [
    "group",
    "method",
    "data",
    "metric",
    "better",
    "n",
    "mean",
    "std",
    "low",
    "high",
    "fingerprint",
    "notes",
    "compared",
]


def summary_rows(report: Report) -> list[dict[str, Any]]:
    """One row per group and metric, at full precision. A setting that validation passed over is not `compared`."""
    rows = []
    for group in report.all_groups:
        about = [group.label, group.setting["method.name"], group.setting["data.name"]]
        data = [group.setting[FINGERPRINT], "; ".join(group.marks), any(group is one for one in report.groups)]
        for metric in report.metrics:
            if s := report.summary(group, metric):
                numbers = [s.n, s.interval.estimate, s.std, s.interval.low, s.interval.high]
                rows.append(
                    dict(
                        zip(SUMMARY_COLUMNS, [*about, metric, report.directions[metric], *numbers, *data], strict=True)
                    )
                )
    return rows


def difference_rows(report: Report) -> list[dict[str, Any]]:
    return [
        {
            "metric": d.metric,
            "first": d.first.label,
            "second": d.second.label,
            "n": d.n,
            "difference": d.interval.estimate,
            "low": d.interval.low,
            "high": d.interval.high,
            "finding": _finding(d) or d.lack,
        }
        for d in report.differences
    ]
