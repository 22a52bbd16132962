"""Batches, splits, anomaly tasks and the stored vocabulary."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric.data import Batch, Data
from torch_geometric.utils import remove_self_loops, to_undirected

from paperrun.common.errors import InputError
from paperrun.data.graphs import Graphs, Schema
from tests.data.graphs.loading import load, write, write_smiles, write_tu


@given(st.lists(st.integers(1, 6), min_size=1, max_size=5), st.integers(0, 999))
def test_selection_equals_pyg_batching(sizes, seed):
    draw = torch.Generator().manual_seed(seed)
    raw = [torch.randint(n, (2, n + seed % 3 - 1), generator=draw) for n in sizes]
    starts = np.cumsum([0, *sizes]).tolist()
    edges = torch.cat([index + start for index, start in zip(raw, starts, strict=False)], 1)
    graphs = Graphs.from_edges(torch.tensor(sizes), edges)
    graphs.per_node["x"] = torch.arange(sum(sizes))
    graphs.per_graph["size"] = torch.tensor(sizes)
    graphs.attach_edges("raw", edges.flip(1), first=edges[0].flip(0))
    items = [
        Data(
            x=torch.arange(n) + start,
            edge_index=to_undirected(remove_self_loops(index)[0], num_nodes=n),
            raw_index=index.flip(1),
            raw_first=index[0].flip(0) + start,
        )
        for n, index, start in zip(sizes, raw, starts, strict=False)
    ]
    numbers = torch.randint(len(sizes), (4,), generator=draw)
    expected, found = Batch.from_data_list([items[n] for n in numbers]), graphs.select(numbers).as_batch()
    for key in ("x", "edge_index", "raw_index", "raw_first", "batch", "ptr"):
        assert torch.equal(found[key], expected[key]), key
    assert found["size"].tolist() == [sizes[n] for n in numbers]


def test_an_attached_edge_may_not_join_two_graphs():
    graphs = Graphs.from_edges(torch.tensor([2, 2]), torch.tensor([[0], [1]]))
    with pytest.raises(ValueError, match="two different graphs"):
        graphs.attach_edges("new", torch.tensor([[1], [2]]))


def classes_by_split(data):
    return [data.graphs.per_graph["y"][numbers].bincount().tolist() for numbers in data.splits.values()]


def test_splits_are_stratified_and_follow_only_their_own_seed():
    path = write_tu("set", labels=[0] * 80 + [1] * 20)
    data = load("tu_folder", path=path, split__val=0.15, split__test=0.15)
    assert classes_by_split(data) == [[56, 14], [12, 3], [12, 3]]
    assert sorted(torch.cat(list(data.splits.values())).tolist()) == list(range(100))
    torch.manual_seed(5)
    assert load("tu_folder", path=path, split__val=0.15, split__test=0.15).facts == data.facts
    other = load("tu_folder", path=path, split__val=0.15, split__test=0.15, split__seed=1)
    assert other.facts.fingerprint != data.facts.fingerprint


def test_plain_random_splits_do_not_look_at_the_classes():
    def splits(name, labels):
        data = load("tu_folder", path=write_tu(name, labels=labels), split__stratify=False)
        return [numbers.tolist() for numbers in data.splits.values()]

    drawn = splits("sorted", [0] * 85 + [1] * 15)
    assert [len(numbers) for numbers in drawn] == [80, 10, 10]
    assert drawn == splits("mixed", [0, 1] * 50)


def test_a_smaller_limit_keeps_a_subset_of_a_larger_one():
    path = write_tu("set", labels=[0, 1] * 30)
    few, more = (load("tu_folder", path=path, limit__train=n, limit__test=2) for n in (5, 20))
    assert few.facts.sizes == {"train": 5, "val": 6, "test": 2}
    assert set(few.ids) < set(more.ids)


@pytest.mark.parametrize(
    ("labels", "label", "anomalous"),
    [
        ([-1] * 10 + [1] * 20, "auto", 20),
        ([1] * 20 + [2] * 10, "auto", 10),
        (["Active"] * 10 + ["inactive"] * 12, "auto", 10),
        ([1] * 10 + [2] * 12 + [3] * 14, 2, 12),
        ([-1] * 10 + [1] * 20, -1, 10),
        (["true"] * 10 + ["false"] * 12, False, 12),
    ],
)
def test_any_set_becomes_an_anomaly_task(labels, label, anomalous):
    data = load("tu_folder", path=write_tu("set", labels), anomaly__label=label)
    assert data.schema.targets == ["normal", "anomalous"]
    assert data.graphs.per_graph["y"].bincount().tolist() == [len(labels) - anomalous, anomalous]


def test_anomalies_are_subsampled_before_the_split():
    path = write_tu("set", labels=[0, 1] * 50)
    data = load("tu_folder", path=path, anomaly={"label": 1, "count": 10, "normal_count": 40})
    assert classes_by_split(data) == [[32, 8], [4, 1], [4, 1]]
    assert [int(name) % 2 == 0 for name in data.ids] == data.graphs.per_graph["y"].bool().tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"anomaly__label": 7}, "label=7 is not a class.*-1, 1"),
        ({"anomaly": {"label": 1, "count": 2}}, "val split is anomalous"),
        ({"anomaly__count": 2}, "need data.anomaly.label"),
        ({"split__group_column": "lab"}, "no columns to split by"),
    ],
)
def test_impossible_settings_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        load("tu_folder", path=write_tu("set"), **options)


def test_a_stored_vocabulary_recodes_another_set_and_smiles(caplog):
    trained = load("tu_folder", path=write_tu("a", README_txt="Node labels:\n 0 O\n 1 C\n 2 Br\n"))
    stored, before = trained.fitted_state(), trained.schema
    assert Schema(**stored["schema"]).feature_names == ["Br", "C", "O"]
    trained.restore_fitted(stored)
    assert trained.schema is before

    other = load("tu_folder", path=write_tu("b", labels=[1, -1] * 7, README_txt="Node labels: 0=C, 1=S, 2=O\n"))
    other.restore_fitted(stored)
    assert other.batch(torch.tensor([0]))["x"].tolist() == [[0, 1, 0], [0, 0, 0], [0, 0, 1]]
    assert other.unknown_labels()[3] == ["S"]
    assert "14 of 14 graphs have node labels that the model has not seen" in caplog.text

    write(".", new_txt="BrCO\nCC\n")
    items = load("mutag", "predict", path="new.txt", eval_limit=1)
    items.restore_fitted(stored)
    (batch,) = items.predict_dataloader()
    assert batch["x"].argmax(1).tolist() == [0, 1, 2, 1, 1]
    assert "y" not in batch
    assert items.ids == ["BrCO", "CC"]


def test_data_that_shares_nothing_with_the_model_is_refused():
    numbered, molecules = load("tu_folder", path=write_tu("a")), load("smiles_file", path=write_smiles())
    with pytest.raises(InputError, match="knows nodes of the types 0, 1, 2, and this data has only C, Cl, O"):
        molecules.restore_fitted(numbered.fitted_state())
    with pytest.raises(InputError, match=r"node labels chirality, .* which this data lacks"):
        numbered.restore_fitted(molecules.fitted_state())
    with pytest.raises(InputError, match="knows the classes -1, 1, and this data also has 5"):
        load("tu_folder", path=write_tu("b", labels=[1, 5] * 6)).restore_fitted(numbered.fitted_state())


def test_vocabulary_and_statistics_come_from_the_training_split():
    write(".", m_csv="smiles,label,split\nCC,1,train\nCO,3,train\nCN,50,val\nCS,90,test\n")
    schema = load("smiles_file", path="m.csv", task="regression", atom_features="element").schema
    assert (schema.feature_names, schema.target_mean, schema.target_std) == (["C", "O"], [2], [1])
