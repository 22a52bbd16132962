"""Which graphs are copies of each other, however their nodes are numbered."""

from collections.abc import Iterable

import numpy as np
import torch

from paperrun.data.graphs.collection import Collection
from paperrun.data.splitting.hashing import hashed
from paperrun.data.splitting.holdout import Keys, content_keys
from paperrun.data.tables.columns import canonical

# Far enough to tell apart peptides that share every run of seven residues.
_ROUNDS = 12
# Odd, and larger than any degree.
_OWN_WEIGHT = 2**31 - 1


def graph_keys(collection: Collection, labels: Iterable[str], attributes: Iterable[str]) -> Keys:
    """(G,) Weisfeiler-Lehman digests over these features: c(v) <- hash(c(v), sum of c(u) over v's neighbours u).

    Copies always agree. So do the rare other graphs that message passing cannot tell apart, such as regular ones.
    """
    graphs = collection.graphs
    features = [np.zeros(graphs.num_nodes, np.int64)]
    for name in labels:
        label = collection.node_labels[name]
        features.append(content_keys(label.names)[label.codes.numpy()])
    columns = {canonical(name): values for name, values in collection.attributes.items()}
    features += [columns[canonical(name)].numpy() for name in attributes]
    colours = torch.from_numpy(hashed(*features))
    source, target = graphs.edge_index
    for _ in range(_ROUNDS):
        # The sum starts from a multiple of the node's own colour, which sets that apart from its neighbours'.
        around = (colours * _OWN_WEIGHT).index_add_(0, source, colours.index_select(0, target))
        colours = torch.from_numpy(hashed(around.numpy()))
    return colours.new_zeros(len(graphs)).index_add_(0, graphs.graph_of_node, colours).numpy()
