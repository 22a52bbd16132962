"""The paper's observation, measured on the training graphs: do the classes differ in their spectral energy?"""

from dataclasses import dataclass

import torch
from torch import Tensor

from paperrun.common.seeding import generator
from paperrun.data.graphs import GraphData
from paperrun.methods.rqgnn.rayleigh import accumulated_energy, quotient, sum_by_graph

BINS = 10
THRESHOLDS = torch.linspace(0, 2, 101, dtype=torch.float64)
# Each curve costs a dense eigendecomposition.
_MOST_CURVES = 200
_MOST_NODES = 500
_CHUNK = 1024
_HALVINGS = 20


@dataclass(frozen=True)
class QuotientHistograms:
    """Of the quotients of every feature that a graph has. Distances are total variation, from 0 to 1."""

    edges: Tensor
    # (2, BINS): each class's shares.
    shares: Tensor
    between: float
    # For each class, between two random halves of its graphs: what chance alone gives.
    within: list[float]


def _distance(first: Tensor, second: Tensor) -> float:
    """Between the pooled histograms of two sets of graphs, each given as counts (G, BINS)."""
    return float((first.sum(0) / first.sum() - second.sum(0) / second.sum()).abs().sum() / 2)


def quotient_histograms(q: Tensor, is_present: Tensor, y: Tensor) -> QuotientHistograms:
    """`q` and `is_present` are (G, F), and `y` is (G,)."""
    values = q[is_present] if is_present.any() else q
    edges = torch.linspace(float(values.min()), max(float(values.max()), float(values.min()) + 1e-3), BINS + 1)
    bins = torch.bucketize(q, edges[1:-1].to(q.dtype), right=True)
    counts = torch.zeros(len(q), BINS).scatter_add_(1, bins, is_present.float())
    classes = [counts[y == label] for label in (0, 1)]
    draw = generator("halves")

    def between_halves(rows: Tensor) -> float:
        shuffled = rows[torch.randperm(len(rows), generator=draw)]
        return _distance(shuffled[::2], shuffled[1::2])

    within = [sum(between_halves(rows) for _ in range(_HALVINGS)) / _HALVINGS for rows in classes]
    shares = torch.stack([rows.sum(0) / rows.sum() for rows in classes])
    return QuotientHistograms(edges, shares, _distance(*classes), within)


def training_histograms(data: GraphData) -> QuotientHistograms:
    columns = []
    for numbers in data.splits["train"].split(_CHUNK):
        batch = data.batch(numbers)
        q = quotient(batch["x"], batch["edge_index"], batch["batch"], len(numbers))
        columns.append((q, sum_by_graph(batch["x"].square(), batch["batch"], len(numbers)) > 0, batch["y"]))
    return quotient_histograms(*map(torch.cat, zip(*columns, strict=True)))


def training_curves(data: GraphData, label: int) -> Tensor:
    """(graphs, THRESHOLDS): the accumulated energy of a random sample of one class's graphs."""
    numbers = data.splits["train"]
    is_small = data.graphs.node_ptr.diff()[numbers] <= _MOST_NODES
    numbers = numbers[is_small & (data.graphs.per_graph["y"][numbers] == label)]
    sample = numbers[torch.randperm(len(numbers), generator=generator("curves"))[:_MOST_CURVES]]
    graphs = (data.batch(number[None]) for number in sample)
    curves = [accumulated_energy(g["x"], g["edge_index"], THRESHOLDS) for g in graphs if g["x"].any()]
    return torch.stack(curves) if curves else THRESHOLDS.new_empty(0, len(THRESHOLDS))
