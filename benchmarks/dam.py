"""DAM's ridge fit shares one factorisation, and is compared with an 874 x 874 solve for each series, in float64.

Irregular series each sample their own times, so they cannot share it.
"""

import math

import numpy as np
import torch

from benchmarks.measure import DEVICE, median_seconds, show
from paperrun.methods.dam import PERIODS, draw, fit_basis

SERIES, POINTS, PAST = 32, 720, 11_520


def drawn_days(random: np.random.Generator) -> torch.Tensor:
    steps = np.arange(-PAST, 0.0)
    return torch.from_numpy(steps[draw(steps, POINTS, 720, random.gumbel(size=PAST))] / 24)


def solve_each(days: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    """The ridge formula as it is written, in the same precision."""
    periods, identity, fits = PERIODS.to(DEVICE), torch.eye(2 * len(PERIODS), device=DEVICE), []
    for times, row in zip(days.to(DEVICE).expand(values.shape), values, strict=True):
        low, median, high = row.quantile(row.new_tensor([0.25, 0.5, 0.75]))
        angles = 2 * math.pi * times[:, None] / periods
        phi = torch.cat([angles.sin(), angles.cos()], 1)
        fits.append(torch.linalg.solve(phi.T @ phi + identity, phi.T @ ((row - median) / (high - low))))
    return torch.stack(fits).unflatten(1, (2, -1)).mT


def compare(name: str, days: torch.Tensor, values: torch.Tensor) -> list[str]:
    rivals = {"each": lambda: solve_each(days, values), "ours": lambda: fit_basis(days, values).coefficients}
    torch.testing.assert_close(rivals["ours"](), rivals["each"](), atol=1e-5, rtol=1e-4)
    each, ours = median_seconds(rivals, 3).values()
    return [name, f"{1000 * each:,.0f}", f"{1000 * ours:,.0f}", f"{each / ours:.1f}x"]


if __name__ == "__main__":
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    values = torch.randn(SERIES, POINTS, dtype=torch.float64, device=DEVICE)
    cases = {"one draw": drawn_days(random), "a draw each": torch.stack([drawn_days(random) for _ in range(SERIES)])}
    header = ["times", "a solve each, ms", "fit_basis, ms", "speed"]
    show(f"Ridge fit of {SERIES} series of {POINTS} points", header, [compare(*case, values) for case in cases.items()])
