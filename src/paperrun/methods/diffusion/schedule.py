"""The forward chain X_t = sqrt(1 - beta_t) X_{t-1} + sqrt(beta_t) W_t, with the paper's step sizes."""

import itertools
import math
from typing import NamedTuple

from paperrun.common.errors import InputError


class Level(NamedTuple):
    """Step t, at which X_t = sqrt(signal) X_0 + sqrt(noise) W. Both are kept, as either can be far below 1e-16."""

    beta: float
    signal: float
    noise: float

    @property
    def log_snr(self) -> float:
        return math.log(self.signal / self.noise) if self.signal else -math.inf


def step_size(steps: int, c1: float) -> float:
    """h = c1 ln(T) / T."""
    return c1 * math.log(steps) / steps


def schedule(steps: int, c0: float = 2.0, c1: float = 8.0) -> list[Level]:
    """Levels 1 to T, with the learning rates of equation 22 in arXiv:2306.09251v3:

        beta_1 = T^-c0,  beta_t = h min(beta_1 (1 + h)^t, 1),  h = c1 ln(T) / T

    The start and the rate of growth are the paper's. The exact form of the min is our reading of it.
    """
    if c1 <= c0:
        raise InputError(f"c1={c1:g} must be above c0={c0:g}, or the forward chain never reaches noise.")
    if steps < 3 or step_size(steps, c1) >= 1:
        least = next(count for count in itertools.count(3) if step_size(count, c1) < 1)
        raise InputError(f"{steps} steps are too few for c1={c1:g}: c1 ln(T) / T must be below 1. Use {least} or more.")
    h = step_size(steps, c1)
    log_first = -c0 * math.log(steps)
    later = (h * math.exp(min(log_first + t * math.log1p(h), 0)) for t in range(2, steps + 1))
    betas = [math.exp(log_first), *later]
    log_signals = itertools.accumulate(math.log1p(-beta) for beta in betas)
    return [Level(beta, math.exp(log), -math.expm1(log)) for beta, log in zip(betas, log_signals, strict=True)]
