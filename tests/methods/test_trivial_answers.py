"""A run's trivial answer scores what that answer scores when it is run by itself."""

import numpy as np
import pandas as pd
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


@pytest.mark.parametrize(("taught", "answer"), [([0, 0, 2], 0), ([3, 3, 2], 3), ([], 2)])
def test_the_majority_class_is_that_of_training_if_there_is_any(taught, answer):
    labels = [0, 2, 2, 2, 1, 2, 0]
    assert Trivial.majority_accuracy(labels, taught).value == labels.count(answer) / 7
    f1 = Trivial.majority_macro_f1(labels, taught)
    assert f1.value == pytest.approx(f1_score(labels, 7 * [answer], average="macro"))
    assert ("test's own" in f1.name) == (not taught)


@pytest.mark.parametrize(
    ("settings", "column", "common", "rare", "value"),
    [
        ("method=ca2fl data=table_file", "x", "a", "b", 0.25),
        ("method=laser data=smiles_file", "smiles", "a", "b", 0.25),
        ("method=laser data=smiles_file data.task=regression", "smiles", 0.5, 2.5, 1.5),
    ],
)
def test_a_class_or_value_that_is_common_only_in_the_test_is_not_the_trivial_answer(
    paperrun, settings, column, common, rare, value
):
    labels = 10 * [common, common, common, rare] + 2 * [common, rare] + [common, rare, rare, rare]
    inputs = [n / 7 if column == "x" else "C" * (n + 1) for n in range(len(labels))]
    splits = 40 * ["train"] + 4 * ["val"] + 4 * ["test"]
    pd.DataFrame({column: inputs, "label": labels, "split": splits}).to_csv("own.csv", index=False)
    paperrun(*settings.split(), "scale=smoke", "data.path=own.csv", "data.eval_limit=null", "hydra.run.dir=run")
    assert trivial_of("run")["value"] == pytest.approx(value)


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


@pytest.mark.parametrize(("task", "metric"), [("perplexity", "test/perplexity_notes"), ("answers", "test/accuracy")])
def test_llemma_stands_beside_the_model_that_it_started_from(paperrun, task, metric):
    pd.DataFrame({"text": [f"Note {n} says that {n} + 1 = {n + 1}. " * 4 for n in range(200)]}).to_csv("notes.csv")
    pd.DataFrame({"problem": ["What is 1 + 1?", "And 2 + 2?"], "answer": [2, 4]}).to_csv("problems.csv")
    own = ("scale=smoke", "data=maths_files", "data.path=problems.csv", f"method.tasks=[perplexity,{task}]")
    own += ("+data.corpora={notes:{weight:1,path:notes.csv}}",)
    paperrun("method=llemma", *own, "method.lr=0.05", "hydra.run.dir=run")
    paperrun("method=llemma_base", *own, "hydra.run.dir=base")
    assert trivial_of("run")["metric"] == metric
    assert trivial_of("run")["value"] == pytest.approx(result_of("base")["metrics"][metric], rel=1e-6)
    assert trivial_of("run")["outcome"] == ("won" if task == "perplexity" else "tied")


def test_cloning_earns_what_the_logged_policy_does(paperrun):
    """The log always pushes right, which a barely trained policy does not."""
    observations = np.random.default_rng(0).uniform(-1, 1, (200, 3))
    flags = {"rewards": np.arange(200) % 2, "terminals": np.arange(200) % 10 == 9, "timeouts": np.zeros(200)}
    np.savez("log.npz", observations=observations, actions=np.full((200, 1), 1.5), **flags)
    own = ("scale=smoke", "data=transitions_file", "data.path=log.npz", "data.env=Pendulum-v1", "data.episode_steps=20")
    budget = ("trainer.max_steps=150", "trainer.val_check_interval=150", "method.lr=0.02")
    paperrun("method=cde", *own, *budget, "method.warmup_steps=150", "hydra.run.dir=run")
    paperrun("method=bc", *own, *budget, "hydra.run.dir=bc")
    cloned, untrained = (result_of(run)["metrics"]["test/return"] for run in ("bc", "run"))
    assert trivial_of("run")["name"] == "cloning for 150 steps"
    assert abs(trivial_of("run")["value"] - cloned) < 0.1 * abs(untrained - cloned)
    assert trivial_of("bc") is None


def test_a_sweep_counts_the_runs_that_lost(paperrun):
    """Of an exact weekly pattern, only a season of seven days is as good as seasonal naive."""
    pd.DataFrame({"day": pd.date_range("2024", periods=200), "v": np.arange(200) % 7}).to_csv("own.csv", index=False)
    own = ("method=seasonal_mean", "scale=smoke", "data=series_file", "data.path=own.csv")
    output = paperrun("-m", *own, "method.season=3,5", "hydra.sweep.dir=sweep").output
    assert "seasonal_mean on series_file did NOT beat seasonal naive in 2 of 2 runs." in output
