import json
from pathlib import Path

import pandas as pd
import pytest
import torch
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from paperrun.conformance.runs import checkpoint_of, result_of
from paperrun.methods.rqgnn.module import AnomalyDetector
from tests.data.graphs.loading import load, write, write_smiles, write_tu

SMALL = ("method=rqgnn", "method.hidden=16", "data.batch_size=32", "trainer.val_check_interval=20")


def scores_in(directory):
    return pd.read_csv(Path(directory) / "artifacts" / "scores.csv", keep_default_na=False, dtype={"id": str})


def test_no_count_tells_the_generated_classes_apart():
    data = load("mixed_graphs", normal=30, anomalous=30)
    sizes = data.graphs.node_ptr.diff()
    assert torch.equal(data.graphs.edge_sets["edge"].ptr.diff(), 4 * sizes)
    for number in range(60):
        assert data.batch(torch.tensor([number]))["x"].sum(0).tolist() == [sizes[number] / 2] * 2


@pytest.mark.slow
def test_it_learns_smoothness_and_reports_what_it_wrote(paperrun):
    paperrun(*SMALL, "data.normal=500", "data.anomalous=100", "trainer.max_steps=60", "hydra.run.dir=run")
    metrics, table = result_of("run")["metrics"], scores_in("run")
    assert metrics["test/auc"] > 0.9
    assert metrics["test/macro_f1"] > 0.75
    is_anomaly = table["label"] == "anomalous"
    assert (len(table), is_anomaly.sum()) == (90, 15)
    assert table["score"].is_monotonic_decreasing
    assert metrics["test/auc"] == pytest.approx(roc_auc_score(is_anomaly, table["score"]))
    assert metrics["test/average_precision"] == pytest.approx(average_precision_score(is_anomaly, table["score"]))
    assert metrics["test/macro_f1"] == pytest.approx(f1_score(table["label"], table["predicted"], average="macro"))
    histograms = json.loads(Path("run/artifacts/quotient_histograms.json").read_text())
    assert histograms["distance_between_classes"] > 3 * max(histograms["distance_between_halves"].values())
    assert {"spectral_energy.png", "roc_and_precision_recall.png"} <= {f.name for f in Path("run/figures").iterdir()}


def test_a_model_that_flags_nothing_is_tested_where_it_ranked_best(paperrun, monkeypatch):
    def below_the_threshold(self, batch, batch_idx):
        lead = {2: -1, 4: 1, 6: 0}[self.step]
        return {"label": batch["y"], "margin": lead * batch["y"] - 9.0}

    monkeypatch.setattr(AnomalyDetector, "validation_step", below_the_threshold)
    paperrun("method=rqgnn", "scale=smoke", "trainer.max_steps=6", "hydra.run.dir=run")
    assert checkpoint_of("run", "best")["step"] == 4


def test_new_molecules_are_ranked_with_the_saved_elements(paperrun):
    data = ("data=smiles_file", f"data.path={write_smiles(count=60)}")
    paperrun(*SMALL, *data, "trainer.max_steps=60", "trainer.val_check_interval=60", "hydra.run.dir=run")
    assert checkpoint_of("run", "best")["schema"]["node_labels"] == {"type": ["C", "Cl", "O"]}
    known = scores_in("run").iloc[0]
    write(".", new_csv=f"id;SMILES\nalcohol;OCCCCCCCCC\n=1+1;{known['id']}\nbromide;BrCCCCCCCO\nbroken;C1CC\n")
    predict = ("from_run=run", "stage=predict", "data.path=new.csv")
    assert "line 5" in paperrun(*predict, status=2).output
    paperrun(*predict, "data.skip_invalid=true", "hydra.run.dir=new")
    table = scores_in("new").set_index("id")
    assert (table.index[0], float(table["score"].iloc[0])) == ("'=1+1", pytest.approx(known["score"], rel=1e-5))
    assert table["predicted"][["'=1+1", "alcohol", "broken"]].tolist() == ["anomalous", "normal", ""]
    assert table["note"][["bromide", "broken"]].tolist() == ["not seen in training: Br", "not a valid SMILES"]


@pytest.mark.parametrize("train_filters", [True, False])
def test_filters_are_saved_and_another_numbering_of_elements_changes_no_score(paperrun, train_filters):
    write_tu("first", README_txt="Node labels: 0=C, 1=N, 2=O\n")
    write_tu("second", elements=(3, 0, 1), README_txt="Node labels: 0=N, 1=O, 2=S, 3=C\n")
    options = ("scale=smoke", "data=tu_folder", "data.path=first", f"method.train_filters={train_filters}")
    paperrun("method=rqgnn", *options, "data.identical_rows=independent", "hydra.run.dir=run")
    best, last = (checkpoint_of("run", name) for name in ("best", "last"))
    assert best["step"] < last["step"]
    assert torch.equal(*(saved["state_dict"]["network.wavelets.theta"] for saved in (best, last))) != train_filters
    paperrun("from_run=run", "stage=predict", "data.path=second", "seed=1", "hydra.run.dir=new")
    assert scores_in("new")["score"].tolist() == pytest.approx([scores_in("run")["score"][0]] * 12)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["method.pooling=none", "method.explicit_branch=false"], "leaves no network"),
        (["data.anomaly.label=null"], "Say which class is the anomaly"),
        (["data.batch_size=1"], "Raise data.batch_size"),
    ],
)
def test_mistakes_are_explained(paperrun, arguments, message):
    assert message in paperrun("method=rqgnn", "scale=smoke", *arguments, status=2).output


def test_a_model_of_the_mcf7_sample_scores_smiles(paperrun, shared):
    limits = ("data.limit.train=64", "data.limit.val=20", "data.limit.test=20")
    paperrun("method=gin", "method.loss=plain", "data=mcf7", "scale=smoke", *limits, "hydra.run.dir=run")
    assert "not the official release" in result_of("run")["provenance"]["data"]["subset"]
    write(".", new_txt="CC(=O)Oc1ccccc1C(=O)O\nCCO\n")
    paperrun("from_run=run", "stage=predict", "data.path=new.txt", "hydra.run.dir=new")
    assert scores_in("new")["note"].tolist() == ["", ""]


def test_one_new_molecule_can_be_tested_and_none_without_weights(paperrun):
    command = ("method=rqgnn", "scale=smoke", "data=smiles_file", f"data.path={write_smiles()}")
    assert "needs a trained model" in paperrun(*command, "stage=predict", status=2).output
    paperrun(*command, "hydra.run.dir=run")
    write(".", new_csv="smiles,label\nOCO,0\n")
    paperrun("from_run=run", "stage=test", "data.path=new.csv", "hydra.run.dir=new")
    assert result_of("new")["metrics"] == {"test/macro_f1": float(scores_in("new")["predicted"][0] == "normal")}
