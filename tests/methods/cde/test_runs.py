from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import torch

from paperrun.common.errors import InputError
from paperrun.configs.catalog import Catalog
from paperrun.conformance.runs import checkpoint_of, result_of
from paperrun.data.tables import ReadOptions
from paperrun.methods.cde import files, load_policy
from paperrun.methods.cde.mazes import Maze, reference_returns, wander
from paperrun.methods.cde.simulators import GymSimulator, import_environments
from paperrun.methods.cde.transitions import Stream
from paperrun.runner.config import preflight
from paperrun.runner.config.compose import Composer

SMOKE = ("scale=smoke", "hydra.run.dir=run")
OWN = ("data=transitions_file", "data.path=log.npz")


@pytest.fixture(scope="module")
def maze():
    return Maze("umaze")


@pytest.fixture(scope="module")
def walk(maze):
    return wander(maze, 6000, 0)


def save_hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        for name, array in arrays.items():
            file[name] = array
        file["infos/goal"] = np.zeros(3)


def test_balls_move_as_in_gymnasium(maze):
    actions = np.repeat(np.random.default_rng(0).uniform(-1, 1, (6, 2)), 50, 0)
    environment = import_environments().make("PointMaze_UMaze-v3").unwrapped
    Path(environment.tmp_xml_file_path).unlink()
    start, pending = environment.reset(seed=0)[0]["observation"], iter(actions)
    states = maze.roll_out(lambda _: next(pending)[None], start[None], len(actions))[0]
    np.testing.assert_allclose(
        states[1:], [environment.step(action)[0]["observation"] for action in actions], atol=1e-6
    )
    mass = 4 * np.pi / 3
    np.testing.assert_allclose(states[1, 2:], (mass * start[2:] + actions[0]) / (mass + 0.01), atol=1e-7)


def test_the_walk_and_the_references_are_like_the_recipes(maze, walk):
    # A seventh of the targets are the cell that the ball is in, and those episodes end at once.
    lengths = walk.episodes()[1]
    assert 0.05 < (lengths < 3).mean() < 0.25
    assert 80 < lengths[lengths >= 3].mean() < 115
    assert 0.25 < (np.abs(walk.actions) == 1).mean() < 0.45
    assert np.abs(np.diff(walk.observations[:, :2], axis=0)).max() < 0.06
    low, high = reference_returns(maze, 50)
    assert low < 90 < 195 < high < 250


def test_batched_episodes_equal_single_ones():
    simulator = GymSimulator(lambda: import_environments().make("Hopper-v4"), "Hopper", None)

    def returns(seeds):
        return simulator.play(lambda observations: np.tanh(observations[:, :3]), seeds).returns.tolist()

    assert returns([1, 2, 3]) == returns([1]) + returns([2]) + returns([3])


def test_every_named_set_has_an_environment():
    catalog = Catalog()
    for name in {catalog.read("data", data).get("env") for data in catalog.data_of_kinds(["transitions"])} - {None}:
        assert GymSimulator(lambda name=name: import_environments().make(name), name, None).observation_size > 10


def test_the_policy_rests_in_the_warm_up_and_the_critics_after_it_if_asked(paperrun):
    states = {}
    for steps in (1, 2, 4):
        paperrun(
            "method=cde",
            "scale=smoke",
            "method.separate_phases=true",
            f"trainer.max_steps={steps}",
            f"hydra.run.dir={steps}",
        )
        states[steps] = checkpoint_of(str(steps))["state_dict"]

    def changed(first, second):
        return {
            name.split(".")[1]
            for name, weight in states[first].items()
            if not torch.equal(weight, states[second][name])
        }

    assert changed(1, 2) == {"value", "advantage", "behaviour", "eta_v", "eta_e"}
    assert changed(2, 4) == {"policy", "log_temperature"}


@pytest.fixture
def bandit():
    """One step an episode, in awkward units. The best action is 3 times the sign of the observation's offset."""
    random = np.random.default_rng(0)
    signs, actions = random.choice([-1.0, 1.0], (2000, 1)), random.uniform(-4, 4, (2000, 1))
    arrays = {
        "observations": 100 + 10 * signs,
        "actions": actions,
        "rewards": 1.0 * (np.abs(actions - 3 * signs) < 0.8),
    }
    arrays |= {"terminals": np.ones(2000), "timeouts": np.zeros(2000)}
    np.savez("log.npz", **arrays)
    return arrays


@pytest.mark.slow
@pytest.mark.parametrize(
    "setting",
    [
        "method=cde method.warmup_steps=150",
        "method=cde method.warmup_steps=150 method.objective.extraction=weighted_bc method.objective.squash=false",
        "method=bc_successful",
        "method=iql method.polyak=0.1 method.beta=10",
    ],
)
def test_the_exported_policy_solves_a_bandit_without_a_simulator(paperrun, bandit, setting):
    budget = ("trainer.max_steps=400", "method.width=32", "method.lr=5e-3", "data.batch_size=64", "hydra.run.dir=run")
    assert "There is no simulator" in paperrun(*setting.split(), *OWN, "data.action_range=[-4,4]", *budget).output
    assert "test/return" not in result_of("run")["metrics"]
    actions = load_policy("run/artifacts/policy.safetensors").act([[90], [110]])
    assert actions[:, 0].tolist() == pytest.approx([-3, 3], abs=0.8)
    np.save("new.npy", [[90], [110]])
    paperrun("from_run=run", "stage=predict", "data.path=new.npy", "hydra.run.dir=new")
    assert pd.read_csv("new/artifacts/actions.csv")["action_0"].tolist() == pytest.approx(actions[:, 0])


def test_predict_acts_as_the_exported_policy_on_observations_of_its_size(paperrun, bandit):
    np.savez("log.npz", **bandit | {"actions": np.repeat(bandit["actions"], 2, 1)})
    np.save("new.npy", [[90], [110]])
    np.save("wide.npy", [[90, 0]])
    trained = ("method=cde", *OWN, "data.action_range=[-4,4]", *SMOKE)
    paperrun(*trained)
    paperrun("from_run=run", "stage=predict", "data.path=new.npy", "hydra.run.dir=new")
    actions = load_policy("run/artifacts/policy.safetensors").act([[90], [110]])
    np.testing.assert_allclose(pd.read_csv("new/artifacts/actions.csv")[["action_0", "action_1"]], actions, rtol=1e-6)
    assert "of 1 numbers" in paperrun("from_run=run", "stage=predict", "data.path=wide.npy", status=2).output
    assert "from_run=DIR" in paperrun(*trained, "stage=predict", "hydra.run.dir=bare", status=2).output


def test_one_stream_as_hdf5_and_as_minari(paperrun, walk, monkeypatch, tmp_path):
    import minari
    from gymnasium.spaces import Box
    from minari.data_collector import EpisodeBuffer

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    episodes = [
        EpisodeBuffer(
            observations=walk.observations[start : start + length + 1],
            **{
                name: array[start : start + length]
                for name, array in (
                    ("actions", walk.actions),
                    ("rewards", walk.rewards),
                    ("terminations", walk.terminals),
                    ("truncations", walk.timeouts),
                )
            },
        )
        for start, length in list(zip(*walk.episodes(), strict=True))[:-1]
    ]
    spaces = {"observation_space": Box(-9, 9, (4,)), "action_space": Box(-1, 1, (2,))}
    stream = files.minari_stream(minari.create_dataset_from_buffers("own/walk-v0", episodes, **spaces))
    save_hdf5("log.hdf5", walk.arrays())
    for ours, theirs in zip(
        files.read_stream("log.hdf5", ReadOptions()).transitions(), stream.transitions(), strict=True
    ):
        np.testing.assert_array_equal(ours[: (~stream.timeouts).sum()], theirs[~stream.timeouts])
    paperrun("method=cde", "data=minari", "data.id=own/walk-v0", *SMOKE)
    assert result_of("run")["provenance"]["data"]["sizes"]["episodes"] == len(episodes)


def test_minari_brings_its_environment_goal_and_references(paperrun, monkeypatch, tmp_path):
    import minari
    from minari.data_collector import EpisodeBuffer

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    environment, random = (
        import_environments().make("PointMaze_UMaze-v3", max_episode_steps=5),
        np.random.default_rng(0),
    )
    observations = {
        name: random.normal(size=(21, *space.shape)) for name, space in environment.observation_space.items()
    }
    flags = {"terminations": np.zeros(20, bool), "truncations": np.arange(20) == 19}
    episode = EpisodeBuffer(
        observations=observations, actions=random.uniform(-1, 1, (20, 2)), rewards=random.random(20), **flags
    )
    minari.create_dataset_from_buffers("own/goal-v0", [episode], environment, ref_min_score=-1.0, ref_max_score=3.0)
    paperrun("method=cde", "data=minari", "data.id=own/goal-v0", *SMOKE)
    metrics = result_of("run")["metrics"]
    assert metrics["test/score"] == pytest.approx(25 * (metrics["test/return"] + 1))
    assert len(load_policy("run/artifacts/policy.safetensors").shift) == 6


def test_d4rl_mazes_are_turned_into_the_simulators_coordinates(paperrun, maze, walk):
    x, y, vx, vy = walk.observations.T
    theirs = {
        "observations": np.stack([2 - 0.2 - y, x - 0.2 + 2, -vy, vx], 1),
        "actions": walk.actions[:, ::-1] * [-1, 1],
    }
    save_hdf5("maze2d-umaze-sparse-v1.hdf5", walk.arrays() | theirs)
    turned = maze.from_d4rl(files.read_stream("maze2d-umaze-sparse-v1.hdf5", ReadOptions()))
    np.testing.assert_allclose(turned.observations, walk.observations, atol=1e-6)
    np.testing.assert_array_equal(turned.actions, walk.actions)
    paperrun("method=cde", "data=maze2d_umaze", "data.path=.", "data.share=0.3", *SMOKE)
    metrics = result_of("run")["metrics"]
    assert metrics["test/score"] == pytest.approx(100 * (metrics["test/return"] - 23.85) / (161.86 - 23.85))
    assert metrics["val/recent_score"] == pytest.approx(100 * (metrics["val/recent_return"] - 23.85) / (161.86 - 23.85))
    assert 1500 < result_of("run")["provenance"]["data"]["sizes"]["transitions"] <= 1800


@pytest.mark.parametrize(("layout", "goal"), [("umaze", (1, 1)), ("medium", (6, 6)), ("large", (7, 9))])
def test_a_maze_pays_and_starts_where_d4rls_does(layout, goal):
    maze = Maze(layout)
    random = np.random.default_rng(0)

    def turned(positions):
        flags = np.zeros(len(positions), bool)
        theirs = Stream(np.pad(positions, [(0, 0), (0, 2)]), np.zeros_like(positions), flags, flags, flags)
        return maze.from_d4rl(theirs).observations[:, :2]

    around = goal + random.uniform(-1, 1, (500, 2))
    np.testing.assert_array_equal(maze.rewards(turned(around)), np.linalg.norm(around - goal, axis=1) <= 0.5)
    starts = np.stack([maze.start(random)[:2] for _ in range(100)])
    whole_numbers = turned(np.array(maze.free, float))
    assert np.abs(starts[:, None] - whole_numbers).max(2).min(1).max() <= 0.1 + 1e-6


def test_sparse_rewards_in_an_environment_report_success(paperrun):
    random = np.random.default_rng(0)
    rewards, timeouts = np.repeat([1.0, 2, 3, 4, 5], 10), np.arange(50) % 10 == 9
    np.savez(
        "log.npz",
        observations=random.normal(size=(50, 11)),
        actions=random.uniform(-1, 1, (50, 3)),
        rewards=rewards,
        terminals=0 * timeouts,
        timeouts=timeouts,
    )
    paperrun("method=cde", *OWN, "data.env=Hopper-v4", "data.sparse.quantile=0.25", *SMOKE)
    result, returns = result_of("run"), pd.read_csv("run/artifacts/episodes.csv")["return"]
    assert result["provenance"]["data"]["sizes"]["successful episodes"] == 3
    assert result["metrics"]["test/success"] == (returns > 20).mean()


@pytest.fixture(scope="module")
def refusal():
    """What is said of the file in the test's folder. One composed config serves every case."""
    config = Composer(Catalog()).config(["method=cde", *OWN, "data.action_range=[-4,4]", "scale=smoke"])

    def message():
        method, data = preflight.construct(config)
        data.path = "log.npz"
        with pytest.raises(InputError) as caught:  # noqa: PT012
            data.load("fit")
            method.build(data)
        return str(caught.value)

    return message


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"timeouts": None}, "save zeros"),
        ({"actions": np.ones((2000, 1), int)}, "continuous"),
        ({"rewards": np.zeros(2000)}, "nothing to maximise"),
        ({"rewards": np.zeros(1999)}, "1,999 rewards"),
        ({"rewards": np.where(np.arange(2000) == 7, np.nan, 0)}, "rewards[7] is not finite"),
        ({"terminals": np.full(2000, 2)}, "0 or 1"),
        ({"observations": np.zeros((2000, 4, 4))}, "one vector"),
        ({"observations": np.array([{}] * 2000)}, "arrays of numbers"),
        ({"actions": np.full((2000, 1), 9.0)}, "data.action_range"),
        ({"terminals": np.zeros(2000), "timeouts": np.ones(2000)}, "needs next_observations"),
    ],
)
def test_bad_files_are_explained(refusal, bandit, change, words):
    np.savez("log.npz", **{name: array for name, array in (bandit | change).items() if array is not None})
    assert words in refusal()


@pytest.mark.parametrize(
    ("name", "words"), [("CartPole-v1", "bounded box"), ("Hopper-v4", "sizes"), ("Hop-v0", "made")]
)
def test_unfit_environments_are_explained(paperrun, bandit, name, words):
    assert words in paperrun("method=cde", *OWN, f"data.env={name}", *SMOKE, status=2).output


@pytest.mark.parametrize("suffix", ["npz", "hdf5"])
@pytest.mark.parametrize("kept", [0, 3, 200])
def test_cut_files_are_explained(bandit, suffix, kept):
    save_hdf5("log.hdf5", bandit)
    Path(f"cut.{suffix}").write_bytes(Path(f"log.{suffix}").read_bytes()[:kept])
    with pytest.raises(InputError, match=f"cut.{suffix}"):
        files.read_stream(f"cut.{suffix}", ReadOptions())


def test_rewards_that_are_lost_with_their_timeout_rows_are_named(refusal, bandit):
    ends = np.arange(2000) % 10 == 9
    arrays = {name: bandit[name] for name in ("observations", "actions")}
    np.savez("log.npz", **arrays, rewards=1.0 * ends, terminals=0 * ends, timeouts=ends)
    assert "all on rows that end in a timeout" in refusal()
