import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

from paperrun.common.errors import InputError
from paperrun.common.seeding import derive_seed
from paperrun.conformance.runs import checkpoint_of, result_of
from paperrun.methods.cde import files
from paperrun.methods.cde.mazes import Maze
from paperrun.methods.cde.simulators import import_environments

OWN = ("method=cde", "scale=smoke", "data=transitions_file", "trainer.max_steps=1", "hydra.run.dir=run")
OBSERVATIONS, ACTIONS = np.random.default_rng(0).uniform(-1, 1, (2, 60, 2))


def save(path, rows, reward=None):
    observations, numbers = OBSERVATIONS[rows], np.arange(60)[rows]
    Path(path).parent.mkdir(exist_ok=True)
    np.savez(
        path,
        observations=observations,
        next_observations=observations,
        actions=ACTIONS[rows],
        rewards=numbers % 2 if reward is None else 0 * numbers + reward,
        terminals=numbers % 5 == 4,
        timeouts=0 * numbers,
    )


def exported_policy(run):
    """By the formula on the method's page."""
    weights = load_file(f"{run}/artifacts/policy.safetensors")

    def act(observations):
        x = (observations.astype(np.float32) - weights["shift"]) / weights["scale"]
        for layer in ("hidden1", "hidden2"):
            x = np.maximum(x @ weights[f"{layer}.weight"].T + weights[f"{layer}.bias"], 0)
        x = x @ weights["mean.weight"].T + weights["mean.bias"]
        x = np.tanh(x) if weights["is_squashed"] else x.clip(-1, 1)
        return weights["low"] + (x + 1) / 2 * (weights["high"] - weights["low"])

    return act


def error_on(rows):
    return pytest.approx(np.square(exported_policy("run")(OBSERVATIONS[rows]) - ACTIONS[rows]).mean(), rel=1e-5)


def test_a_test_file_is_scored_and_never_trained_on(paperrun):
    save("logs/monday.npz", slice(0, 40))
    save("logs/test.npz", slice(30, 60))
    paperrun(*OWN, "data.path=logs")
    assert result_of("run")["metrics"] == {"test/logged_action_mse": error_on(slice(30, 60))}
    shift = checkpoint_of("run")["state_dict"]["learner.policy.shift"]
    np.testing.assert_allclose(shift, OBSERVATIONS[:30].mean(0), atol=1e-6)


def test_only_unseen_rows_give_a_logged_error_and_a_new_file_gives_all_of_them(paperrun):
    save("log.npz", slice(0, 30))
    paperrun(*OWN, "data.path=log.npz", "data.max_rows=30")
    assert result_of("run")["metrics"] == {"test/training_action_mse": error_on(slice(0, 30))}
    save("new.npz", slice(22, 60), reward=0)
    paperrun("from_run=run", "stage=test", "data.path=new.npz", "hydra.run.dir=new")
    assert result_of("new")["metrics"] == {"test/logged_action_mse": error_on(slice(30, 60))}
    paperrun("from_run=run", "stage=predict", "data.path=new.npz", "data.eval_limit=2", "hydra.run.dir=all")
    assert len(pd.read_csv("all/artifacts/actions.csv")) == 38


@pytest.mark.parametrize("method", ["cde", "iql"])
def test_the_exported_policy_gets_the_runs_return(paperrun, method):
    paperrun(f"method={method}", "scale=smoke", "data.test_episodes=30", "data.episode_steps=100", "hydra.run.dir=run")
    seeds = [derive_seed(0, "test", "episode", number) for number in range(30)]
    returns = Maze("umaze", 100).play(exported_policy("run"), seeds).returns
    assert returns.tolist() == pd.read_csv("run/artifacts/episodes.csv")["return"].tolist()
    assert returns.mean() == pytest.approx(result_of("run")["metrics"]["test/return"])
    assert returns.any()


def test_another_methods_run_is_refused(paperrun):
    paperrun("method=diffusion", "scale=smoke", "method.samplers=[ode]", "trainer.max_steps=1", "hydra.run.dir=other")
    for method, data in (("cde", "maze_umaze"), ("bimodal_sep", "synthetic_sounds"), ("zip_detector", "discs")):
        assert "to take up" in paperrun("from_run=other", f"method={method}", f"data={data}", status=2).output


@pytest.fixture
def marking_module(tmp_path, monkeypatch):
    """A module that leaves the file `marker` when it is imported."""
    name = f"marks_{abs(hash(tmp_path))}"
    Path(f"{name}.py").write_text(
        "open('marker', 'w').close()\nfrom gymnasium.envs.classic_control import PendulumEnv\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    return name


def test_an_edited_run_cannot_name_an_environment_to_import(paperrun, marking_module):
    save("log.npz", slice(0, 30))
    paperrun(*OWN, "data.path=log.npz")
    config = Path("run/config.yaml")
    config.write_text(config.read_text().replace("  env: null", f"  env: {marking_module}:Pendulum-v1"))
    assert "type it again" in paperrun("from_run=run", "stage=test", status=2).output
    assert not Path("marker").exists()


def test_a_minari_set_runs_only_code_that_is_trusted(marking_module, monkeypatch, tmp_path):
    import minari
    from minari.data_collector import EpisodeBuffer

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    flags = {"terminations": [False], "truncations": [True]}
    episode = EpisodeBuffer(observations=np.zeros((2, 3)), actions=np.zeros((1, 1)), rewards=[0.0], **flags)
    minari.create_dataset_from_buffers("swing-v0", [episode], import_environments().make("Pendulum-v1"))
    file = Path("minari/swing-v0/data/metadata.json")
    metadata = json.loads(file.read_text())
    # Without its spaces, merely loading a set makes its environment.
    del metadata["action_space"]
    video = {"name": "RecordVideo", "entry_point": "gymnasium.wrappers.rendering:RecordVideo", "kwargs": {}}
    for change in ({"additional_wrappers": [video]}, {"entry_point": f"{marking_module}:PendulumEnv"}):
        file.write_text(json.dumps(metadata | {"env_spec": json.dumps(json.loads(metadata["env_spec"]) | change)}))
        with pytest.raises(InputError, match=r"would run .* 'data\.env_packages="):
            files.open_minari("swing-v0", [])
    assert not Path("marker").exists()
    assert files.open_minari("swing-v0", [marking_module]).total_steps == 1
    assert Path("marker").exists()
