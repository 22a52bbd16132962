"""DP-SGD (Abadi et al. 2016) through opacus: Poisson batches, clipped gradients of single rows, and noise."""

import math
import warnings
from collections.abc import Callable
from functools import cache

import torch
from opacus import GradSampleModule
from opacus.accountants.utils import get_noise_multiplier
from opacus.optimizers import DPOptimizer
from torch import Tensor, nn
from torch.nn import functional

from paperrun.common.errors import InputError
from paperrun.common.seeding import derive_seed, generator
from paperrun.methods.chameleon.recipe import Recipe

# (positions among the model's rows, the generator for their augmentation) -> inputs and labels, on the device
Fetch = Callable[[Tensor, torch.Generator], tuple[Tensor, Tensor]]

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


def train_privately(network: nn.Module, recipe: Recipe, fetch: Fetch, size: int, batch_size: int, seed: int) -> None:
    """DP-SGD on `size` rows. With g_i the gradient of row i, and C the clip, a step follows

    (sum_i g_i min(1, C / |g_i|) + N(0, sigma^2 C^2 I)) / batch_size.
    """
    privacy = recipe.privacy
    device = next(network.parameters()).device
    draws = generator(seed, "batches")
    batch_size = min(batch_size, size)
    steps_per_epoch = math.ceil(size / batch_size)
    sample_rate = batch_size / size
    rows_at_once = max(1, _GRADIENT_VALUES_AT_ONCE // sum(weight.numel() for weight in network.parameters()))
    by_row = GradSampleModule(network, loss_reduction="sum")
    optimizer = DPOptimizer(
        recipe.optimizer_of(network.parameters()),
        noise_multiplier=noise_multiplier(privacy.epsilon, privacy.delta, sample_rate, recipe.epochs * steps_per_epoch),
        max_grad_norm=privacy.clip,
        expected_batch_size=batch_size,
        generator=torch.Generator(device).manual_seed(derive_seed(seed, "noise")),
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Full backward hook is firing")
        for step in range(recipe.epochs * steps_per_epoch):
            optimizer.param_groups[0]["lr"] = recipe.rate(step // steps_per_epoch)
            is_drawn = torch.rand(size, generator=draws, device=draws.device) < sample_rate
            # An empty batch still takes its step of noise: one row stands in, and counts for nothing.
            weight = int(is_drawn.any())
            chosen = is_drawn.nonzero()[:, 0] if weight else is_drawn.new_zeros(1, dtype=torch.long)
            x, y = fetch(chosen, draws)
            pieces = list(zip(x.split(rows_at_once), y.split(rows_at_once), strict=True))
            for number, (inputs, labels) in enumerate(pieces, 1):
                optimizer.zero_grad()
                (weight * functional.cross_entropy(by_row(inputs), labels, reduction="sum")).backward()
                optimizer.signal_skip_step(number < len(pieces))
                optimizer.step()
    by_row.to_standard_module()
