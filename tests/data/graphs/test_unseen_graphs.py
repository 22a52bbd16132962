"""A test score comes from unseen graphs of the files that were named."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from paperrun.common.errors import InputError
from paperrun.data.splitting.holdout import Holdout
from tests.data.graphs.loading import load, write, write_smiles, write_tu


def write_trees(folder, numbers, prefix="", seed=0):
    """Tree n has n + 5 nodes, which are numbered afresh each time."""
    random = np.random.default_rng(seed)
    edges = []
    for at, number in enumerate(numbers):
        names = random.permutation(number + 5)
        parents = np.random.default_rng(number).integers(np.arange(1, number + 5))
        edges += [(f"{prefix}{at}", *pair) for pair in zip(names[1:], names[parents], strict=True)]
    graphs = [(f"{prefix}{at}", number % 2) for at, number in enumerate(numbers)]
    Path(folder).mkdir(exist_ok=True)
    pd.DataFrame(edges, columns=["graph", "source", "target"]).to_csv(f"{folder}/{prefix}edges.csv", index=False)
    pd.DataFrame(graphs, columns=["graph", "label"]).to_csv(f"{folder}/{prefix}graphs.csv", index=False)


def trees_in(data, split):
    return set((data.graphs.node_ptr.diff()[data.splits[split]] - 5).tolist())


def retested(trained, name, **options):
    data = load(name, "test", holdout=Holdout(None, True, lambda: trained.holdout_rules.seen), **options)
    data.restore_fitted(trained.fitted_state())
    return data


@pytest.mark.parametrize(("repeats", "is_shared"), [("together", False), ("unchecked", True)])
def test_renumbered_copies_stay_in_one_split(repeats, is_shared):
    write_trees("set", [*range(30)] * 3)
    data = load("edges_folder", path="set", holdout=Holdout(repeats))
    assert sum(data.facts.sizes.values()) == 90
    assert bool(trees_in(data, "train") & trees_in(data, "test")) == is_shared
    with pytest.raises(InputError, match="90 rows have only 30 distinct"):
        load("edges_folder", path="set")


def test_isomers_are_no_copies():
    write(".", m_csv="smiles,label\n" + "".join(f"{'C' * n}N{'C' * (24 - n)},{n % 2}\n" for n in range(13)))
    data, before = (load("smiles_file", path="m.csv", holdout=Holdout(repeats)) for repeats in (None, "unchecked"))
    assert data.facts == before.facts
    assert len(data.holdout_rules.seen) == 13 - data.facts.sizes["test"]


def test_test_files_beside_the_others_are_held_out_with_their_copies():
    write_trees("set", range(30))
    write_trees("set", range(25, 35), "test_", seed=1)
    data = load("edges_folder", path="set")
    assert trees_in(data, "test") == set(range(25, 35))
    assert trees_in(data, "train") | trees_in(data, "val") == set(range(25))
    assert load("edges_folder", path="set", holdout=Holdout("unchecked")).facts.sizes["test"] == 4


def test_all_unseen_graphs_of_a_new_folder_are_tested():
    write_trees("old", range(20))
    write_trees("new", range(40), seed=1)
    trained = load("edges_folder", path="old")
    assert trees_in(retested(trained, "edges_folder", path="new"), "test") == trees_in(trained, "test") | {
        *range(20, 40)
    }


def test_molecules_are_compared_by_the_features_that_the_model_takes():
    trained = load("smiles_file", path=write_smiles(), atom_features="element")
    write(".", new_csv=f"smiles,label\n{trained.ids[trained.splits['train'][0]]},0\nOCO,0\n")
    assert retested(trained, "smiles_file", path="new.csv", atom_features="ogb").ids == ["OCO"]


def test_the_anomaly_stays_the_class_that_was_rare_in_training():
    path = Path(write_smiles())
    path.write_text(path.read_text().replace(",1", ",toxic").replace(",0", ",safe"))
    trained = load("smiles_file", path=str(path), anomaly__label="auto")
    write(".", new_csv="smiles,label\nOCO,toxic\nOCCO,toxic\nOCCCO,safe\n", one_csv="smiles,label\nOCO,safe\n")
    for name, expected in (("new.csv", [1, 1, 0]), ("one.csv", [0])):
        assert (
            retested(trained, "smiles_file", path=name, anomaly__label="auto").graphs.per_graph["y"].tolist()
            == expected
        )


def test_another_subset_of_a_named_set_tests_no_graph_that_was_seen():
    trained = load(
        "mixed_graphs", normal=100, anomalous=100, anomaly={"label": "auto", "count": 50, "normal_count": 50}
    )
    options = {"normal": 100, "anomalous": 100, "anomaly": {"label": "auto", "count": 20, "normal_count": 100}}
    seen = {trained.ids[number] for split in ("train", "val") for number in trained.splits[split]}
    plain, data = load("mixed_graphs", **options), retested(trained, "mixed_graphs", **options)
    assert {plain.ids[number] for number in plain.splits["test"]} & seen
    assert not {data.ids[number] for number in data.splits["test"]} & seen


def test_bare_numbers_of_another_tu_set_are_not_taken_for_the_models():
    stored = load("tu_folder", path=write_tu("a")).fitted_state()
    load("tu_folder", "predict", path=write_tu("b", labels=[1])).restore_fitted(stored)
    for file in list(Path("b").iterdir()):
        file.rename(file.with_name(file.name.replace("T_", "OTHER_")))
    with pytest.raises(InputError, match=r"OTHER are bare numbers.*same_numbering"):
        load("tu_folder", "predict", path="b").restore_fitted(stored)
    load("tu_folder", "predict", path="b", same_numbering=True).restore_fitted(stored)
