"""The five sets of the Long Range Graph Benchmark, with their official splits."""

import io
import json
import pickle
import zipfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO, Any, ClassVar, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from paperrun.common.errors import InputError, first_line
from paperrun.common.files import file_digest
from paperrun.data.graphs.collection import Collection, NodeLabel
from paperrun.data.graphs.container import Graphs, pointers
from paperrun.data.graphs.molecules import ATOM_FEATURES, feature_names, parse_smiles
from paperrun.data.graphs.plain_pickles import ArraysOnly
from paperrun.data.graphs.sets import NamedGraphs
from paperrun.data.sourcing.cache import processed
from paperrun.data.splitting.splits import SPLITS, UNASSIGNED, within_limits
from paperrun.data.tables import Column, read_table
from paperrun.options import checked


def _refuse_pickles_in_path(data: NamedGraphs) -> None:
    if data.path:
        raise InputError(
            "This set is published as pickles, which are never loaded from data.path. Leave data.path out: the "
            f"release is downloaded, or found in DIR/{data.source.folder}/ with PAPERRUN_DATA=DIR."
        )


def _official_splits(path: Path, size: int) -> NDArray[np.int8]:
    splits = np.full(size, UNASSIGNED, dtype=np.int8)
    try:
        content = path.read_bytes()
        rows = json.loads(content) if path.suffix == ".json" else ArraysOnly(io.BytesIO(content)).load()
        for number, split in enumerate(SPLITS):
            splits[np.asarray(rows[split])] = number
    except (OSError, EOFError, ValueError, LookupError, TypeError, pickle.UnpicklingError) as error:
        raise InputError(
            f"{path} does not list train, val and test rows of this table: {first_line(error)}."
        ) from error
    if (splits == UNASSIGNED).any():
        raise InputError(f"{path} leaves {int((splits == UNASSIGNED).sum()):,} of the table's rows without a split.")
    return splits


class Peptides(NamedGraphs):
    """Peptides-func has its labels as a list in one column; Peptides-struct has a column for each target."""

    @checked
    def __init__(self, *, task: Literal["multilabel", "regression"], targets: list[str], **shared: Any) -> None:
        super().__init__(**shared)
        self.task = task
        self.targets = targets

    def read_graphs(self) -> Collection:
        located = self.locate()
        path = located.files["graphs"][0]
        splits_file = located.files["splits"][0]
        if splits_file.suffix != ".json":
            _refuse_pickles_in_path(self)
        if self.task == "multilabel":
            table = read_table(path, [Column("smiles"), Column("labels", "json")], self.read)
            if any(not isinstance(row, list) or len(row) != len(self.targets) for row in table["labels"]):
                raise InputError(f"{path} should have a list of {len(self.targets)} labels in every row.")
            y = torch.tensor(table["labels"].tolist(), dtype=torch.float32)
        else:
            table = read_table(path, [Column("smiles"), *(Column(name, "number") for name in self.targets)], self.read)
            y = torch.tensor(table[self.targets].to_numpy(), dtype=torch.float32)
        splits = _official_splits(splits_file, len(table))
        # Parsing is most of the work, so the limits apply before it.
        is_kept = within_limits(splits, self.limit, self.split.seed)
        smiles = table["smiles"][is_kept].tolist()
        molecules = parse_smiles(smiles, self.atom_features, canonical=False)
        for row, problem in molecules.problems.items():
            raise InputError(f"{path}, line {table.index[is_kept][row][1]}: the SMILES is not valid: {problem}.")
        found = Collection(
            molecules.graphs,
            str(path),
            task=self.task,
            targets=self.targets,
            y=y[torch.from_numpy(is_kept)],
            node_labels=molecules.node_labels,
            ids=smiles,
            given=splits[is_kept],
        )
        return self.described(found, located, len(table))


def _ogb_vocabularies() -> dict[str, list[str]]:
    """What the numbers in the Open Graph Benchmark's atom features stand for, as RDKit spells it."""
    from rdkit import Chem

    values = [
        map(Chem.GetPeriodicTable().GetElementSymbol, range(1, 119)),
        ["CHI_UNSPECIFIED", "CHI_TETRAHEDRAL_CW", "CHI_TETRAHEDRAL_CCW", "CHI_OTHER"],
        range(11),
        range(-5, 6),
        range(9),
        range(5),
        ["SP", "SP2", "SP3", "SP3D", "SP3D2"],
        [False, True],
        [False, True],
    ]
    return {name: [*map(str, known), "other"] for name, known in zip(ATOM_FEATURES, values, strict=True)}


class _TupleSet(NamedGraphs):
    """Published as one file per split, with a tuple of tensors per graph: (x, edge features, edges, ...)."""

    suffix: str
    # {name: place in the tuple}: tensors to join as they are, and (2, M) tensors of node numbers.
    values: ClassVar[dict[str, int]]
    indices: ClassVar[dict[str, int]]

    def unpickle(self, file: IO[bytes]) -> list[tuple[Any, ...]]:
        raise NotImplementedError

    def collect(self, graphs: Graphs, tensors: dict[str, Tensor]) -> Collection:
        raise NotImplementedError

    def _tuples(self, paths: list[Path], name: str) -> list[tuple[Any, ...]]:
        try:
            with ExitStack() as stack:
                if paths[0].suffix != ".zip":
                    return self.unpickle(stack.enter_context({path.name: path for path in paths}[name].open("rb")))
                archive = stack.enter_context(zipfile.ZipFile(paths[0]))
                members = sorted((m for m in archive.namelist() if PurePosixPath(m).name == name), key=len)
                return self.unpickle(stack.enter_context(archive.open(members[0])))
        except (OSError, LookupError, RuntimeError, EOFError, pickle.UnpicklingError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{name} is missing from {paths[0]}, or is not plain tensors: {first_line(error)}"
            ) from error

    def _packed(self, paths: list[Path]) -> dict[str, Tensor]:
        kept: list[tuple[Any, ...]] = []
        given = []
        total = 0
        for number, split in enumerate(SPLITS):
            tuples = self._tuples(paths, split + self.suffix)
            rows = np.flatnonzero(within_limits(np.full(len(tuples), number), self.limit, self.split.seed))
            kept += [tuples[row] for row in rows]
            given += [number] * len(rows)
            total += len(tuples)
        sizes = torch.tensor([len(graph[0]) for graph in kept])
        tensors = {"sizes": sizes, "given": torch.tensor(given, dtype=torch.int8), "total": torch.tensor(total)}
        for name, place in self.values.items():
            tensors[name] = torch.cat([torch.as_tensor(graph[place]) for graph in kept])
        for name, place in self.indices.items():
            starts = pointers(sizes)[:-1].repeat_interleave(torch.tensor([graph[place].shape[1] for graph in kept]))
            tensors[name] = torch.cat([graph[place] for graph in kept], 1).long() + starts
        return tensors

    def read_graphs(self) -> Collection:
        _refuse_pickles_in_path(self)
        located = self.locate()
        paths = located.files["graphs"]
        # Hundreds of thousands of small tensors are slow to unpickle.
        key = [[file_digest(path) for path in paths], self.limit.model_dump(), self.split.seed]
        folder = processed("lrgb", key, lambda folder: torch.save(self._packed(paths), folder / "graphs.pt"))
        tensors = torch.load(folder / "graphs.pt", weights_only=True)
        found = self.collect(Graphs.from_edges(tensors["sizes"], tensors["edges"]), tensors)
        return self.described(replace(found, given=tensors["given"].numpy()), located, int(tensors["total"]))


class PcqmContact(_TupleSet):
    """Which pairs of distant atoms touch in space. Batches hold `pair_index` (2, P) and `pair_y` (P,)."""

    suffix = ".pt"
    values: ClassVar = {"atoms": 0, "pair_y": 4}
    indices: ClassVar = {"edges": 2, "pairs": 3}

    def unpickle(self, file: IO[bytes]) -> list[tuple[Any, ...]]:
        # torch seeks, which is slow in a compressed stream.
        return torch.load(io.BytesIO(file.read()), weights_only=True)

    def collect(self, graphs: Graphs, tensors: dict[str, Tensor]) -> Collection:
        graphs.attach_edges("pair", tensors["pairs"], y=tensors["pair_y"].float())
        known = _ogb_vocabularies()
        atoms = tensors["atoms"].short()
        labels = {name: NodeLabel(known[name], atoms[:, i]) for i, name in enumerate(feature_names(self.atom_features))}
        return Collection(graphs, "", task="links", node_labels=labels)


class Superpixels(_TupleSet):
    """PascalVOC-SP and COCO-SP: a class for each superpixel of an image, so `y` is (N,)."""

    suffix = ".pickle"
    values: ClassVar = {"x": 0, "y": 3}
    indices: ClassVar = {"edges": 2}

    def unpickle(self, file: IO[bytes]) -> list[tuple[Any, ...]]:
        return ArraysOnly(file).load()

    def collect(self, graphs: Graphs, tensors: dict[str, Tensor]) -> Collection:
        classes, y = tensors["y"].long().unique(return_inverse=True)
        attributes = {f"attribute_{i + 1}": values for i, values in enumerate(tensors["x"].float().T)}
        return Collection(
            graphs, "", task="nodes", targets=list(map(str, classes.tolist())), y=y, attributes=attributes
        )
