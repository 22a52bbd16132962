"""The 437 sinusoids, curves made of them, and the ridge fit that gives DAM its first coefficients.

`days` are float64, and may stay on the CPU while the values are on another device. NaN is padding.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from paperrun.common.devices import sent
from paperrun.common.precision import full_precision

# (days per unit, first, step, count): minutes, hours, days, weeks, and years of 52 weeks.
_RUNS = ((1 / 1440, 1, 5, 12), (1 / 24, 1, 0.25, 188), (1, 2, 0.25, 104), (7, 4, 0.5, 96), (364, 1, 0.25, 37))
PERIODS = torch.from_numpy(np.concatenate([unit * (first + step * np.arange(n)) for unit, first, step, n in _RUNS]))
# How many times' features are held at once; 16,384 of them take 115 MB in float64.
_TIMES_AT_ONCE = {"cpu": 1024, "other": 16_384}


def features(days: Tensor, dtype: torch.dtype = torch.float64) -> Tensor:
    """The basis φ(t) = [sin(2πt/P), cos(2πt/P)]: (...) to (..., 874), and zero for padding."""
    # Whole turns are dropped in float64: ten years hold five million turns of the shortest period.
    angles = (days.double()[..., None] / sent(PERIODS, days.device)).frac_().to(dtype).mul_(2 * math.pi)
    return torch.cat([angles.sin(), angles.cos()], -1).nan_to_num_(0.0)


def _times_at_once(device: torch.device) -> int:
    return _TIMES_AT_ONCE.get(device.type, _TIMES_AT_ONCE["other"])


def per_distinct_times(days: Tensor, work: Callable[[Tensor, Tensor], Tensor], device: torch.device) -> Tensor:
    """Does `work` once for all series whose rows of `days` (S, n) are equal, and returns its results as (S, ...).

    `work` gets G distinct rows (G, n) and the m series that have each (G, m), and returns (G, m, ...).
    """
    sharing: dict[bytes, list[int]] = defaultdict(list)
    for series, row in enumerate(days.cpu().numpy()):
        sharing[row.tobytes()].append(series)
    by_size: dict[int, list[list[int]]] = defaultdict(list)
    for series_alike in sharing.values():
        by_size[len(series_alike)].append(series_alike)

    results = []
    order = []
    days = sent(days, device)
    for groups in by_size.values():
        for members in sent(groups, device).split(max(1, _times_at_once(device) // days.shape[1])):
            results.append(work(days[members[:, 0]], members).flatten(0, 1))
            order.append(members.flatten())
    return torch.cat(results).index_select(0, torch.cat(order).argsort())


@dataclass(frozen=True)
class Curve:
    """S functions of time: center + scale · φ(t) · coefficients."""

    # (S, 437, 2): each period's sine and cosine.
    coefficients: Tensor
    center: Tensor
    scale: Tensor

    @property
    def amplitudes(self) -> Tensor:
        """(S, 437), in the values' units."""
        return self.coefficients.norm(dim=-1) * self.scale.abs()[:, None]

    def slower_than(self, period_days: float) -> "Curve":
        is_kept = PERIODS.to(self.center.device) >= period_days
        return Curve(self.coefficients * is_kept[:, None], self.center, self.scale)

    def at(self, days: Tensor) -> Tensor:
        """Any times, (Q,) or (S, Q), to values (S, Q)."""
        flat = self.coefficients.mT.flatten(1)
        device = self.center.device

        def waves(times: Tensor, members: Tensor) -> Tensor:
            return flat[members] @ features(times, flat.dtype).mT

        with full_precision(device):
            pieces = days.expand(len(flat), -1).split(_times_at_once(device), 1)
            summed = torch.cat([per_distinct_times(piece, waves, device) for piece in pieces], 1)
        return self.center[:, None] + self.scale[:, None] * summed


def standardize(values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """((v - median) / scale, median, scale) of (S, n) values. The scale is the IQR, or the std where that is 0.

    A constant context has scale 0, so whatever is made of it is that constant.
    """
    values = values.double()
    low, median, high = values.nanquantile(values.new_tensor([0.25, 0.5, 0.75]), dim=1)
    centered = values - median[:, None]
    std = (centered - centered.nanmean(1, keepdim=True)).square().nanmean(1).sqrt()
    scale = torch.where(high > low, high - low, std)
    return centered / scale.where(scale > 0, 1.0)[:, None], median, scale


def solve_ridge(phi: Tensor, targets: Tensor, ridge: float) -> Tensor:
    """θ = (ΦᵀΦ + λI)⁻¹Φᵀu = Φᵀ(ΦΦᵀ + λI)⁻¹u, by the smaller system: (G, n, F) and (G, m, n) to (G, m, F)."""
    is_dual = phi.shape[-2] <= phi.shape[-1]
    gram = phi @ phi.mT if is_dual else phi.mT @ phi
    gram.diagonal(dim1=-2, dim2=-1).add_(ridge)
    factor = torch.linalg.cholesky(gram)
    if is_dual:
        return torch.cholesky_solve(targets.mT, factor).mT @ phi
    return torch.cholesky_solve((targets @ phi).mT, factor).mT


def fit_basis(days: Tensor, values: Tensor, ridge: float = 1.0) -> Curve:
    """The initial coefficients θ₀: `solve_ridge` on standardised values (S, n) at days (n,) or (S, n), in float64.

    Series with the same times share one factorisation.
    """
    standard, median, scale = standardize(values)
    days = days.double().expand(values.shape).where(~values.isnan().to(days.device), math.nan)
    targets = standard.nan_to_num(0.0)

    def solve(times: Tensor, members: Tensor) -> Tensor:
        return solve_ridge(features(times), targets[members], ridge)

    return Curve(per_distinct_times(days, solve, values.device).unflatten(1, (2, -1)).mT, median, scale)
