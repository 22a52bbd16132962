"""TU folders, SMILES tables and edge lists."""

import shutil
from pathlib import Path

import pytest
import torch
from torch_geometric.datasets import TUDataset
from torch_geometric.utils import from_smiles, to_undirected

from paperrun.common.errors import InputError
from paperrun.data.sourcing import downloads
from paperrun.data.splitting.holdout import Holdout
from tests.data.graphs.loading import load, write, write_smiles, write_tu

CONVERTED = "Node labels were converted to integer values using this map:"


def everything(data):
    return data.batch(torch.arange(len(data.graphs)))


@pytest.mark.parametrize(("name", "tu_name"), [("mutag", "MUTAG"), ("enzymes", "ENZYMES")])
def test_tu_sets_equal_pygs(shared, name, tu_name):
    shutil.unpack_archive(shared / "data" / "tudataset" / f"{tu_name}.zip", "unpacked")
    shutil.move(f"unpacked/{tu_name}", Path(write(tu_name)) / "raw")
    expected = TUDataset(".", tu_name, use_node_attr=True)
    data = load(name, node_attributes=True)
    assert data.facts.subset is None
    whole, count = everything(data), len(data.schema.node_attributes)
    assert torch.equal(whole["y"], expected.y)
    assert torch.equal(whole["x"][:, whole["x"].shape[1] - count :], expected.x[:, :count])
    for number in range(0, len(expected), 17):
        found, graph = data.batch(torch.tensor([number])), expected[number]
        assert torch.equal(found["edge_index"], graph.edge_index)
        ours, theirs = found["x"][:, : -count or None], graph.x[:, count:]
        assert torch.equal(ours @ ours.T, theirs @ theirs.T)
    assert load("tu_folder", path=tu_name).facts.fingerprint == data.facts.fingerprint


def test_the_mcf7_sample_is_marked_and_has_elements(shared):
    data = load("mcf7", anomaly={"label": "auto", "count": 400})
    assert "3,918 of 27,770" in data.facts.subset
    assert data.graphs.per_graph["y"].bincount().tolist() == [1959, 400]
    assert data.schema.feature_names[everything(data)["x"].sum(0).argmax()] == "C"


@pytest.mark.parametrize(
    "readme",
    [
        f"{CONVERTED}\n\nComponent 0:\n\t0\tO\n\t1\tC\n\t2\tN\n\nEdge labels",
        f"{CONVERTED}\r\n\r\nComponent 0:\r\nO 0\r\nC 1\r\nN 2\r\nComponent 1:\r\nx 0",
        "Node labels:\n\n  0  O\n  1  C\n  2  N\n\nEdge labels:\n\n  0  aromatic\n",
    ],
)
@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
def test_label_names_come_from_the_readme(readme, packing):
    path = write_tu("set/T", README_txt=readme)
    data = load("tu_folder", path=shutil.make_archive("packed", packing, "set") if packing else path)
    assert [data.schema.feature_names[i] for i in everything(data)["x"][:3].argmax(1)] == ["O", "C", "N"]


def test_tu_files_as_people_save_them():
    plain = load("tu_folder", path=write_tu("plain"))
    path = Path(write_tu("saved", labels=["+1", "-1.0", "1.000000000000000000e+00", "-1"] * 3))
    for file in path.iterdir():
        file.write_text(file.read_text().replace(", ", "\t").replace("\n", "\r\n") + "\r\n", "utf-16", newline="")
    assert load("tu_folder", path="saved").facts.fingerprint == plain.facts.fingerprint


def test_graphs_without_features_or_edges():
    batch = everything(load("tu_folder", "predict", path=write_tu("set", T_node_labels_txt=None, T_A_txt="")))
    assert torch.equal(batch["x"], torch.ones(36, 1))
    assert batch["edge_index"].shape == (2, 0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"T_A_txt": "1, 2\n\n3, 4\n"}, "T_A.txt, line 3: the edge 3, 4 joins two different graphs"),
        ({"T_A_txt": "0, 1\n"}, "line 1: the edge 0, 1 names a node outside 1 to 36"),
        ({"T_A_txt": "1, 2\n2, x\n"}, "line 2: '2, x' should be 2 whole numbers"),
        ({"T_A_txt": "1, 2\n2\n"}, "line 2: '2' should be 2 whole numbers"),
        ({"T_A_txt": "1, 2, 3\n"}, "line 1: '1, 2, 3' should be 2 whole numbers"),
        ({"T_node_attributes_txt": "0.5\n" * 35 + "nan\n"}, "line 36: 'nan' should be 1 finite number"),
        ({"T_node_labels_txt": "1\n"}, "has 1 lines, and the graph indicator has 36 nodes"),
        ({"T_graph_labels_txt": "1\n0\n"}, "has 2 lines, and the graph indicator has 12 graphs"),
        ({"T_graph_labels_txt": "1\n" * 12}, "has the class 1; two are needed"),
        ({"T_graph_labels_txt": None}, "T_graph_labels.txt is missing"),
        ({"T_graph_indicator_txt": "0\n" * 36}, "must number the graphs 1, 2, 3"),
        ({"T_A_txt": ""}, "T_A.txt is empty"),
        ({"T_graph_labels_txt": "1\n0\n" * 5 + "nan\n1\n"}, "line 11: 'nan' is a missing value"),
        ({"T_graph_labels_txt": "Toxic\ntoxic\nsafe\n" * 4}, "differ only in case"),
        ({"T_A_txt": None}, "has no NAME_A.txt"),
        ({"U_A_txt": "1, 2\n"}, r"2 TU data sets \(T, U\)"),
    ],
)
def test_bad_tu_files_name_the_cause(changes, message):
    with pytest.raises(InputError, match=message):
        load("tu_folder", path=write_tu("set", **changes))


def test_each_tu_set_is_downloaded_into_a_cache_folder_of_its_own(monkeypatch, tmp_path):
    monkeypatch.setenv("PAPERRUN_CACHE", str(tmp_path / "cache"))
    sizes = {"P388": 12, "NCI1": 14}

    def serve(urls, target, sha256):
        name = Path(urls[0]).stem
        folder = write_tu(f"made/{name}/T", labels=[0, 1] * (sizes[name] // 2))
        shutil.make_archive(str(target.with_suffix("")), "zip", Path(folder).parent)

    monkeypatch.setattr(downloads, "from_url", serve)
    named, other = load("p388"), load("tu", tu_name="NCI1")
    assert (len(named.graphs), len(other.graphs)) == (12, 14)
    assert other.facts.source.endswith("/graphkerneldatasets/NCI1.zip")


def test_molecules_equal_pygs():
    smiles = ["C[C@H](N)C(=O)[O-]", "c1ccccc1Br", "[Na+].[Cl-]", "[CH3]", "[H]OC"]
    write(".", m_txt="\n".join(smiles))
    data = load("smiles_file", "predict", path="m.txt")
    expected = [from_smiles(text) for text in smiles]
    for number, graph in enumerate(expected):
        edges = to_undirected(graph.edge_index, num_nodes=graph.num_nodes)
        assert torch.equal(data.batch(torch.tensor([number]))["edge_index"], edges)
    x, theirs = everything(data)["x"], torch.cat([graph.x for graph in expected])
    assert torch.equal(x @ x.T, (theirs[:, None] == theirs).sum(-1).float())


def test_two_spellings_of_a_molecule_share_a_split():
    rows = [f"{s},{n % 2}" for n in range(1, 31) for s in ("C" * n + "O", "O" + "C" * n)]
    write(".", m_csv="\n".join(["smiles,label", *rows]))
    for numbers in load("smiles_file", path="m.csv", holdout=Holdout("together")).splits.values():
        assert set((numbers // 2).bincount().tolist()) <= {0, 2}


def test_own_splits_groups_and_ids():
    rows = [f"{n:03},{'C' * (n + 1)},{'yes' if n % 2 else 'no'},lab{n % 5}" for n in range(30)]
    write(".", m_csv="\n".join(["ID,SMILES,Active,lab", *rows]), held_csv="smiles,active,lab\nCN,yes,x\nNN,no,x\n")
    data = load("smiles_file", path="m.csv", test_path="held.csv", label_column="active", split__group_column="lab")
    assert [data.ids[n] for n in data.splits["test"]] == ["CN", "NN"]
    assert len({int(data.ids[n]) % 5 for n in data.splits["val"]}) == 1
    assert (data.ids[7], data.schema.targets, len(data.splits["val"])) == ("007", ["no", "yes"], 6)


def test_several_targets_may_have_gaps():
    write(".", m_csv="smiles,a,b\n" + "".join(f"{'C' * n},{n % 2},{'' if n == 2 else 'yes'}\n" for n in range(1, 9)))
    y = everything(load("smiles_file", path="m.csv", task="multilabel", label_column=["b", "a"]))["y"]
    torch.testing.assert_close(y[:2], torch.tensor([[1, 1], [torch.nan, 0]]), equal_nan=True)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("C1CC,0", "line 42, column 'smiles': 'C1CC' is not a valid SMILES: its syntax is wrong"),
        ("C(C)(C)(C)(C)C,0", "valence"),
        ("CC O,0", "it has a space in it"),
        ("CC\u2013O,0", "its syntax is wrong"),
        (",0", "it is empty"),
        ("CC,NA", "line 42, column 'label': 'NA' is a missing value"),
        ("CC,#DIV/0!", "line 42, column 'label': '#DIV/0!' is not a number, as the other classes are"),
        ("CC,0.37", "do not look like classes"),
    ],
)
def test_bad_rows_name_their_line(row, message):
    with Path(write_smiles()).open("a", encoding="utf-8") as file:
        file.write(row + "\n")
    with pytest.raises(InputError, match=message):
        load("smiles_file", path="molecules.csv")


def test_invalid_smiles_can_be_skipped_without_shifting_labels():
    plain = load("smiles_file", path=write_smiles())
    Path("more.csv").write_text(Path("molecules.csv").read_text().replace("label\n", "label\nC1CC,1\n"))
    data = load("smiles_file", path="more.csv", skip_invalid=True)
    assert (data.skipped, data.facts.fingerprint) == (["C1CC"], plain.facts.fingerprint)


EDGE_LISTS = {
    "edges_csv": "graph,source,target\ng2,b,a\ng1,a,b\ng1,b,a\ng1,c,c\n",
    "nodes_csv": "graph,node,type,mass\ng2,a,X,1\ng1,c,Y,2\ng1,a,X,3\ng2,b,Y,4\ng1,b,X,5\ng3,a,X,6\n",
    "graphs_csv": "graph,label,split\ng1,ok,train\ng2,bad,val\ng3,ok,test\n",
}


def test_edge_lists():
    data = load("edges_folder", path=write("set", **EDGE_LISTS))
    batch = everything(data)
    assert (data.ids, data.schema.feature_names, data.schema.targets) == (
        ["g1", "g2", "g3"],
        ["X", "Y", "mass"],
        ["bad", "ok"],
    )
    assert batch["x"].tolist() == [[0, 1, 2], [1, 0, 3], [1, 0, 5], [1, 0, 1], [0, 1, 4], [1, 0, 6]]
    assert batch["edge_index"].tolist() == [[1, 2, 3, 4], [2, 1, 4, 3]]
    assert batch["y"].tolist() == [1, 0, 1]
    items = load("mutag", "predict", path=write("new", edges_csv=EDGE_LISTS["edges_csv"]))
    assert (items.ids, items.graphs.node_ptr.tolist()) == (["g2", "g1"], [0, 2, 5])


def test_node_numbers_as_floats_and_a_column_of_remarks():
    edges = "graph,source,target\n1.0,1.0,2\n1,2.0,3\n"
    nodes = "Graph,Node,Mass,Remarks\n1,1,5,new\n1,2,6,\n1,3,7,seen in 2020\n"
    for files in ({}, {"nodes_csv": nodes}):
        items = load("mutag", "predict", path=write("set", edges_csv=edges, **files), node_attributes=True)
        assert (items.ids, items.graphs.edge_index.tolist()) == (["1"], [[0, 1, 1, 2], [1, 0, 2, 1]])
    assert (items.schema.feature_names, everything(items)["x"].tolist()) == (["mass"], [[5], [6], [7]])


@pytest.mark.parametrize(
    ("name", "row", "message"),
    [
        ("edges_csv", "g2,a,c", "edges.csv, line 6, column 'target': 'c' is not among this graph's nodes"),
        ("nodes_csv", "g1,a,X,1", "line 8, column 'node': 'a' is listed twice"),
        ("nodes_csv", "g1,d,X,", "line 8, column 'mass': .* is a missing value"),
        ("nodes_csv", "g9,a,X,1", "'g9' is not in the table of graphs"),
        ("graphs_csv", "g4,ok,train", "'g4' has no nodes or edges"),
        ("graphs_csv", "g1,ok,train", "'g1' is listed twice"),
    ],
)
def test_edge_lists_that_disagree(name, row, message):
    with pytest.raises(InputError, match=message):
        load("edges_folder", path=write("set", **EDGE_LISTS | {name: EDGE_LISTS[name] + row}))
