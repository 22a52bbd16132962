"""Proximal policy optimisation (Schulman et al., 2017). Tensors are (B, T), and `mask` marks the real steps."""

import torch
from torch import Tensor


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    return torch.where(mask, values, 0).sum() / mask.sum()


def advantages(rewards: Tensor, values: Tensor, mask: Tensor, discount: float, trace: float) -> Tensor:
    """Generalised advantage estimation, (B, T): A_t = delta_t + discount trace A_{t+1}.

    delta_t = r_t + discount V_{t+1} - V_t, and V is 0 after the end.
    """
    values = torch.where(mask, values, 0)
    errors = torch.where(mask, rewards, 0) - values
    errors[:, :-1] += discount * values[:, 1:]
    for step in reversed(range(errors.shape[1] - 1)):
        errors[:, step] += discount * trace * errors[:, step + 1]
    return errors


def whitened(values: Tensor, mask: Tensor) -> Tensor:
    centred = torch.where(mask, values - masked_mean(values, mask), 0)
    return centred * (centred.square().sum() / (mask.sum() - 1).clamp(min=1) + 1e-8).rsqrt()


def policy_loss(log_probabilities: Tensor, old: Tensor, advantages: Tensor, mask: Tensor, clip: float) -> Tensor:
    """PPO's clipped surrogate: -mean min(q A, clip(q, 1 - clip, 1 + clip) A).

    q is the ratio of the new probability to the old.
    """
    ratio = torch.where(mask, log_probabilities - old, 0).exp()
    return -masked_mean(torch.minimum(ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages), mask)


def value_loss(values: Tensor, old: Tensor, returns: Tensor, mask: Tensor, clip: float | None) -> Tensor:
    """Half the squared error; with `clip`, the larger of it and that of values held within `clip` of the old."""
    errors = (values - returns).square()
    if clip is not None:
        errors = torch.maximum(errors, (values.clamp(old - clip, old + clip) - returns).square())
    return masked_mean(errors, mask) / 2
