"""What the policy did."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from numpy.typing import NDArray

from paperrun.common.plotting import COLORS, panels
from paperrun.methods.cde.mazes import GOAL_RADIUS, Maze

_MOST_POINTS = 20000


def _draw_maze(axis: Axes, maze: Maze, title: str) -> None:
    height, width = maze.walls.shape
    axis.imshow(maze.walls, cmap="Greys", vmin=0, vmax=3, extent=(-width / 2, width / 2, -height / 2, height / 2))
    axis.add_patch(Circle((maze.goal[0], maze.goal[1]), GOAL_RADIUS, color=COLORS[2], alpha=0.3, linewidth=0))
    axis.set(title=title, xticks=[], yticks=[])


def trajectories(path: Path, maze: Maze, logged: NDArray, is_success: NDArray, paths: NDArray) -> None:
    with panels(path, 2, size=(3.8, 3.8)) as (data, policy):
        _draw_maze(data, maze, "The data; successful episodes in blue")
        shown = slice(None, None, -(-len(logged) // _MOST_POINTS))
        for color, rows in ((COLORS[7], ~is_success[shown]), (COLORS[0], is_success[shown])):
            data.scatter(logged[shown][rows, 0], logged[shown][rows, 1], s=1, color=color, linewidths=0)
        _draw_maze(policy, maze, "The policy, from circle to cross")
        policy.plot(*np.transpose(paths), color=COLORS[0], alpha=0.5, linewidth=0.7)
        policy.scatter(
            paths[:, 0, 0], paths[:, 0, 1], s=10, facecolors="none", edgecolors="black", linewidths=0.5, zorder=3
        )
        policy.scatter(paths[:, -1, 0], paths[:, -1, 1], s=14, marker="x", color=COLORS[1], linewidths=0.8, zorder=3)


def returns(path: Path, values: NDArray) -> None:
    with panels(path, 1) as (axis,):
        axis.hist(values, 20)
        axis.set(xlabel="return", ylabel="episodes")
