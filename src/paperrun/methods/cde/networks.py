"""The critics, the behaviour model and the policy: two hidden ReLU layers each."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from safetensors.torch import load_file
from torch import Tensor, nn

_MARGIN = 1e-6
_LARGEST_MEAN = 7.24


def _small(layer: nn.Linear, reach: float) -> nn.Linear:
    for weight in layer.parameters():
        nn.init.uniform_(weight, -reach, reach)
    return layer


def unsquashed(actions: Tensor) -> Tensor:
    # A third of a maze's actions are exactly 1 or -1.
    return actions.clamp(-1 + _MARGIN, 1 - _MARGIN).atanh()


def log_squash(actions: Tensor) -> Tensor:
    """ln |da / du| for a = tanh u, (B,)."""
    return (1 - actions.square() + _MARGIN).log().sum(-1)


class Gaussian(NamedTuple):
    mean: Tensor
    log_std: Tensor

    def log_density(self, u: Tensor) -> Tensor:
        return self.log_density_of_noise((u - self.mean) * (-self.log_std).exp())

    def log_density_of_noise(self, noise: Tensor) -> Tensor:
        return -(noise.square() / 2 + self.log_std).sum(-1) - noise.shape[-1] * math.log(2 * math.pi) / 2


class GaussianMixture(NamedTuple):
    """Log weights (B, C), and components of (B, C, k)."""

    log_weights: Tensor
    components: Gaussian

    def log_density(self, u: Tensor) -> Tensor:
        """Of (..., B, k)."""
        return (self.log_weights + self.components.log_density(u[..., None, :])).logsumexp(-1)

    def fixed(self, rows: int) -> "GaussianMixture":
        """The first `rows`, without gradients."""
        return GaussianMixture(
            self.log_weights[:rows].detach(), Gaussian(*(part[:rows].detach() for part in self.components))
        )


class _Trunk(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.hidden1 = nn.Linear(inputs, width)
        self.hidden2 = nn.Linear(width, width)

    def features(self, x: Tensor) -> Tensor:
        return self.hidden2(self.hidden1(x).relu_()).relu_()


def _head(layer: nn.Linear, features: Tensor) -> Tensor:
    """Under autocast the losses stay in the weights' precision: they divide by alpha, which can be 0.001."""
    return layer(features).to(layer.weight.dtype)


class Critic(_Trunk):
    """V(s) or E(s, a): from (..., inputs) to (...)."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__(inputs, width)
        self.out = _small(nn.Linear(width, 1), 3e-3)

    def forward(self, x: Tensor) -> Tensor:
        return _head(self.out, self.features(x))[..., 0]

    def frozen(self, x: Tensor) -> Tensor:
        """The same values, with a gradient for `x` alone."""
        weights = {name: weight.detach() for name, weight in self.named_parameters()}
        return torch.func.functional_call(self, weights, x)


class Behaviour(_Trunk):
    """beta(u | s): the density of the data's actions before the tanh, as a mixture of Gaussians."""

    def __init__(self, states: int, actions: int, width: int, components: int) -> None:
        super().__init__(states, width)
        self.mean = nn.Linear(width, components * actions)
        self.logits = nn.Linear(width, components)
        self.log_std = _small(nn.Linear(width, components * actions), 1e-3)

    def forward(self, states: Tensor) -> GaussianMixture:
        features = self.features(states)
        logits = _head(self.logits, features)
        mean, log_std = (_head(layer, features).view(*logits.shape, -1) for layer in (self.mean, self.log_std))
        return GaussianMixture(logits.log_softmax(1), Gaussian(mean, log_std.clamp(-5, 2)))


class Policy(_Trunk):
    """A Gaussian, squashed by a tanh unless told otherwise. It keeps the data's units, so that it can act alone."""

    shift: Tensor
    scale: Tensor
    low: Tensor
    high: Tensor
    is_squashed: Tensor

    def __init__(self, states: int, actions: int, width: int, *, squash: bool = True) -> None:
        super().__init__(states, width)
        self.mean = nn.Linear(width, actions)
        self.log_std = _small(nn.Linear(width, actions), 1e-3)
        self.squash = squash
        self.register_buffer("shift", torch.zeros(states))
        self.register_buffer("scale", torch.ones(states))
        self.register_buffer("is_squashed", torch.tensor(squash))
        self.register_buffer("low", -torch.ones(actions))
        self.register_buffer("high", torch.ones(actions))

    def standardised(self, observations: Tensor) -> Tensor:
        return (observations - self.shift) / self.scale

    def forward(self, states: Tensor) -> Gaussian:
        features = self.features(states)
        mean, log_std = _head(self.mean, features), _head(self.log_std, features)
        return Gaussian(mean.clamp(-_LARGEST_MEAN, _LARGEST_MEAN), log_std.clamp(-5, 2))

    def log_likelihood(self, gaussian: Gaussian, actions: Tensor) -> Tensor:
        """ln pi(a | s), (B,), for actions (B, k). With a = tanh u, it is ln N(u) - ln |da / du|."""
        if self.squash:
            return gaussian.log_density(unsquashed(actions)) - log_squash(actions)
        return gaussian.log_density(actions)

    @torch.no_grad()
    def act(self, observations: ArrayLike) -> NDArray:
        """The actions at the mean, (..., k), for observations (..., d). Both are in the environment's own units."""
        mean = self(self.standardised(self.shift.new_tensor(np.asarray(observations)))).mean
        unit = mean.tanh() if self.squash else mean.clamp(-1, 1)
        return (self.low + (unit + 1) / 2 * (self.high - self.low)).cpu().numpy()


def load_policy(path: str | Path) -> Policy:
    """From a run's `artifacts/policy.safetensors`."""
    weights = load_file(path)
    width, states = weights["hidden1.weight"].shape
    policy = Policy(states, len(weights["low"]), width, squash=bool(weights["is_squashed"]))
    policy.load_state_dict(weights)
    return policy.eval()
