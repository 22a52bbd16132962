"""SMILES to graphs of heavy atoms, through RDKit. Parsed once, and then read from the cache."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

from paperrun.common.errors import first_line
from paperrun.common.files import value_digest
from paperrun.data.graphs.collection import NODE_TYPE, NodeLabel
from paperrun.data.graphs.container import Graphs
from paperrun.data.sourcing.cache import processed
from paperrun.options import require_extra

AtomFeatures = Literal["element", "ogb"]
# The nine of the Open Graph Benchmark, in its order: {name: the method of RDKit's Atom that gives it}.
ATOM_FEATURES = {
    NODE_TYPE: "GetSymbol",
    "chirality": "GetChiralTag",
    "degree": "GetTotalDegree",
    "charge": "GetFormalCharge",
    "hydrogens": "GetTotalNumHs",
    "radicals": "GetNumRadicalElectrons",
    "hybridization": "GetHybridization",
    "aromatic": "GetIsAromatic",
    "in_ring": "IsInRing",
}
# Raise it whenever the same SMILES would give other graphs.
_PARSER_VERSION = 1


@dataclass(frozen=True)
class Molecules:
    """The SMILES that are valid, in their order."""

    graphs: Graphs
    node_labels: dict[str, NodeLabel]
    # Equal for two spellings of one molecule.
    canonical: list[str]
    # {position among the SMILES given: what is wrong with it}
    problems: dict[int, str]


def feature_names(features: AtomFeatures) -> list[str]:
    return list(ATOM_FEATURES) if features == "ogb" else [NODE_TYPE]


def parse_smiles(smiles: Sequence[str], features: AtomFeatures, *, canonical: bool = True) -> Molecules:
    require_extra("chem", "rdkit", "Reading SMILES")
    import rdkit

    def make(folder: Path) -> None:
        torch.save(_parse(smiles, feature_names(features), canonical), folder / "molecules.pt")

    key = [_PARSER_VERSION, rdkit.__version__, features, canonical, value_digest(list(smiles))]
    stored = torch.load(processed("molecules", key, make) / "molecules.pt", weights_only=True)
    labels = {name: NodeLabel(names, codes[stored["kinds"]]) for name, (names, codes) in stored["labels"].items()}
    return Molecules(
        Graphs.from_edges(stored["sizes"], stored["bonds"]), labels, stored["canonical"], stored["problems"]
    )


def _parse(smiles: Sequence[str], names: list[str], canonical: bool) -> dict[str, Any]:
    from rdkit import Chem, rdBase

    settings: Any = Chem.SmilesParserParams()
    # Otherwise a stray space cuts the molecule short, and the rest passes for its name.
    settings.parseName = False
    getters = [getattr(Chem.Atom, ATOM_FEATURES[name]) for name in names]
    # A kind of atom is one combination of the features. There are few, so each atom stores one number.
    known: dict[tuple[Any, ...], int] = {}
    sizes = array("q")
    kinds = array("q")
    bonds = array("q")
    spellings = []
    problems = {}
    with rdBase.BlockLogs():
        for position, text in enumerate(smiles):
            # RDKit ends a SMILES at the first character that is not ASCII.
            molecule = Chem.MolFromSmiles(text, settings) if text.isascii() else None
            if molecule is None or not molecule.GetNumAtoms():
                problems[position] = _problem(text)
                continue
            for bond in map(molecule.GetBondWithIdx, range(molecule.GetNumBonds())):
                bonds.extend((len(kinds) + bond.GetBeginAtomIdx(), len(kinds) + bond.GetEndAtomIdx()))
            for atom in map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms())):
                kinds.append(known.setdefault(tuple([get(atom) for get in getters]), len(known)))
            sizes.append(molecule.GetNumAtoms())
            spellings.append(Chem.MolToSmiles(molecule) if canonical else text)
    labels = {}
    for number, name in enumerate(names):
        values, codes = np.unique([str(kind[number]) for kind in known], return_inverse=True)
        labels[name] = (values.tolist(), torch.from_numpy(codes).short())
    return {
        "sizes": _tensor(sizes),
        "kinds": _tensor(kinds).int(),
        "bonds": _tensor(bonds).view(-1, 2).T,
        "labels": labels,
        "canonical": spellings,
        "problems": problems,
    }


def _tensor(numbers: "array[int]") -> Tensor:
    return torch.from_numpy(np.array(numbers, dtype=np.int64))


def _problem(text: str) -> str:
    from rdkit import Chem

    if not text:
        return "it is empty"
    if len(text.split()) > 1:
        return "it has a space in it"
    unchecked = Chem.MolFromSmiles(text, sanitize=False) if text.isascii() else None
    found = Chem.DetectChemistryProblems(unchecked) if unchecked is not None else []
    return first_line(ValueError(found[0].Message())).rstrip(".") if found else "its syntax is wrong"
