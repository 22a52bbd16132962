"""The membership neighbourhood (stage 2): the candidates that unpoisoned models treat as they treat the point."""

from typing import Literal

import torch
from torch import Tensor

Direction = Literal["point_first", "candidate_first"]
_PROBABILITY_FLOOR = 1e-7
DEVIATION_FLOOR = 1e-5


def logit_scale(probability: Tensor) -> Tensor:
    """phi = log(p + 1e-7) - log(1 - p + 1e-7), which is close to Gaussian over models."""
    return (probability + _PROBABILITY_FLOOR).log() - (1 - probability + _PROBABILITY_FLOOR).log()


def fit_gaussian(values: Tensor, is_used: Tensor) -> tuple[Tensor, Tensor]:
    """The mean and the unbiased deviation of the used values along the last dimension. One value has deviation 0."""
    count = is_used.sum(-1)
    mean = (values * is_used).sum(-1) / count
    return mean, (((values - mean[..., None]) * is_used).square().sum(-1) / (count - 1).clamp_min(1)).sqrt()


def gaussian_kl(mean_p: Tensor, std_p: Tensor, mean_q: Tensor, std_q: Tensor) -> Tensor:
    """KL(p || q) = log(s_q / s_p) + (s_p^2 + (m_p - m_q)^2) / (2 s_q^2) - 1/2"""
    return (std_q / std_p).log() + (std_p.square() + (mean_p - mean_q).square()) / (2 * std_q.square()) - 0.5


def neighbours(
    point_phi: Tensor,
    candidate_phi: Tensor,
    member: Tensor,
    threshold: float,
    direction: Direction = "point_first",
    limit: int | None = None,
) -> Tensor:
    """The membership neighbourhood, (points, candidates): True for the first `limit` candidates that pass

        KL(point_IN || candidate_IN) <= t_nb  and  KL(point_OUT || candidate_OUT) <= t_nb,

    for Gaussians fitted to phi over the point's IN and OUT models, and t_nb the `threshold`. `candidate_first` turns
    the KL round. `point_phi` and `member` are (points, models), and `candidate_phi` is (points, candidates, models).
    """
    is_kept = torch.ones_like(candidate_phi[..., 0], dtype=torch.bool)
    for side in (member[:, None], ~member[:, None]):
        fits = [fit_gaussian(phi, side) for phi in (point_phi[:, None], candidate_phi)]
        (mean_p, std_p), (mean_q, std_q) = fits if direction == "point_first" else fits[::-1]
        is_kept &= gaussian_kl(mean_p, std_p + DEVIATION_FLOOR, mean_q, std_q + DEVIATION_FLOOR) <= threshold
    return is_kept if limit is None else is_kept & (is_kept.cumsum(1) <= limit)
