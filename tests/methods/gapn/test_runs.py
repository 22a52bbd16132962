import json
import shutil
from dataclasses import replace
from pathlib import Path
from unittest import mock

import gemmi
import pandas as pd
import pytest
import torch
from scipy.spatial.distance import pdist

from paperrun.conformance.runs import checkpoint_of, result_of
from paperrun.data.tables import ReadOptions, find_files
from paperrun.methods.gapn import assemble, dimers, geometry
from paperrun.methods.gapn.features import read_vectors
from paperrun.methods.gapn.generated import generated_complex
from paperrun.methods.gapn.module import Gapn
from paperrun.methods.gapn.structures import read_chains, write_structure

SMOKE = ("scale=smoke", "hydra.run.dir=run")


def chains_in(path, least=3, **options):
    return read_chains(find_files(path, ReadOptions())[0], least, **options)


@pytest.mark.slow
def test_the_policy_learns_the_rule_and_carries_it_to_larger_complexes(paperrun):
    small = ("data.complexes={train:100,val:1,test:15}", "data.test_chains=[8,9]")
    paperrun("method=gapn", *small, "trainer.max_steps=100", "method.lr=3e-3", "hydra.run.dir=run")
    paperrun("method=gapn_random", *small, "hydra.run.dir=random")
    assert result_of("run")["metrics"]["test/tm_score"] > result_of("random")["metrics"]["test/tm_score"] + 0.25
    # A policy that draws evenly from the right trees is like the real ones. A narrow one can be told apart.
    narrow = ("method.entropy_weight=0.01", "hydra.run.dir=narrow")
    paperrun("method=gapn", *small, "trainer.max_steps=100", "method.lr=3e-3", *narrow)
    assert pd.read_csv("narrow/metrics.csv")["train/discriminator_loss"].min() < 1.3


@pytest.mark.slow
def test_the_policy_fits_real_complexes_whose_chains_it_can_tell_apart(paperrun, shared):
    chains = pd.read_csv(shared / "data/pdb-m/chain_features.csv")
    distinct = chains.groupby("pdb_id").filter(lambda rows: pdist(rows.filter(regex=r"^f\d")).min() > 0.04)
    splits = ("train", "val", "test")
    pd.concat(distinct.assign(pdb_id=split + distinct["pdb_id"]) for split in splits).to_csv("chains.csv", index=False)
    for split in splits:
        Path("complexes", split).mkdir(parents=True)
        for name in distinct["pdb_id"].unique():
            shutil.copy(shared / f"data/pdb-m/structures/{name}.pdb.gz", f"complexes/{split}/{split}{name}.pdb.gz")
    data = ("data=complexes_folder", "data.path=complexes", "data.features_path=chains.csv", "data.min_residues=3")
    training = ("data.identical_rows=independent", "method.adversarial_weight=0", "trainer.max_steps=2500")
    paperrun("method=gapn", *data, *training, "hydra.run.dir=run")
    rmsd = pd.read_csv("run/artifacts/complexes.csv")["rmsd"]
    assert len(rmsd) == 18
    assert (rmsd < 1).sum() >= 15


def test_the_policys_gradient_never_reaches_the_discriminator(paperrun):
    for steps in (1, 3):
        paperrun(
            "method=gapn", *SMOKE, "method.adversarial_weight=0", f"trainer.max_steps={steps}", f"hydra.run.dir={steps}"
        )
    before, after = (checkpoint_of(steps)["state_dict"] for steps in "13")
    assert {name.split(".")[2] for name in before if not torch.equal(before[name], after[name])} == {"policy"}


@pytest.mark.slow
def test_cross_validation_holds_every_complex_out_of_exactly_one_policy(paperrun, shared):
    paperrun("method=gapn", "data=pdb_m", *SMOKE, "trainer.max_steps=1", "data.dimers=shift")
    table, seen = pd.read_csv("run/artifacts/complexes.csv"), checkpoint_of("run")["seen"]
    assert table["chains"].value_counts().to_dict() == dict.fromkeys(range(3, 11), 10)
    assert {sum(name not in names for names in seen) for name in table["complex"]} == {1}
    predict = ("from_run=run", "stage=predict", "data=dimers_folder", f"data.path={shared}/data/afm-dimers/five-chain")
    assert "method.residue_path" in paperrun(*predict, status=2).output
    paperrun(*predict, f"method.residue_path={shared}/data/pdb-m/residue_features.csv")


def test_complete_files_give_the_chains_of_their_reduced_copies(shared):
    for name in ("1a0r.pdb.gz", "5eil.cif.gz"):
        whole, reduced = (
            chains_in(shared / "data/protein-complexes" / folder / name, 30) for folder in ("full-atom", "structures")
        )
        for first, second in zip(whole, reduced, strict=True):
            # 5eil has an unnatural amino acid, which the reduced copy lacks.
            assert (first.name, first.sequence.replace("X", "")) == (second.name, second.sequence)
            assert torch.equal(first.points[[letter != "X" for letter in first.sequence]], second.points)
    assert len(chains_in(shared / "data/protein-complexes/full-atom/1a0r.pdb.gz", 30, expand=True)) == 3


def test_calcium_is_no_residue_and_selenomethionine_is_one():
    atoms = [
        ("ATOM  ", " CA ", "A", "ALA", "1 "),
        ("ATOM  ", " CA ", "B", "ALA", "1 "),
        ("ATOM  ", " CA ", " ", "GLY", "1A"),
        ("HETATM", " CA ", " ", "MSE", "2 "),
        ("HETATM", "CA  ", " ", " CA", "3 "),
    ]
    lines = (
        f"{kind}{at:5} {name}{place}{residue} A   {number}   {at:8.3f}{0:8.3f}{0:8.3f}  1.00  0.00"
        for at, (kind, name, place, residue, number) in enumerate(atoms)
    )
    Path("own.pdb").write_text("\r\n".join(lines))
    (chain,) = chains_in("own.pdb")
    assert (chain.sequence, chain.points[:, 0].tolist()) == ("AGM", [0, 2, 3])


@pytest.mark.slow
def test_predicted_dimers_become_one_structure_with_all_their_atoms(paperrun, shared):
    natives = ("data=complexes_folder", f"data.path={shared}/data/protein-complexes/structures")
    paperrun("method=gapn", *SMOKE, *natives, "trainer.max_steps=1")
    for name, size in (("five-chain", 5), ("twelve-chain", 12)):
        folder = shared / "data/afm-dimers" / name
        predict = ("from_run=run", "stage=predict", "data=dimers_folder", f"data.path={folder}")
        found = []
        for count in (1, 8):
            paperrun(*predict, f"method.best_of={count}", f"hydra.run.dir={name}-{count}")
            found.append(json.loads(Path(f"{name}-{count}/artifacts/assembly.json").read_text()))
        assert found[1]["clashes"] <= found[0]["clashes"]
        assert len(found[1]["tree"]) == size - 1
        structure = f"{name}-8/artifacts/assembly.cif"
        chains = chains_in(structure)
        subunits = json.loads((folder / "subunits.json").read_text())
        assert {chain.name: chain.sequence for chain in chains} == {
            chain: subunit["sequence"] for subunit in subunits.values() for chain in subunit["chain_names"]
        }
        assert geometry.clashes([chain.points for chain in chains]) == pytest.approx(found[1]["clashes"], abs=3)
        assert {atom.atom.name for atom in gemmi.read_structure(structure)[0].all()} == {"CA", "CB"}


@pytest.fixture
def files():
    """A native complex, and the true dimers of its pairs as predictions."""
    whole = generated_complex("own", 4, 4, 0)
    perfect = dimers.with_made_dimers(
        type(whole)("own", whole.chains, contacts=torch.ones(4, 4, dtype=torch.bool)), "decoy", 0, 0
    )
    trees = {"natives/own": [(0, 1), (1, 2), (2, 3)]} | {
        f"dimers/own/{a}{b}": [(b, a)] for a, b in perfect.dimers if a < b
    }
    for name, tree in trees.items():
        write_structure(Path(f"{name}.cif"), perfect, tree, assemble(perfect, tree))
    return "data=complexes_folder", "data.path=natives", "data.min_residues=3", "data.all_test=true"


def test_dimers_from_files_replace_the_made_up_ones(paperrun, files):
    command = ("method=gapn_random", *SMOKE, *files, "data.dimers=all_files", "data.dimers_path=dimers")
    paperrun(*command)
    assert result_of("run")["metrics"]["test/rmsd"] < 1e-2
    Path("dimers/own/12.cif").unlink()
    assert "Every pair needs one" in paperrun(*command, "hydra.run.dir=other", status=2).output
    shutil.copy("natives/own.cif", "dimers/own")
    assert "a dimer has two" in paperrun(*command, "hydra.run.dir=other", status=2).output


def test_without_complexes_to_train_on_a_stored_policy_is_needed(paperrun, files):
    assert "needs a trained model" in paperrun("method=gapn", *SMOKE, *files, "stage=test", status=2).output


def test_a_single_complex_can_be_tested(paperrun, files):
    command = ("method=gapn_greedy", *SMOKE, *files[:-1])
    assert "With stage=test" in paperrun(*command, "hydra.run.dir=other", status=2).output
    paperrun(*command, "stage=test")
    assert scored("run") == {"own"}


def test_a_protein_language_model_embeds_the_chains(paperrun):
    paperrun("method=gapn", *SMOKE, "method.esm_model=tiny-random-bert")
    assert len(checkpoint_of("run")["state_dict"]["agents.0.shift"]) == 17


@pytest.mark.parametrize(
    ("content", "words"),
    [("hello", "no atoms"), ("", "own.cif"), ("ATOM\xa01", "line 1"), ("data_x\nloop_\n_atom_site.id\n'", "not a PDB")],
)
def test_bad_structures_are_named(paperrun, files, content, words):
    Path("natives/own.cif").write_text(content)
    assert words in paperrun("method=gapn_random", *SMOKE, *files, status=2).output


def test_feature_columns_mean_the_same_in_any_order():
    Path("own.csv").write_text("f10,residue,f2\n10,A,2\n")
    assert read_vectors("own.csv", ["residue"], ReadOptions())["A",].tolist() == [2, 10]


def write_complexes(folder, numbers, prefix="c"):
    for number in numbers:
        whole = generated_complex(str(number), 2, 2, 0)
        chains = [replace(chain, sequence=chain.sequence[: -number - 1] + "W" * (number + 1)) for chain in whole.chains]
        whole = type(whole)("own", chains, contacts=torch.ones(2, 2, dtype=torch.bool))
        whole = dimers.with_made_dimers(whole, "decoy", 0, 0)
        write_structure(Path(folder, f"{prefix}{number}.cif"), whole, [(0, 1)], assemble(whole, [(0, 1)]))


OWN = ("method=gapn", *SMOKE, "data=complexes_folder", "data.path=old", "data.min_residues=3", "trainer.max_steps=1")


def scored(directory):
    return set(pd.read_csv(f"{directory}/artifacts/complexes.csv")["complex"])


def test_a_test_folder_is_held_out_and_a_new_one_is_scored_but_for_copies_of_what_was_seen(paperrun):
    write_complexes("old", range(5))
    write_complexes("old/test", [4, 5], "t")
    paperrun(*OWN)
    assert result_of("run")["provenance"]["data"]["sizes"] == {"train": 3, "val": 1, "test": 2}
    write_complexes("new", range(2, 8), "n")
    paperrun("from_run=run", "stage=test", "data.path=new", "hydra.run.dir=tested")
    assert scored("tested") == {"n4", "n5", "n6", "n7"}
    paperrun("from_run=run", "stage=predict", "data.path=new", "data.eval_limit=1", "hydra.run.dir=predicted")
    assert len(scored("predicted")) == 6
    assert "would train on" in paperrun(*OWN, "data.folds=2", "hydra.run.dir=folds", status=2).output


def test_a_renamed_complex_goes_to_the_policy_that_never_saw_it(paperrun):
    write_complexes("old", range(6))
    paperrun(*OWN, "data.folds=3")
    write_complexes("new", range(6), "n")
    found = []
    for folder in ("old", "new"):
        with mock.patch.object(
            Gapn, "trees", lambda self, row, count: found.append(self._unseen_by(row)) or [[(0, 1)]]
        ):
            paperrun("from_run=run", "stage=test", f"data.path={folder}", f"hydra.run.dir=on-{folder}")
    assert found[6:] == found[:6]
    assert sorted(found[:6]) == [0, 0, 1, 1, 2, 2]


def test_a_list_of_entries_names_no_folder(paperrun):
    Path("list").mkdir()
    for split in ("train", "test"):
        Path(f"list/PDB-M-{split}.txt").write_text("../elsewhere\n")
    assert "not a PDB entry" in paperrun("method=gapn_random", *SMOKE, "data=pdb_m", "data.path=list", status=2).output


def test_stopping_early_does_not_lower_the_rmsd(paperrun):
    """A true dimer alone has an RMSD of 0."""

    def one_dimer(whole, iterations):
        return [tuple(whole.contacts.triu(1).nonzero()[0].tolist())]

    with mock.patch("paperrun.methods.gapn.baselines.tree_search", one_dimer):
        paperrun("method=mcts", *SMOKE)
    metrics = result_of("run")["metrics"]
    assert metrics["test/complete"] == 0
    assert metrics["test/rmsd"] > 10
