"""PDB and mmCIF files in and out, through gemmi."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import gemmi
import torch
from torch import Tensor

from paperrun.common.errors import InputError, first_line
from paperrun.common.files import write_text
from paperrun.data.tables import InputFile, ReadOptions, find_files
from paperrun.data.tables.encodings import read_lines
from paperrun.methods.gapn.complexes import Action, Chain, Complex
from paperrun.methods.gapn.geometry import superposition

SUFFIXES = (".pdb", ".ent", ".cif", ".mmcif")


def name_of(file: InputFile) -> str:
    return re.sub(r"(?i)(-assembly\d+)?\.(pdb|ent|cif|mmcif)\b.*", "", PurePosixPath(file.name).name)


def _letter(residue: Any) -> str | None:
    """None for what is not an amino acid, such as calcium, whose atom is also called CA."""
    known = gemmi.find_tabulated_residue(residue.name)
    if known is None or known.kind == gemmi.ResidueKind.UNKNOWN:
        return "X" if residue.find_atom("N", "*") and residue.find_atom("C", "*") else None
    return (known.one_letter_code.upper().strip() or "X") if known.is_amino_acid() else None


def read_chains(file: InputFile, min_residues: int, *, keep_atoms: bool = False, expand: bool = False) -> list[Chain]:
    """The protein chains of the first model at their first alternate locations; `expand` builds the first assembly."""
    text = "".join(read_lines(file))
    if odd := re.search(r"(?m)^(?:ATOM|HETATM).*?[^\t\n -~]|^\x1b", text):
        line = text.count("\n", 0, odd.start()) + 1
        raise InputError(f"{file.name}, line {line} has a character that the format does not allow.")
    try:
        is_cif = re.search(r"(?m)^_atom_site\.", text)
        structure = (
            gemmi.make_structure_from_block(gemmi.cif.read_string(text)[0]) if is_cif else gemmi.read_pdb_string(text)
        )
        structure.merge_chain_parts()
        structure.remove_alternative_conformations()
        if expand and len(structure.assemblies):
            structure.setup_entities()
            structure.transform_to_assembly(structure.assemblies[0].name, gemmi.HowToNameCopiedChain.AddNumber)
            structure.merge_chain_parts()
    except (RuntimeError, ValueError, IndexError) as error:
        raise InputError(f"{file.name} is not a PDB or mmCIF file: {first_line(error)}") from error
    if not len(structure) or not structure[0].count_atom_sites():
        raise InputError(f"{file.name} has no atoms. Give a PDB or mmCIF file.")
    chains = []
    for chain in structure[0]:
        found = [
            (letter, atom.pos.tolist())
            for residue in chain
            if (letter := _letter(residue)) and (atom := residue.find_atom("CA", "*"))
        ]
        if len(found) >= min_residues:
            letters, positions = zip(*found, strict=True)
            points = torch.tensor(positions, dtype=torch.float64)
            if not points.isfinite().all():
                raise InputError(f"{file.name}: chain {chain.name} has coordinates that are not numbers.")
            chains.append(Chain(chain.name, "".join(letters), points, atoms=chain.clone() if keep_atoms else None))
    return chains


def _trace(chain: Chain, points: Tensor) -> Any:
    built = gemmi.Chain(chain.name)
    for number, (letter, position) in enumerate(zip(chain.sequence, points.tolist(), strict=True), 1):
        residue = gemmi.Residue()
        atom = gemmi.Atom()
        residue.name = gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA) or "UNK"
        residue.seqid = gemmi.SeqId(number, " ")
        residue.het_flag = "A"
        atom.name = "CA"
        atom.element = gemmi.Element("C")
        atom.pos = gemmi.Position(*position)
        residue.add_atom(atom)
        built.add_residue(residue)
    return built


def write_structure(path: Path, whole: Complex, actions: Sequence[Action], placed: Sequence[Tensor | None]) -> None:
    """Each chain with all the atoms that its dimer has for it, or else as a C-alpha trace."""
    model = gemmi.Model(1)
    for at, action, side in [(actions[0][0], actions[0], 0), *((docking[1], docking, 1) for docking in actions)]:
        atoms = whole.dimers[action][side].atoms
        points = placed[at]
        assert points is not None
        chain = _trace(whole.chains[at], points) if atoms is None else atoms.clone()
        if atoms is not None:
            pose = superposition(whole.dimer(*action)[side], points)
            chain.whole().transform_pos_and_adp(
                gemmi.Transform(gemmi.Mat33(pose[:3, :3].tolist()), gemmi.Vec3(*pose[:3, 3].tolist()))
            )
        chain.name = whole.chains[at].name
        for residue in chain:
            residue.subchain = residue.entity_id = ""
        model.add_chain(chain)
    structure = gemmi.Structure()
    structure.name = "assembly"
    structure.add_model(model)
    structure.setup_entities()
    write_text(path, structure.make_mmcif_document().as_string())


def read_dimers(path: str | Path, options: ReadOptions) -> list[list[Chain]]:
    files = find_files(path, options, SUFFIXES)
    found = [read_chains(file, 3, keep_atoms=True) for file in files]
    for file, chains in zip(files, found, strict=True):
        if len(chains) != 2:
            raise InputError(f"{file.name} has {len(chains)} protein chains, and a dimer has two.")
    return found
