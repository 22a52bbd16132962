"""The network that every rewiring shares, and the width at which it has a given number of parameters."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from paperrun.methods.laser.layers import LAYERS, Convolution, Snapshots


class _BatchNorm(nn.BatchNorm1d):
    def forward(self, features: Tensor) -> Tensor:
        if len(features) > 1:
            return super().forward(features)
        # A batch that is one single-node graph has no variance.
        return functional.batch_norm(features, self.running_mean, self.running_var, self.weight, self.bias)


class SnapshotNetwork(nn.Module):
    """A linear encoder, then `layers` times H' = ReLU(BN(sum_r Conv_r(H, E_r))). Returns node vectors, (N, width).

    `head` is for the caller to apply, after any pooling.
    """

    def __init__(
        self,
        *,
        features: int,
        outputs: int,
        width: int,
        layers: int,
        snapshots: int,
        convolution: Convolution = "gcn",
        head_layers: int = 1,
        residual: bool = False,
        l2_normalise: bool = False,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.width = width
        self.snapshots = snapshots
        self.residual = residual
        self.l2_normalise = l2_normalise
        self.encoder = nn.Linear(features, width, bias=False)
        self.layers = nn.ModuleList(LAYERS[convolution](width, snapshots) for _ in range(layers))
        self.norms = nn.ModuleList(_BatchNorm(width) for _ in range(layers))
        self.dropout = nn.Dropout(dropout)
        hidden = [part for _ in range(head_layers - 1) for part in (nn.Linear(width, width), nn.ReLU())]
        self.head = nn.Sequential(*hidden, nn.Linear(width, outputs))

    def forward(self, x: Tensor, edge_index: Tensor, edge_type: Tensor) -> Tensor:
        """x (N, features), edge_index (2, E) without loops, edge_type (E,) in 0..snapshots - 1."""
        snapshots = Snapshots(edge_index, edge_type, len(x), self.snapshots, self.encoder.weight.dtype)
        features = self.encoder(x)
        for layer, norm in zip(self.layers, self.norms, strict=True):
            update = self.dropout(norm(layer(features, snapshots)).relu_())
            if self.l2_normalise:
                update = functional.normalize(update, dim=1)
            features = features + update if self.residual else update
        return features

    @contextmanager
    def measuring_statistics(self) -> Iterator[None]:
        """Batch norm forgets its statistics, and takes their mean over the batches that pass meanwhile."""
        momenta = {norm: norm.momentum for norm in self.norms if isinstance(norm, _BatchNorm)}
        for norm in momenta:
            norm.train().reset_running_stats()
            norm.momentum = None
        try:
            yield
        finally:
            for norm, momentum in momenta.items():
                norm.train(self.training).momentum = momentum


def count_parameters(network: nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())


def matched_width(make: Callable[..., nn.Module], plain_width: int, snapshots: int) -> int:
    """The width at which make(width=, snapshots=) comes nearest in size to one snapshot at `plain_width`."""

    @cache
    def size(width: int, snapshots: int) -> int:
        with torch.device("meta"):
            return count_parameters(make(width=width, snapshots=snapshots))

    budget = size(plain_width, 1)
    widths = range(1, plain_width + 1)
    above = bisect_left(widths, budget, key=lambda width: size(width, snapshots))
    return min(widths[max(above - 1, 0) : above + 1], key=lambda width: abs(size(width, snapshots) - budget))
