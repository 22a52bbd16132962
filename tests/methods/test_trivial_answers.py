"""A run's trivial answer scores what that answer scores when it is run by itself."""

import pytest
from sklearn.metrics import f1_score

from paperrun.conformance.runs import result_of
from paperrun.runner.base import Trivial


def trivial_of(directory):
    return result_of(directory)["provenance"]["evaluation"].get("trivial")


@pytest.mark.parametrize(
    ("better", "score", "outcome"),
    [
        ("max", 0.6, "won"),
        ("max", 0.4, "lost"),
        ("min", 0.6, "lost"),
        ("min", 0.5, "tied"),
        ("min", float("nan"), "lost"),
    ],
)
def test_outcomes(better, score, outcome):
    assert Trivial("a guess", "score", 0.5, better).against(score)["outcome"] == outcome


def test_the_majority_class():
    labels = [0, 2, 2, 2, 1, 2, 0]
    assert Trivial.majority_accuracy(labels).value == 4 / 7
    assert Trivial.majority_macro_f1(labels).value == pytest.approx(f1_score(labels, 7 * [2], average="macro"))


@pytest.mark.parametrize(
    ("method", "baseline", "settings", "tolerance"),
    [
        ("gapn", "gapn_largest", "", 1e-6),
        ("cosmos", "cosmos_copy", "", 1e-6),
        ("bimodal_sep", "bimodal_sep_mixture", "", 1e-2),
        ("nfg_transformer", "nfg_transformer_uniform", "", 1e-6),
        ("nfg_transformer", "nfg_transformer_uniform", "method.task=payoff data=disc_games", 1e-6),
    ],
)
def test_it_is_the_baselines_own_score(paperrun, method, baseline, settings, tolerance):
    output = paperrun(f"method={method}", "scale=smoke", *settings.split(), "hydra.run.dir=run").output
    paperrun(f"method={baseline}", "scale=smoke", *settings.split(), "hydra.run.dir=baseline")
    trivial = trivial_of("run")
    assert trivial["value"] == pytest.approx(result_of("baseline")["metrics"][trivial["metric"]], rel=tolerance)
    assert f"{trivial['name']}: {trivial['metric']} is " in output
