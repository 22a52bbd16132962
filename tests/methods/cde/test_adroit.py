from functools import partial

import numpy as np
import pytest

from paperrun.conformance.runs import result_of
from paperrun.methods.cde.adroit import D4RL_RULES
from paperrun.methods.cde.simulators import GymSimulator, import_environments

# Where an observation has the way from the palm to what it is to grasp.
REACH = {
    "AdroitHandDoor-v1": lambda observation: observation[35:38],
    "AdroitHandHammer-v1": lambda observation: observation[33:36] - observation[36:39],
    "AdroitHandPen-v1": lambda observation: 0,
    "AdroitHandRelocate-v1": lambda observation: observation[30:33],
}


@pytest.mark.parametrize("name", D4RL_RULES)
def test_rewards_are_gymnasiums_with_the_reach_as_a_cost(name):
    environment = import_environments().make(name)
    environment.reset(seed=0)
    environment.action_space.seed(0)
    for _ in range(60):
        observation, theirs, *_ = environment.step(environment.action_space.sample())
        ours, _ = D4RL_RULES[name].judge(environment.unwrapped.data)
        # Which of the two depends on the release.
        reach = np.linalg.norm(REACH[name](observation))
        assert ours in (pytest.approx(theirs - 0.2 * reach), pytest.approx(theirs))


def test_the_doors_rewards_are_those_of_the_recorded_demonstrations(shared):
    recorded = np.load(shared / "data/adroit-door-human/door-human.npz")
    observations, rewards = recorded["observations"][1:], recorded["rewards"][:-1]
    environment = import_environments().make("AdroitHandDoor-v1")
    scene = environment.unwrapped.data
    errors = []
    for row in np.flatnonzero(~recorded["timeouts"][:-1].astype(bool))[::10]:
        scene.joint("door_hinge").qpos[0] = observations[row, 28]
        scene.site("S_grasp").xpos[:], scene.site("S_handle").xpos[:] = observations[row, 29:35].reshape(2, 3)
        errors.append(D4RL_RULES["AdroitHandDoor-v1"].judge(scene)[0] - rewards[row])
    # The cost of speed, which an observation does not show, is all that is left.
    assert -1e-5 < min(errors) <= np.median(errors) < 0.002


@pytest.mark.parametrize(("data", "steps"), [("pen_expert", 100), ("door_expert", 200)])
def test_an_episode_has_d4rls_length(paperrun, monkeypatch, data, steps):
    play, played = GymSimulator.play, []
    monkeypatch.setattr(GymSimulator, "play", lambda self, *rest: played.append(self) or play(self, *rest))
    sizes = {"pen_expert": (45, 24), "door_expert": (39, 28)}[data]
    arrays = {name: np.zeros(9) for name in ("rewards", "terminals", "timeouts")}
    np.savez("own.npz", observations=np.eye(9, sizes[0]), actions=np.zeros((9, sizes[1])), **arrays)
    name = f"AdroitHand{data.partition('_')[0].title()}-v1"
    settings = ("data=transitions_file", "data.path=own.npz", f"data.env={name}", "data.test_episodes=1")
    paperrun("method=cde", "scale=smoke", *settings, "stage=test", "hydra.run.dir=run")
    assert "test/return" in result_of("run")["metrics"]
    assert {(simulator.judge, simulator.episode_steps) for simulator in played} == {(D4RL_RULES[name].judge, steps)}


def test_the_pens_episode_ends_on_a_drop():
    heights = []
    draws = np.random.default_rng(0)

    def flail(observations):
        heights.append(observations[0, 26])
        return draws.choice([-1.0, 1.0], (1, 24))

    make = partial(import_environments().make, "AdroitHandPen-v1")
    simulator = GymSimulator(make, "pen", 100, D4RL_RULES["AdroitHandPen-v1"].judge)
    simulator.play(flail, [0])
    assert len(heights) < 100
    assert simulator.environments[0].unwrapped.data.body("Object").xpos[2] < 0.075 <= min(heights)
