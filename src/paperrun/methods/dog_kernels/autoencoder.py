"""Autoencoders whose code is one number. Several restarts train side by side, as such a code has poor local optima."""

import itertools
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class _Stack(nn.Module):
    """R perceptrons, from (R, B, inputs) to (R, B, outputs)."""

    def __init__(self, restarts: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.weights = nn.ParameterList()
        self.biases = nn.ParameterList()
        for inputs, outputs in itertools.pairwise(widths):
            for group, rows in ((self.weights, inputs), (self.biases, 1)):
                group.append(torch.empty(restarts, rows, outputs).uniform_(-(inputs**-0.5), inputs**-0.5))

    def forward(self, x: Tensor) -> Tensor:
        for number, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            x = torch.baddbmm(bias, F.leaky_relu(x) if number else x, weight)
        return x


class Autoencoders(nn.Module):
    """R restarts of x -> code = sigmoid(encoder(x)) -> tanh(decoder(code)), with LeakyReLU between layers.

    `best` is the restart with the least validation loss.
    """

    best: Tensor

    def __init__(self, size: int, widths: Sequence[int], restarts: int) -> None:
        super().__init__()
        self.restarts = restarts
        widths = [size**2 - 1, *widths, 1]
        self.encoder = _Stack(restarts, widths)
        self.decoder = _Stack(restarts, widths[::-1])
        self.register_buffer("best", torch.zeros((), dtype=torch.long))

    def decode(self, codes: Tensor) -> Tensor:
        """Codes (R, B, 1) to directions (R, B, k^2 - 1)."""
        return F.normalize(self.decoder(codes).tanh().to(codes.dtype), dim=2)

    def forward(self, vectors: Tensor) -> Tensor:
        """The loss, (B, R): 1 - cosine between each direction, (B, k^2 - 1), and its reconstruction."""
        codes = self.encoder(vectors.expand(self.restarts, -1, -1)).to(vectors.dtype).sigmoid()
        return 1 - (self.decode(codes) * vectors).sum(2).T

    def spectrum(self, count: int) -> Tensor:
        """The best one's directions at evenly spaced codes in [0, 1]."""
        like = self.decoder.biases[0]
        codes = torch.linspace(0, 1, count, dtype=like.dtype, device=like.device)
        return self.decode(codes[None, :, None].expand(self.restarts, -1, 1))[int(self.best)]
