"""Rewiring at L = 3 and rho = 0.5 is compared with NetworkX code that searches and counts walks from each node.

The graphs are synthetic, with 150 nodes. A layer is compared with one GCNConv for each snapshot.
"""

import random
from collections import Counter

import networkx as nx
import numpy as np
import psutil
import torch
from torch_geometric.nn import GCNConv

from benchmarks.measure import DEVICE, aim, extra_memory_mb, median_seconds, show
from paperrun.methods.laser import Laser
from paperrun.methods.laser.layers import SnapshotGCN, Snapshots

LASER = Laser(snapshots=3, rho=0.5)


def peptide_like(draws: random.Random, size: int = 150) -> nx.Graph:
    """A backbone with side chains, a fifth of which end in a ring."""
    graph, end = nx.empty_graph(1), 0
    while len(graph) < size:
        start = len(graph)
        nx.add_path(graph, [end, start, start + 1, start + 2])
        graph.add_edge(start + 2, start + 3)
        nx.add_path(graph, [start + 1, *range(start + 4, start + 4 + draws.randint(1, 4))])
        if draws.random() < 0.2:
            nx.add_cycle(graph, range(len(graph) - 1, len(graph) + 5))
        end = start + 2
    return graph


def per_node(graph: nx.Graph, *, dense: bool) -> list[tuple[int, int, int]]:
    """A breadth-first search from each node. Walks are counted from it too, or read from a dense matrix power."""
    if dense:
        power = np.linalg.matrix_power(nx.to_numpy_array(graph) + np.eye(len(graph)), LASER.walk_length)
    around = {node: [node, *graph[node]] for node in graph}
    edges = []
    for node in graph:
        if dense:
            walks = power[node]
        else:
            walks = {node: 1}
            for _ in range(LASER.walk_length):
                walks, earlier = {}, walks
                for end, count in earlier.items():
                    for other in around[end]:
                        walks[other] = walks.get(other, 0) + count
        distances = nx.single_source_shortest_path_length(graph, node, cutoff=LASER.snapshots)
        for radius in range(2, LASER.snapshots + 1):
            orbit = sorted((walks[u], random.random(), u) for u, hops in distances.items() if hops == radius)
            edges += [(u, node, radius - 1) for *_, u in orbit[: max(1, round(LASER.rho * len(orbit)))]]
    return edges


def joined(graphs: list[nx.Graph]) -> tuple[torch.Tensor, torch.Tensor]:
    ptr = torch.tensor([0, *map(len, graphs)]).cumsum(0)
    return torch.cat([torch.tensor(list(g.edges)).T + start for g, start in zip(graphs, ptr, strict=False)], 1), ptr


def compare_rewiring(graphs: list[nx.Graph]) -> None:
    edges, ptr = joined(graphs)
    expected = Counter(kind for graph in graphs for *_, kind in per_node(graph, dense=True))
    assert Counter(LASER.added_edges(edges, ptr)[1].tolist()) == expected
    rivals = {
        "paperrun": lambda: LASER.added_edges(edges, ptr),
        "NetworkX, per node": lambda: [per_node(graph, dense=False) for graph in graphs],
        "the same, with walks from a dense n x n power": lambda: [per_node(graph, dense=True) for graph in graphs],
    }
    seconds = median_seconds(rivals, 3)
    for peer in list(rivals)[1:]:
        aim("rewiring, against NetworkX", seconds[peer] / seconds["paperrun"], 10)
    rows = [[name, f"{taken:.3f}", f"{taken / seconds['paperrun']:.1f}x"] for name, taken in seconds.items()]
    show(f"Rewiring {len(graphs)} peptide-like graphs", ["version", "seconds", "over ours"], rows)


def compare_layers(graphs: list[nx.Graph], width: int) -> list[str]:
    """Five layers, forward and backward, normalising included."""
    edges, ptr = joined(graphs)
    added, kinds = LASER.added_edges(edges, ptr)
    separate = [
        part.to(DEVICE) for part in (torch.cat([edges, edges.flip(0)], 1), *(added[:, kinds == k] for k in (1, 2)))
    ]
    edge_index = torch.cat(separate, 1)
    edge_type = torch.cat([torch.full_like(part[0], kind) for kind, part in enumerate(separate)])
    x = torch.randn(int(ptr[-1]), width, device=DEVICE, requires_grad=True)
    ours = [SnapshotGCN(width, 3).to(DEVICE) for _ in range(5)]
    theirs = [[GCNConv(width, width).to(DEVICE) for _ in separate] for _ in range(5)]

    def fused() -> None:
        features, snapshots = x, Snapshots(edge_index, edge_type, len(x), 3)
        for layer in ours:
            features = layer(features, snapshots)
        features.square().mean().backward()

    def plain() -> None:
        features = x
        for layer in theirs:
            features = sum(conv(features, part) for conv, part in zip(layer, separate, strict=True))
        features.square().mean().backward()

    fused(), plain()
    seconds = median_seconds({"ours": fused, "theirs": plain}, 5)
    return [str(width), *(f"{1000 * s:.0f}" for s in seconds.values()), f"{seconds['theirs'] / seconds['ours']:.1f}x"]


def large_graph(name: str, graph: nx.Graph) -> list[str]:
    edges, ptr = joined([graph])
    graph.clear()
    before, found = psutil.Process().memory_info().rss / 1e6, {}

    def work() -> None:
        found.update(median_seconds({"seconds": lambda: found.update(added=len(LASER.added_edges(edges, ptr)[1]))}, 1))

    extra = extra_memory_mb(work, on_host=True)
    aim("the peak for 100,000 nodes", before + extra, 2000, " MB", is_upper=True)
    return [name, f"{edges.shape[1]:,}", f"{found['added']:,}", f"{found['seconds']:.1f}", f"{before + extra:,.0f}"]


if __name__ == "__main__":
    molecules = [peptide_like(random.Random(seed)) for seed in range(300)]
    compare_rewiring(molecules)
    header = ["width", "ours, ms", "GCNConv per snapshot, ms", "speed"]
    show("Five layers on 32 graphs", header, [compare_layers(molecules[:32], width) for width in (32, 174)])
    large = [
        large_graph("small world", nx.watts_strogatz_graph(100_000, 6, 0.05, seed=0)),
        large_graph("random", nx.gnm_random_graph(100_000, 150_000, seed=0)),
    ]
    show("One graph of 100,000 nodes", ["graph", "edges", "added", "seconds", "the process's peak MB"], large)
