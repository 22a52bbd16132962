"""The Long Range Graph Benchmark: real peptides, and tiny files in the other sets' layouts."""

import gzip
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch

from paperrun.common.errors import InputError
from tests.data.graphs.loading import catalog, load, write


@pytest.fixture(autouse=True)
def _sets_are_here(monkeypatch):
    monkeypatch.setenv("PAPERRUN_DATA", ".")


def test_peptides_keep_the_official_split(shared):
    data = load("peptides_func", limit={"train": 6, "val": 2, "test": 3})
    assert (data.facts.sizes, data.facts.subset) == ({"train": 6, "val": 2, "test": 3}, None)
    folder = shared / "data" / "peptides-func"
    lines = gzip.decompress(next(folder.glob("*.gz")).read_bytes()).decode().splitlines()[1:]
    official = [lines[row] for row in json.loads((folder / "splits.json").read_text())["test"]]
    for number in data.splits["test"]:
        labels = data.graphs.per_graph["y"][number].long().tolist()
        assert any(f",{data.ids[number]}," in line and str(labels) in line for line in official)


def test_peptides_struct_reads_pickled_splits_and_nothing_else():
    targets = catalog().read("data", "peptides_struct")["targets"]
    rows = [",".join(["C" * (n + 1), *(str(n + t / 4) for t in range(11))]) for n in range(4)]
    folder = Path(write("peptides-struct"))
    table = "\n".join([",".join(["smiles", *targets]), *rows])
    (folder / "peptide_structure_normalized_dataset.csv.gz").write_bytes(gzip.compress(table.encode()))
    splits = folder / "splits_random_stratified_peptide_structure.pickle"
    splits.write_bytes(pickle.dumps({"train": np.array([3, 1]), "val": np.array([0]), "test": np.array([2])}))
    data = load("peptides_struct")
    assert data.batch(data.splits["test"])["y"].tolist() == [[2 + t / 4 for t in range(11)]]
    with pytest.raises(InputError, match="never loaded from data"):
        load("peptides_struct", path="peptides-struct")
    splits.write_bytes(pickle.dumps({"train": Path("x")}))
    with pytest.raises(InputError, match="PosixPath, which is not an array"):
        load("peptides_struct")


@pytest.mark.parametrize("name", ["pcqm_contact", "pascalvoc_sp", "coco_sp"])
def test_no_pickle_is_read_from_a_data_path(name):
    with pytest.raises(InputError, match=r"never loaded from data\.path.*PAPERRUN_DATA"):
        load(name, path=write("set"))


PATH = torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]])


def test_pcqm_contact_has_pairs_and_the_vocabulary_of_smiles():
    ethanol = torch.tensor([[5, 0, 4, 5, 3, 0, 2, 0, 0], [5, 0, 4, 5, 2, 0, 2, 0, 0], [7, 0, 2, 5, 1, 0, 2, 0, 0]])
    graph = (ethanol, torch.zeros(4, 3), PATH, torch.tensor([[0, 2], [2, 0]]), torch.tensor([1, 0]))
    with zipfile.ZipFile(Path(write("pcqm-contact")) / "pcqmcontact.zip", "w") as archive:
        for split, count in (("train", 3), ("val", 1), ("test", 2)):
            torch.save([graph] * count, "part")
            archive.write("part", f"pcqmcontact/{split}.pt")
    data = load("pcqm_contact", limit__train=2)
    batch = data.batch(data.splits["test"])
    assert (data.facts.sizes, data.schema.task) == ({"train": 2, "val": 1, "test": 2}, "links")
    assert (batch["pair_index"].tolist(), batch["pair_y"].tolist()) == ([[0, 2, 3, 5], [2, 0, 5, 3]], [1, 0, 1, 0])
    write(".", new_txt="CCO\n")
    items = load("pcqm_contact", "predict", path="new.txt")
    items.restore_fitted(data.fitted_state())
    assert torch.equal(items.batch(torch.tensor([0]))["x"], batch["x"][:3])


def test_superpixels_have_a_class_per_node():
    x = torch.arange(42.0).view(3, 14)
    for split, labels in (("train", [0, 90, 13]), ("val", [0, 0, 0]), ("test", [90, 90, 0])):
        graphs = [(x, torch.zeros(4, 2), PATH, np.array(labels))] * 2
        Path(write("coco-sp/raw"), f"{split}.pickle").write_bytes(pickle.dumps(graphs))
    data = load("coco_sp")
    batch = data.batch(data.splits["test"])
    assert (data.schema.targets, batch["y"].tolist()) == (["0", "13", "90"], [2, 2, 0] * 2)
    assert torch.equal(batch["x"], x.repeat(2, 1))
