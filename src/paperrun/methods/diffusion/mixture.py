"""A Gaussian mixture stays one along the forward chain, so its score is known exactly."""

import math

import torch
from torch import Tensor

from paperrun.methods.diffusion.schedule import Level
from paperrun.methods.diffusion.scores import Score

CLEAN = Level(beta=0.0, signal=1.0, noise=0.0)


class Mixture(Score):
    """Weights (K,), means (K, d) and covariances (K, d, d). At a level they are sqrt(A) m and A S + (1 - A) I.

    Below, P_k is a component's precision, g_k = -P_k (x - m_k) its score and r_k its responsibility.
    """

    def __init__(self, weights: Tensor, means: Tensor, covariances: Tensor) -> None:
        self.weights = weights / weights.sum()
        self.means = means
        self.covariances = covariances
        # Noise shifts the eigenvalues and keeps the axes, so one decomposition serves every level.
        self.variances, self.axes = torch.linalg.eigh(covariances)

    def to(self, device: torch.device) -> "Mixture":
        if device == self.means.device:
            return self
        return Mixture(self.weights.to(device), self.means.to(device), self.covariances.to(device))

    @property
    def dimensions(self) -> int:
        return self.means.shape[1]

    def _variances(self, level: Level) -> Tensor:
        return (level.signal * self.variances + level.noise)[:, None]

    def _times_precisions(self, vectors: Tensor, level: Level) -> Tensor:
        """(K, N, d), from (N, d) or (K, N, d)."""
        if self.dimensions == 1:
            return vectors / self._variances(level)
        return (vectors @ self.axes / self._variances(level)) @ self.axes.mT

    def _components(self, x: Tensor, level: Level) -> tuple[Tensor, Tensor]:
        """ln(weight_k N_k(x)) as (K, N, 1), and g as (K, N, d)."""
        offsets = math.sqrt(level.signal) * self.means[:, None] - x
        scores = self._times_precisions(offsets, level)
        log_volumes = (2 * math.pi * self._variances(level)).log().sum(2, keepdim=True)
        return self.weights.log()[:, None, None] - (log_volumes + _dot(offsets, scores)) / 2, scores

    def log_density(self, x: Tensor, level: Level) -> Tensor:
        """ln q_t(x), (N,), for x (N, d)."""
        return self._components(x, level)[0].logsumexp(0)[:, 0]

    def score(self, x: Tensor, level: Level) -> Tensor:
        """s = sum r_k g_k, (N, d)."""
        logs, scores = self._components(x, level)
        return (logs.softmax(0) * scores).sum(0)

    def along(self, x: Tensor, level: Level, z: Tensor) -> Tensor:
        """J z, (N, d), with J = sum r_k ((g_k - s)(g_k - s)' - P_k)."""
        logs, scores = self._components(x, level)
        shares = logs.softmax(0)
        centred = scores - (shares * scores).sum(0)
        return (shares * (centred * _dot(centred, z) - self._times_precisions(z, level))).sum(0)

    def trace_gradient(self, x: Tensor, level: Level) -> Tensor:
        """grad tr J = sum r_k (c_k (|c_k|^2 - tr P_k) - 2 P_k c_k), (N, d), with c_k = g_k - s."""
        logs, scores = self._components(x, level)
        shares = logs.softmax(0)
        centred = scores - (shares * scores).sum(0)
        excess = _dot(centred, centred) - self._variances(level).reciprocal().sum(2, keepdim=True)
        return (shares * (centred * excess - 2 * self._times_precisions(centred, level))).sum(0)

    def sample(self, count: int, level: Level = CLEAN, generator: torch.Generator | None = None) -> Tensor:
        chosen = torch.multinomial(self.weights, count, replacement=True, generator=generator)
        points = self.means.new_empty(count, self.dimensions).normal_(generator=generator)
        for number, (axes, variances) in enumerate(zip(self.axes, self._variances(level), strict=True)):
            points[chosen == number] = (points[chosen == number] * variances.sqrt()) @ axes.T
        return points + math.sqrt(level.signal) * self.means[chosen]


def _dot(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum(-1, keepdim=True)


def fit_mixture(rows: Tensor, components: int, ridge: float, seed: int) -> Mixture:
    """By expectation maximisation, with `ridge` added to each variance."""
    from sklearn.mixture import GaussianMixture

    fitted = GaussianMixture(components, reg_covar=ridge, random_state=seed % 2**32).fit(rows.double().numpy())
    return Mixture(*map(torch.from_numpy, (fitted.weights_, fitted.means_, fitted.covariances_)))
