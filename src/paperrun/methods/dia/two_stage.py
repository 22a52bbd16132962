"""The conditional estimators, for a binary treatment (DeepIV's losses).

Stage 1 fits p = sigmoid(f(x, z)) to a by log loss. Stage 2 fits p g(x, 1) + (1 - p) g(x, 0) to y by half the squared
error. Each loss is summed over the rows, and has ridge / 2 times its parameters' squared norm added.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import one_hot

from paperrun.common.precision import full_precision
from paperrun.common.seeding import generator
from paperrun.methods.dia.estimators import Estimator, with_ridge
from paperrun.methods.dia.networks import Affine, Network, OneHiddenLayer
from paperrun.methods.dia.rows import Rows

_NEWTON_STEPS = 60
_NEWTON_TOLERANCE = 1e-9
_LARGEST_LOGIT_STEP = 5.0
_COLD_LR, _WARM_LR, _FINAL_LR = 0.1, 0.01, 0.001


class TwoStage(Estimator):
    """A fit is [parameters of f, theta]."""

    propensity: Network
    levels: int
    ridge: float

    def features(self, x: Tensor, a: Tensor) -> Tensor:
        return torch.cat([x, a[..., None], torch.ones_like(a)[..., None]], -1)

    def _first_inputs(self, rows: Rows) -> Tensor:
        return torch.cat(
            [rows.x, one_hot(rows.z, self.levels).to(rows.x.dtype), torch.ones_like(rows.y)[..., None]], -1
        )

    def _second_inputs(self, rows: Rows) -> Tensor:
        """(..., 2n, width): every row treated, then every row untreated."""
        return torch.cat([self.features(rows.x, torch.full_like(rows.y, a)) for a in (1, 0)], -2)

    def _solve(self, hessian: Tensor, right: Tensor, rows: Rows) -> Tensor:
        return torch.linalg.solve(with_ridge(hessian, self.ridge), right)

    def influence(self, fit: Tensor, rows: Rows) -> Tensor:
        """The influence function through both stages, I_i = -H2^-1 (m_i - J H1^-1 q_i), (..., n, size of theta).

        q_i and m_i are row i's gradients in stages 1 and 2, H1 and H2 the stages' Hessians, and J the derivative of
        sum_i m_i in the parameters of f.
        """
        first = fit[..., : self.propensity.size]
        theta = self.theta(fit)
        weight = rows.weight
        inputs = self._first_inputs(rows)
        p = self.propensity(first, inputs).sigmoid()
        d_logit = self.propensity.jacobian(first, inputs)
        weighted_d_p = (weight * p * (1 - p))[..., None] * d_logit
        first_hessian = weighted_d_p.mT @ d_logit + self.propensity.curvature(first, inputs, weight * (p - rows.a))

        inputs = self._second_inputs(rows)
        treated, untreated = self.outcome(theta, inputs).chunk(2, -1)
        d_treated, d_untreated = self.outcome.jacobian(theta, inputs).chunk(2, -2)
        residual = untreated.lerp(treated, p) - rows.y
        d_mean = d_untreated.lerp(d_treated, p[..., None])
        bend = self.outcome.curvature(
            theta, inputs, torch.cat([weight * residual * p, weight * residual * (1 - p)], -1)
        )
        second_hessian = (weight[..., None] * d_mean).mT @ d_mean + bend

        m_by_p = (treated - untreated)[..., None] * d_mean + residual[..., None] * (d_treated - d_untreated)
        through_first = ((p - rows.a)[..., None] * d_logit) @ self._solve(first_hessian, weighted_d_p.mT @ m_by_p, rows)
        return -self._solve(second_hessian, (residual[..., None] * d_mean - through_first).mT, rows).mT


class LinearTwoStage(TwoStage):
    """f and g are affine, so both losses are convex and are minimised exactly. theta is [x's, a's, constant]."""

    def __init__(self, *, levels: int, covariates: int, ridge: float = 1e-5) -> None:
        self.levels = levels
        self.ridge = ridge
        self.propensity = Affine(covariates + levels + 1)
        self.outcome = Affine(covariates + 2)

    def _logistic(self, inputs: Tensor, a: Tensor, weight: Tensor) -> Tensor:
        """Newton's method on (fits, n, width) inputs. A fit drops out once it has converged."""
        parameters = inputs.new_zeros(len(inputs), inputs.shape[-1])
        active = torch.arange(len(inputs), device=inputs.device)
        for _ in range(_NEWTON_STEPS):
            current = parameters[active]
            p = self.propensity(current, inputs).sigmoid()
            gradient = ((weight * (p - a))[:, None] @ inputs)[:, 0] + self.ridge * current
            hessian = ((weight * p * (1 - p))[..., None] * inputs).mT @ inputs
            step = torch.linalg.solve(with_ridge(hessian, self.ridge), gradient[..., None])[..., 0]
            # Where some rows can be separated the Hessian is nearly flat, and a whole step overshoots.
            reach = self.propensity(step, inputs).abs().amax(-1, keepdim=True)
            parameters[active] = current - step / (reach / _LARGEST_LOGIT_STEP).clamp(min=1)
            goes_on = (gradient * step).sum(-1) > _NEWTON_TOLERANCE
            if not goes_on.any():
                break
            if not goes_on.all():
                active, inputs, a, weight = (tensor[goes_on] for tensor in (active, inputs, a, weight))
        return parameters

    def fit(self, rows: Rows, start: Tensor | None = None) -> Tensor:
        inputs = self._first_inputs(rows)
        a, weight = (column.reshape(-1, rows.size) for column in (rows.a, rows.weight))
        first = self._logistic(inputs.reshape(-1, *inputs.shape[-2:]), a, weight).reshape(*rows.z.shape[:-1], -1)
        expected = self.features(rows.x, self.propensity(first, inputs).sigmoid())
        weighted = (rows.weight[..., None] * expected).mT
        return torch.cat([first, self._solve(weighted @ expected, weighted @ rows.y[..., None], rows)[..., 0]], -1)


class NetworkTwoStage(TwoStage):
    """f and g have one hidden layer. Each stage takes `steps` of full-batch Adam, or `warm_steps` from a `start`."""

    def __init__(
        self,
        *,
        levels: int,
        covariates: int,
        hidden: int = 8,
        steps: int = 1000,
        warm_steps: int = 500,
        ridge: float = 1e-5,
        damping: float = 1e-3,
        seed: int = 0,
    ) -> None:
        self.levels = levels
        self.ridge = ridge
        self.damping = damping
        self.steps = steps
        self.warm_steps = warm_steps
        self._networks = OneHiddenLayer(covariates + levels + 1, hidden), OneHiddenLayer(covariates + 2, hidden)
        self.propensity, self.outcome = self._networks
        random = generator(seed, "estimator")
        self._initial = torch.cat([network.initial(random) for network in self._networks])
        self.warm_size = len(self._initial)

    def _solve(self, hessian: Tensor, right: Tensor, rows: Rows) -> Tensor:
        """Away from a minimum the Hessian is indefinite, so each eigenvalue counts by its size, plus a damping."""
        values, vectors = torch.linalg.eigh(with_ridge(hessian, self.ridge))
        sizes = values.abs() + self.damping * rows.weight.sum(-1, keepdim=True)
        return vectors @ ((vectors.mT @ right) / sizes[..., None])

    def _descend(
        self,
        network: OneHiddenLayer,
        start: Tensor,
        inputs: Tensor,
        slope: Callable[[Tensor], Tensor],
        rates: list[float],
    ) -> Tensor:
        """Adam from `start` (..., size), on a loss whose derivative in the network's outputs is slope(outputs).

        Written out, as these networks are so small that autograd and torch.optim would double the time.
        """
        parameters = start.clone()
        mean = torch.zeros_like(start)
        square = torch.zeros_like(start)
        for step, rate in enumerate(rates, 1):
            gradient = network.gradient(parameters, inputs, slope).add_(parameters, alpha=self.ridge)
            mean.lerp_(gradient, 0.1)
            square.lerp_(gradient.square_(), 0.001)
            parameters.addcdiv_(mean, (square / (1 - 0.999**step)).sqrt_().add_(1e-8), value=-rate / (1 - 0.9**step))
        return parameters

    def fit(self, rows: Rows, start: Tensor | None = None) -> Tensor:
        lr, steps = (_COLD_LR, self.steps) if start is None else (_WARM_LR, self.warm_steps)
        rates = np.linspace(lr, _FINAL_LR, steps).tolist()
        propensity, outcome = self._networks
        # Adam stops far short of float32's precision. Only the Hessians need float64.
        start = (self._initial if start is None else start).to(rows.y.device, torch.float32)
        first, theta = start.expand(*rows.z.shape[:-1], -1).split([propensity.size, outcome.size], -1)
        a = rows.a.float()
        y = rows.y.float()
        weight = rows.weight.float()
        with full_precision(rows.y):
            inputs = self._first_inputs(rows).float()
            first = self._descend(propensity, first, inputs, lambda logits: weight * (logits.sigmoid() - a), rates)
            p = propensity(first, inputs).sigmoid()
            shares = torch.stack([weight * p, weight * (1 - p)], -2)

            def slope(outputs: Tensor) -> Tensor:
                treated, untreated = outputs.chunk(2, -1)
                return (shares * (untreated.lerp(treated, p) - y)[..., None, :]).flatten(-2)

            theta = self._descend(outcome, theta, self._second_inputs(rows).float(), slope, rates)
        return torch.cat([first, theta], -1).to(rows.y.dtype)
