"""A bank of Chebyshev filters that share one recursion."""

import math
import warnings

import torch
from torch import Tensor, nn

from paperrun.common.precision import full_precision
from paperrun.methods.rqgnn.rayleigh import at_least_single, inverse_root_degree


def shift_operator(edge_index: Tensor, like: Tensor) -> Tensor:
    """S = L - I = -D^-1/2 A D^-1/2, sparse (N, N): the Laplacian moved to [-1, 1], taking lambda_max as 2."""
    size = len(like)
    keys = edge_index[0] * size + edge_index[1]
    row, column = edge_index[:, keys.argsort()] if (keys.diff() < 0).any() else edge_index
    scale = inverse_root_degree(edge_index, like)
    starts = nn.functional.pad(row.bincount(minlength=size).cumsum(0), (1, 0))
    values = -scale.index_select(0, row) * scale.index_select(0, column)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        return torch.sparse_csr_tensor(
            starts.int(), column.int(), values, (size, size), device=like.device, check_invariants=False
        )


def chebyshev_basis(z: Tensor, edge_index: Tensor, terms: int) -> Tensor:
    """The Chebyshev recursion T_0 = Z, T_1 = S Z, T_k = 2 S T_(k-1) - T_(k-2): (N, F) to (terms, N, F).

    In single precision at least, as a recursion adds up its rounding errors.
    """
    basis = [at_least_single(z)]
    with full_precision(z):
        shift = shift_operator(edge_index, basis[0])
        for k in range(1, terms):
            shifted = shift @ basis[-1]
            basis.append(shifted if k == 1 else 2 * shifted - basis[-2])
        return torch.stack(basis)


class ChebyshevWavelets(nn.Module):
    """mix([Y_1 .. Y_J]) with Y_j = sum_k T_k Theta_jk' + b_j, where `theta` is (J, K, F out, F in).

    Nothing lies between the filters and the linear `mix`, so their weights are multiplied first: the nodes then
    meet one matrix per term, however many filters there are.
    """

    def __init__(self, features: int, hidden: int, *, filters: int, terms: int, trainable: bool = True) -> None:
        super().__init__()
        glorot = math.sqrt(3 / features)
        self.theta = nn.Parameter(torch.empty(filters, terms, features, features).uniform_(-glorot, glorot), trainable)
        self.bias = nn.Parameter(torch.zeros(filters, features), trainable)
        self.mix = nn.Linear(filters * features, hidden)

    def forward(self, z: Tensor, edge_index: Tensor) -> Tensor:
        """(N, F) to (N, hidden). `edge_index` has both directions of every edge."""
        weights = torch.einsum("djo,jkoi->kid", self.mix.weight.unflatten(1, self.bias.shape), self.theta)
        basis = chebyshev_basis(z, edge_index, len(weights))
        return torch.addbmm(self.mix(self.bias.flatten()), basis, weights)
