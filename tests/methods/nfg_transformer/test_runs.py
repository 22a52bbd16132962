"""Whole runs: that the network learns, and what a user gets back."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from paperrun.conformance.runs import result_of
from tests.running import run_here

SMOKE = ("method=nfg_transformer", "scale=smoke")
OWN = ("data=games_file", "hydra.run.dir=own")
DILEMMA = 'NFG 1 R "" { "=me" "you" } { { "quiet" "talk" } { "quiet" "talk" } }\n30 30 50 0 0 50 10 10\n'
LEAGUE = "team,ants,bees,cats,dogs\nants,,90,80,\nbees,,,70,60\ncats,,,,\ndogs,,,45,\n"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    directory = tmp_path_factory.mktemp("nash") / "run"
    budget = ["trainer.max_steps=120", "trainer.val_check_interval=120", "data.batch_size=32", "method.lr=0.01"]
    assert run_here([*SMOKE, *budget, "data.shape=[3,3]", "data.test_games=200", f"hydra.run.dir={directory}"]) == 0
    return directory


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["[3,3]", "[5,2]", "[2,2,2]"])
def test_one_model_beats_the_uniform_profile_on_any_shape(trained, paperrun, shape):
    paperrun(f"from_run={trained}", "stage=test", f"data.shape={shape}", "hydra.run.dir=ours")
    floor = ["method=nfg_transformer_uniform", "scale=smoke", "data.test_games=200"]
    paperrun(*floor, f"data.shape={shape}", "hydra.run.dir=floor")
    assert result_of("ours")["metrics"]["test/nash_gap"] < 0.7 * result_of("floor")["metrics"]["test/nash_gap"]


@pytest.mark.slow
def test_strategies_come_with_their_exact_gap_in_the_games_own_names_and_units(trained, paperrun):
    Path("games").mkdir()
    Path("games/dilemma.nfg").write_text(DILEMMA)
    np.savez("games/more.npz", wide=np.arange(30).reshape(2, 3, 5), three=np.arange(24).reshape(3, 2, 2, 2))
    paperrun(f"from_run={trained}", "stage=predict", *OWN, "data.path=games", "data.stacked=false")
    strategies, games = (pd.read_csv(f"own/artifacts/{name}.csv", index_col=0) for name in ("strategies", "games"))
    assert games["shape"].tolist() == ["2 x 2", "3 x 5", "2 x 2 x 2"]
    assert strategies.groupby(["game", "player"])["probability"].sum().tolist() == pytest.approx([1] * 7)
    dilemma = strategies.loc["dilemma.nfg"]
    assert dilemma[["player", "action"]].to_numpy().tolist()[:2] == [["'=me", "quiet"], ["'=me", "talk"]]
    quiet = dilemma["probability"].iloc[0]
    assert quiet < 0.1
    assert dilemma["expected_payoff"].iloc[0] == pytest.approx(30 * quiet, rel=1e-3)
    assert games.loc["dilemma.nfg", "original_nash_gap"] == pytest.approx(quiet * (10 + 10 * quiet), rel=1e-3)
    assert Path("own/figures/attention.png").exists()


def test_deviation_gains_are_listed_by_joint_action(paperrun):
    Path("d.nfg").write_text(DILEMMA)
    paperrun(*SMOKE, "method.task=deviation_gain", *OWN, "data.path=d.nfg")
    gains = pd.read_csv("own/artifacts/deviation_gains.csv", index_col="joint_action")
    assert gains["original_exact"].to_dict() == {
        "quiet / quiet": 20,
        "quiet / talk": 10,
        "talk / quiet": 10,
        "talk / talk": 0,
    }
    assert result_of("own")["metrics"]["test/mse"] == pytest.approx(((gains["predicted"] - gains["exact"]) ** 2).mean())


@pytest.mark.parametrize("method", ["nfg_transformer", "elo"])
def test_a_table_is_completed_in_its_own_units_and_ranked(paperrun, method):
    Path("league.csv").write_text(LEAGUE)
    paperrun(f"method={method}", "scale=smoke", "data=disc_games", "hydra.run.dir=model")
    paperrun("from_run=model", "stage=predict", *OWN, "data.path=league.csv", "data.values=percent")
    table, ranking = pd.read_csv("own/artifacts/table.csv", index_col=0), pd.read_csv("own/artifacts/ranking.csv")
    assert [table.loc["ants", "bees"], table.loc["cats", "dogs"]] == pytest.approx([90, 55])
    assert np.allclose(table + table.T, 100)
    assert (ranking["agent"][0], ranking["opponents_seen"][0]) == ("ants", 2)
    assert ranking["mean_result"][0] == pytest.approx(table.loc["ants"].drop("ants").mean())


def test_training_on_files_mixes_shapes_and_tests_only_the_held_out_games(paperrun):
    random = np.random.default_rng(0)
    np.savez("games.npz", *(random.normal(size=shape) for shape in [(2, 2, 3), (2, 4, 2), (3, 3, 2, 2)] * 4))
    paperrun(*SMOKE, *OWN, "data.path=games.npz", "data.train_on=files", "data.split.test=0.25")
    assert result_of("own")["provenance"]["data"]["sizes"] == {"train": 8, "val": 1, "test": 3}
    assert len(pd.read_csv("own/artifacts/games.csv")) == 3


def test_the_papers_clipping_changes_training(paperrun):
    for name, clip in (("plain", "null"), ("clipped", "1e-4")):
        paperrun(*SMOKE, f"method.unit_clip={clip}", f"hydra.run.dir={name}")
    plain, clipped = (torch.load(f"{name}/checkpoints/last.ckpt")["state_dict"] for name in ("plain", "clipped"))
    assert not torch.equal(plain["network.readout.weight"], clipped["network.readout.weight"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["method.task=payoff"], "data=disc_games"),
        (["method.heads=3"], "must divide"),
        (["stage=predict"], "needs a trained model"),
        (["data=disc_games", "data.shape=[3,4]"], "square"),
        (["data=disc_games", "data.observed=1"], "none to test"),
        (["data=games_file", "data.path=league.csv"], "missing payoffs"),
        (["data=games_file", "data.path=d.nfg", "method.task=payoff"], "not a table"),
        (["data=games_file", "data.path=d.nfg", "data.train_on=files"], "none to train on"),
    ],
)
def test_mistakes_are_named(paperrun, arguments, message):
    Path("league.csv").write_text(LEAGUE)
    Path("d.nfg").write_text(DILEMMA)
    assert message in paperrun(*SMOKE, *arguments, status=2).output


def test_weights_serve_only_their_task_and_an_mlp_only_its_shape(paperrun):
    paperrun("method=equivariant_mlp", "scale=smoke", "hydra.run.dir=mlp")
    assert "[3, 2]" in paperrun("from_run=mlp", "stage=test", "data.shape=[4,4]", status=2).output
    paperrun(*SMOKE, "hydra.run.dir=nash")
    assert "not trained for" in paperrun("from_run=nash", "stage=test", "method.task=deviation_gain", status=2).output


@pytest.mark.slow
def test_named_sets(trained, paperrun, shared):
    for name, count in (("gambit_games", 27), ("meta_games", 2)):
        paperrun(f"from_run={trained}", "stage=test", f"data={name}", f"hydra.run.dir={name}")
        assert len(pd.read_csv(f"{name}/artifacts/games.csv")) == count


GAMES = np.random.default_rng(0).normal(size=(30, 2, 3, 3))
# The same games, with the players exchanged and one's actions in reverse.
MIRRORED = GAMES[:, ::-1, ::-1].swapaxes(2, 3)


def numbers_tested(directory):
    return [int(name.rpartition("#")[2]) for name in pd.read_csv(f"{directory}/artifacts/games.csv")["game"]]


def test_reordered_copies_of_a_game_are_tested_together(paperrun):
    np.save("games.npy", np.concatenate([GAMES, MIRRORED]))
    paperrun(
        "method=nfg_transformer_uniform",
        *OWN,
        "data.path=games.npy",
        "data.train_on=files",
        "data.identical_rows=together",
    )
    assert pd.Series(numbers_tested("own")).mod(30).value_counts().tolist() == [2, 2, 2]


def test_a_test_file_is_held_out_and_a_new_file_is_scored_but_for_the_games_that_were_seen(paperrun):
    Path("old").mkdir()
    np.save("old/games.npy", GAMES[:20])
    np.save("old/test.npy", MIRRORED[15:22])
    paperrun(*SMOKE, *OWN, "data.path=old", "data.train_on=files")
    assert result_of("own")["provenance"]["data"]["sizes"] == {"train": 13, "val": 2, "test": 7}
    np.save("new.npy", MIRRORED)
    paperrun("from_run=own", "stage=test", "data.path=new.npy", "hydra.run.dir=new")
    assert numbers_tested("new") == list(range(15, 30))
