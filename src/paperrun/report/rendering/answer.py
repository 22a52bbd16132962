"""What a report found, in a sentence."""

from collections import Counter
from collections.abc import Sequence

from paperrun.common.units import counted
from paperrun.report.findings.analysis import Report, Standing
from paperrun.report.findings.claims import Verdict
from paperrun.report.findings.groups import Group
from paperrun.report.rendering.comparison import Column, Comparison
from paperrun.report.rendering.tables import number

_VERDICTS = {
    "holds": "holds",
    "contradicted": "is contradicted",
    "inconclusive": "is inconclusive",
    "not_run": "was not judged",
}


def answer(comparison: Comparison) -> str:
    report = comparison.report
    if judged := [cell.verdict for cell in report.cells if cell.verdict != "not_run"]:
        tally = _joined([f"{verdict}: {count}" for verdict, count in Counter(judged).most_common()])
        return (
            f"{len(judged)} of {counted(len(report.cells), 'published figure')} could be compared with ours ({tally})."
        )
    if report.verdicts:
        return _on_claim(report.verdicts[0], report.short_form_of)
    if not comparison.columns:
        return "No run has finished with a score."
    is_smoke = any(group.setting.get("scale") == "smoke" for group in report.groups)
    return _finding(comparison) + (", but at scale=smoke the numbers mean nothing." if is_smoke else ".")


def _on_claim(first: Verdict, short_form_of: str | None) -> str:
    subject = "Our own statement" if first.statement.ours else "The claim"
    setting = f"short form of experiment={short_form_of}" if short_form_of else "setting"
    return f'{subject} "{first.statement.text.rstrip(".")}" {_VERDICTS[first.verdict]} in this {setting}.'


def _finding(comparison: Comparison) -> str:
    report, columns = comparison.report, comparison.leading_columns
    standings = {column: report.standing(report.by_data[column.data], column.metric) for column in columns}
    ranked = {column: standing for column, standing in standings.items() if standing}
    if len(ranked) == 1:
        return _on_one(comparison, *ranked.popitem())
    if ranked:
        return _on_several(comparison, ranked)
    if len(report.groups) == 1:
        (group,), column = report.groups, columns[0]
        score = f"{_metric(comparison, column)} of {_mean(report, group, column)}"
        where = comparison.data_label(column.data)
        return f"On {where}, {_named(comparison, group)} has a {score}, from {_seeds(len(group.runs))}"
    return "No two results have the same data and a metric with a direction, so none is called best"


def _on_one(comparison: Comparison, column: Column, standing: Standing) -> str:
    report, (first, second, *_) = comparison.report, standing.ranked
    where, metric = comparison.data_label(column.data), _metric(comparison, column)
    if len(standing.leaders) > 1:
        tied = _joined([_named(comparison, group) for group in standing.leaders])
        return f"On {where}, {tied} tie for the best {metric}, {_mean(report, first, column)}"
    scores = f"{_mean(report, first, column)} against {_mean(report, second, column)} for {_named(comparison, second)}"
    sureness = f"the lead is clear over {standing.seeds} seeds" if standing.is_clear else _doubt(standing.seeds)
    return f"On {where}, {_named(comparison, first)} has the best {metric}, {scores}; {sureness}"


def _on_several(comparison: Comparison, standings: dict[Column, Standing]) -> str:
    won: dict[str, list[str]] = {}
    for column, standing in standings.items():
        leaders = [comparison.group_label(group) for group in standing.leaders]
        who = f"{leaders[0]} is best" if len(leaders) == 1 else f"{_joined(leaders)} tie"
        won.setdefault(who, []).append(comparison.data_label(column.data))
    metrics = {_metric(comparison, column) for column in standings}
    by = metrics.pop() if len(metrics) == 1 else "each data set's first metric"
    clear = [comparison.data_label(column.data) for column, standing in standings.items() if standing.is_clear]
    sureness = f"the lead is clear on {'each' if len(clear) == len(standings) else _joined(clear)}"
    sureness = sureness if clear else _doubt(max(standing.seeds for standing in standings.values()))
    return f"By {by}, {', and '.join(f'{who} on {_joined(where)}' for who, where in won.items())}; {sureness}"


def _doubt(seeds: int) -> str:
    return f"{seeds} seeds do not tell that from chance" if seeds > 1 else "one seed cannot tell that from chance"


def _named(comparison: Comparison, group: Group) -> str:
    chosen = comparison.report.chosen_setting(group)
    return comparison.group_label(group) + (f" ({chosen}, chosen on validation)" if chosen else "")


def _metric(comparison: Comparison, column: Column) -> str:
    return ("test " if column.metric.startswith("test/") else "") + comparison.heading(column)


def _mean(report: Report, group: Group, column: Column) -> str:
    summary = report.summary(group, column.metric)
    return number(column.times * summary.mean if summary else None)


def _seeds(count: int) -> str:
    return "one seed" if count == 1 else f"{count} seeds"


def _joined(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
