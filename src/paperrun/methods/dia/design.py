"""One design step: the gradient, in a policy's weights, of the error that the final estimate will have."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from paperrun.methods.dia.estimators import Estimator, Target, TargetKind
from paperrun.methods.dia.policies import PolicyFamily, chance_of
from paperrun.methods.dia.rows import Collected, Rows
from paperrun.methods.dia.sampling import multi_rejection_sample, replicate_size

Credit = Literal["taylor", "authors", "loo", "naive"]


def credits(
    kind: Credit, target: Target, anchor: Tensor, rows: Rows, fits: Tensor, start: Tensor | None = None
) -> Tensor:
    """DIA's influence-based credit c_i, (trials, replicates, k): what row i adds to its replicate's loss L.

    `fits` are (trials, replicates, parameters), and I_i is the estimator's influence function.

    loo      L(theta) - L(theta without row i)
    taylor   grad L . I_i - I_i' (hess L) I_i / 2
    authors  the same without the half, as in the authors' code
    naive    L(theta), whatever the row
    """
    estimator = target.estimator
    if kind == "naive":
        return target.loss(fits, anchor)[..., None] * rows.weight
    if kind == "loo":
        # A replicate at a time, as each of its k fits is evaluated at every point.
        without = [target.loss(thetas, anchor) for thetas in estimator.without_each(rows, start).unbind(1)]
        return (target.loss(fits, anchor)[..., None] - torch.stack(without, 1)) * rows.weight
    influence = estimator.influence(fits, rows)
    gradient, hessian = target.loss_derivatives(fits, anchor)
    share = 0.5 if kind == "taylor" else 1.0
    return ((gradient[..., None, :] - share * (influence @ hessian)) * influence).sum(-1) * rows.weight


def effective_chance(collected: Collected, probabilities: Tensor) -> Tensor:
    """The effective policy pi_eff(z_i | x_i) = (n / N) b + (1 - n / N) pi, (trials, n).

    It is the final data's policy, if the N - n rows to come follow pi.
    """
    spent = collected.rows.size / collected.total
    return spent * collected.behavior + (1 - spent) * chance_of(probabilities, collected.rows.z)


class Problem(NamedTuple):
    """What stays fixed while one batch is designed. The fit on all rows in hand stands in for the truth."""

    collected: Collected
    target: Target
    # (trials, 1, parameters) and (trials, 1, points)
    fit: Tensor
    anchor: Tensor


class Step(NamedTuple):
    # (trials, weights)
    gradient: Tensor
    # The replicates' losses (trials, replicates) and fits (trials, replicates, parameters).
    losses: Tensor
    fits: Tensor
    # The share of the replicates' rows that are not padding, (trials,).
    filled: Tensor


@dataclass(frozen=True)
class Designer:
    estimator: Estimator
    family: PolicyFamily
    replicates: int = 30
    power: float = 0.7
    credit: Credit = "taylor"
    target: TargetKind = "outcome"

    def problem(self, collected: Collected) -> Problem:
        fit = self.estimator.fit(collected.rows)[:, None]
        target = Target(self.estimator, self.target, collected.point_x[:, None], collected.point_a[:, None])
        return Problem(collected, target, fit, target.values(fit))

    def step(
        self, problem: Problem, weights: Tensor, start: Tensor | None = None, generator: torch.Generator | None = None
    ) -> Step:
        """DIA's policy gradient: the mean over kept rows and replicates of c_i grad log pi_eff(z_i | x_i).

        `weights` are (trials, size). Replicates are drawn by multi-rejection sampling, with rho = pi_eff / b.
        Replicates that are fitted by descent go on from `start`, their last fits, or else from the fit on all rows.
        """
        collected = problem.collected
        rows = collected.rows
        weights = weights.detach().requires_grad_()
        with torch.enable_grad():
            chance = effective_chance(collected, self.family.probabilities(weights, rows.x))
        size = replicate_size(rows.size, self.power)
        index, kept = multi_rejection_sample(chance.detach() / collected.behavior, self.replicates, size, generator)
        sample = rows.take(index, kept)
        start = problem.fit if start is None else start
        fits = self.estimator.fit(sample, start)
        credit = credits(self.credit, problem.target, problem.anchor, sample, fits, start)

        count = sample.weight.sum((1, 2))
        by_row = torch.zeros_like(chance).scatter_add_(1, index.flatten(1), credit.flatten(1))
        (gradient,) = torch.autograd.grad(chance, weights, by_row / (count[:, None] * chance.detach()))
        return Step(gradient, problem.target.loss(fits, problem.anchor), fits, count / (self.replicates * size))
