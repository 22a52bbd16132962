import pickle
from pathlib import Path

import pandas as pd
import pytest
import torch
from sklearn.metrics import f1_score

from paperrun.configs.catalog import Catalog
from paperrun.conformance.runs import checkpoint_of, result_of
from paperrun.methods.laser import Laser, inspection
from paperrun.runner.config import preflight
from paperrun.runner.config.compose import Composer

SMOKE = ("method=laser", "scale=smoke", "hydra.run.dir=run")
CHAINS = [(f"{'C' * length}{end}", end == "O", length) for length in range(1, 16) for end in "ON"]


def metrics(directory="run"):
    return result_of(directory)["metrics"]


def predictions(directory="run"):
    return pd.read_csv(f"{directory}/artifacts/predictions.csv", dtype={"id": str})


def config(*overrides):
    return Composer(Catalog()).config(overrides)


def test_only_the_papers_tu_sets_are_split_without_regard_to_their_classes():
    def stratify(*overrides):
        return config(*overrides)["data"]["split"]["stratify"]

    assert stratify("method=fosr", "data=mutag", "scale=paper") is False
    assert stratify("method=laser", "data=mutag") is None
    assert stratify("method=laser", "data=tu_folder", "data.path=own", "scale=paper") is None


@pytest.mark.slow
def test_laser_solves_ring_transfer_at_a_depth_where_the_plain_network_guesses(paperrun):
    small = ("data.hops=4", "data.rings=500", "method.layers=3", "method.width=32", "method.lr=0.01")
    budget = ("trainer.max_steps=60", "trainer.val_check_interval=60", "method.diagnosed_graphs=1")
    for method in ("laser", "laser_none"):
        paperrun(f"method={method}", *small, *budget, f"hydra.run.dir={method}")
    assert metrics("laser")["test/accuracy"] >= 0.95
    assert metrics("laser_none")["test/accuracy"] == pytest.approx(1 / 5)
    assert metrics("laser")["test/parameters"] == pytest.approx(metrics("laser_none")["test/parameters"], rel=0.05)
    assert metrics("laser")["test/added_distance_max"] == 3
    assert metrics("laser")["test/resistance_ratio"] < 0.5 < metrics("laser_none")["test/resistance_ratio"] == 1
    assert len(pd.read_csv("laser/artifacts/diagnostics.csv")) == 1


def test_rewiring_is_cached_by_its_settings_and_the_graphs(monkeypatch):
    monkeypatch.setenv("PAPERRUN_CACHE", "cache")
    calls, added_edges = [], Laser.added_edges
    monkeypatch.setattr(Laser, "added_edges", lambda *arguments: calls.append(1) or added_edges(*arguments))

    def edges(*overrides, seed=0):
        method, data = preflight.construct(config("method=laser", "scale=smoke", *overrides))
        data.load("fit")
        method.seed = seed
        method.build(data)
        return data.graphs.edge_sets["added"].index

    first = edges()
    assert torch.equal(edges("method.lr=0.5", "method.model=gin", "method.relations=shared"), first)
    assert torch.equal(edges("method.rewiring_seed=0", seed=1), first)
    assert len(calls) == 1
    changes = ["method.rho=1", "method.snapshots=2", "method.symmetric=true", "data.seed=1", "data.hops=7"]
    assert not any(torch.equal(other, first) for other in [edges(seed=1), *map(edges, changes)])
    edges("method.walk_length=4")
    assert len(calls) == 8


@pytest.mark.parametrize("model", ["gin", "gat", "sage"])
def test_every_convolution_trains_in_bfloat16(paperrun, model):
    paperrun(*SMOKE, f"method.model={model}", "trainer.precision=bf16-mixed", "trainer.max_steps=2")
    assert 0 < metrics()["test/loss"] < 10


def test_shared_relations_use_the_added_edges_with_the_plain_networks_weights(paperrun):
    paperrun(*SMOKE, "method.relations=shared", "trainer.max_steps=1")
    paperrun("from_run=run", "stage=test", "method.snapshots=1", "hydra.run.dir=plain")
    assert metrics()["test/parameters"] == metrics("plain")["test/parameters"]
    assert metrics()["test/loss"] != metrics("plain")["test/loss"]


def test_plateau_halves_the_rate_and_goes_on_from_there_after_a_resume(paperrun):
    # At this rate the weights stand still, and batch statistics alone move the validation loss.
    options = ("method.lr=1e-6", "method.min_lr=2e-7", "trainer.val_check_interval=1", "data.limit.val=5")
    paperrun(*SMOKE, *options, "trainer.max_steps=12")
    curves = pd.read_csv("run/metrics.csv")
    expected, rate, best = [], 1e-6, float("inf")
    for loss in curves["val/loss"]:
        expected.append(rate)
        rate, best = (rate, loss) if loss < best * (1 - 1e-4) else (max(rate / 2, 2e-7), best)
    assert curves["train/lr"].tolist() == pytest.approx(expected)
    assert expected[-1] < 1e-6
    paperrun("resume=run", "trainer.max_steps=13")
    assert pd.read_csv("run/metrics.csv")["train/lr"].iloc[-1] == pytest.approx(rate)


@pytest.mark.parametrize(
    ("task", "labels", "metric", "columns"),
    [
        ("classification", "alcohol", "accuracy", ["prediction", "p_False", "p_True"]),
        ("multilabel", "[alcohol]", "average_precision", ["p_alcohol"]),
        ("regression", "carbons", "mae", ["carbons"]),
    ],
)
def test_smiles_table_trains_and_new_molecules_get_the_same_predictions(paperrun, task, labels, metric, columns):
    pd.DataFrame(CHAINS, columns=["smiles", "alcohol", "carbons"]).to_csv("own.csv", index=False)
    table = ("data=smiles_file", "data.path=own.csv", f"data.task={task}", f"data.label_column={labels}")
    paperrun(*SMOKE, *table, "data.split.val=0.3", "data.split.test=0.3", "trainer.max_steps=2")
    assert f"test/{metric}" in metrics()
    tested = predictions()
    assert list(tested) == ["id", *columns]

    pd.DataFrame({"smiles": [tested["id"][2], "C", "C.C"], "id": ["again", "=1+1", "007"]}).to_csv("new.csv")
    paperrun("from_run=run", "stage=predict", "data.path=new.csv", "hydra.run.dir=new")
    assert predictions("new")["id"].tolist() == ["again", "'=1+1", "007"]
    assert predictions("new")[columns[-1]][0] == pytest.approx(tested[columns[-1]][2], abs=1e-5)


def test_edge_lists_train_and_graphs_too_large_for_dense_diagnostics_are_counted(paperrun, monkeypatch):
    monkeypatch.setattr(inspection, "MAX_NODES", 5)
    Path("own").mkdir()
    edges = [(f"g{g}", v, (v + 1) % (8 + g % 2)) for g in range(20) for v in range(8)]
    pd.DataFrame(edges, columns=["graph", "source", "target"]).to_csv("own/edges.csv", index=False)
    labels = [(f"g{g}", ["cycle", "path"][g % 2]) for g in range(20)]
    pd.DataFrame(labels, columns=["graph", "label"]).to_csv("own/graphs.csv", index=False)
    paperrun(*SMOKE, "data=edges_folder", "data.path=own", "data.identical_rows=independent")
    assert set(predictions()["prediction"]) <= {"cycle", "path"}
    assert metrics()["test/added_per_node"] > 1
    assert "test/resistance" not in metrics()
    assert result_of("run")["provenance"]["evaluation"]["too_large_for_resistance"] == 2


def test_contacts_are_trained_ranked_and_predicted_for_new_molecules(paperrun, monkeypatch):
    monkeypatch.setenv("PAPERRUN_DATA", ".")

    def chain(size):
        bonds = torch.stack([torch.arange(size - 1), torch.arange(1, size)])
        atoms = torch.zeros(size, 9, dtype=torch.long).index_fill(1, torch.tensor([0]), 5)
        return (
            atoms,
            torch.zeros(size - 1, 3),
            bonds,
            torch.tensor([[0, 1], [size - 1, size - 2]]),
            torch.tensor([1, 0]),
        )

    Path("pcqm-contact/raw").mkdir(parents=True)
    for split in ("train", "val", "test"):
        torch.save([chain(size) for size in range(6, 14)], f"pcqm-contact/raw/{split}.pt")
    paperrun(*SMOKE, "data=pcqm_contact")
    assert 1 / 13 <= metrics()["test/mrr"] <= metrics()["test/filtered_mrr"] <= 1
    Path("new.csv").write_text("smiles\nCCCC\n")
    paperrun("from_run=run", "stage=predict", "data.path=new.csv", "hydra.run.dir=new")
    assert sorted(predictions("new")[["node", "other_node"]].to_numpy().tolist()) == [[0, 2], [0, 3], [1, 3]]


def test_superpixels_get_a_class_each(paperrun, monkeypatch):
    monkeypatch.setenv("PAPERRUN_DATA", ".")
    path = torch.stack([torch.arange(5), torch.arange(1, 6)])
    image = (torch.arange(6.0)[:, None].repeat(1, 14), torch.zeros(5, 2), path, torch.tensor([0, 0, 0, 0, 3, 3]))
    Path("pascalvoc-sp/raw").mkdir(parents=True)
    for split in ("train", "val", "test"):
        Path(f"pascalvoc-sp/raw/{split}.pickle").write_bytes(pickle.dumps([image] * 4))
    paperrun(*SMOKE, "data=pascalvoc_sp", "trainer.max_steps=2")
    expected = f1_score([0, 0, 0, 0, 3, 3] * 4, predictions()["prediction"], average="macro")
    assert metrics()["test/macro_f1"] == pytest.approx(expected)


@pytest.mark.parametrize(("data", "metric"), [("mutag", "accuracy"), ("peptides_func", "average_precision")])
def test_real_data(paperrun, shared, data, metric):
    paperrun(*SMOKE, f"data={data}", "data.limit={train:24,val:12,test:12}", "method.diagnosed_graphs=12")
    assert 0 < metrics()[f"test/{metric}"] <= 1
    assert metrics()["test/resistance_ratio"] < 0.4
    assert 2 < metrics()["test/added_distance_mean"] < 3
    assert len(predictions()) == 12
    assert checkpoint_of("run", "best")["schema"]["node_labels"]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("peptides_func", (5, 300, 3, 0.5, 20, 128, 500)),
        ("peptides_struct", (5, 300, 3, 0.5, 20, 128, 500)),
        ("pcqm_contact", (5, 300, 3, 0.25, 10, 256, 200)),
        ("mutag", (4, 64, 3, 0.1, 20, 128, 100)),
    ],
)
def test_paper_scale_holds_each_familys_recipe(data, expected):
    paper = config("method=laser", f"data={data}", "scale=paper")
    found = [paper["method"][key] for key in ("layers", "width", "snapshots", "rho", "patience")]
    assert (*found, paper["data"]["batch_size"], paper["trainer"]["max_epochs"]) == expected
    assert (paper["method"]["lr"], paper["trainer"]["max_steps"]) == (1e-3, None)


def test_without_weights_only_the_rewiring_is_scored(paperrun):
    assert "needs a trained model" in paperrun("method=laser", "scale=smoke", "stage=predict", status=2).output
    paperrun("method=laser", "scale=smoke", "stage=test", "hydra.run.dir=run")
    assert {"test/resistance", "test/accuracy", "test/loss"} & set(result_of("run")["metrics"]) == {"test/resistance"}
    assert not Path("run/artifacts/predictions.csv").exists()


@pytest.mark.parametrize(("graphs", "is_exact"), [(512, True), ("null", False)])
def test_stored_weights_answer_as_they_do_with_their_training_graphs_own_statistics(paperrun, graphs, is_exact):
    words = ("data.batch_size=64", f"method.statistics_graphs={graphs}")
    paperrun(*SMOKE, *words)
    method, data = preflight.construct(config(*SMOKE[:2], *words))
    data.load("fit")
    method.build(data)
    method.load_state_dict(checkpoint_of("run", "best")["state_dict"])
    assert data.train_size() == 64
    batch = data.fetch_train(torch.arange(64))
    assert torch.allclose(method.eval()(batch), method.train()(batch), atol=0.01) == is_exact
