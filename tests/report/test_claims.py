import itertools
from pathlib import Path

import numpy as np
import pytest
from pydantic import ValidationError
from scipy import stats

from paperrun.report.findings import statistics
from paperrun.report.findings.analysis import Report
from paperrun.report.findings.claims import decide, judge
from paperrun.report.findings.runs import Run, find_runs
from paperrun.report.findings.statistics import Interval, item_interval, ratio_interval
from paperrun.store.study import Statement, Study
from tests.report.fake_runs import write_run

ABOUT_A = {"text": "", "metric": "test/accuracy", "arm": "a", "unit": "seeds"}


def study(seeds=3, **statement):
    return Study(seeds=list(range(seeds)), arms={"a": {}, "b": {}, "c": {}}, statements=[ABOUT_A | statement])


def runs_of(**values):
    return [
        Run(Path(), "finished", {"scale": "quick"}, {"arm": arm, "seed": seed, "metrics": {"test/accuracy": value}})
        for arm, per_seed in values.items()
        for seed, value in enumerate(per_seed)
    ]


@pytest.mark.parametrize(
    ("bound", "interval", "verdict"),
    [
        ({"above": 0}, (0.1, 0.3), "holds"),
        ({"above": 0}, (-0.1, 0.9), "inconclusive"),
        ({"above": 0}, (0.0, 0.0), "inconclusive"),
        ({"above": 0}, (-0.3, -0.1), "contradicted"),
        ({"below": 0.6}, (0.1, 0.5), "holds"),
        ({"below": 0.6}, (0.7, 0.9), "contradicted"),
        ({"within": (-1, 1)}, (-0.5, 0.5), "holds"),
        ({"within": (-1, 1)}, (-2, 2), "inconclusive"),
        ({"within": (-1, 1)}, (1.5, 2), "contradicted"),
        ({"above": 0}, (None, None), "inconclusive"),
    ],
)
def test_a_verdict_needs_the_whole_interval(bound, interval, verdict):
    assert decide(Statement(**ABOUT_A, **bound), Interval(0.2, *interval)) == verdict


@pytest.mark.parametrize(
    ("parts", "verdict", "count", "is_ours"),
    [
        ([{"above": 0}, {"below": 1}], "holds", "2 of 2", False),
        ([{"above": 0}, {"above": 0.5}], "inconclusive", "1 of 2", False),
        ([{"above": 0.5}, {"above": 0, "floor": 0.6}], "not_run", "1 of 2", False),
        ([{"above": 0, "floor": 0.6}, {"above": 0.9}, {"above": 0}], "contradicted", "1 of 3", False),
        ([{"above": 0.9, "ours": True}, {"above": 0}], "holds", "1 of 1", False),
        ([{"above": 0, "ours": True}, {"above": 0.9, "ours": True}], "contradicted", "1 of 2", True),
    ],
)
def test_a_headline_takes_the_worst_verdict_of_its_parts_and_none_of_their_intervals(parts, verdict, count, is_ours):
    claim = Study(seeds=3, arms={"a": {}}, headline="Both.", statements=[ABOUT_A | part for part in parts])
    headline, *others = (found.as_row() for found in judge(claim, runs_of(a=[0.45, 0.5, 0.55])))
    assert (headline["text"], headline["verdict"], headline["ours"]) == ("Both.", verdict, is_ours)
    assert count in headline["reason"]
    assert headline["estimate"] is headline["low"] is headline["high"] is None
    assert len(others) == len(parts)


@pytest.mark.parametrize("statement", [{"above": 0}, {"compare": "ratio", "above": 1}])
def test_equal_methods_hold_at_the_nominal_rate_over_seeds(statement):
    random, claim = np.random.default_rng(0), study(against="b", **statement)
    draws = 10 + random.normal(size=(4000, 2, 3)) + random.normal(size=(4000, 1, 3))
    holds = sum(judge(claim, runs_of(a=a, b=b))[0].verdict == "holds" for a, b in draws.tolist())
    assert 0.015 * 4000 < holds <= stats.binom.ppf(0.99, 4000, 0.025)


@pytest.mark.parametrize(("seeds", "items", "binary"), [(1, 40, True), (1, 10, False), (3, 40, False)])
def test_equal_methods_hold_at_no_more_than_the_nominal_rate_over_items(monkeypatch, seeds, items, binary):
    monkeypatch.setattr(statistics, "_RESAMPLES", 1000)
    random, holds = np.random.default_rng(1), 0
    for _ in range(1000):
        # Items have a difficulty that both share; with several seeds, each run has luck of its own.
        scores = (
            random.normal(size=(2, seeds, items))
            + random.normal(size=items)
            + (seeds > 1) * random.normal(size=(2, seeds, 1))
        )
        holds += item_interval(*((scores > 0).astype(float) if binary else scores)).low > 0
    assert holds <= stats.binom.ppf(0.99, 1000, 0.025)


def test_item_interval_is_scipys_paired_bootstrap_on_many_items():
    a, noise = np.random.default_rng(2).normal(size=(2, 500))
    b = a + 0.1 * noise
    expected = stats.bootstrap((a, b), lambda x, y, axis: (x - y).mean(axis), paired=True, method="percentile", rng=0)
    found = item_interval(a[None], b[None])
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval, abs=1e-3)


@pytest.mark.parametrize("right", [0, 1, 3, 19])
def test_a_rare_outcome_gets_at_least_the_exact_binomial_interval(right):
    found, exact = item_interval((np.arange(20) < right)[None] * 1.0), stats.binomtest(right, 20).proportion_ci()
    assert 0 <= found.low <= exact.low + 1e-12
    assert exact.high - 1e-12 <= found.high <= 1


@pytest.mark.parametrize(("won", "lost"), [(0.02, 0.02), (0.1, 0), (0.01, 0.12)])
def test_an_interval_from_few_disagreeing_items_covers_the_true_difference(monkeypatch, won, lost):
    monkeypatch.setattr(statistics, "_RESAMPLES", 500)
    covered = 0
    for outcomes in np.random.default_rng(3).choice([1, -1, 0], (500, 1, 20), p=[won, lost, 1 - won - lost]):
        found = item_interval((outcomes > 0) * 1.0, (outcomes < 0) * 1.0)
        covered += found.low < won - lost < found.high
    assert covered >= stats.binom.ppf(0.01, 500, 0.95)


def test_fiellers_ends_are_where_the_t_test_turns():
    top, bottom = np.array([1.0, 1.4, 0.9, 1.2]), np.array([2.1, 2.4, 2.0, 2.6])
    interval = ratio_interval(top, bottom)
    assert [stats.ttest_1samp(top - end * bottom, 0).pvalue for end in (interval.low, interval.high)] == pytest.approx(
        [0.05] * 2
    )
    assert ratio_interval(top, [1, -1, 2, -1]).low is None


@pytest.mark.parametrize(("right", "verdict"), [(40, "holds"), (36, "inconclusive"), (10, "contradicted")])
def test_a_deterministic_method_on_40_items_has_an_interval(right, verdict):
    for seed in range(3):
        scores = {"test/accuracy": [1.0] * right + [0.0] * (40 - right)}
        write_run(f"runs/{seed}", "m", seed, {"test/accuracy": right / 40}, arm="a", items=scores)
    runs = find_runs([Path("runs")])
    (found,) = judge(study(unit="items", above=0.85), runs)
    assert found.verdict == verdict
    assert found.interval.high - found.interval.low > 0.08
    if right == 40:
        assert found.interval.low == pytest.approx(stats.binomtest(40, 40).proportion_ci().low)
    assert "Use unit: items" in judge(study(above=0.85), runs)[0].reason


def test_seeds_with_their_own_folds_are_lined_up_only_if_the_study_says_that_they_test_the_same_items():
    scores = np.random.default_rng(0).random((2, 3, 40))
    for (arm, seed), items in zip(itertools.product("ab", range(3)), scores.reshape(6, 40), strict=True):
        folds = {"data": {"fingerprint": f"folds {seed}"}, "made_from": {"taken": ["data.split.seed"]}}
        metrics, per_item = {"test/accuracy": items.mean()}, {"test/accuracy": items.tolist()}
        write_run(f"runs/{arm}{seed}", arm, seed, metrics, arm=arm, items=per_item, **folds)
    runs, claim = find_runs([Path("runs")]), study(unit="items", against="b", above=0)
    (refused,) = judge(claim, runs)
    assert refused.interval.estimate is None
    assert "study.same_items" in refused.reason
    (judged,) = judge(claim.model_copy(update={"same_items": True}), runs)
    assert judged.interval == item_interval(*scores)


def test_a_deterministic_arm_runs_once_and_meets_every_seed_of_another():
    statements = [ABOUT_A | {"against": "b", "above": 0, "unit": unit} for unit in ("seeds", "items")]
    claim = Study(seeds=3, arms={"a": {}, "b": {"deterministic": True}}, statements=statements)
    assert claim.seeds_of("b") == [0]
    for arm, seed, right in [("a", 0, 36), ("a", 1, 37), ("a", 2, 38), ("b", 0, 20)]:
        scores = {"test/accuracy": [1.0] * right + [0.0] * (40 - right)}
        write_run(f"runs/{arm}{seed}", arm, seed, {"test/accuracy": right / 40}, arm=arm, items=scores)
    over_seeds, over_items = judge(claim, find_runs([Path("runs")]))
    expected = stats.ttest_1samp([16 / 40, 17 / 40, 18 / 40], 0).confidence_interval()
    assert (over_seeds.interval.low, over_seeds.interval.high) == pytest.approx(expected)
    assert (over_items.verdict, over_items.interval.estimate) == ("holds", pytest.approx(17 / 40))
    (difference,) = Report(find_runs([Path("runs")]), claim).differences
    assert (difference.interval.low, difference.interval.high) == pytest.approx(expected)
    assert (difference.n, difference.winner.name) == (3, "a")


def test_a_deterministic_arm_keeps_its_run_when_seeds_are_added_in_front():
    assert Study(seeds=[3, 0, 1], arms={"a": {"deterministic": True}}).seeds_of("a") == [0]


def test_an_arm_that_builds_on_a_seeded_one_is_not_deterministic():
    with pytest.raises(ValidationError, match="b is not deterministic, as it builds on a"):
        Study(seeds=3, arms={"a": {}, "b": {"starts_from": "a", "deterministic": True}})


def test_deterministic_arms_alone_need_an_interval_over_items():
    claim = Study(seeds=3, arms={"a": {"deterministic": True}}, statements=[ABOUT_A | {"above": 0}])
    assert "Use unit: items" in judge(claim, runs_of(a=[0.9]))[0].reason


def test_a_ratio_of_arms_that_agree_on_a_few_items_is_not_certain():
    scores = (np.arange(20) < 10)[None] * 1.0
    unseen = stats.binomtest(0, 20).proportion_ci().high
    found = item_interval(scores, scores, ratio=True)
    assert (found.low, found.high) == pytest.approx((1 - unseen / 0.5, 1 + unseen / 0.5))


def test_a_metric_at_its_ceiling_is_still_compared_with_another_metric_below_it():
    runs = runs_of(a=[0.97, 0.98, 0.99])
    for run in runs:
        run.result["metrics"]["test/before"] = 0.5
    assert judge(study(against_metric="test/before", above=0, ceiling=0.9), runs)[0].verdict == "holds"


@pytest.mark.parametrize(
    ("limit", "verdict"),
    [
        ({"ceiling": 0.9}, "not_run"),
        ({"ceiling": 0.95}, "holds"),
        ({"floor": 0.99}, "not_run"),
        ({"floor": 0.95}, "holds"),
    ],
)
def test_a_metric_that_every_arm_saturates_decides_nothing(limit, verdict):
    (found,) = judge(study(against="b", above=0, **limit), runs_of(a=[0.97, 0.98, 0.99], b=[0.92, 0.931, 0.94]))
    assert found.verdict == verdict
    assert verdict == "holds" or f"is at its {next(iter(limit))}" in found.reason


def test_each_verdict_of_a_short_form_says_that_it_is_one():
    runs = runs_of(a=[0.9, 0.8, 0.7], b=[0.5, 0.41, 0.29], c=[0.95, 0.7, 0.7])
    for against, before in (("b", ""), (["b", "c"], "The least favourable comparison is with c. ")):
        (found,) = judge(study(against=against, above=0).model_copy(update={"short_form_of": "x/claim"}), runs)
        assert found.as_row()["reason"] == f"{before}This is a short form of experiment=x/claim."


def test_against_several_arms_the_least_favourable_decides():
    runs = runs_of(a=[0.9, 0.8, 0.7], b=[0.5, 0.41, 0.29], c=[0.95, 0.7, 0.7])
    assert judge(study(against="b", above=0), runs)[0].verdict == "holds"
    (found,) = judge(study(against=["b", "c"], above=0), runs)
    assert (found.verdict, found.reason) == ("inconclusive", "The least favourable comparison is with c.")


def test_a_failed_run_or_one_seed_is_inconclusive_and_another_model_is_not_run():
    runs = runs_of(a=[0.9, 0.91, 0.92, 0.9])
    assert judge(study(4, above=0.5), runs)[0].verdict == "holds"
    assert judge(study(1, above=0.5), runs)[0].verdict == "inconclusive"
    (found,) = judge(study(4, above=0.5, requires={"scale": "paper"}), runs)
    assert (found.verdict, found.reason) == ("not_run", "It needs scale=paper, and quick was used.")
    runs[3].status = "failed"
    assert judge(study(4, above=0.5), runs)[0].verdict == "inconclusive"


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"statements": [ABOUT_A]}, "exactly one of"),
        ({"headline": "Both.", "statements": []}, "there are none"),
        ({"statements": [ABOUT_A | {"above": 0, "against": "z"}]}, "no arm 'z'"),
        ({"arms": {"a": {"starts_from": "b"}, "b": {"starts_from": "a"}}}, "in a circle"),
        ({"arms": {"a": {}, "b": {"takes": {"method.lr": {"arm": "a", "metric": "test/x"}}}}}, "test metric"),
    ],
)
def test_an_unsound_study_is_refused(fields, expected):
    with pytest.raises(ValidationError, match=expected):
        Study(**{"seeds": [0], "arms": {"a": {}}} | fields)
