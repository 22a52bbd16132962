"""One layer over L snapshots: H' = sum_r Conv_r(H, E_r), every Conv_r with weights of its own."""

from functools import cached_property
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import GATConv

Convolution = Literal["gcn", "gin", "gat", "sage"]


class _Sparse:
    """A matrix of `shape`, with `weights` at (`rows`, `columns`)."""

    def __init__(self, rows: Tensor, columns: Tensor, weights: Tensor, shape: tuple[int, int]) -> None:
        order = rows.int().argsort(stable=True)
        self.rows, self.columns, self.weights = (part.index_select(0, order) for part in (rows, columns, weights))
        self.row_starts = torch.searchsorted(self.rows, torch.arange(shape[0], device=rows.device))
        self.shape = shape

    @cached_property
    def transposed(self) -> "_Sparse":
        return _Sparse(self.columns, self.rows, self.weights, self.shape[::-1])


class _Product(torch.autograd.Function):
    """M H, which makes no copy per edge, and has a kernel for every device and precision.

    The gradient is M' G. That of `embedding_bag` itself sorts the entries again in every layer.
    """

    @staticmethod
    def forward(ctx: Any, matrix: _Sparse, features: Tensor) -> Tensor:
        ctx.matrix = matrix
        weights = matrix.weights.to(features.dtype)
        # Of detached features, `embedding_bag` keeps nothing for a backward pass.
        dense = features.detach().contiguous()
        return functional.embedding_bag(
            matrix.columns, dense, matrix.row_starts, mode="sum", per_sample_weights=weights
        )

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, _Product.apply(ctx.matrix.transposed, gradient)


class _Operator:
    """A sparse (N L, N) matrix, in which row v L + r gathers for node v in snapshot r."""

    def __init__(self, rows: Tensor, columns: Tensor, weights: Tensor, num_nodes: int, num_types: int) -> None:
        self.matrix = _Sparse(rows, columns, weights, (num_nodes * num_types, num_nodes))
        self.num_types = num_types

    def __call__(self, features: Tensor) -> Tensor:
        """The product with `features`: (N, F) to (N, L, F)."""
        return _Product.apply(self.matrix, features).unflatten(0, (-1, self.num_types))


class Snapshots:
    """The typed edges of a batch, normalised once for all layers. Messages go from edge_index[0] to edge_index[1]."""

    def __init__(
        self, edge_index: Tensor, edge_type: Tensor, num_nodes: int, num_types: int, dtype: torch.dtype = torch.float32
    ) -> None:
        self.edge_index = edge_index
        self.edge_type = edge_type
        self.num_nodes = num_nodes
        self.num_types = num_types
        self.dtype = dtype

    def _entries(self, *, with_loops: bool) -> tuple[Tensor, Tensor, Tensor]:
        """Rows, columns, and the in-degree of each of the N L rows."""
        size = self.num_nodes * self.num_types
        rows = self.edge_index[1] * self.num_types + self.edge_type
        columns = self.edge_index[0]
        if with_loops:
            loops = torch.arange(size, device=rows.device)
            rows, columns = torch.cat([rows, loops]), torch.cat([columns, loops // self.num_types])
        return rows, columns, torch.bincount(rows, minlength=size).to(self.dtype)

    @cached_property
    def normalized(self) -> _Operator:
        """D_r^-1/2 (A_r + I) D_r^-1/2, with in-degrees."""
        rows, columns, degrees = self._entries(with_loops=True)
        weights = (degrees[rows] * degrees[columns * self.num_types + rows % self.num_types]).rsqrt()
        return _Operator(rows, columns, weights, self.num_nodes, self.num_types)

    @cached_property
    def summed(self) -> _Operator:
        """A_r + I"""
        rows, columns, degrees = self._entries(with_loops=True)
        return _Operator(rows, columns, degrees.new_ones(len(rows)), self.num_nodes, self.num_types)

    @cached_property
    def averaged(self) -> _Operator:
        """D_r^-1 A_r"""
        rows, columns, degrees = self._entries(with_loops=False)
        return _Operator(rows, columns, 1 / degrees[rows], self.num_nodes, self.num_types)

    @cached_property
    def separate(self) -> list[Tensor]:
        """Each snapshot's edge_index, with a loop at every node."""
        rows, columns, _ = self._entries(with_loops=True)
        edge_index = torch.stack([columns, rows // self.num_types])
        return [edge_index[:, rows % self.num_types == kind] for kind in range(self.num_types)]


class SnapshotGCN(nn.Module):
    """sum_r D_r^-1/2 (A_r + I) D_r^-1/2 H W_r, as one sparse and one dense product."""

    def __init__(self, width: int, num_types: int) -> None:
        super().__init__()
        self.linear = nn.Linear(num_types * width, width)

    def forward(self, features: Tensor, snapshots: Snapshots) -> Tensor:
        return self.linear(snapshots.normalized(features).flatten(1))


class SnapshotSAGE(nn.Module):
    """H U + sum_r D_r^-1 A_r H W_r. The L weights on a node's own features add up to the one U."""

    def __init__(self, width: int, num_types: int) -> None:
        super().__init__()
        self.linear = nn.Linear(num_types * width, width)
        # Stored weights know U by this name.
        self.own = nn.Linear(width, width, bias=False)

    def forward(self, features: Tensor, snapshots: Snapshots) -> Tensor:
        return self.linear(snapshots.averaged(features).flatten(1)) + self.own(features)


class SnapshotGIN(nn.Module):
    """sum_r MLP_r((A_r + I) H), with two layers in each MLP."""

    def __init__(self, width: int, num_types: int) -> None:
        super().__init__()
        self.inner = nn.ModuleList(nn.Linear(width, width) for _ in range(num_types))
        self.outer = nn.Linear(num_types * width, width)

    def forward(self, features: Tensor, snapshots: Snapshots) -> Tensor:
        sums = snapshots.summed(features).unbind(1)
        return self.outer(torch.cat([inner(part) for inner, part in zip(self.inner, sums, strict=True)], 1).relu())


class SnapshotGAT(nn.Module):
    """sum_r GAT_r(H, E_r), with one head. Attention is normalised within each snapshot."""

    def __init__(self, width: int, num_types: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            GATConv(width, width, add_self_loops=False, bias=kind == 0) for kind in range(num_types)
        )

    def forward(self, features: Tensor, snapshots: Snapshots) -> Tensor:
        parts = [conv(features, edges) for conv, edges in zip(self.convolutions, snapshots.separate, strict=True)]
        return sum(parts[1:], start=parts[0])


LAYERS = {"gcn": SnapshotGCN, "gin": SnapshotGIN, "gat": SnapshotGAT, "sage": SnapshotSAGE}
