"""The TU format: NAME_A.txt, NAME_graph_indicator.txt and their companions, in a folder or an archive."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.data.graphs.collection import NODE_TYPE, Collection, NodeLabel
from paperrun.data.graphs.container import Graphs
from paperrun.data.tables import InputFile
from paperrun.data.tables.encodings import read_lines
from paperrun.data.tables.files import members, stored_file
from paperrun.data.tables.labels import encode, stray_class

log = logging.getLogger(__name__)

_PART = re.compile(
    r"(.*)_(A|graph_indicator|graph_labels|node_labels|node_attributes)\.txt(\.(gz|bz2|xz|zst))?", re.IGNORECASE
)
_README_BYTES = 2**20


def tu_sets(files: Sequence[InputFile]) -> dict[str, dict[str, InputFile]]:
    """{set: {part: file}}"""
    sets: dict[str, dict[str, InputFile]] = {}
    for file in files:
        if match := _PART.fullmatch(file.name):
            sets.setdefault(match[1], {})[match[2].lower()] = file
    return {name: parts for name, parts in sets.items() if "a" in parts}


def read_tu(files: Sequence[InputFile], source: str, *, labelled: bool) -> Collection:
    sets = tu_sets(files)
    if not sets:
        raise InputError(f"{source} has no NAME_A.txt. Give the folder or archive that holds a TU data set's files.")
    if len(sets) > 1:
        listed = ", ".join(PurePosixPath(name).name for name in sets)
        raise InputError(f"{source} holds {len(sets)} TU data sets ({listed}). Give the folder or archive of one.")
    ((name, parts),) = sets.items()
    for needed in ["graph_indicator", "graph_labels"] if labelled else ["graph_indicator"]:
        if needed not in parts:
            raise InputError(f"{name}_{needed}.txt is missing.")

    graph = _numbers(parts["graph_indicator"], width=1)[:, 0] - 1
    if not len(graph) or graph.min() != 0 or graph.max() >= len(graph) or not graph.bincount().all():
        raise InputError(f"{parts['graph_indicator'].name} must number the graphs 1, 2, 3 and so on, without a gap.")
    sizes = graph.bincount()
    order = graph.argsort(stable=True)
    graphs = Graphs.from_edges(sizes, order.argsort()[_edges(parts["a"], graph)])

    def per_node(part: str, *, whole: bool) -> list[Tensor]:
        if part not in parts:
            return []
        values = _numbers(parts[part], whole=whole)
        _check_length(parts[part], len(values), len(graph), "nodes")
        return list(values[order].T)

    meanings = _label_names(_readme(parts["a"]))
    node_labels = {
        f"{NODE_TYPE}_{number + 1}" if number else NODE_TYPE: _named(values, {} if number else meanings)
        for number, values in enumerate(per_node("node_labels", whole=True))
    }
    attributes = {f"attribute_{i + 1}": v.float() for i, v in enumerate(per_node("node_attributes", whole=False))}
    is_numbered = any(map(are_numbers, (label.names for label in node_labels.values())))
    numbered_in = PurePosixPath(name).name if is_numbered else None
    found = Collection(graphs, source, node_labels=node_labels, attributes=attributes, numbered_in=numbered_in)
    log.info("Read %s graphs with %s nodes from %s_*.txt", f"{len(graphs):,}", f"{len(graph):,}", name)
    if not labelled:
        return found
    if not graphs.edge_index.numel():
        raise InputError(f"{parts['a'].name} is empty: it has no edge between two nodes.")
    labels = _lines(parts["graph_labels"])
    _check_length(parts["graph_labels"], len(labels), len(graphs), "graphs")
    classes, y = encode([text for _, text in labels])
    if stray := stray_class(classes, y):
        line, text = labels[stray[0]]
        raise InputError(f"{parts['graph_labels'].name}, line {line}: {text[:60]!r} {stray[1]}")
    return replace(found, targets=classes, y=y)


def are_numbers(names: Sequence[str]) -> bool:
    return all(name.removeprefix("-").isdecimal() for name in names)


def _lines(file: InputFile) -> list[tuple[int, str]]:
    lines = enumerate(read_lines(file), 1)
    return [(number, line.strip()) for number, line in lines if line.strip()]


def _check_length(file: InputFile, found: int, expected: int, what: str) -> None:
    if found != expected:
        raise InputError(f"{file.name} has {found:,} lines, and the graph indicator has {expected:,} {what}.")


def _numbers(file: InputFile, *, width: int | None = None, whole: bool = True) -> Tensor:
    """(lines, width). Only a file that pandas refuses is gone through in Python, to name the line."""
    with file.open() as stream:
        head = stream.read(4096)
        if not head.strip():
            return torch.empty(0, width or 1, dtype=torch.long)
    separator = "," if b"," in head else r"\s+"
    try:
        with file.open() as stream:
            table = pd.read_csv(stream, sep=separator, header=None, dtype=np.float64, encoding=file.encoding)
    except InputError:
        raise
    except ValueError:
        raise _first_bad_line(file, separator, width, whole) from None
    values = torch.from_numpy(table.to_numpy(copy=True))
    if values.shape[1] != (width or values.shape[1]) or not _is_valid(values, whole):
        raise _first_bad_line(file, separator, width, whole)
    return values.long() if whole else values


def _is_valid(values: Tensor, whole: bool) -> bool:
    largest = 2**53 if whole else torch.finfo(torch.float32).max
    return bool((values.abs() < largest).all()) and not (whole and values.frac().any())


def _first_bad_line(file: InputFile, separator: str, width: int | None, whole: bool) -> InputError:
    for number, line in _lines(file):
        cells = re.split(separator, line)
        width = width or len(cells)
        is_plain = whole and all(cell.strip().isdecimal() and len(cell) < 15 for cell in cells)
        try:
            is_valid = is_plain or _is_valid(torch.tensor([float(cell) for cell in cells], dtype=torch.float64), whole)
        except ValueError:
            is_valid = False
        if not is_valid or len(cells) != width:
            kind = "whole" if whole else "finite"
            numbers = "numbers, separated by commas" if width > 1 else "number"
            return InputError(f"{file.name}, line {number}: {line[:60]!r} should be {width} {kind} {numbers}.")
    return InputError(f"{file.name} should hold numbers only, separated by commas.")


def _edges(file: InputFile, graph: Tensor) -> Tensor:
    """(2, E), with nodes numbered from 0."""
    edges = _numbers(file, width=2).T - 1

    def refuse(is_bad: Tensor, problem: str) -> None:
        if is_bad.any():
            number, line = _lines(file)[int(is_bad.nonzero()[0])]
            raise InputError(f"{file.name}, line {number}: the edge {line[:60]} {problem}.")

    refuse(((edges < 0) | (edges >= len(graph))).any(0), f"names a node outside 1 to {len(graph):,}")
    refuse(graph[edges[0]] != graph[edges[1]], "joins two different graphs")
    return edges


def _named(values: Tensor, meanings: dict[int, str]) -> NodeLabel:
    numbers, codes = values.unique(return_inverse=True)
    names = [meanings.get(number) for number in numbers.tolist()]
    is_named = None not in names and len(set(names)) == len(names)
    return NodeLabel(list(map(str, names if is_named else numbers.tolist())), codes)


def _readme(beside: InputFile) -> str:
    def is_readme(name: str, folder: PurePosixPath) -> bool:
        return PurePosixPath(name).parent == folder and PurePosixPath(name).stem.lower().endswith("readme")

    def start(file: InputFile) -> bytes:
        with file.open() as stream:
            return stream.read(_README_BYTES)

    if beside.name == str(beside.path):
        paths = sorted(path for path in beside.path.parent.iterdir() if is_readme(path.name, PurePosixPath()))
        found = [start(stored_file(path, beside.options)) for path in paths if path.is_file()]
    else:
        inside = PurePosixPath(beside.name.removeprefix(f"{beside.path}/")).parent
        archive = stored_file(beside.path, beside.options)
        found = [start(file) for name, file in members(archive) if is_readme(name, inside)]
    return b"\n".join(found).decode("utf-8-sig", "replace")


def _label_names(readme: str) -> dict[int, str]:
    """What the node labels stand for, from the list in a set's README: `0 C`, `C 0` or `0=C, 1=N`."""
    heading = re.search(r"^Node labels(?: were converted[^\n]*)?:\s*(?:Component 0:)?", readme, re.MULTILINE)
    names = {}
    for entry in filter(str.strip, re.split(r"[,\n]", readme[heading.end() :] if heading else "")):
        words = entry.replace("=", " ", 1).split()
        if len(words) != 2 or not any(word.isdecimal() for word in words) or words[1].endswith(":"):
            break
        number, name = words if words[0].isdecimal() else reversed(words)
        names[int(number)] = name
    return names
