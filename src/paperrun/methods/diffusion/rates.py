"""Measured rates of convergence, beside the theorems'."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from paperrun.methods.diffusion.schedule import step_size

PATH_BOUND = "ddpm_path_bound"


def theorem_bound(name: str, steps: Sequence[int], dimensions: int) -> NDArray:
    """The bound on TV with exact scores, up to its constant.

    For ddpm_accelerated the logarithms are left out, which only makes the rate harder to meet.
    """
    t, d = np.array(steps, dtype=float), float(dimensions)
    second_order = d**6 * np.log(t) ** 6 / t**2
    root = d**2 * np.log(t) ** 3 / np.sqrt(t)
    return {
        "ode": d**2 * np.log(t) ** 4 / t + second_order,
        "ode_accelerated": second_order,
        "ddpm": root,
        "ddpm_accelerated": d**3 / t,
        PATH_BOUND: root,
    }[name]


def slopes(name: str, curve: dict[int, float], c1: float, dimensions: int) -> dict[str, float]:
    """Least-squares slopes of ln TV in ln T and in ln h, and the bound's in ln T over the same steps."""
    steps, values = list(curve), list(curve.values())

    def slope(x: Sequence[float], y: Sequence[float] | NDArray) -> float:
        return float(np.polyfit(np.log(x), np.log(y), 1)[0])

    return {
        f"slope_{name}": slope(steps, values),
        f"slope_in_h_{name}": slope([step_size(count, c1) for count in steps], values),
        f"bound_slope_{name}": slope(steps, theorem_bound(name, steps, dimensions)),
    }
