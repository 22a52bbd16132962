"""RQGNN itself: wavelet features pooled under the Rayleigh vector, beside that vector's own embedding."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from paperrun.methods.rqgnn.rayleigh import at_least_single, energy, quotient, sum_by_graph
from paperrun.methods.rqgnn.wavelets import ChebyshevWavelets

# energy: x'Lx of the input. quotient: x'Lx / x'x of the input. learned: the quotient of the learned features.
RayleighVector = Literal["energy", "quotient", "learned"]
Pooling = Literal["rq", "mean", "none"]
FIXED_VECTORS = {"energy": energy, "quotient": quotient}


def _two_layers(inputs: int, outputs: int, between: nn.Module) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, outputs), between, nn.Linear(outputs, outputs), nn.LeakyReLU())


class RayleighNetwork(nn.Module):
    """logits = out(dropout(norm([sum_v (H_v . query(r)) H_v, explicit(r)]))), with H the wavelet features of encode(X).

    An ablation has no weights for the parts that it leaves out. `pooling="none"` leaves out H.
    """

    def __init__(
        self,
        features: int,
        *,
        hidden: int = 64,
        filters: int = 4,
        terms: int = 6,
        dropout: float = 0.4,
        rq: RayleighVector = "energy",
        pooling: Pooling = "rq",
        explicit_branch: bool = True,
        train_filters: bool = True,
    ) -> None:
        super().__init__()
        has_wavelets = pooling != "none"
        if not (has_wavelets or explicit_branch):
            raise ValueError("Without pooling and the explicit branch, nothing is left.")
        self.rq = rq
        self.encode = _two_layers(features, features, nn.LeakyReLU()) if has_wavelets or rq == "learned" else None
        self.wavelets = None
        if has_wavelets:
            self.wavelets = ChebyshevWavelets(features, hidden, filters=filters, terms=terms, trainable=train_filters)
            self.mix = nn.Linear(hidden, hidden)
        self.query = _two_layers(features, hidden, nn.LeakyReLU()) if pooling == "rq" else None
        self.explicit = _two_layers(features, hidden, nn.Identity()) if explicit_branch else None
        width = hidden * (has_wavelets + explicit_branch)
        self.norm = nn.BatchNorm1d(width)
        self.dropout = nn.Dropout(dropout)
        self.out = nn.Linear(width, 2)

    def forward(self, x: Tensor, edge_index: Tensor, batch: Tensor, num_graphs: int, r: Tensor | None = None) -> Tensor:
        """Logits (B, 2). `r` (B, F) is the energy or quotient of `x`, if it was computed beforehand."""
        z = x if self.encode is None else self.encode(x)
        if self.rq == "learned":
            r = quotient(z, edge_index, batch, num_graphs)
        elif r is None:
            r = FIXED_VECTORS[self.rq](x, edge_index, batch, num_graphs)

        parts = []
        if self.wavelets is not None:
            # The pooled sum is quadratic in H and grows with the graph, which half precision cannot hold.
            h = at_least_single(leaky_relu(self.mix(leaky_relu(self.wavelets(z, edge_index)))))
            if self.query is None:
                parts.append(sum_by_graph(h, batch, num_graphs) / batch.bincount(minlength=num_graphs)[:, None])
            else:
                scores = (h * self.query(r).index_select(0, batch)).sum(1, keepdim=True)
                parts.append(sum_by_graph(scores * h, batch, num_graphs))
        if self.explicit is not None:
            parts.append(at_least_single(self.explicit(r)))
        return self.out(self.dropout(self.norm(torch.cat(parts, 1))))
