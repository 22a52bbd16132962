"""A score learned by denoising. With x = a x_0 + r W and a^2 + r^2 = 1, the score is -E[W | x] / r.

Each estimate is its value for N(0, I) data plus `a` times a network. It is then right at very high noise, which
this schedule reaches and training does not.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from paperrun.methods.diffusion.schedule import Level
from paperrun.methods.diffusion.scores import Score

# The range of ln(a^2 / r^2) in training. Conditioning on it, and not on t, lets one network serve every T.
LOWEST = -10.0
HIGHEST = 12.0


def _dot(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum(1, keepdim=True)


def correction_target(noise: Tensor, predicted: Tensor) -> Tensor:
    """With e = E[W | x], its mean given x is -r^3 (J s + grad tr J). It is r^3 w + (|e|^2 - 1) e, for the paper's w."""
    scaled_w = _dot(noise, noise) * (noise - predicted) - noise * _dot(noise, predicted)
    return scaled_w + (_dot(predicted, predicted) - 1) * predicted


def product_target(noise: Tensor, predicted: Tensor, z: Tensor) -> Tensor:
    """Its mean given x is r^2 J z. It is v - z - e e'z, for the paper's v."""
    return noise * _dot(noise, z) - z - predicted * _dot(predicted, z)


class Denoiser(nn.Module):
    """`make(inputs=n)` gives a network. With `regresses`, two more learn what the accelerated samplers need."""

    def __init__(self, make: Callable[..., nn.Module], *, regresses: bool) -> None:
        super().__init__()
        self.regresses = regresses
        self.noise_network = make(inputs=1)
        if regresses:
            self.correction_network = make(inputs=1)
            self.product_network = make(inputs=2)

    def _scaled(self, network: nn.Module, x: Tensor, log_snr: Tensor) -> Tensor:
        dtype = next(network.parameters()).dtype
        return log_snr.sigmoid().sqrt()[:, None] * network(x.to(dtype), log_snr.to(dtype)).to(x.dtype)

    def noise(self, x: Tensor, log_snr: Tensor) -> Tensor:
        """E[W | x] = r x + a network(x), (B, d). `log_snr` is (B,) or (1,)."""
        return _deviation(log_snr) * x + self._scaled(self.noise_network, x, log_snr)

    def correction(self, x: Tensor, log_snr: Tensor) -> Tensor:
        """-r^3 (J s + grad tr J), (B, d)."""
        return -(_deviation(log_snr) ** 3) * x + self._scaled(self.correction_network, x, log_snr)

    def product(self, x: Tensor, log_snr: Tensor, z: Tensor) -> Tensor:
        """r^2 J z, (B, d)."""
        return -_deviation(log_snr).square() * z + self._scaled(self.product_network, torch.cat([x, z], 1), log_snr)

    def losses(self, clean: Tensor) -> dict[str, Tensor]:
        """Denoising score matching, (B,): mean (noise(x) - W)^2 for each row of `clean` (B, d), at a random level."""
        log_snr = clean.new_empty(len(clean)).uniform_(LOWEST, HIGHEST)
        noise = torch.randn_like(clean)
        x = log_snr.sigmoid().sqrt()[:, None] * clean + _deviation(log_snr) * noise
        predicted = self.noise(x, log_snr)
        errors = {"denoising_loss": predicted - noise}
        if self.regresses:
            # Scaled by how the targets grow with d, so that these losses are of the first one's size.
            z = torch.randn_like(clean)
            fixed = predicted.detach()
            size = clean.shape[1] + 3
            errors["correction_loss"] = (self.correction(x, log_snr) - correction_target(noise, fixed)) / size
            errors["product_loss"] = (self.product(x, log_snr, z) - product_target(noise, fixed, z)) / math.sqrt(size)
        return {name: error.square().mean(1) for name, error in errors.items()}


def _deviation(log_snr: Tensor) -> Tensor:
    """r, (B, 1)."""
    return (-log_snr).sigmoid().sqrt()[:, None]


def _clamped(x: Tensor, level: Level) -> Tensor:
    return x.new_full((1,), min(level.log_snr, HIGHEST))


class LearnedScore(Score):
    """Below the levels of training it is the score of N(0, I), and above them that of the highest."""

    def __init__(self, denoiser: Denoiser) -> None:
        self.denoiser = denoiser

    def score(self, x: Tensor, level: Level) -> Tensor:
        if level.log_snr < LOWEST:
            return -x
        log_snr = _clamped(x, level)
        return -self.denoiser.noise(x, log_snr) / _deviation(log_snr)

    def along(self, x: Tensor, level: Level, z: Tensor) -> Tensor:
        return -z if level.log_snr < LOWEST else super().along(x, level, z)

    def trace_gradient(self, x: Tensor, level: Level) -> Tensor:
        return torch.zeros_like(x) if level.log_snr < LOWEST else super().trace_gradient(x, level)


class RegressedScore(LearnedScore):
    """The derivatives come from networks of their own, so a step costs two passes in any dimension."""

    def along(self, x: Tensor, level: Level, z: Tensor) -> Tensor:
        if level.log_snr < LOWEST:
            return -z
        log_snr = _clamped(x, level)
        return self.denoiser.product(x, log_snr, z) / _deviation(log_snr).square()

    def correction(self, x: Tensor, level: Level, score: Tensor) -> Tensor:
        if level.log_snr < LOWEST:
            return x
        log_snr = _clamped(x, level)
        return -self.denoiser.correction(x, log_snr) / _deviation(log_snr) ** 3

    def trace_gradient(self, x: Tensor, level: Level) -> Tensor:
        score = self.score(x, level)
        return self.correction(x, level, score) - self.along(x, level, score)

    def jacobian(self, x: Tensor, level: Level) -> Tensor:
        """That of the score itself, of which the theorems speak."""
        return LearnedScore(self.denoiser).jacobian(x, level)
