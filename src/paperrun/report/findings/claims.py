"""Judges a study's statements on its runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from paperrun.common.errors import InputError
from paperrun.report.findings.arms import Arms, Undecidable
from paperrun.report.findings.runs import Run
from paperrun.report.findings.statistics import Interval, item_interval, mean_interval, ratio_interval
from paperrun.store.identity import flatten
from paperrun.store.study import Statement, Study

Decision = Literal["holds", "inconclusive", "contradicted", "not_run"]
_NO_INTERVAL = Interval(None)
_WORST_FIRST = ("contradicted", "not_run", "inconclusive", "holds")


@dataclass(frozen=True)
class Verdict:
    statement: Statement
    verdict: Decision
    interval: Interval = _NO_INTERVAL
    reason: str | None = None

    @property
    def rule(self) -> str:
        s = self.statement
        sign = " / " if s.compare == "ratio" else " - "
        others = s.against or ([s.arm] if s.against_metric else [])
        rival = f"{sign}{s.against_metric + ' of ' if s.against_metric else ''}{', '.join(others)}" if others else ""
        bound = (
            f"within {list(s.within)}" if s.within else f"> {s.above:g}" if s.above is not None else f"< {s.below:g}"
        )
        return f"{s.metric} of {s.arm}{rival} {bound}, over {s.unit}"

    def as_row(self) -> dict[str, Any]:
        return {
            "text": self.statement.text,
            "ours": self.statement.ours,
            "verdict": self.verdict,
            "estimate": self.interval.estimate,
            "low": self.interval.low,
            "high": self.interval.high,
            "rule": self.rule,
            "reason": self.reason,
        }


class Headline(Verdict):
    """On several statements at once, so no one interval belongs to it."""

    @property
    def rule(self) -> str:
        return "The worst verdict of its parts"


def decide(statement: Statement, interval: Interval) -> Decision:
    """`holds` and `contradicted` each need the whole interval on their side."""
    if interval.low is None or interval.high is None:
        return "inconclusive"
    floor, ceiling = statement.within or (statement.above, statement.below)
    floor, ceiling = -np.inf if floor is None else floor, np.inf if ceiling is None else ceiling
    if floor < interval.low and interval.high < ceiling:
        return "holds"
    return "contradicted" if interval.high < floor or interval.low > ceiling else "inconclusive"


def judge(study: Study, runs: Sequence[Run]) -> list[Verdict]:
    arms = Arms(study, runs)
    verdicts = [_judge(statement, arms) for statement in study.statements]
    if study.headline:
        verdicts.insert(0, _headline(study.headline, verdicts))
    if study.short_form_of:
        note = f"This is a short form of experiment={study.short_form_of}."
        return [replace(found, reason=f"{found.reason or ''} {note}".lstrip()) for found in verdicts]
    return verdicts


def _headline(text: str, verdicts: Sequence[Verdict]) -> Verdict:
    parts = [found for found in verdicts if not found.statement.ours] or verdicts
    worst = min((found.verdict for found in parts), key=_WORST_FIRST.index)
    count = sum(found.verdict == worst for found in parts)
    statement = parts[0].statement.model_copy(update={"text": text})
    return Headline(statement, worst, reason=f"Parts with this verdict: {count} of {len(parts)}.")


def _judge(statement: Statement, arms: Arms) -> Verdict:
    if reason := _unmet_requirement(statement, arms.planned[statement.arm]):
        return Verdict(statement, "not_run", reason=reason)
    rivals: list[str | None] = [*statement.against] or [statement.arm if statement.against_metric else None]
    try:
        runs = arms.whole(statement.arm)
        for other in statement.against:
            arms.require_comparable(statement.arm, other)
        if reason := _saturation(statement, arms):
            return Verdict(statement, "not_run", reason=reason)
        if statement.unit == "seeds" and all(
            arms.study.arms[arm].deterministic for arm in (statement.arm, *statement.against)
        ):
            raise Undecidable("Its arms are deterministic, so seeds say nothing of its uncertainty. Use unit: items.")
        if statement.unit == "items" and not arms.study.same_items and any(run.data_follows_seed for run in runs):
            raise Undecidable(
                "The data follows the seed. Use unit: seeds or, if every seed tests the same items, study.same_items."
            )
        intervals = [
            _interval(statement, runs, arms.whole(rival) if rival else None, arms.study.confidence) for rival in rivals
        ]
    except (Undecidable, InputError) as error:
        return Verdict(statement, "inconclusive", reason=str(error))

    # It must hold against every rival, so the least favourable comparison speaks for all.
    def favour(pair: tuple[str | None, Interval]) -> tuple[int, float]:
        estimate = pair[1].estimate or 0.0
        margin = (
            -abs(estimate - sum(statement.within) / 2)
            if statement.within
            else estimate * (-1 if statement.above is None else 1)
        )
        return _WORST_FIRST.index(decide(statement, pair[1])), margin

    rival, interval = min(zip(rivals, intervals, strict=True), key=favour)
    reason = f"The least favourable comparison is with {rival}." if len(rivals) > 1 else None
    if interval.low is None:
        reason = f"There are too few {statement.unit}, or they vary too much, for a bounded interval."
    return Verdict(statement, decide(statement, interval), interval, reason)


def _unmet_requirement(statement: Statement, runs: Sequence[Run]) -> str | None:
    for run in runs:
        used = flatten(run.config)
        if used.get("scale") == "smoke" and "scale" not in statement.requires:
            return "It was run at scale=smoke, whose numbers mean nothing."
        for key, wanted in statement.requires.items():
            accepted = wanted if isinstance(wanted, list) else [wanted]
            found = used.get(key, used.get(f"{key}.name"))
            if found not in accepted:
                return f"It needs {key}={' or '.join(map(str, accepted))}, and {found} was used."
    return None


def _saturation(statement: Statement, arms: Arms) -> str | None:
    compared = [(statement.arm, statement.metric)]
    compared += [(arm, statement.against_metric or statement.metric) for arm in statement.against or [statement.arm]]
    means = [_values(arms.whole(arm), metric, statement.unit).mean() for arm, metric in compared]
    if statement.floor is not None and max(means) <= statement.floor:
        return f"{statement.metric} is at its floor: no arm's mean is above {statement.floor:g}."
    if statement.ceiling is not None and min(means) >= statement.ceiling:
        return f"{statement.metric} is at its ceiling: no arm's mean is below {statement.ceiling:g}."
    return None


def _interval(statement: Statement, runs: Sequence[Run], rivals: Sequence[Run] | None, confidence: float) -> Interval:
    values = _values(runs, statement.metric, statement.unit)
    others = None if rivals is None else _values(rivals, statement.against_metric or statement.metric, statement.unit)
    is_ratio = statement.compare == "ratio"
    if rivals and others is not None:
        is_same_data = runs[0].data.get("fingerprint") == rivals[0].data.get("fingerprint")
        if statement.unit == "items" and (others.shape[1:] != values.shape[1:] or not is_same_data):
            raise Undecidable("The arms were scored on different items, which cannot be paired.")
        values, others = np.broadcast_arrays(values, others)
    if statement.unit == "items":
        return item_interval(values, others, ratio=is_ratio, confidence=confidence)
    if len(values) > 1 and np.ptp(values) == 0 and (others is None or np.ptp(others) == 0):
        raise Undecidable("Every seed gave the same value, so seeds say nothing of its uncertainty. Use unit: items.")
    if others is None:
        return mean_interval(values, confidence)
    return ratio_interval(values, others, confidence) if is_ratio else mean_interval(values - others, confidence)


def _values(runs: Sequence[Run], metric: str, unit: str) -> np.ndarray:
    """(seeds,) or (seeds, items)."""
    found: list[Any] = [run.item_scores(metric) if unit == "items" else run.metrics.get(metric) for run in runs]
    if any(value is None for value in found) or len({np.shape(value) for value in found}) > 1:
        wanted = f"{metric} per item" if unit == "items" else metric
        raise Undecidable(f"Not every run of {runs[0].arm} has {wanted}.")
    values = np.array(found, dtype=float)
    if not np.isfinite(values).all():
        raise Undecidable(f"Some values of {metric} are not finite in {runs[0].arm}.")
    return values
