"""An SDF file as a table: each molecule's SMILES, its title as `id`, and its data fields."""

import io
from collections.abc import Iterator
from typing import Any

from paperrun.data.tables.columns import canonical
from paperrun.data.tables.encodings import read_lines
from paperrun.data.tables.files import InputFile
from paperrun.options import require_extra


def sdf_records(file: InputFile) -> list[dict[str, str]]:
    """A field that a molecule lacks is empty, and so is the SMILES of a structure that cannot be parsed."""
    require_extra("chem", "rdkit", f"Reading {file.name}")
    from rdkit import Chem, rdBase

    content = io.BytesIO(("".join(read_lines(file)).rstrip() + "\n").encode())
    with rdBase.BlockLogs():
        # Unchecked, so that what is wrong with a molecule is said where SMILES are parsed.
        records = [dict(_fields(found)) for found in Chem.ForwardSDMolSupplier(content, sanitize=False)]
    blank = dict.fromkeys((name for record in records for name in record), "")
    if any(canonical(name) == "id" for name in blank):
        return [blank | record for record in records]
    return [{"id": record.get("_Name", "")} | blank | record for record in records]


def _fields(molecule: Any) -> Iterator[tuple[str, str]]:
    from rdkit import Chem

    if molecule is None:
        yield "smiles", ""
        return
    names = [name for name in molecule.GetPropNames() if canonical(name) != "smiles"]
    yield from ((name, molecule.GetProp(name)) for name in ("_Name", *names))
    if not Chem.DetectChemistryProblems(molecule):
        Chem.SanitizeMol(molecule)
        Chem.AssignStereochemistry(molecule, cleanIt=True, force=True)
        molecule = Chem.RemoveHs(molecule)
    yield "smiles", Chem.MolToSmiles(molecule)
