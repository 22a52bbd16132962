"""The paper's three simulators. A subject's traits are drawn before the instrument is, so policies can share them."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import optimize, stats
from torch import Tensor

from paperrun.common.errors import InputError


@dataclass(frozen=True)
class Domain(ABC):
    levels: int
    # s
    confounding: float
    # N
    total: int

    covariates: ClassVar[int]
    points: ClassVar[int]

    @abstractmethod
    def subjects(self, count: int, random: np.random.Generator) -> tuple[NDArray, NDArray, NDArray]:
        """x (count, d), the hidden confounder and the outcome's noise."""

    @abstractmethod
    def uptake(self, x: Tensor, z: Tensor, confounder: Tensor) -> Tensor:
        """P(a = 1)"""

    @abstractmethod
    def g(self, x: Tensor, a: Tensor) -> Tensor:
        """The truth."""

    @abstractmethod
    def disturbance(self, a: Tensor, confounder: Tensor, noise: Tensor) -> Tensor:
        """y - g(x, a)"""

    def evaluation_points(self, random: np.random.Generator) -> tuple[NDArray, NDArray]:
        return self.subjects(self.points, random)[0], random.integers(2, size=self.points).astype(float)

    def oracle(self, first_share: float) -> NDArray:
        """The allocation to follow after a uniform first batch of that share of the rows."""
        raise InputError("No optimal allocation is known for this domain. Use data=iv or data=tripadvisor.")

    def _strengths(self, first: float, last: float) -> list[float]:
        """gamma: a twentieth of the levels at each end move the treatment, and the others do not."""
        ends = max(self.levels // 20, 1)
        return [first] * ends + [0.5] * (self.levels - 2 * ends) + [last] * ends


class Unconditional(Domain):
    """y = 2a - 1 + U + noise, so that theta = (1, -1)."""

    covariates = 0
    points = 2

    def subjects(self, count: int, random: np.random.Generator) -> tuple[NDArray, NDArray, NDArray]:
        return np.empty((count, 0)), random.normal(0, self.confounding, count), random.normal(size=count)

    def evaluation_points(self, random: np.random.Generator) -> tuple[NDArray, NDArray]:
        return np.empty((2, 0)), np.array([1.0, 0.0])

    def uptake(self, x: Tensor, z: Tensor, confounder: Tensor) -> Tensor:
        return (confounder.new_tensor(self._strengths(1, 0))[z] + confounder).clamp(0, 1)

    def g(self, x: Tensor, a: Tensor) -> Tensor:
        return 2 * a - 1

    def disturbance(self, a: Tensor, confounder: Tensor, noise: Tensor) -> Tensor:
        return confounder + noise * (0.1 + 0.9 * a)

    def variance(self, allocation: NDArray) -> NDArray:
        """V(pi), the limit of N times the MSE of 2SLS, for (..., m) allocations.

        V = tr(A^-1 (sum_z pi_z sigma_z^2 v_z v_z') A^-1) / 2, with v_z = (q_z, 1 - q_z), q_z = P(a = 1 | z) and
        A = sum_z pi_z v_z v_z'.
        """
        s = self.confounding
        q = np.array(self._strengths(1, 0))
        if s > 0:
            above_zero, above_one = (t * stats.norm.cdf(t / s) + s * stats.norm.pdf(t / s) for t in (q, q - 1))
            q = above_zero - above_one
        v = np.stack([q, 1 - q], -1)
        inverse = np.linalg.inv(np.einsum("...z,zi,zj->...ij", allocation, v, v))
        spread = np.einsum("...z,zi,zj->...ij", allocation * (s**2 + q + 0.01 * (1 - q)), v, v)
        return np.trace(inverse @ spread @ inverse, axis1=-2, axis2=-1) / 2

    def oracle(self, first_share: float) -> NDArray:
        """The minimum of V. Levels of one strength are interchangeable, so there are at most three shares to find."""
        _, kind, counts = np.unique(self._strengths(1, 0), return_inverse=True, return_counts=True)

        def log_variance(shares: NDArray) -> float:
            # The trace of uniform sampling keeps A invertible at the simplex's corners.
            past = max(first_share, 1e-6)
            return math.log(self.variance(past / self.levels + (1 - past) * (shares / counts)[kind]))

        best = optimize.minimize(
            log_variance,
            np.full(len(counts), 1 / len(counts)),
            method="SLSQP",
            bounds=[(0, 1)] * len(counts),
            constraints={"type": "eq", "fun": lambda shares: shares.sum() - 1},
            tol=1e-12,
        )
        return (best.x / best.x.sum() / counts)[kind]


class Conditional(Domain):
    """The instruments' strengths are reversed where x0 = 0, and g = 4a / sqrt(N) + x1."""

    covariates = 2
    points = 100

    def subjects(self, count: int, random: np.random.Generator) -> tuple[NDArray, NDArray, NDArray]:
        x = np.stack([random.integers(2, size=count), random.uniform(-1, 1, count)], -1)
        return x, random.normal(0, self.confounding, count), random.normal(size=count)

    def uptake(self, x: Tensor, z: Tensor, confounder: Tensor) -> Tensor:
        strength = x.new_tensor(self._strengths(0.9, 0.1))[z]
        return (torch.where(x[..., 0] == 1, strength, 1 - strength) + confounder).clamp(0, 1)

    def g(self, x: Tensor, a: Tensor) -> Tensor:
        return 4 * a / math.sqrt(self.total) + x[..., 1]

    def disturbance(self, a: Tensor, confounder: Tensor, noise: Tensor) -> Tensor:
        return confounder + noise * (1 - 0.9 * a)


class TripAdvisor(Domain):
    """Visitors, of whom only those shown the first instrument are likely to sign up. x and y come scaled."""

    covariates = 10
    points = 1000
    X_SCALES = (28, 28, 28, 28, 28, 28, 1, 1, 2, 5000)
    Y_SHIFT, Y_SCALE = 12, 38

    def subjects(self, count: int, random: np.random.Generator) -> tuple[NDArray, NDArray, NDArray]:
        whole = random.integers(np.array(self.X_SCALES[:-1]) + 1, size=(count, 9))
        revenue = random.lognormal(0, 3, (count, 1)).round(2).clip(max=self.X_SCALES[-1])
        return np.hstack([whole, revenue]) / self.X_SCALES, random.uniform(-5, 5, count), random.uniform(-5, 5, count)

    def _days(self, x: Tensor) -> Tensor:
        return (x[..., 0] * self.X_SCALES[0]).round()

    def uptake(self, x: Tensor, z: Tensor, confounder: Tensor) -> Tensor:
        keen = (0.4 * self._days(x) + confounder).sigmoid()
        return (keen + (1 - keen) * (1 - self.confounding)).masked_fill(z != 0, 0.006)

    def g(self, x: Tensor, a: Tensor) -> Tensor:
        above = {days: (self._days(x) > days).to(x.dtype) for days in (0, 5, 15, 20)}
        effect = 0.8 + 2.5 * above[5] + 5 * above[15] + 2.5 * above[20] - 3 * x[..., 6]
        return (a * effect + 5 * above[0] + 0.05 + self.Y_SHIFT) / self.Y_SCALE

    def disturbance(self, a: Tensor, confounder: Tensor, noise: Tensor) -> Tensor:
        return (2 * confounder + noise * (2 - 1.99 * a)) / self.Y_SCALE

    def oracle(self, first_share: float) -> NDArray:
        """The authors' choice, which is not optimised: half on the level that works, and half on one that does not."""
        return np.array([0.5, 0.5] + [0.0] * (self.levels - 2))


DOMAINS: dict[str, type[Domain]] = {"iv": Unconditional, "conditional_iv": Conditional, "tripadvisor": TripAdvisor}
