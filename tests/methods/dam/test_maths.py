import json
import math
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
import torch
from scipy.stats import chisquare

from paperrun.data.series.clock import DAY, MONTH
from paperrun.methods.dam import DAM, PERIODS, basis, decayed_huber, draw, features, fit_basis, merge_tokens
from paperrun.methods.dam.fixed_window import DLinear, Patches, PatchTST
from paperrun.methods.dam.layers import Attention, Block
from paperrun.methods.dam.seasons import usual_season
from paperrun.methods.dam.training import PercentileClipper, rate_factor

REFERENCE = json.loads((Path(__file__).parent / "reference.json").read_text())
SMALL = {"width": 8, "layers": 2, "heads": 2, "hidden": 8, "cross_basis_hidden": 8, "dropout": 0.0}
AHEAD = torch.arange(720).double() / 24


def doubles(values):
    return torch.tensor(values, dtype=torch.float64)


@pytest.fixture
def model():
    """With random heads, since the untrained ones hide everything before them."""
    torch.manual_seed(0)
    model = DAM(**SMALL).double().eval().requires_grad_(False)
    for parameter in (*model.basis_head.parameters(), *model.affine_head.parameters()):
        parameter.normal_(0, 0.3)
    return model


@pytest.fixture
def context():
    torch.manual_seed(1)
    return -30 * torch.rand(3, 41).double(), torch.randn(3, 41).double()


def test_periods():
    assert PERIODS.tolist() == pytest.approx(REFERENCE["periods_days"], rel=1e-10)


def test_a_minute_is_resolved_after_ten_years_even_in_float32():
    phi = features(doubles([3640 + 0.25 / 1440]), torch.float32)[0]
    assert (phi[0], phi[437]) == pytest.approx((1, 0), abs=1e-5)


@pytest.mark.parametrize("case", REFERENCE["ridge_fits"])
def test_ridge_fit_equals_scikit_learn(case):
    curve = fit_basis(doubles(case["t_days"]), doubles([case["values"]]), case["ridge"])
    assert (float(curve.center), float(curve.scale)) == pytest.approx((case["median"], case["iqr"]))
    assert curve.coefficients[0].T.numpy() == pytest.approx(np.array([case["sin_coef"], case["cos_coef"]]), abs=1e-5)
    assert curve.at(doubles(case["query_days"]))[0].tolist() == pytest.approx(case["prediction"], abs=1e-5)


@pytest.mark.parametrize("points", [7, 30])
def test_dual_and_primal_solves_agree_with_the_normal_equations(points):
    torch.manual_seed(0)
    phi, targets = torch.randn(2, points, 12).double(), torch.randn(2, 3, points).double()
    expected = torch.linalg.solve(phi.mT @ phi + 0.5 * torch.eye(12), phi.mT @ targets.mT).mT
    torch.testing.assert_close(basis.solve_ridge(phi, targets, 0.5), expected)


def test_equal_times_share_one_factorisation_and_get_their_own_fits(context, monkeypatch):
    days, values = context[0][[0, 1, 0, 2, 0]], torch.randn(5, 41).double()
    alone = torch.cat([fit_basis(d, v[None]).coefficients for d, v in zip(days, values, strict=True)])
    factorised, cholesky = [], torch.linalg.cholesky
    monkeypatch.setattr(torch.linalg, "cholesky", lambda gram: factorised.append(len(gram)) or cholesky(gram))
    torch.testing.assert_close(fit_basis(days, values).coefficients, alone)
    assert sum(factorised) == 3


def test_scale_falls_back_to_the_std_and_a_constant_stays_constant(model):
    values = doubles([[0] * 9 + [10], [4] * 10])
    assert basis.standardize(values)[2].tolist() == [3, 0]
    assert model(-1 - AHEAD[:10], values).at(AHEAD)[1].unique().tolist() == [4]


def test_one_point_is_drawn_as_often_as_its_weight_says():
    steps, random = -np.arange(1.0, 21), np.random.default_rng(0)
    counts = np.bincount([draw(steps, 1, 4.0, gumbel)[0] for gumbel in random.gumbel(size=(6000, 20))])
    weights = 1 / (1 + steps**2 / 16)
    assert chisquare(counts, 6000 * weights / weights.sum()).pvalue > 0.01
    assert chisquare(counts, 6000 * weights**0.8 / (weights**0.8).sum()).pvalue < 0.01


@pytest.mark.parametrize("case", REFERENCE["token_merging"])
@pytest.mark.parametrize("padding", [0, 3])
def test_merging_equals_the_reference_and_leaves_padding_alone(case, padding):
    tokens = doubles(case["tokens"])
    size = len(tokens) - case["r"]
    # Padding that is a copy of real tokens would be their best match.
    times = torch.cat([torch.arange(len(tokens)).double(), doubles([math.nan] * padding)])
    merged, times = merge_tokens(
        torch.cat([tokens, tokens[:padding]])[None], times[None], torch.tensor([case["r"]]), size + padding
    )
    assert np.array(sorted(merged[0, :size].tolist())) == pytest.approx(np.array(sorted(case["merged"])), abs=1e-5)
    assert (times[0, :size].diff() >= 0).all()
    assert times[0, size:].isnan().all()


@pytest.mark.parametrize(("points", "left"), [(720, 333), (540, 250), (2, 1), (1, 1)])
def test_tokens_left_after_four_layers(points, left):
    paid = []
    with torch.no_grad():
        DAM(**SMALL | {"layers": 4, "heads": 1})(-1 - AHEAD[:points], torch.randn(1, points), paid=paid)
    assert paid[-1].totals.shape == (1, 1, left)
    assert float(paid[-1].totals.sum()) == pytest.approx(437, rel=1e-4)


def test_plotted_attention_is_the_one_that_is_used():
    torch.manual_seed(0)
    attention, queries, keys = Attention(8, 2, 0.0), torch.randn(2, 5, 8), torch.randn(2, 4, 8)
    mask = torch.tensor([[True] * 4, [True, True, False, False]])
    mixed = attention.weights(queries, keys, mask) @ attention._heads(queries, keys)[2]
    torch.testing.assert_close(
        attention(queries, keys, mask), queries + attention.output(mixed.transpose(1, 2).flatten(2))
    )


def test_untrained_model_predicts_the_median(context):
    torch.testing.assert_close(DAM(**SMALL)(*context).at(AHEAD), context[1].median(1).values[:, None].expand(3, 720))


def test_forecast_follows_the_units_and_ignores_order_horizon_and_company(model, context):
    days, values = context
    forecast, order = model(days, values).at(AHEAD), torch.randperm(41)
    assert forecast.std(1).min() > 0.01
    torch.testing.assert_close(model(days, 1000 * values - 7).at(AHEAD), 1000 * forecast - 7)
    assert torch.equal(model(days[:, order], values[:, order]).at(AHEAD), forecast)
    torch.testing.assert_close(model(days, values).at(AHEAD[:96]), forecast[:, :96])
    torch.testing.assert_close(model(days[1], values[1:2]).at(AHEAD), forecast[1:2])


def test_a_nan_is_the_same_as_no_point(model, context):
    days, values = context
    values[0, 10:25] = math.nan
    is_kept = ~values[0].isnan()
    torch.testing.assert_close(
        model(days, values).at(AHEAD)[:1], model(days[0, is_kept], values[:1, is_kept]).at(AHEAD)
    )
    values[0] = math.nan
    with pytest.raises(ValueError, match="at least one"):
        model(days, values)


def test_each_block_can_be_skipped_and_matters(model, context):
    forecasts = [model(*context, skip).at(AHEAD) for skip in ([], *([block] for block in get_args(Block)))]
    assert torch.pdist(torch.stack(forecasts).flatten(1)).min() > 1e-3


def test_every_parameter_has_a_gradient_after_the_second_step(context):
    model = DAM(**SMALL).double()
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(3):
        optimizer.zero_grad()
        decayed_huber(model(*context).at(AHEAD[:41]), context[1], 24 * AHEAD[None, :41]).backward()
        optimizer.step()
    assert [name for name, parameter in model.named_parameters() if parameter.grad.abs().max() < 1e-10] == []


def test_loss_is_huber_and_halves_every_360_steps_on_both_sides():
    targets, steps = doubles([[0.5, 3, -2, math.nan]]), doubles([[0, 360, -720, math.nan]])
    loss = decayed_huber(torch.zeros(1, 4).double(), targets, steps)
    assert float(loss) == pytest.approx((0.125 + 2.5 / 2 + 1.5 / 4) / 1.75)


def test_gradient_is_clipped_to_a_percentile_of_the_latest_norms():
    clip, weight, norms = PercentileClipper(90, memory=5), torch.zeros(1, requires_grad=True), [50, 1, 2, 3, 4, 9, 1]
    for step, norm in enumerate(norms):
        weight.grad = torch.tensor([float(norm)])
        clip([weight], step)
        assert float(weight.grad) == pytest.approx(min(norm, np.percentile(norms[: step + 1][-5:], 90)), rel=1e-5)


def test_schedule_rises_and_falls_in_both_phases():
    steps = (4_999, 10_000, 505_000, 999_999, 1_000_499, 1_049_999)
    factors = [rate_factor(step, 1_050_000, 0.01, 0.047619) for step in steps]
    assert factors == pytest.approx([0.5, 1, 0.5, 0, 1, 0], abs=1e-6)


def test_usual_seasons():
    steps = (DAY // 86_400, DAY // 96, DAY // 24, DAY, 7 * DAY, MONTH, 12 * MONTH)
    assert [usual_season(step) for step in steps] == [60, 96, 24, 7, 52, 12, 1]


def test_patchtst_starts_with_its_patches_louder_than_their_positions():
    torch.manual_seed(0)
    network = PatchTST(336, 96, Patches(length=16, stride=8, layers=1, heads=4, width=16, hidden=8, dropout=0.3))
    encoder = network.body.model.encoder
    patches = encoder.embedder(torch.randn(8, 1, 42, 16))
    assert patches.std() > 10 * encoder.positional_encoder.position_enc.std()


def test_dlinear_splits_off_a_moving_average_with_replicated_edges():
    network, past = DLinear(40, 40), torch.randn(1, 40)
    for parameter in network.requires_grad_(False).parameters():
        parameter.zero_()
    network.trend.weight += torch.eye(40)
    trend = np.convolve(np.pad(past[0], 12, "edge"), np.ones(25) / 25, "valid")
    assert network(past)[0].numpy() == pytest.approx(trend, abs=1e-6)
    network.remainder.weight += torch.eye(40)
    torch.testing.assert_close(network(past), past)
