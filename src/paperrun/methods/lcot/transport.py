"""Exact optimal transport on the circle, and on the circle cut at 0, through POT."""

import numpy as np
import ot
import torch
from torch import Tensor

from paperrun.methods.lcot.measures import Measures, midpoints, on_circle

_SOLVED_ATOMS = 2**17


def _solve(first: Measures, second: Measures, p: float, *, circular: bool) -> Tensor:
    """(2, K): each pair's cost to the power p, and its optimal shift. One measure is paired with all the others."""
    count = max(len(first), len(second))
    arrays = [
        tensor.detach().expand(count, -1).cpu().numpy() for m in (first, second) for tensor in (m.atoms, m.weights)
    ]
    at_once = max(1, _SOLVED_ATOMS // (first.atoms.shape[1] + second.atoms.shape[1]))
    solved = np.zeros((2, count))
    for start in range(0, count, at_once):
        pairs = slice(start, start + at_once)
        u, u_weights, v, v_weights = (array[pairs].T for array in arrays)
        if circular:
            cost, log = ot.binary_search_circle(
                u, v, u_weights, v_weights, p=p, eps=1e-10, require_sort=False, log=True
            )
            solved[:, pairs] = cost, -log["optimal_theta"]
        else:
            solved[0, pairs] = ot.wasserstein_1d(u, v, u_weights, v_weights, p=p, require_sort=False)
    return torch.from_numpy(solved).to(first.atoms.device)


def circular_ot(first: Measures, second: Measures, p: float = 2) -> Tensor:
    """COT, (K,), not squared: min over alpha of the L_p distance between Q_2(u - alpha) and Q_1(u)."""
    return _solve(first, second, p, circular=True)[0].clamp(min=0) ** (1 / p)


def cut_ot(first: Measures, second: Measures, p: float = 2) -> Tensor:
    """Optimal transport on the interval [0, 1), (K,), not squared."""
    return _solve(first, second, p, circular=False)[0].clamp(min=0) ** (1 / p)


def optimal_shifts(reference: Measures, measures: Measures, p: float = 2) -> Tensor:
    """The alpha, (K,), of each measure's optimal transport from the reference."""
    return _solve(reference, measures, p, circular=True)[1]


def geodesic(first: Measures, second: Measures, fractions: Tensor, grid: int = 1024) -> Tensor:
    """The exact geodesic's atoms, (fractions, grid): (1 - s) Q_1(u) + s Q_2(u - alpha)."""
    levels = midpoints(grid, first.atoms)
    s = fractions[:, None]
    return on_circle((1 - s) * first.quantiles(levels) + s * second.quantiles(levels - optimal_shifts(first, second)))
