"""What every estimator of g(x, a) offers, and the quantity by which its estimate is judged."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor

from paperrun.methods.dia.networks import Network
from paperrun.methods.dia.rows import Rows

TargetKind = Literal["outcome", "effect"]
_LEFT_OUT_AT_ONCE = 8


def with_ridge(matrix: Tensor, ridge: float) -> Tensor:
    return matrix + ridge * torch.eye(matrix.shape[-1], dtype=matrix.dtype, device=matrix.device)


class Estimator(ABC):
    """A fit is one flat vector that ends in theta, the parameters of g. Any leading dimensions are fitted at once."""

    outcome: Network
    # The length of `start` in `fit`; 0 if the fit is exact and needs none.
    warm_size = 0

    @abstractmethod
    def features(self, x: Tensor, a: Tensor) -> Tensor:
        """The inputs of `outcome`, (..., n, width)."""

    @abstractmethod
    def fit(self, rows: Rows, start: Tensor | None = None) -> Tensor:
        """(..., parameters)"""

    @abstractmethod
    def influence(self, fit: Tensor, rows: Rows) -> Tensor:
        """I_i, (..., n, size of theta): the change in theta per unit of row i's weight."""

    def theta(self, fit: Tensor) -> Tensor:
        return fit[..., -self.outcome.size :]

    def predict(self, fit: Tensor, x: Tensor, a: Tensor) -> Tensor:
        """g(x, a), (..., n)."""
        return self.outcome(self.theta(fit), self.features(x, a))

    def without_each(self, rows: Rows, start: Tensor | None = None) -> Tensor:
        """(..., n, size of theta): theta refitted without row i."""
        dimension = rows.z.ndim - 1
        thetas = []
        for others in (1 - torch.eye(rows.size, dtype=rows.y.dtype, device=rows.y.device)).split(_LEFT_OUT_AT_ONCE):
            copies = Rows(*(torch.stack([column] * len(others), dimension) for column in rows))
            fits = self.fit(
                copies._replace(weight=copies.weight * others), None if start is None else start[..., None, :]
            )
            thetas.append(self.theta(fits))
        return torch.cat(thetas, -2)


class Target:
    """At each point, the `outcome` g(x, a) or the `effect` g(x, 1) - g(x, 0). x is (..., points, d)."""

    def __init__(self, estimator: Estimator, kind: TargetKind, x: Tensor, a: Tensor) -> None:
        self.estimator = estimator
        self.network = estimator.outcome
        treatments = [a] if kind == "outcome" else [torch.ones_like(a), torch.zeros_like(a)]
        self._inputs = [estimator.features(x, treatment) for treatment in treatments]

    def _contrast(self, work: Callable[[Tensor], Tensor]) -> Tensor:
        first, *subtracted = map(work, self._inputs)
        return first - subtracted[0] if subtracted else first

    def values(self, fit: Tensor) -> Tensor:
        """(..., points)"""
        return self._contrast(lambda inputs: self.network(self.estimator.theta(fit), inputs))

    def jacobian(self, fit: Tensor) -> Tensor:
        """(..., points, size of theta)"""
        return self._contrast(lambda inputs: self.network.jacobian(self.estimator.theta(fit), inputs))

    def loss(self, fit: Tensor, anchor: Tensor) -> Tensor:
        """DIA's proxy loss, (...): L = the mean over the points of (value - anchor)^2."""
        return (self.values(fit) - anchor).square().mean(-1)

    def loss_derivatives(self, fit: Tensor, anchor: Tensor) -> tuple[Tensor, Tensor]:
        """The gradient (..., size) and Hessian (..., size, size) of L in theta."""
        errors = self.values(fit) - anchor
        jacobian = self.jacobian(fit)
        bend = self._contrast(lambda inputs: self.network.curvature(self.estimator.theta(fit), inputs, errors))
        scale = 2 / errors.shape[-1]
        return scale * (errors[..., None, :] @ jacobian)[..., 0, :], scale * (jacobian.mT @ jacobian + bend)

    def variances(self, fit: Tensor, rows: Rows, *, averaged: bool = False) -> Tensor:
        """The sandwich variance at each point, or of the mean over the points: sum_i w_i (dvalue/dtheta . I_i)^2."""
        influence = self.estimator.influence(fit, rows)
        jacobian = self.jacobian(fit)
        if averaged:
            jacobian = jacobian.mean(-2, keepdim=True)
        covariance = (rows.weight[..., None] * influence).mT @ influence
        return ((jacobian @ covariance) * jacobian).sum(-1).clamp(min=0)
