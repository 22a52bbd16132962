"""Episodes in Gymnasium environments, side by side, so that the policy sees one batch a step."""

import contextlib
import io
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from paperrun.common.errors import InputError, first_line
from paperrun.methods.cde.adroit import Judge
from paperrun.options import require_extra

# From observations (N, d) to actions (N, k).
Actor = Callable[[NDArray], NDArray]


class Episodes(NamedTuple):
    returns: NDArray
    # (N, steps + 1, 2), in a maze.
    paths: NDArray | None = None


class Simulator(Protocol):
    observation_size: int
    # The corners of the box of actions.
    low: NDArray
    high: NDArray

    def play(self, act: Actor, seeds: list[int]) -> Episodes: ...


def import_environments() -> Any:
    """Gymnasium, with the robotics environments registered."""
    require_extra("rl", "gymnasium_robotics", "A simulator")
    # On import it prints that Adroit's rewards have changed. Only Minari's sets use those, and they say so.
    with contextlib.redirect_stderr(io.StringIO()):
        import gymnasium
        import gymnasium_robotics

    gymnasium.register_envs(gymnasium_robotics)
    return gymnasium


def flat_observation(observation: Any) -> NDArray:
    """A dictionary's entries side by side. A goal is kept; `achieved_goal` repeats part of the observation."""
    if not isinstance(observation, Mapping):
        return np.asarray(observation)
    names = sorted(set(observation) - {"achieved_goal"}, key=lambda name: (name != "observation", name))
    return np.concatenate([flat_observation(observation[name]) for name in names], -1)


class GymSimulator:
    """A `judge` takes the place of the environment's own rewards and endings."""

    def __init__(
        self, make: Callable[[], Any], name: str, episode_steps: int | None, judge: Judge | None = None
    ) -> None:
        gymnasium = import_environments()
        self.judge = judge
        try:
            self.make = make
            self.environments = [make()]
        except (gymnasium.error.Error, ImportError) as error:
            raise InputError(f"The environment {name} cannot be made: {first_line(error)}") from error
        first = self.environments[0]
        if not isinstance(first.action_space, gymnasium.spaces.Box) or not first.action_space.is_bounded():
            raise InputError(f"{name} has the actions {first.action_space}. These methods need a bounded box.")
        self.low = first.action_space.low
        self.high = first.action_space.high
        self.observation_size = flat_observation(first.reset(seed=0)[0]).size
        self.episode_steps = episode_steps or (first.spec and first.spec.max_episode_steps)
        if not self.episode_steps:
            raise InputError(f"{name} has no time limit. Set data.episode_steps.")

    def play(self, act: Actor, seeds: list[int]) -> Episodes:
        self.environments += [self.make() for _ in range(len(seeds) - len(self.environments))]
        starts = (environment.reset(seed=seed)[0] for environment, seed in zip(self.environments, seeds, strict=False))
        running = dict(enumerate(map(flat_observation, starts)))
        returns = np.zeros(len(seeds))
        for _ in range(self.episode_steps):
            for number, action in zip(list(running), act(np.stack(list(running.values()))), strict=True):
                observation, reward, terminated, truncated, _ = self.environments[number].step(action)
                if self.judge:
                    reward, terminated = self.judge(self.environments[number].unwrapped.data)
                returns[number] += reward
                running[number] = flat_observation(observation)
                if terminated or truncated:
                    del running[number]
            if not running:
                break
        return Episodes(returns)
