"""A data set's rewiring, computed once for each setting."""

import dataclasses
import logging
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from paperrun.data.graphs import Graphs
from paperrun.data.sourcing.cache import processed
from paperrun.methods.laser.rewiring import Rewiring

log = logging.getLogger(__name__)

# Raise it whenever the same settings would give other edges.
_VERSION = 1


def cached_edges(rewiring: Rewiring, graphs: Graphs) -> tuple[Tensor, Tensor]:
    """`rewiring.added_edges` for all graphs. Of several processes that ask at once, one does the work."""

    def make(folder: Path) -> None:
        log.info("Rewiring %s graphs: %r", f"{len(graphs):,}", rewiring)
        index, kind = rewiring.added_edges(graphs.edge_index, graphs.node_ptr)
        np.save(folder / "index.npy", index.numpy().astype(np.min_scalar_type(graphs.num_nodes)))
        np.save(folder / "type.npy", kind.numpy().astype(np.min_scalar_type(rewiring.num_types)))

    key = [_VERSION, graphs.digest(), type(rewiring).__name__, dataclasses.asdict(rewiring)]
    folder = processed("rewiring", key, make)
    index, kind = (torch.from_numpy(np.load(folder / name).astype(np.int64)) for name in ("index.npy", "type.npy"))
    return index, kind
