"""An SDF file is the table of its SMILES."""

from pathlib import Path

import pytest
from rdkit import Chem

from paperrun.common.errors import InputError
from tests.data.graphs.loading import load

SMILES = [Chem.CanonSmiles(f"{'C' * n}{end}") for n in range(1, 7) for end in ("[C@H](N)O", "c1ccccc1")]


def write_sdf(path, smiles):
    Path(path).parent.mkdir(exist_ok=True)
    with Chem.SDWriter(path) as writer:
        writer.SetKekulize(False)
        for number, text in enumerate(smiles):
            molecule = Chem.MolFromSmiles(text)
            molecule = Chem.AddHs(molecule) if molecule else Chem.MolFromSmiles(text, sanitize=False)
            molecule.SetProp("_Name", f"m{number}")
            molecule.SetProp("Label", str(number % 2))
            writer.write(molecule)


@pytest.mark.parametrize("path", ["set/screen.sdf", "set"])
def test_the_same_graphs_as_from_smiles(path):
    write_sdf("set/screen.sdf", SMILES)
    Path("same.csv").write_text(
        "id,smiles,label\n" + "".join(f"m{n},{text},{n % 2}\n" for n, text in enumerate(SMILES))
    )
    given, saved = (load("smiles_file", path=name, atom_features="ogb") for name in (path, "same.csv"))
    assert (given.facts.fingerprint, given.ids) == (saved.facts.fingerprint, saved.ids)


def test_a_bad_molecule_is_named_or_skipped():
    write_sdf("screen.sdf", [*SMILES, "C(C)(C)(C)(C)C"])
    with pytest.raises(InputError, match=r"screen\.sdf, molecule 13.*valence"):
        load("smiles_file", path="screen.sdf")
    assert load("smiles_file", path="screen.sdf", skip_invalid=True).skipped == ["m12"]
