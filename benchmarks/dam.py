"""DAM's ridge fit shares one factorisation, and is compared with an 874 x 874 solve for each series, in float64.

Irregular series each sample their own times, so they cannot share it. Forecasting all horizons in one forward pass is
compared with one pass for each horizon.
"""

import math

import numpy as np
import torch

from benchmarks.measure import DEVICE, aim, median_seconds, show
from paperrun.methods.dam import DAM, PERIODS, draw, fit_basis

SERIES, POINTS, PAST = 32, 720, 11_520
HORIZONS = (96, 192, 336, 720)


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


def compare(name: str, peer, ours, repeats: int) -> list[str]:
    torch.testing.assert_close(ours(), peer(), atol=1e-5, rtol=1e-4)
    seconds = median_seconds({"peer": peer, "ours": ours}, repeats)
    if name == "one draw":
        aim("the shared fit, against a solve for each series", seconds["peer"] / seconds["ours"], 30)
    return [name, *(f"{1000 * s:,.0f}" for s in seconds.values()), f"{seconds['peer'] / seconds['ours']:.1f}x"]


if __name__ == "__main__":
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    values = torch.randn(SERIES, POINTS, dtype=torch.float64, device=DEVICE)
    cases = {"one draw": drawn_days(random), "a draw each": torch.stack([drawn_days(random) for _ in range(SERIES)])}
    rows = [
        compare(
            name, lambda days=days: solve_each(days, values), lambda days=days: fit_basis(days, values).coefficients, 3
        )
        for name, days in cases.items()
    ]
    show(
        f"Ridge fit of {SERIES} series of {POINTS} points",
        ["times", "a solve each, ms", "fit_basis, ms", "speed"],
        rows,
    )

    model, days, few = DAM().to(DEVICE).eval().requires_grad_(False), cases["one draw"], values[:4]
    model.basis_head.weight.normal_(0, 0.1)
    ahead = torch.arange(max(HORIZONS)).double() / 24

    def pass_each() -> list[torch.Tensor]:
        return [model(days, few).at(ahead[:horizon]) for horizon in HORIZONS]

    def one_pass() -> list[torch.Tensor]:
        forecast = model(days, few).at(ahead)
        return [forecast[:, :horizon] for horizon in HORIZONS]

    row = compare(", ".join(map(str, HORIZONS)), pass_each, one_pass, 3)
    show("Forecasts of 4 series at the paper's size", ["horizons", "a pass each, ms", "one pass, ms", "speed"], [row])
