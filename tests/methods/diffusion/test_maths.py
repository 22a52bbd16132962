import json
import math
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.stats import norm
from torch.distributions import Categorical, MixtureSameFamily, MultivariateNormal

from paperrun.common.errors import InputError
from paperrun.methods.diffusion import SAMPLERS, Mixture, Perturbed, Score, path_bound, sample, schedule
from paperrun.methods.diffusion.learned import Denoiser, LearnedScore, RegressedScore, correction_target, product_target
from paperrun.methods.diffusion.networks import Mlp, UNet
from paperrun.methods.diffusion.quality import distances, gaussian_like
from paperrun.methods.diffusion.rates import slopes
from paperrun.methods.diffusion.total_variation import NotInvertible, carried, propagated, score_errors, total_variation

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())
double = partial(torch.tensor, dtype=torch.float64)
close = partial(torch.testing.assert_close, rtol=1e-8, atol=1e-10)


def line(weights, means, deviations):
    return Mixture(double(weights), double(means)[:, None], double(deviations)[:, None, None] ** 2)


TARGET = line(REFERENCE["weights"], REFERENCE["means"], REFERENCE["stds"])
PROBES = double(REFERENCE["probe"]["x"])[:, None]


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def skewed(dimensions):
    roots = torch.randn(3, dimensions, dimensions).double() / 2
    return Mixture(double([1, 2, 3]), torch.randn(3, dimensions).double(), roots @ roots.mT + torch.eye(dimensions) / 5)


def test_schedule_and_derivatives_match_the_reference():
    levels, probe = schedule(100), REFERENCE["probe"]
    assert [level.beta for level in levels] == pytest.approx(REFERENCE["schedule"]["beta"], rel=1e-8, abs=0)
    assert [level.signal for level in levels] == pytest.approx(REFERENCE["schedule"]["alphabar"], rel=1e-8, abs=0)
    level = levels[probe["t"] - 1]
    close(TARGET.score(PROBES, level)[:, 0], double(probe["score"]))
    close(TARGET.jacobian(PROBES, level)[:, 0, 0], double(probe["d1"]))
    close(TARGET.trace_gradient(PROBES, level)[:, 0], double(probe["d2"]))


@pytest.mark.parametrize(("arguments", "words"), [((26,), "Use 27 or more"), ((1,), "too few"), ((99, 2, 2), "noise")])
def test_impossible_schedules_are_refused(arguments, words):
    with pytest.raises(InputError, match=words):
        schedule(*arguments)


@pytest.mark.parametrize("sampler", ["ode", "ode_accelerated"])
def test_paths_match_the_reference(sampler):
    y, log_density = carried(sampler, TARGET, schedule(100), PROBES)
    close(y[:, 0], double(REFERENCE["trajectories"][sampler]["y1"]))
    close(log_density, double(REFERENCE["trajectories"][sampler]["log_p1"]))
    close(sample(sampler, TARGET, schedule(100), PROBES), y)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_total_variation_matches_the_reference_and_is_resolved(sampler):
    found = [total_variation(sampler, TARGET, schedule(steps), TARGET) for steps in REFERENCE["tv_T"]]
    assert found == pytest.approx(REFERENCE["tv"][sampler], rel=1e-3)
    assert total_variation(sampler, TARGET, schedule(100), TARGET, refine=2) == pytest.approx(found[0], rel=1e-4)


def test_path_bound_has_its_known_value_and_bounds_the_truth():
    assert path_bound("ddpm", TARGET, schedule(200), TARGET) == pytest.approx(0.9810, rel=5e-3)
    accelerated = path_bound("ddpm_accelerated", TARGET, schedule(200), TARGET)
    assert REFERENCE["tv"]["ddpm_accelerated"][1] < accelerated < 0.98


def test_closed_forms_equal_autograd_of_torchs_mixture():
    mixture, level, x, z = skewed(3), schedule(50)[12], *torch.randn(2, 6, 3).double()
    noisy = level.signal * mixture.covariances + level.noise * torch.eye(3).double()
    parts = MultivariateNormal(math.sqrt(level.signal) * mixture.means, noisy, validate_args=False)
    law = MixtureSameFamily(Categorical(mixture.weights), parts, validate_args=False)

    class Automatic(Score):
        def score(self, x, level):
            return torch.func.grad(lambda points: law.log_prob(points).sum())(x)

    close(mixture.log_density(x, level), law.log_prob(x))
    for closed in (mixture, Perturbed(mixture, 0.2, 3.0)):
        other = Automatic()
        if closed is not mixture:
            other.score = lambda x, level: Automatic().score(x, level) + 0.2 * torch.sin(3 * x)
        close(closed.score(x, level), other.score(x, level))
        close(closed.along(x, level, z), other.along(x, level, z))
        close(closed.trace_gradient(x, level), other.trace_gradient(x, level))


@pytest.mark.parametrize("dimensions", [1, 2])
def test_ode_inflates_a_standard_normal_by_a_known_factor(dimensions):
    levels, eye = schedule(200), torch.eye(dimensions).double()
    normal = Mixture(double([1]), 0 * eye[:1], eye[None])
    g = math.prod((1 - level.beta / 2) / math.sqrt(1 - level.beta) for level in levels[1:])
    c = g * math.sqrt(2 * dimensions * math.log(g) / (g**2 - 1))
    inside = (lambda r: 2 * norm.cdf(r)) if dimensions == 1 else (lambda r: -math.exp(-r * r / 2))
    assert total_variation("ode", normal, levels, normal) == pytest.approx(inside(c) - inside(c / g), rel=2e-3)


@pytest.mark.parametrize("sampler", ["ddpm", "ddpm_accelerated"])
def test_propagated_density_is_the_law_of_the_draws(sampler):
    levels, source = schedule(30), Perturbed(TARGET, 0.3, 2.0)
    x, density = propagated(sampler, source, levels, TARGET)
    cumulative = density.cumsum(0) * (x[1] - x[0])
    drawn = sample(sampler, source, levels, torch.randn(20000, 1).double())[:, 0].sort().values
    assert float(cumulative[-1]) == pytest.approx(1, abs=1e-9)
    assert (torch.searchsorted(drawn, x) / len(drawn) - cumulative).abs().max() < 0.012


def test_a_narrow_component_gets_a_finer_grid_and_a_needle_is_refused():
    narrow, levels = line([1, 1], [-1, 1], [0.08, 0.5]), schedule(40)
    coarse, fine = (total_variation("ddpm", narrow, levels, narrow, refine) for refine in (1, 2))
    assert coarse == pytest.approx(fine, rel=1e-3)
    with pytest.raises(InputError, match="Widen"):
        total_variation("ddpm", narrow, levels, line([1], [0], [1e-3]))


def test_score_error_has_its_stated_size_and_known_effect():
    levels, rough = schedule(800), Perturbed(TARGET, 0.1, 8.0)
    assert score_errors(rough, levels[::20], TARGET, 500) == pytest.approx((0.1 / 2**0.5, 1.6 / math.pi), rel=0.02)
    assert total_variation("ode", rough, levels, TARGET) == pytest.approx(0.997, abs=1e-3)
    assert total_variation("ddpm", rough, levels, TARGET) == pytest.approx(0.0118, abs=1e-4)


def test_a_folding_step_is_reported():
    with pytest.raises(NotInvertible):
        total_variation("ode", Perturbed(TARGET, 1.0, 50.0), schedule(50), TARGET)


def test_regression_targets_have_the_derivatives_as_their_means():
    mixture, level = skewed(2), schedule(50)[12]
    x, z, r = double([[0.3, -0.4]]), double([[0.7, 1.1]]), math.sqrt(level.noise)
    nodes, weights = map(double, np.polynomial.hermite_e.hermegauss(120))
    noise = torch.cartesian_prod(nodes, nodes)
    clean = mixture.log_density((x - r * noise) / math.sqrt(level.signal), level._replace(signal=1.0, noise=0.0))
    posterior = (clean + torch.outer(weights, weights).flatten().log()).softmax(0)[None]
    score = mixture.score(x, level)
    close(posterior @ noise, -r * score)
    close(posterior @ correction_target(noise, -r * score), -(r**3) * mixture.correction(x, level, score))
    close(posterior @ product_target(noise, -r * score, z), r**2 * mixture.along(x, level, z))


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("kind", [LearnedScore, RegressedScore])
@pytest.mark.parametrize("network", [partial(Mlp, (6,)), partial(UNet, (1, 3, 2))])
def test_an_untrained_network_samples_as_the_score_of_a_standard_normal(sampler, kind, network):
    normal, start = Mixture(double([1]), double([[0] * 6]), torch.eye(6).double()[None]), torch.randn(3, 6).double()
    drawn = []
    for source in (normal, kind(Denoiser(partial(network, 4, 2), regresses=True))):
        torch.manual_seed(1)
        drawn.append(sample(sampler, Perturbed(source, 0.1, 2.0), schedule(14, 1, 5), start))
    close(*drawn)


def test_slopes_of_a_power_law_and_of_its_bound():
    found = slopes("ddpm_accelerated", {steps: 3 * steps**-1.5 for steps in (100, 200, 400)}, 8, 1)
    assert found["slope_ddpm_accelerated"] == pytest.approx(-1.5)
    assert found["bound_slope_ddpm_accelerated"] == pytest.approx(-1)
    assert found["slope_in_h_ddpm_accelerated"] == pytest.approx(1.5 / (1 - math.log(1.301) / math.log(4)), rel=1e-3)


def test_fitted_gaussian_has_the_rows_moments_and_a_collapse_shows_in_coverage():
    rows = skewed(2).sample(1500)
    drawn = gaussian_like(rows, 8000, torch.Generator().manual_seed(0))
    torch.testing.assert_close(drawn.T.cov(), rows.T.cov(), atol=0.08, rtol=0.05)
    collapsed = distances(rows[:1].expand(50, -1), rows)
    assert collapsed["nearest"] < 1e-6
    assert collapsed["coverage"] > 3 * distances(rows[:50], rows)["coverage"]
