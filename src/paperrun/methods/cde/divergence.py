"""The soft chi-squared divergence: f(w) = w ln w - w + 1 below 1, and (w - 1)^2 / 2 above.

With x = (advantage - eta) / alpha, the best density ratio is w = (f')^-1(x).
"""

import math

from torch import Tensor

# Below it e^x is as good as zero, and would fill the gradients with denormal numbers, which are slow.
_LOWEST = -50.0


def ratio(x: Tensor) -> Tensor:
    """w = e^x below 0, and 1 + x above."""
    return x.clamp(_LOWEST, 0).exp() + x.relu()


def log_ratio(x: Tensor) -> Tensor:
    """ln w = x below 0, and ln(1 + x) above."""
    positive = x.relu()
    return x - positive + positive.log1p()


def conjugate(x: Tensor) -> Tensor:
    """w x - f(w), whose derivative is w: e^x - 1 below 0, and x^2 / 2 + x above."""
    positive = x.relu()
    return (x - positive).clamp(min=_LOWEST).expm1() + positive * (positive / 2 + 1)


def slope(w: float) -> float:
    """f'(w)"""
    return math.log(w) if w < 1 else w - 1
