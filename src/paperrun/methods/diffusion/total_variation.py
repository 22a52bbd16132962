"""TV(q_1, p_1) between the target and a sampler's output, without sampling noise."""

import itertools
import math
from functools import partial

import numpy as np
import torch
from scipy.stats import norm, qmc
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.methods.diffusion.mixture import Mixture
from paperrun.methods.diffusion.samplers import Sampler, is_stochastic, step_mean, step_noise
from paperrun.methods.diffusion.schedule import Level
from paperrun.methods.diffusion.scores import Perturbed, Score, jacobian_of

_PADDING = 32
_HERMITE_NODES = 24
_MOST_POINTS = 4096


class NotInvertible(ArithmeticError):
    """A step folds space, so the output's density cannot be carried along single paths."""


def _log_normal(x: Tensor) -> Tensor:
    return -(x.square() + math.log(2 * math.pi)).sum(-1) / 2


def carried(sampler: Sampler, source: Score, levels: list[Level], start: Tensor) -> tuple[Tensor, Tensor]:
    """Y_1 (N, d) of an ODE sampler and ln p_1(Y_1), which is ln N(Y_T) - sum over t of ln det(dY_{t-1} / dY_t)."""
    y = start
    log_density = _log_normal(start)
    for level in levels[:0:-1]:
        y, jacobians = jacobian_of(partial(step_mean, sampler, source, level), y)
        # A determinant that is not positive leaves NaN or an infinity, which is looked for once at the end.
        log_density = log_density - (jacobians[:, 0, 0].log() if y.shape[1] == 1 else jacobians.logdet())
    if not log_density.isfinite().all():
        raise NotInvertible(f"a step of {sampler} at T={len(levels)} is not invertible")
    return y, log_density


def _gaussian_points(count: int, like: Tensor) -> tuple[Tensor, Tensor]:
    """Points and weights for an expectation under N(0, I): a grid in one dimension, else Sobol points."""
    if like.shape[1] == 1:
        points = like.new_tensor(np.linspace(-7, 7, count))[:, None]
        return points, _log_normal(points).softmax(0)
    uniform = qmc.Sobol(like.shape[1], seed=0).random_base2(math.ceil(math.log2(count)))
    return like.new_tensor(norm.ppf(uniform)), like.new_full((len(uniform),), 1 / len(uniform))


def _grid(target: Mixture, source: Score, refine: int) -> Tensor:
    """(n, 1), periodic. 384 points of [-9, 9), or more if the target or a score error is wider or finer."""
    if target.dimensions != 1:
        raise InputError("The density of a stochastic sampler can be propagated in one dimension only.")
    deviations = target.variances.sqrt()
    reach = max(9.0, float((target.means.abs() + 8 * deviations).max()))
    spacing = min(3 / 64, float(deviations.min()) / 4)
    if isinstance(source, Perturbed):
        spacing = min(spacing, 0.5 / source.frequency)
    count = 2 * math.ceil(reach / spacing)
    if count > _MOST_POINTS:
        raise InputError(
            f"Propagating this density takes a grid of {count:,} points, and the most is {_MOST_POINTS:,}. "
            "Widen the narrowest component, bring the means nearer to 0, or lower the error's frequency."
        )
    return target.means.new_tensor(np.linspace(-reach, reach, count * refine, endpoint=False))[:, None]


def propagated(
    sampler: Sampler, source: Score, levels: list[Level], target: Mixture, refine: int = 1
) -> tuple[Tensor, Tensor]:
    """Points and p_1 on them, both (n,), for a stochastic sampler in one dimension.

    Each step gives the next characteristic function, sum_j p(x_j) exp(-i k mu(x_j) - k^2 sd(x_j)^2 / 2) dx. A
    transition matrix would fail, as the last steps' deviations are far below any grid's spacing.
    """
    x = _grid(target, source, refine)
    count = len(x)
    spacing = float(x[1] - x[0])
    frequencies = 2 * math.pi * torch.fft.rfftfreq(count, spacing, dtype=x.dtype, device=x.device)
    half_squares = -frequencies.square() / 2
    density = _log_normal(x).exp()
    for level in levels[:0:-1]:
        angles = -frequencies[1] * (step_mean(sampler, source, level, x) - x[0])
        # The frequencies are multiples of the first, so a running product replaces the exponentials.
        terms = torch.polar(torch.ones_like(angles), angles).repeat(1, len(frequencies))
        terms[:, 0] = density
        terms = terms.cumprod_(1)
        variances = step_noise(sampler, source, level, x, torch.ones_like(x)).square()
        if sampler == "ddpm":
            spectrum = terms.sum(0) * (variances[0] * half_squares).exp()
        else:
            # Denormal numbers are slow, and e^-100 is as good as zero.
            torch.view_as_real(terms).mul_((variances * half_squares).clamp_(min=-100).exp_()[..., None])
            spectrum = terms.sum(0)
        density = torch.fft.irfft(spectrum, count)
    fine = x[0] + spacing / _PADDING * torch.arange(count * _PADDING, dtype=x.dtype, device=x.device)
    return fine, _PADDING * torch.fft.irfft(spectrum, count * _PADDING)


def total_variation(sampler: Sampler, source: Score, levels: list[Level], target: Mixture, refine: int = 1) -> float:
    """TV(q_1, p_1) = integral of |p_1 - q_1| / 2, or for an ODE sampler E max(0, 1 - q_1(Y_1) / p_1(Y_1)).

    `refine` multiplies the number of points, to check that they are enough.
    """
    if is_stochastic(sampler):
        x, density = propagated(sampler, source, levels, target, refine)
        return float((density - target.log_density(x[:, None], levels[0]).exp()).abs().sum() * (x[1] - x[0]) / 2)
    start, weights = _gaussian_points(2000 * refine + 1, target.means)
    y, log_density = carried(sampler, source, levels, start)
    return float(weights @ (-torch.expm1(target.log_density(y, levels[0]) - log_density)).clamp(min=0))


def path_bound(sampler: Sampler, source: Score, levels: list[Level], target: Mixture) -> float:
    """sqrt(KL / 2) between the true reverse chain and a stochastic sampler's, which is what the DDPM proof bounds.

    KL = KL(q_T || N) + sum over t of E KL(q(y | x_t) || p(y | x_t)), where q(y | x) is N(y; x / sqrt(1 - b), sigma^2)
    times the ratio q_{t-1}(y) / (sqrt(1 - b) q_t(x)).
    """
    x = _grid(target, source, 1)
    nodes, weights = map(x.new_tensor, np.polynomial.hermite_e.hermegauss(_HERMITE_NODES))
    log_last = target.log_density(x, levels[-1])
    divergence = log_last.exp() @ (log_last - _log_normal(x))
    for earlier, level in itertools.pairwise(levels):
        kept = math.sqrt(1 - level.beta)
        sigma = math.sqrt(level.beta / (1 - level.beta))
        y = x / kept + sigma * nodes
        log_joint = target.log_density(y.view(-1, 1), earlier).view_as(y) - math.log(kept)
        log_true = log_joint - target.log_density(x, level)[:, None] - nodes.square() / 2
        widening = step_noise(sampler, source, level, x, torch.ones_like(x)).abs() / sigma
        log_sampled = -((y - step_mean(sampler, source, level, x)) / (sigma * widening)).square() / 2 - widening.log()
        divergence += (log_joint.exp() * (log_true - log_sampled)).sum(0) @ weights / weights.sum()
    return math.sqrt(float(divergence * (x[1] - x[0])) / 2)


def score_errors(source: Score, levels: list[Level], target: Mixture, count: int) -> tuple[float, float]:
    """The theorems' e_s = sqrt(mean_t E |s' - s|^2) and e_J = mean_t E ||J' - J||, from `count` draws of each q_t."""
    squares, norms = [], []
    for level in levels:
        x = target.sample(count, level)
        squares.append((source.score(x, level) - target.score(x, level)).square().sum(1).mean())
        norms.append(torch.linalg.matrix_norm(source.jacobian(x, level) - target.jacobian(x, level), 2).mean())
    return float(torch.stack(squares).mean().sqrt()), float(torch.stack(norms).mean())
