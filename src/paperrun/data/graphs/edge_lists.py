"""A user's graphs as tables of edges, nodes and graphs."""

import logging
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.data.graphs.collection import NODE_TYPE, Collection, NodeLabel
from paperrun.data.graphs.container import Graphs
from paperrun.data.graphs.tables import ColumnNames, Targets, labelled_fields
from paperrun.data.splitting.holdout import Holdout
from paperrun.data.splitting.splits import UNASSIGNED
from paperrun.data.splitting.stated import splits_of_names
from paperrun.data.tables import Column, InputFile, stream_rows
from paperrun.data.tables.columns import canonical
from paperrun.data.tables.labels import encode
from paperrun.data.tables.whole import Table

log = logging.getLogger(__name__)

_LIKE_A_NUMBER = re.compile(r"[+\-−]?[0-9.,' ]*[0-9]([eE][+-]?[0-9]+)?")


def edge_tables(files: Sequence[InputFile]) -> dict[str, list[InputFile]]:
    """The files whose names have the word edges, nodes or graphs."""
    found: dict[str, list[InputFile]] = {}
    for file in files:
        words = re.findall("[a-z]+", PurePosixPath(file.name).name.lower())
        if role := next((role for role in ("edges", "nodes", "graphs") if role in words), None):
            found.setdefault(role, []).append(file)
    return found


def _with_splits(files: list[InputFile], holdout: Holdout | None) -> list[tuple[InputFile, int]]:
    stated = splits_of_names([file.name for file in files], holdout).tolist() if holdout else [UNASSIGNED] * len(files)
    return list(zip(files, stated, strict=True))


def read_edge_lists(
    files: Sequence[InputFile], source: str, names: ColumnNames, targets: Targets | None, holdout: Holdout | None
) -> Collection:
    """A node is known by its graph's name and its own. Without a table of nodes, they are the edges' ends.

    With a `holdout`, a graph is in the split that the file of its row or of its edges is named after.
    """
    found = {role: _with_splits(members, holdout) for role, members in edge_tables(files).items()}
    graph = names.column("graph")
    for needed in ["edges"] if targets is None else ["edges", "graphs"]:
        if needed not in found:
            raise InputError(
                f"{source} has no file called {needed}, such as {needed}.csv. Give a folder with the tables "
                "edges, graphs and, if nodes have features, nodes."
            )
    if len({names.graph, names.source, names.target}) < 3:
        raise InputError(
            "data.graph_column, data.source_column and data.target_column must be three different columns."
        )
    edges = Table(found["edges"], [graph, names.column("source"), names.column("target")])
    ends = {
        role: pd.MultiIndex.from_arrays([edges.identifiers(names.graph), edges.identifiers(role)])
        for role in (names.source, names.target)
    }
    if "nodes" in found:
        columns = [graph, names.column("node"), names.column("type", required=names.type != NODE_TYPE)]
        listing = Table(found["nodes"], columns + _attribute_columns(found["nodes"][0][0], columns))
        nodes = pd.MultiIndex.from_arrays([listing.identifiers(names.graph), listing.identifiers(names.node)])
        listing.refuse(nodes.duplicated(), names.node, "is listed twice for this graph.")
    else:
        listing = edges
        nodes = ends[names.source].append(ends[names.target]).unique()
    places = {role: nodes.get_indexer(pairs) for role, pairs in ends.items()}
    for role, found_places in places.items():
        edges.refuse(found_places < 0, role, "is not among this graph's nodes. Add it to the table of nodes.")

    owners = pd.Index(listing.identifiers(names.graph))
    ids = owners.unique()
    fields = {}
    if "graphs" in found:
        table = Table(found["graphs"], [graph, *(targets.columns if targets else [])])
        listed = pd.Index(table.identifiers(names.graph))
        table.refuse(listed.duplicated(), names.graph, "is listed twice.")
        table.refuse(~listed.isin(ids), names.graph, "has no nodes or edges.")
        listing.refuse(~owners.isin(listed), names.graph, "is not in the table of graphs.")
        ids = listed
        fields = labelled_fields(table, targets, listed.tolist(), np.ones(len(listed), dtype=bool))
        if targets:
            stated = np.concatenate([np.full(len(rows), split, np.int8) for rows, split in edges.chunks])
            np.maximum.at(fields["given"], ids.get_indexer(edges.identifiers(names.graph)), stated)

    member = torch.tensor(ids.get_indexer(nodes.get_level_values(0)))
    order = member.argsort(stable=True)
    graphs = Graphs.from_edges(member.bincount(), order.argsort()[torch.tensor(np.stack(list(places.values())))])
    node_labels, attributes = _node_features(listing, names, order) if "nodes" in found else ({}, {})
    return Collection(graphs, source, node_labels=node_labels, attributes=attributes, ids=ids.tolist(), **fields)


def _attribute_columns(file: InputFile, others: list[Column]) -> list[Column]:
    """The other columns that have numbers in the first rows. Those with only text, such as remarks, are passed over."""
    rows = next(stream_rows([file], others, rest="text", note=log.debug))
    found = []
    for name in rows.columns:
        if name not in {column.name for column in others}:
            if any(_LIKE_A_NUMBER.fullmatch(cell.strip()) for cell in rows.columns[name]):
                found.append(Column(name, "number"))
            else:
                log.warning("Passing over the column %r of %s, which has no numbers", name, file.name)
    return found


def _node_features(table: Table, names: ColumnNames, order: Tensor) -> tuple[dict[str, NodeLabel], dict[str, Tensor]]:
    labels = {}
    attributes = {}
    for name in table.names:
        if name == names.type:
            table.refuse(pd.isna(table[name]), name, "the value is missing.")
            types, codes = encode(table[name])
            labels[NODE_TYPE] = NodeLabel(types, codes[order])
        elif name not in (names.graph, names.node):
            attributes[canonical(name)] = table.floats(name)[order]
    return labels, dict(sorted(attributes.items()))
