"""D4RL's rules for the Adroit hand, under which its reference returns were measured.

Gymnasium-Robotics has the same scenes, but lets the pen run twice as long and go on after a drop, and some of its
releases reward the hand for keeping away from the door, hammer or ball. So rewards are taken from the scene here.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.linalg import norm

# From MuJoCo's data after a step to (reward, whether the episode ends).
Judge = Callable[[Any], tuple[float, bool]]


def _door(scene: Any) -> tuple[float, bool]:
    angle = scene.joint("door_hinge").qpos[0]
    reach = norm(scene.site("S_grasp").xpos - scene.site("S_handle").xpos)
    bonus = 2 * (angle > 0.2) + 8 * (angle > 1.0) + 10 * (angle > 1.35)
    return bonus - 0.1 * reach - 0.1 * (angle - 1.57) ** 2 - 1e-5 * norm(scene.qvel) ** 2, False


def _hammer(scene: Any) -> tuple[float, bool]:
    palm, head, nail, goal = (scene.site(name).xpos for name in ("S_grasp", "tool", "S_target", "nail_goal"))
    hammer = scene.body("Object").xpos
    to_go = norm(nail - goal)
    bonus = 2 * (min(hammer[2], head[2]) > 0.04) + 25 * (to_go < 0.02) + 75 * (to_go < 0.01)
    return bonus - 0.1 * norm(palm - hammer) - norm(head - nail) - 10 * to_go - 0.01 * norm(scene.qvel), False


def _relocate(scene: Any) -> tuple[float, bool]:
    palm, target, ball = scene.site("S_grasp").xpos, scene.site("target").xpos, scene.body("Object").xpos
    to_go = norm(ball - target)
    carrying = (ball[2] > 0.04) * (1 - 0.5 * norm(palm - target) - 0.5 * to_go)
    return carrying + 10 * (to_go < 0.1) + 20 * (to_go < 0.05) - 0.1 * norm(palm - ball), False


def _pen(scene: Any) -> tuple[float, bool]:
    pen = scene.body("Object").xpos
    held, wanted = (scene.site(f"{name}_top").xpos - scene.site(f"{name}_bottom").xpos for name in ("object", "target"))
    cosine = held @ wanted / (norm(held) * norm(wanted))
    distance = norm(pen - scene.site("eps_ball").xpos)
    bonus = (distance < 0.075) * (10 * (cosine > 0.9) + 50 * (cosine > 0.95))
    is_dropped = bool(pen[2] < 0.075)
    return cosine - distance + bonus - 5 * is_dropped, is_dropped


class Rules(NamedTuple):
    judge: Judge
    episode_steps: int


D4RL_RULES = {
    "AdroitHandDoor-v1": Rules(_door, 200),
    "AdroitHandHammer-v1": Rules(_hammer, 200),
    "AdroitHandPen-v1": Rules(_pen, 100),
    "AdroitHandRelocate-v1": Rules(_relocate, 200),
}
