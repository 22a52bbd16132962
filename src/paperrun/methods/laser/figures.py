"""A picture of a rewired graph."""

from itertools import islice
from pathlib import Path

import networkx as nx
import numpy as np
from matplotlib.collections import LineCollection
from numpy.typing import NDArray

from paperrun.common.plotting import COLORS, panels
from paperrun.methods.laser.adjacency import Edges, undirected

# More cannot be told apart.
_MAX_NODES = 160


def save_rewired(edges: Edges, added: dict[str, Edges], num_nodes: int, name: str, path: Path) -> None:
    """One panel for each set of added edges, over the input graph. Of a large or broken graph, one piece is drawn."""
    graph = nx.from_scipy_sparse_array(undirected(edges, num_nodes))
    root = min(max(nx.connected_components(graph), key=len))
    piece = graph.subgraph([root, *(node for _, node in islice(nx.bfs_edges(graph, root), _MAX_NODES - 1))])
    places = np.full((num_nodes, 2), np.nan)
    places[list(piece)] = _layout(piece)

    def lines(pairs: Edges, bend: float = 0) -> list[NDArray]:
        ends = places[np.unique(np.sort(pairs, axis=0), axis=1).T]
        ends = ends[np.isfinite(ends).all((1, 2))]
        along = np.linspace(0, 1, 12)[:, None]
        start = ends[:, :1]
        span = np.diff(ends, axis=1)
        return list(start + along * span + bend * along * (1 - along) * span[..., ::-1] * (1, -1))

    shown = "" if len(piece) == num_nodes else f", {len(piece)} of its {num_nodes:,} nodes"
    height = float(np.clip(4.6 * np.ptp(places[list(piece), 1]) / (np.ptp(places[list(piece), 0]) or 1), 1, 3.6))
    with panels(path, 1 + len(added), columns=1 if height < 2.2 else 3, size=(4.8, height + 0.4)) as axes:
        for axis in axes:
            axis.add_collection(LineCollection(lines(edges), colors="#555555", linewidths=1.0, zorder=2))
            axis.scatter(places[:, 0], places[:, 1], s=min(30, 800 / len(piece)), color="black", zorder=3)
            axis.set_aspect("equal")
            axis.set_axis_off()
        axes[0].set_title(f"Graph {name if len(name) <= 24 else name[:23] + '…'}{shown}")
        for number, (axis, (title, pairs)) in enumerate(zip(axes[1:], added.items(), strict=True)):
            # Straight edges would hide behind the chains that they span.
            arcs = lines(pairs, bend=0.6)
            color = COLORS[number % len(COLORS)]
            axis.add_collection(LineCollection(arcs, colors=color, linewidths=0.9, alpha=0.8, zorder=1))
            axis.set_title(title)


def _layout(graph: nx.Graph) -> NDArray:
    """(n, 2), with the long side across."""
    # A spectral start keeps chains from folding over; the jitter parts nodes that it puts on one spot.
    draws = np.random.default_rng(0)
    start = {node: place + draws.normal(0, 0.01, 2) for node, place in nx.spectral_layout(graph).items()}
    places = np.array(list(nx.kamada_kawai_layout(graph, pos=start).values()))
    places -= places.mean(0)
    return places @ np.linalg.svd(places)[2].T
