"""Two-stage least squares, with a one-hot instrument and the covariates as exogenous controls."""

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from paperrun.methods.dia.estimators import Estimator, with_ridge
from paperrun.methods.dia.networks import Affine
from paperrun.methods.dia.rows import Rows


class TwoStageLeastSquares(Estimator):
    """theta = (Xh'X)^-1 Xh'y, with X = [a, 1 - a, x], Z = [onehot z, x] and Xh = Z (Z'Z)^-1 Z'X.

    `a` may be any real number; the effect of one unit of it is theta_0 - theta_1.
    """

    def __init__(self, *, levels: int, covariates: int = 0, ridge: float = 1e-5) -> None:
        self.levels = levels
        self.ridge = ridge
        self.outcome = Affine(2 + covariates)

    def features(self, x: Tensor, a: Tensor) -> Tensor:
        return torch.cat([a[..., None], 1 - a[..., None], x], -1)

    def _project(self, rows: Rows, columns: Tensor) -> tuple[Tensor, Tensor]:
        """The (..., n, c) columns as Z predicts them, and each row's leverage Z_i (Z'Z)^-1 Z_i'."""
        weighted = rows.weight[..., None] * columns
        if rows.x.shape[-1] == 0:
            # Z'Z is diagonal, so a prediction is the mean over the rows of the same level.
            shape = (*rows.z.shape[:-1], self.levels)
            index = rows.z[..., None].expand_as(columns)
            shares = 1 / (columns.new_zeros(shape).scatter_add_(-1, rows.z, rows.weight) + self.ridge)
            sums = columns.new_zeros(*shape, columns.shape[-1]).scatter_add_(-2, index, weighted)
            return (sums * shares[..., None]).gather(-2, index), shares.gather(-1, rows.z)
        instruments = torch.cat([one_hot(rows.z, self.levels).to(columns.dtype), rows.x], -1)
        gram = with_ridge((rows.weight[..., None] * instruments).mT @ instruments, self.ridge)
        solved = torch.linalg.solve(gram, instruments.mT).mT
        return solved @ (instruments.mT @ weighted), (solved * instruments).sum(-1)

    def _moments(self, rows: Rows) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """X, Xh, Xh'X with its ridge, and Xh'y."""
        regressors = self.features(rows.x, rows.a)
        fitted, _ = self._project(rows, regressors)
        weighted = (rows.weight[..., None] * fitted).mT
        return regressors, fitted, with_ridge(weighted @ regressors, self.ridge), weighted @ rows.y[..., None]

    def fit(self, rows: Rows, start: Tensor | None = None) -> Tensor:
        """theta, (..., 2 + d)."""
        _, _, gram, moment = self._moments(rows)
        return torch.linalg.solve(gram, moment)[..., 0]

    def influence(self, fit: Tensor, rows: Rows, *, first_stage_term: bool = False) -> Tensor:
        """The influence function I_i = (Xh'X)^-1 Xh_i r_i, (..., n, 2 + d), with r = y - X theta.

        The sum of I_i I_i' is the robust covariance.
        With more levels than two, the exact derivative also has (X_i - Xh_i) times the part of r_i that Z predicts.
        That `first_stage_term` vanishes as n grows, and neither the paper nor the robust covariance has it.
        """
        regressors, fitted, gram, _ = self._moments(rows)
        residuals = (rows.y - self.outcome(fit, regressors))[..., None]
        scores = fitted * residuals
        if first_stage_term:
            scores += (regressors - fitted) * self._project(rows, residuals)[0]
        return scores @ torch.linalg.inv(gram).mT

    def without_each(self, rows: Rows, start: Tensor | None = None) -> Tensor:
        """Exactly, with no refit: for V = [X, y] and E = V - Vh, row i adds V_i'V_i - E_i'E_i / (1 - h_i) to Vh'V."""
        columns = torch.cat([self.features(rows.x, rows.a), rows.y[..., None]], -1)
        fitted, leverage = self._project(rows, columns)
        weight = rows.weight[..., None]
        unexplained = columns - fitted
        inflated = weight * unexplained / (1 - weight * leverage[..., None])
        added = (weight * columns)[..., None] * columns[..., None, :] - inflated[..., None] * unexplained[..., None, :]
        moments = ((weight * fitted).mT @ columns)[..., None, :, :] - added
        return torch.linalg.solve(with_ridge(moments[..., :-1, :-1], self.ridge), moments[..., :-1, -1:])[..., 0]
