"""The four samplers. Each starts at Y_T ~ N(0, I), takes the steps t = T, ..., 2 and returns Y_1."""

import math
from typing import Literal, get_args

import torch
from torch import Tensor

from paperrun.common.errors import InputError, suggest
from paperrun.methods.diffusion.schedule import Level
from paperrun.methods.diffusion.scores import Score

Sampler = Literal["ode", "ode_accelerated", "ddpm", "ddpm_accelerated"]
SAMPLERS: tuple[Sampler, ...] = get_args(Sampler)


def is_stochastic(sampler: Sampler) -> bool:
    if sampler not in SAMPLERS:
        raise InputError(f"There is no sampler {sampler!r}. {suggest(sampler, SAMPLERS)}")
    return sampler.startswith("ddpm")


def step_mean(sampler: Sampler, source: Score, level: Level, y: Tensor) -> Tensor:
    """E[Y_{t-1} | Y_t = y], (N, d). With b = beta_t, sqrt(1 - b) times this is

        y + b s / 2                                 for ode (equation 23),
        y + b s / 2 - b^2 (J s + grad tr J) / 8     for ode_accelerated,
        y + b s                                     for ddpm (equation 30) and ddpm_accelerated.

    The numbers are those of arXiv:2306.09251v3. The accelerated steps were derived here, and not compared with it.
    """
    score = source.score(y, level)
    moved = y + (level.beta if is_stochastic(sampler) else level.beta / 2) * score
    if sampler == "ode_accelerated":
        moved = moved - level.beta**2 / 8 * source.correction(y, level, score)
    return moved / math.sqrt(1 - level.beta)


def step_noise(sampler: Sampler, source: Score, level: Level, y: Tensor, z: Tensor) -> Tensor:
    """sigma z for ddpm and sigma (z + b J z / 2) for ddpm_accelerated, with sigma^2 = b / (1 - b)."""
    if sampler == "ddpm_accelerated":
        z = z + level.beta / 2 * source.along(y, level, z)
    return math.sqrt(level.beta / (1 - level.beta)) * z


def sample(sampler: Sampler, source: Score, levels: list[Level], start: Tensor) -> Tensor:
    """Y_1 from Y_T = `start`, (N, d). Noise comes from torch's global generator."""
    y = start
    for level in levels[:0:-1]:
        moved = step_mean(sampler, source, level, y)
        if is_stochastic(sampler):
            moved = moved + step_noise(sampler, source, level, y, torch.randn_like(y))
        y = moved
    return y
