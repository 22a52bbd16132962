"""The temperature at which a model has a given entropy: the control for gains that come from sharpening."""

import math
from collections.abc import Callable

from paperrun.common.errors import InputError

_TOLERANCE_NATS = 2e-3
_LIMITS = (0.05, 20.0)
_MOST_STEPS = 40


def temperature_for(entropy_at: Callable[[float], float], target: float) -> float:
    """Solves entropy_at(T) = target. Each call is a pass over validation data, hence secant steps in log T."""
    low, high = map(math.log, _LIMITS)
    point = 0.0
    previous = None
    for _ in range(_MOST_STEPS):
        gap = entropy_at(math.exp(point)) - target
        if abs(gap) < _TOLERANCE_NATS:
            return math.exp(point)
        if gap > 0:
            high = point
        else:
            low = point
        # Language models gain about 6 nats per unit of log T near T = 1.
        slope = 6.0 if previous is None else (gap - previous[1]) / (point - previous[0])
        previous = (point, gap)
        point = point - gap / slope if slope > 0 else math.inf
        if not low < point < high:
            point = (low + high) / 2
    raise InputError(
        f"No temperature in {list(_LIMITS)} gives method.match_entropy={target:g} nats on validation data."
    )
