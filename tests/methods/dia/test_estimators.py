import json
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from linearmodels.iv import IV2SLS
from torch.testing import assert_close

from paperrun.methods.dia import Estimator, LinearTwoStage, NetworkTwoStage, Rows, Target, TwoStageLeastSquares
from paperrun.methods.dia.design import credits
from paperrun.methods.dia.diagnostics import first_stage_f
from paperrun.methods.dia.networks import OneHiddenLayer

REFERENCE = json.loads((Path(__file__).parent / "reference.json").read_text())
NO_RIDGE = 1e-12


def double(values):
    return torch.tensor(values, dtype=torch.float64)


def rows_of(case):
    rows = Rows.of(**{name: case[name] for name in "xzay" if name in case})
    return rows._replace(weight=double(case["weight"])) if "weight" in case else rows


def confounded(seed, covariates, size=60, levels=3, is_binary=True):
    random = np.random.default_rng(seed)
    x = random.normal(size=(size, covariates))
    z = np.arange(size) % levels
    hidden = random.normal(size=size)
    a = 1.5 * (z - 1) + 0.3 * x.sum(1) + hidden
    a = (a > 0).astype(float) if is_binary else a
    return Rows.of(x=x, z=z, a=a, y=2 * a + x.sum(1) + hidden + random.normal(size=size))


def by_differences(theta_of, rows, count, step=1e-5):
    """The derivative of theta in the weight of each of the first rows."""
    nudges = step * torch.eye(rows.size, dtype=torch.float64)[:count]
    ends = [[theta_of(rows._replace(weight=rows.weight + sign * nudge)) for sign in (1, -1)] for nudge in nudges]
    return torch.stack([(up - down) / (2 * step) for up, down in ends])


@pytest.mark.parametrize("case", REFERENCE["two_stage"])
def test_least_squares_and_its_credits_match_the_reference(case):
    estimator = TwoStageLeastSquares(levels=max(case["z"]) + 1, ridge=NO_RIDGE)
    rows = rows_of(case)
    theta = estimator.fit(rows)
    influence = rows.weight[:, None] * estimator.influence(theta, rows)
    assert_close(theta, double(case["theta"]))
    assert_close(influence, double(case["influence"]))
    assert_close(influence.T @ influence, double(case["robust_cov"]))
    assert_close(influence.sum(0), torch.zeros_like(theta))
    assert_close(estimator.without_each(rows), double(case["theta_loo"]))
    target = Target(estimator, "outcome", double([[], []]), double([1, 0]))
    replicate = Rows(*(column[None, None] for column in rows))
    # The reference sums the loss over theta's two coordinates, where the target and the authors take their mean.
    for kind, scale in {"taylor": 2, "loo": 2, "authors": 1}.items():
        credit = credits(kind, target, double(case["target"]), replicate, theta[None, None])
        assert_close(scale * credit[0, 0], double(case[f"credit_{kind}"]))


@given(st.integers(0, 999), st.integers(0, 2), st.booleans())
def test_effect_robust_error_and_first_stage_equal_linearmodels(seed, covariates, is_binary):
    rows = confounded(seed, covariates, is_binary=is_binary)
    x, z, a, y, _ = (column.numpy() for column in rows)
    model = IV2SLS(y, np.column_stack([np.ones(len(y)), x]), a, np.eye(3)[z][:, 1:])
    theirs = model.fit(cov_type="robust")
    estimator = TwoStageLeastSquares(levels=3, covariates=covariates, ridge=NO_RIDGE)
    fit = estimator.fit(rows)
    effect = Target(estimator, "effect", rows.x[:1], rows.a[:1])
    assert effect.values(fit).item() == pytest.approx(theirs.params.iloc[-1])
    assert effect.variances(fit, rows).sqrt().item() == pytest.approx(theirs.std_errors.iloc[-1])
    if seed % 10 == 0:
        expected = model.fit(cov_type="unadjusted", debiased=True).first_stage.diagnostics["f.stat"].item()
        assert first_stage_f(x, z, a) == pytest.approx(expected)


@pytest.mark.parametrize("covariates", [0, 2])
def test_least_squares_influence_and_leaving_out_match_refits(covariates):
    rows = confounded(0, covariates)
    estimator = TwoStageLeastSquares(levels=3, covariates=covariates, ridge=NO_RIDGE)
    influence = estimator.influence(estimator.fit(rows), rows, first_stage_term=True)
    assert_close(influence[:8], by_differences(estimator.fit, rows, 8), atol=1e-7, rtol=0)
    assert_close(estimator.without_each(rows), Estimator.without_each(estimator, rows))


def test_linear_stages_match_the_reference():
    (case,) = REFERENCE["deepiv"]
    estimator = LinearTwoStage(levels=3, covariates=2, ridge=1e-9)
    rows = rows_of(case)
    fit = estimator.fit(rows)
    assert_close(estimator.theta(fit), double(case["theta"]), atol=1e-6, rtol=0)
    assert_close(estimator.influence(fit, rows)[:10], double(case["dtheta_dweight_first10"]), atol=1e-5, rtol=0)


def test_network_derivatives_equal_autograd():
    torch.manual_seed(0)
    network = OneHiddenLayer(width=3, hidden=4)
    parameters, inputs, weights = (torch.randn(shape).double() for shape in ((network.size,), (7, 3), (7,)))

    def weighted(parameters):
        return network(parameters, inputs) @ weights

    assert_close(network.jacobian(parameters, inputs), torch.func.jacrev(network)(parameters, inputs))
    assert_close(network.gradient(parameters, inputs, lambda _: weights), torch.func.grad(weighted)(parameters))
    assert_close(network.curvature(parameters, inputs, weights), torch.func.hessian(weighted)(parameters))


def test_network_influence_matches_refits_of_both_stages():
    rows = confounded(1, covariates=1)
    ridge = 0.3
    estimator = NetworkTwoStage(levels=3, covariates=1, hidden=2, ridge=ridge, damping=0)
    split = estimator.propensity.size
    instruments = torch.cat([rows.x, torch.eye(3)[rows.z], torch.ones(rows.size, 1)], 1)
    start = estimator.fit(rows)

    def minimum(loss, parameters):
        def penalized(parameters):
            return loss(parameters) + ridge / 2 * parameters.square().sum()

        for _ in range(4):
            slope = torch.func.grad(penalized)(parameters)
            bend = torch.func.hessian(penalized)(parameters)
            parameters = parameters - torch.linalg.solve(bend, slope)
        return parameters

    def exact_fit(rows):
        def log_loss(first):
            logits = estimator.propensity(first, instruments)
            return rows.weight @ (logits.exp().log1p() - rows.a * logits)

        def squared_error(theta):
            g1, g0 = (estimator.predict(theta, rows.x, torch.full_like(rows.a, a)) for a in (1, 0))
            return rows.weight @ (p * g1 + (1 - p) * g0 - rows.y).square() / 2

        first = minimum(log_loss, start[:split])
        p = estimator.propensity(first, instruments).sigmoid()
        return torch.cat([first, minimum(squared_error, start[split:])])

    exact = exact_fit(rows)
    assert_close(start, exact, atol=5e-3, rtol=0)
    assert_close(estimator.influence(exact, rows)[:3], by_differences(exact_fit, rows, 3)[:, split:], atol=1e-6, rtol=0)


@pytest.mark.parametrize("kind", ["outcome", "effect"])
def test_loss_derivatives_equal_autograd(kind):
    rows = confounded(2, covariates=2, size=9)
    estimator = NetworkTwoStage(levels=3, covariates=2, hidden=3)
    theta = estimator.outcome.initial(torch.manual_seed(0))
    target = Target(estimator, kind, rows.x, rows.a)
    expected = tuple(derive(target.loss)(theta, rows.y) for derive in (torch.func.grad, torch.func.hessian))
    assert_close(target.loss_derivatives(theta, rows.y), expected)


@pytest.mark.parametrize(
    "estimator",
    [
        TwoStageLeastSquares(levels=3, covariates=1),
        LinearTwoStage(levels=3, covariates=1),
        NetworkTwoStage(levels=3, covariates=1, steps=20),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_fitting_together_and_padding_change_no_fit(estimator):
    samples = [confounded(seed, covariates=1) for seed in range(3)]
    together = Rows(*map(torch.stack, zip(*samples, strict=True)))
    together.weight[:, 50:] = 0
    alone = torch.stack([estimator.fit(sample.first(50)) for sample in samples])
    assert_close(estimator.fit(together), alone, atol=1e-4, rtol=0)


@pytest.mark.parametrize("estimator", [TwoStageLeastSquares, LinearTwoStage, NetworkTwoStage])
def test_replicate_with_one_level_and_nobody_treated_stays_finite(estimator):
    rows = confounded(0, covariates=1, size=6)
    estimator = estimator(levels=3, covariates=1)
    rows = rows._replace(z=0 * rows.z, a=0 * rows.a)
    assert estimator.influence(estimator.fit(rows), rows).isfinite().all()
