"""MLPs of one shape as one network, in which each member has its own weights and its own batch."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


def _linear_layers(network: nn.Module) -> list[nn.Linear]:
    return [layer for layer in network.modules() if isinstance(layer, nn.Linear)]


class StackedMlps:
    """Of networks that alternate `nn.Linear` and ReLU. Weights are (members, in, out), and biases (members, 1, out)."""

    def __init__(self, networks: Sequence[nn.Module]) -> None:
        # For each depth, that layer of every member.
        self.layers = list(zip(*map(_linear_layers, networks), strict=True))
        self.weights = [nn.Parameter(torch.stack([layer.weight.T for layer in same])) for same in self.layers]
        self.biases = [nn.Parameter(torch.stack([layer.bias[None] for layer in same])) for same in self.layers]

    def loss(self, x: Tensor, y: Tensor) -> Tensor:
        """The sum of the members' mean cross-entropies, for x (members, B, ...) and y (members, B).

        A mean over the members would divide each one's learning rate by their number.
        """
        hidden = x.flatten(2)
        for weight, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            hidden = torch.baddbmm(bias, hidden, weight).relu_()
        logits = torch.baddbmm(self.biases[-1], hidden, self.weights[-1])
        # On CUDA its own sum is not deterministic.
        return nn.functional.cross_entropy(logits.mT, y, reduction="none").sum() / y.shape[1]

    @torch.no_grad()
    def copy_back(self) -> None:
        """Into the networks that it was made from, with the last gradients."""
        for same, weights, biases in zip(self.layers, self.weights, self.biases, strict=True):
            for member, layer in enumerate(same):
                layer.weight.copy_(weights[member].T)
                layer.bias.copy_(biases[member, 0])
                if weights.grad is not None and biases.grad is not None:
                    layer.weight.grad, layer.bias.grad = weights.grad[member].T, biases.grad[member, 0]
