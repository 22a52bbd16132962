import json
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.special import softmax
from torch.testing import assert_close

from benchmarks.dia import TOTAL, plain_gradient, uniform_rows
from paperrun.methods.dia import Designer, PolicyFamily, Rows, Target, TwoStageLeastSquares, multi_rejection_sample
from paperrun.methods.dia.design import credits, effective_chance
from paperrun.methods.dia.domains import Conditional, TripAdvisor, Unconditional
from paperrun.methods.dia.history import estimate_policy
from paperrun.methods.dia.policies import draw
from paperrun.methods.dia.sampling import replicate_size

REFERENCE = json.loads((Path(__file__).parent / "reference.json").read_text())


@pytest.mark.parametrize(("rows", "power", "size"), [(200, 0.7, 40), (1000, 0.7, 126), (1000, 1 / 3, 10), (3, 0.99, 2)])
def test_replicate_size(rows, power, size):
    assert replicate_size(rows, power) == size


def test_accepted_rows_follow_the_policy_and_none_comes_twice():
    behavior = torch.tensor([0.5, 0.3, 0.2])
    wanted = torch.tensor([0.1, 0.3, 0.6])
    z = torch.arange(3).repeat_interleave(torch.tensor([500, 300, 200]))
    index, kept = multi_rejection_sample((wanted / behavior)[z][None], 1000, 50, torch.manual_seed(0))
    assert kept.all()
    assert index.sort().values.diff().min() > 0
    assert_close(z[index].flatten().bincount() / index.numel(), wanted, atol=0.007, rtol=0)


def test_every_row_is_accepted_under_its_own_policy_and_a_shortfall_is_padding():
    assert multi_rejection_sample(torch.full((2, 30), 0.7), 5, 30)[1].all()
    index, kept = multi_rejection_sample(torch.tensor([[1.0, 0, 0, 1, 0]]), 5, 4)
    assert index[kept].view(5, 2).sort().values.tolist() == [[0, 3]] * 5


@given(st.integers(0, 999), st.sampled_from([0, 3]), st.sampled_from([0, 0.05]), st.sampled_from([(), (1,), (0, 3)]))
def test_policies_keep_the_floor_and_the_share_of_untried_levels(seed, hidden, floor, untried):
    random = torch.manual_seed(seed)
    family = PolicyFamily(5, 2, hidden, floor, untried)
    x = torch.randn(1, 4, 2).double()
    assert_close(family.probabilities(family.initial(random)[None], x).unique().max().item(), 0.2)
    probabilities = family.probabilities(10 * torch.randn(1, family.size).double(), x)
    assert_close(probabilities.sum(-1), torch.ones_like(probabilities[..., 0]))
    assert probabilities.min() >= floor
    assert (probabilities[..., list(untried)] == 0.2).all()


def test_a_level_without_chance_is_never_drawn():
    uniforms = torch.tensor([[0.0, 0.49, 0.5, 0.999]])
    assert draw(torch.tensor([[[0, 0.5, 0, 0.5, 0]]]), uniforms).tolist() == [[1, 1, 3, 3]]


def test_past_policy_depends_on_the_covariates_only_where_the_rows_show_it():
    torch.manual_seed(0)
    x = torch.randn(1, 800, 1).double()
    luck = torch.rand(1, 800)
    assert estimate_policy(x, (luck < 0.3).long(), 2)(x).shape == (1, 1, 2)
    truth = (3 * x[..., 0]).sigmoid()
    assert (estimate_policy(x, (luck < truth).long(), 2)(x)[..., 1] - truth).abs().mean() < 0.05


def test_closed_form_variance_and_its_minimum():
    five, ten = Unconditional(5, 0.5, 1000), Unconditional(10, 0.5, 1000)
    assert five.variance(np.full(5, 0.2)) == pytest.approx(5.835, abs=1e-3)
    assert ten.variance(np.full(10, 0.1)) == pytest.approx(10.915, abs=1e-3)
    assert five.oracle(0) == pytest.approx([0.604, 0, 0, 0, 0.396], abs=1e-3)
    assert five.variance(five.oracle(0)) == pytest.approx(2.671, abs=1e-3)
    assert ten.variance(0.02 + 0.8 * ten.oracle(0.2)) / 10.915 == pytest.approx(0.284, abs=1e-3)


def test_tripadvisor_matches_the_reference():
    case = {name: torch.tensor(values, dtype=torch.float64) for name, values in REFERENCE["tripadvisor"].items()}
    assert_close(case["x_raw"] / torch.tensor(TripAdvisor.X_SCALES), case["x_scaled"])
    assert_close(TripAdvisor(10, 1.0, 5000).g(case["x_scaled"], case["a"]), case["g_scaled"])


def test_conditional_instruments_are_reversed_by_the_first_covariate():
    x = torch.tensor([[1.0, 0]] * 3 + [[0.0, 0]] * 3)
    z = torch.tensor([0, 4, 9] * 2)
    assert Conditional(10, 0.5, 5000).uptake(x, z, torch.zeros(6)).tolist() == pytest.approx(
        [0.9, 0.5, 0.1, 0.1, 0.5, 0.9]
    )


@pytest.mark.slow
def test_credits_estimate_the_gradient_of_the_true_error():
    """On fresh samples, against the closed form. Without the half, the credit is biased."""
    domain = Unconditional(5, 0.5, 400)
    size = 400
    estimator = TwoStageLeastSquares(levels=5)
    collected = uniform_rows(domain, 4000, size, np.random.default_rng(0))
    rows = Rows(*(column[:, None] for column in collected.rows))
    target = Target(estimator, "outcome", collected.point_x[0], collected.point_a[0])
    fits = estimator.fit(rows)
    truth = torch.tensor([1.0, -1.0])
    scores = (torch.eye(5) - 0.2).double()[rows.z[:, 0]]
    samples = {
        kind: (credits(kind, target, truth, rows, fits) @ scores)[:, 0]
        for kind in ("taylor", "loo", "authors", "naive")
    }
    exact = torch.from_numpy(approx_fprime(np.zeros(5), lambda logits: domain.variance(softmax(logits)) / size))
    errors = {kind: ((sample.mean(0) - exact).norm() / exact.norm()).item() for kind, sample in samples.items()}
    assert max(errors["taylor"], errors["loo"]) < 0.1
    assert errors["authors"] > 0.2
    assert samples["naive"].var(0).sum() > 100 * samples["taylor"].var(0).sum()


def test_batched_step_equals_separate_linearmodels_fits():
    collected = uniform_rows(Unconditional(4, 0.5, TOTAL), 2, 300, np.random.default_rng(0))
    designer = Designer(TwoStageLeastSquares(levels=4, ridge=1e-12), PolicyFamily(4), replicates=3, power=0.9)
    problem = designer.problem(collected)
    logits = torch.tensor([[2.0, 0, 0, 1], [0, 0.1, 0.2, 0.3]]).double()
    step = designer.step(problem, logits, generator=torch.manual_seed(0))
    assert step.filled[0] < step.filled[1] == 1

    ratios = effective_chance(collected, logits.softmax(-1)[:, None]) / collected.behavior
    index, kept = multi_rejection_sample(ratios, 3, replicate_size(300, 0.9), torch.manual_seed(0))
    for trial in range(2):
        columns = (part[trial].numpy() for part in (*collected.rows[1:4], problem.fit[:, 0], logits))
        replicates = [rows[is_kept].numpy() for rows, is_kept in zip(index[trial], kept[trial], strict=True)]
        assert step.gradient[trial].numpy() == pytest.approx(plain_gradient(*columns, replicates))
