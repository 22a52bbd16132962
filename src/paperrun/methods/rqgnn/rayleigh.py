"""How smoothly each feature varies over each graph, under L = I - D^-1/2 A D^-1/2 with L_vv = 0 for isolated v.

Graphs come as one block-diagonal batch: `x` (N, F), `edge_index` (2, E) with both directions of every edge, and
`batch` (N,), the graph of each node.
"""

import torch
from torch import Tensor


def at_least_single(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))


def inverse_root_degree(edge_index: Tensor, like: Tensor) -> Tensor:
    """(N,): 1 / sqrt(d_v). The value for an isolated node is never used."""
    return edge_index[0].bincount(minlength=len(like)).clamp(min=1).to(like.dtype).rsqrt()


def sum_by_graph(values: Tensor, batch: Tensor, num_graphs: int) -> Tensor:
    return values.new_zeros(num_graphs, values.shape[1]).index_add_(0, batch, values)


def energy(x: Tensor, edge_index: Tensor, batch: Tensor, num_graphs: int) -> Tensor:
    """The energy, (B, F): e_f = x_f' L x_f = sum_(edges uv) (x_uf / sqrt(d_u) - x_vf / sqrt(d_v))^2."""
    x = at_least_single(x)
    scaled = x * inverse_root_degree(edge_index, x)[:, None]
    first, second = edge_index[:, edge_index[0] < edge_index[1]]
    steps = scaled.index_select(0, first) - scaled.index_select(0, second)
    return sum_by_graph(steps.square(), batch[first], num_graphs)


def quotient(x: Tensor, edge_index: Tensor, batch: Tensor, num_graphs: int) -> Tensor:
    """The Rayleigh quotient, (B, F): q_f = x_f' L x_f / x_f' x_f, in [0, 2], and 0 for a feature that is absent."""
    norms = sum_by_graph(at_least_single(x).square(), batch, num_graphs)
    return energy(x, edge_index, batch, num_graphs) / norms.where(norms > 0, 1)


def accumulated_energy(x: Tensor, edge_index: Tensor, thresholds: Tensor) -> Tensor:
    """The accumulated spectral energy of one graph, (T,): C(t) = sum over lambda_k <= t of |u_k' X|^2 / |X|^2.

    (lambda_k, u_k) are the eigenpairs of L. For a single feature, the integral of 1 - C from 0 to 2 is its quotient.
    """
    x = x.double()
    scale = inverse_root_degree(edge_index, x)
    laplacian = torch.diag((edge_index[0].bincount(minlength=len(x)) > 0).double())
    laplacian[edge_index[0], edge_index[1]] = -scale[edge_index[0]] * scale[edge_index[1]]
    eigenvalues, eigenvectors = torch.linalg.eigh(laplacian)
    weights = (eigenvectors.T @ x).square().sum(1)
    # Eigenvalues of exactly 0, 1 and 2 are common, and rounding must not decide their side.
    return (eigenvalues <= thresholds[:, None] + 1e-9).double() @ weights / weights.sum()
