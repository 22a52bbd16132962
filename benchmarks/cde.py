"""Evaluating a policy in the built-in maze is compared with running one Gymnasium episode at a time."""

import torch
from torch import Tensor

from benchmarks.measure import DEVICE, median_seconds, show
from paperrun.methods.cde import Learner, Settings
from paperrun.methods.cde.mazes import Maze
from paperrun.methods.cde.simulators import GymSimulator, import_environments

EPISODES = 20

if __name__ == "__main__":
    torch.manual_seed(0)
    policy, maze = Learner(4, 2, 256, Settings()).to(DEVICE).policy, Maze("umaze")

    def act(observations: Tensor) -> Tensor:
        return policy.act(observations[:, :4])

    single = GymSimulator(lambda: import_environments().make("PointMaze_UMaze-v3"), "the maze", None)
    rivals = {
        "peer": lambda: [single.play(act, [seed]) for seed in range(EPISODES)],
        "paperrun": lambda: maze.play(act, list(range(EPISODES))),
    }
    peer, ours = median_seconds(rivals, 3).values()
    row = [str(EPISODES), f"{1000 * peer:.0f}", f"{1000 * ours:.0f}", f"{peer / ours:.1f}x"]
    show("An evaluation", ["episodes", "Gymnasium, ms", "paperrun, ms", "speed"], [row])
