"""What a rewiring does to one graph: over-squashing, locality and sparsity."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from paperrun.methods.laser.adjacency import Edges, undirected


def resistances(adjacency: sparse.csr_array) -> NDArray[np.float64]:
    """Effective resistances R_uv = L+_uu + L+_vv - 2 L+_uv, (n, n), infinite between components."""
    _, component = csgraph.connected_components(adjacency, directed=False)
    together = component[:, None] == component
    # Adding the projector on the Laplacian's null space makes it invertible, and cancels in the differences.
    inverse = np.linalg.inv(csgraph.laplacian(adjacency).toarray() + together / np.bincount(component)[component])
    diagonal = inverse.diagonal()
    return np.where(together, diagonal[:, None] + diagonal - 2 * inverse, np.inf)


def diagnose(edges: Edges, added: Edges, num_nodes: int, *, dense: bool = True) -> dict[str, float]:
    """Compares the graph of `edges` with its undirected union with `added`. All but the last need `dense` arrays.

    Sums run over the pairs that the input connects, so that joining two components cannot raise them. With R the
    total effective resistance, and D and D' the hop distances before and after:

    resistance, resistance_ratio                 R after, and R after / R before
    distance_change, distance_change_ratio       |D - D'|_F, and that over |D|_F
    added_distance_mean, added_distance_max      D over the added edges; absent if there are none
    added_per_node                               undirected edges
    """
    before = undirected(edges, num_nodes)
    after = undirected(np.concatenate([edges, added], axis=1), num_nodes)
    sparsity = {"added_per_node": (after.nnz - before.nnz) / 2 / num_nodes}
    if not dense:
        return sparsity
    hops, new_hops = (csgraph.shortest_path(graph, unweighted=True) for graph in (before, after))
    connected = np.isfinite(hops)
    total, new_total = (resistances(graph)[connected].sum() / 2 for graph in (before, after))
    change = np.linalg.norm(hops[connected] - new_hops[connected])
    facts = {
        "resistance": new_total,
        "resistance_ratio": new_total / total if before.nnz else 1,
        "distance_change": change,
        "distance_change_ratio": change / np.linalg.norm(hops[connected]) if before.nnz else 0,
    }
    spans = hops[connected & (new_hops == 1) & (hops > 1)]
    if len(spans):
        facts |= {"added_distance_mean": spans.mean(), "added_distance_max": spans.max()}
    return {name: float(value) for name, value in facts.items()} | sparsity
