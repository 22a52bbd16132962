"""DP-SGD (Abadi et al. 2016) through opacus: Poisson batches, clipped gradients of single rows, and noise."""

import math
import warnings
from functools import cache
from typing import TYPE_CHECKING

import torch
from opacus import GradSampleModule
from opacus.accountants.utils import get_noise_multiplier
from opacus.optimizers import DPOptimizer
from torch import nn
from torch.nn import functional

from paperrun.common.errors import InputError
from paperrun.common.seeding import derive_seed, generator

if TYPE_CHECKING:
    from paperrun.methods.chameleon.training import Member, Training

# Each row has a gradient of its own, so a batch is worked through in pieces of at most this many numbers.
_GRADIENT_VALUES_AT_ONCE = 2**28


@cache
def noise_multiplier(epsilon: float, delta: float, sample_rate: float, steps: int) -> float:
    """By the Renyi accountant."""
    try:
        # While it brackets the answer, it warns of bounds that it then discards.
        with warnings.catch_warnings(action="ignore"):
            return get_noise_multiplier(
                target_epsilon=epsilon, target_delta=delta, sample_rate=sample_rate, steps=steps
            )
    except ValueError as error:
        raise InputError(
            f"No noise reaches method.privacy.epsilon={epsilon:g} at delta={delta:g}. Raise it."
        ) from error


def train_privately(training: "Training", network: nn.Module, member: "Member") -> None:
    recipe, privacy, device = training.recipe, training.recipe.privacy, training.x.device
    size, draws = len(member.rows), generator(member.seed, "batches")
    batch_size = min(training.batch_size, size)
    steps_per_epoch, sample_rate = math.ceil(size / batch_size), batch_size / size
    rows_at_once = max(1, _GRADIENT_VALUES_AT_ONCE // sum(weight.numel() for weight in network.parameters()))
    by_row = GradSampleModule(network, loss_reduction="sum")
    optimizer = DPOptimizer(
        recipe.optimizer_of(network.parameters()),
        noise_multiplier=noise_multiplier(privacy.epsilon, privacy.delta, sample_rate, recipe.epochs * steps_per_epoch),
        max_grad_norm=privacy.clip,
        expected_batch_size=batch_size,
        generator=torch.Generator(device).manual_seed(derive_seed(member.seed, "noise")),
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Full backward hook is firing")
        for step in range(recipe.epochs * steps_per_epoch):
            optimizer.param_groups[0]["lr"] = recipe.rate(step // steps_per_epoch)
            is_drawn = torch.rand(size, generator=draws, device=draws.device) < sample_rate
            # An empty batch still takes its step of noise: one row stands in, and counts for nothing.
            weight, chosen = (1, is_drawn.nonzero()[:, 0]) if is_drawn.any() else (0, member.rows.new_zeros(1))
            x = training.inputs(member.rows[chosen].to(device)[None], [draws])[0]
            pieces = list(zip(x.split(rows_at_once), member.labels[chosen].to(device).split(rows_at_once), strict=True))
            for number, (inputs, labels) in enumerate(pieces, 1):
                (weight * functional.cross_entropy(by_row(inputs), labels, reduction="sum")).backward()
                optimizer.signal_skip_step(number < len(pieces))
                optimizer.step()
                optimizer.zero_grad()
    by_row.to_standard_module()
