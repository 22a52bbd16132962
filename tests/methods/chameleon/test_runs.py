from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from paperrun.configs.catalog import Catalog
from paperrun.conformance.runs import checkpoint_of, result_of
from paperrun.methods.chameleon import white_box_distance
from paperrun.methods.chameleon.training import Training
from paperrun.runner.config.compose import Composer

SMOKE = ("method=chameleon", "scale=smoke")


@pytest.fixture
def trained(monkeypatch):
    """Every (member, network) of the runs."""
    seen, train = [], Training.train

    def watched(self, members):
        networks = train(self, members)
        seen.extend(zip(members, networks, strict=True))
        return networks

    monkeypatch.setattr(Training, "train", watched)
    return seen


@pytest.fixture
def patients():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"id": [f"={n}" for n in range(80)], "dose": rng.normal(50, 9, 80).round(2)})
    table = table.assign(smokes=rng.integers(0, 2, 80), ward=rng.choice(["east", "west", "north"], 80))
    table = table.assign(label=np.where(table.dose > 50, "ill", "well"), split=["train"] * 70 + ["val"] + ["test"] * 9)
    table.to_csv("p.csv", index=False)
    return table


@pytest.mark.slow
def test_poison_reveals_members_that_the_gap_attack_cannot(paperrun):
    small = ("data.limit.train=600", "data.batch_size=64", "method.network.hidden=[64]", "method.points=20")
    paperrun("method=chameleon", *small, "method.candidates=32", "trainer.max_steps=4", "hydra.run.dir=run")
    metrics, rates = result_of("run")["metrics"], pd.read_csv("run/artifacts/tpr.csv")
    tpr = rates.set_index(["attack", "fpr_limit"]).tpr
    assert metrics["test/tpr_at_10pct_fpr"] == pytest.approx(tpr["neighbourhood, poisoned", 0.1])
    assert metrics["test/tpr_at_10pct_fpr"] > 0.25 > tpr["gap, no poison", 0.1]
    assert metrics["test/auc"] > 0.7 > 0.6 > metrics["test/shuffled_auc"] > 0.4
    assert (rates.negatives == metrics["test/negatives"]).all()
    assert set(rates.fpr_limit[rates.note == "too few negatives"]) == {0.001}
    records = pd.read_csv("run/artifacts/records.csv")
    assert records.caught_at_1pct_fpr.mean() == pytest.approx(metrics["test/tpr_at_1pct_fpr"])
    assert records.neighbours.mean() + 1 == pytest.approx(metrics["test/queries_per_record"])
    assert records.mean_in_score.mean() > records.mean_out_score.mean()


def test_models_get_their_half_and_all_poison_and_are_never_reused(paperrun, trained):
    paperrun(*SMOKE, "method.poison_threshold=0", "hydra.run.dir=run")
    records = checkpoint_of("run")["audit"]["records"]
    members = [member for member, _ in trained]
    assert len(members) == 3 * 4 + 6 + 6
    assert len({member.seed for member in members}) == 3 * 4 + 6
    for group, copies in ((members[:4], 0), (members[4:8], 1), (members[8:12], 2), (members[12:], None)):
        for number, (row, label) in enumerate(zip(records["rows"], records["labels"], strict=True)):
            labels = [member.labels[member.rows == row] for member in group]
            wrong = [int((given == (label + 1) % 10).sum()) for given in labels]
            right = [int((given == label).sum()) for given in labels]
            if copies is None:
                assert (sorted(wrong), sorted(right)) == ([0] * 6 + [3] * 6, [0] * 6 + [1] * 6)
            else:
                assert (wrong, right) == ([copies] * 4, records["member"][number].tolist())


def test_rounds_end_early_and_a_stored_run_goes_on(paperrun, trained):
    paperrun(*SMOKE, "method.poison_threshold=1", "hydra.run.dir=none")
    assert (len(trained), result_of("none")["metrics"]["test/copies_per_record"]) == (4 + 6, 0)
    paperrun(*SMOKE, "hydra.run.dir=whole")
    paperrun(*SMOKE, "trainer.max_steps=2", "hydra.run.dir=extended")
    trained.clear()
    paperrun("resume=extended", "trainer.max_steps=3")
    assert len(trained) == 4 + 6 + 6
    assert result_of("extended")["metrics"] == result_of("whole")["metrics"]

    paperrun("from_run=whole", "stage=test", "method.poison=none", "method.attack=point", "hydra.run.dir=bare")
    paperrun("method=gap", "scale=smoke", "hydra.run.dir=gap")
    assert result_of("bare")["metrics"] == result_of("gap")["metrics"]
    for command, message in (
        (("from_run=whole", "stage=test", "method.shadows=6"), "method.shadows"),
        (("from_run=whole", "stage=test", "data.size=4"), "other data"),
        (("from_run=gap", "stage=test", "method=chameleon_static"), "needs shadow models"),
        ((*SMOKE, "method.points=101"), "too few to audit 101"),
        ((*SMOKE, "method.model=vgg16", "method.privacy.epsilon=4"), "method.network.norm=group"),
    ):
        assert message in paperrun(*command, status=2).output


@pytest.mark.parametrize(
    "options",
    [
        "method.model=cnn method.lr=0.01 method.augment.crop=1 method.augment.rotate=5 method.attack=white_box",
        "method.privacy.epsilon=8 method.attack=boundary trainer.precision=64-true",
    ],
)
def test_other_recipes_and_attacks(paperrun, options, monkeypatch):
    # How close the search comes is tested on a plane.
    monkeypatch.setattr("paperrun.methods.chameleon.module.white_box_distance", partial(white_box_distance, steps=15))
    paperrun("method=gap", "scale=smoke", "method.epochs=1", *options.split(), "hydra.run.dir=run")
    assert None not in result_of("run")["metrics"].values()
    assert pd.read_csv("run/artifacts/records.csv").mean_in_score.max() > 0


def test_listed_records_of_a_table_and_a_model_from_elsewhere(paperrun, patients):
    Path("ids.txt").write_text("=3\n=11\n=40\n")
    table = ("data=table_file", "data.path=p.csv", "method.points_path=ids.txt", "method.attack=candidates")
    paperrun(*SMOKE, *table, "hydra.run.dir=run")
    records = pd.read_csv("run/artifacts/records.csv").set_index("id")
    assert sorted(records.index) == ["'=11", "'=3", "'=40"]

    paperrun("from_run=run", "stage=predict", "hydra.run.dir=out")
    poison, queries = (pd.read_csv(f"out/artifacts/{name}.csv") for name in ("poison", "queries"))
    features, audited = ["dose", "smokes", "ward"], patients.loc[[3, 11, 40]]
    assert queries[features][:3].to_numpy().tolist() == audited[features].to_numpy().tolist()
    assert len(poison) == records.copies.sum() > 0
    assert (poison.label.to_numpy() != records.label[poison.id].to_numpy()).all()

    answers = queries.assign(label=np.where(queries.dose > 52, "ill", "well"))
    answers[::-1].to_csv("answers.csv", index=False)
    paperrun("from_run=run", "stage=predict", "method.answers_path=answers.csv", "hydra.run.dir=scored")
    expected = (answers.label == records.label[answers.id].to_numpy()).groupby(answers.id).mean()
    assert pd.read_csv("scored/artifacts/scores.csv").set_index("id").score.to_dict() == pytest.approx(dict(expected))
    for spoiled, message in ((answers[1:], "lacks is 0"), (answers.assign(label="sick"), "line 2: the label sick")):
        spoiled.to_csv("bad.csv", index=False)
        assert message in paperrun("from_run=run", "stage=predict", "method.answers_path=bad.csv", status=2).output
    for name, message in (("=75", "held-out split"), ("nobody", "not in the data")):
        Path("ids.txt").write_text(f"id\n{name}\n")
        assert message in paperrun(*SMOKE, *table, status=2).output


def test_no_out_model_sees_a_copy_of_its_record(paperrun, patients, trained):
    pool = pd.concat([patients[:70], patients[:41]], ignore_index=True)
    pd.concat([pool, patients[70:]]).drop(columns="id").to_csv("p.csv", index=False)
    command = ("method=gap", "scale=smoke", "data=table_file", "data.path=p.csv", "data.limit.train=null")
    paperrun(*command, "hydra.run.dir=run")
    records = checkpoint_of("run")["audit"]["records"]
    assert records["twins"].any()
    for row, twins in zip(records["rows"], records["twins"].tolist(), strict=True):
        seen = [int((member.rows % 70 == row % 70).sum()) for member, _ in trained]
        assert sorted(seen) == [0] * 3 + [1 + twins] * 3
    assert {len(member.rows.unique()) for member, _ in trained} == {55}
    assert "too many to keep on one side" in paperrun(*command, "method.points=60", status=2).output
    patients[:3].assign(dose=1).drop(columns="split").to_csv("new.csv", index=False)
    assert "trains its own models" in paperrun("from_run=run", "stage=test", "data.path=new.csv", status=2).output


def test_image_queries_are_pixels(paperrun):
    from sklearn.datasets import load_digits

    paperrun(*SMOKE, "trainer.max_steps=1", "hydra.run.dir=run")
    paperrun("from_run=run", "stage=predict", "hydra.run.dir=out")
    queries = np.load("out/artifacts/queries.npz")
    original = load_digits().images[int(queries["id"][0].removeprefix("digits#"))] / 16
    torch.testing.assert_close(queries["x"][0, 0].astype(float), original, atol=0.002, rtol=0)


def test_the_papers_setting():
    config = Composer(Catalog()).config(["method=chameleon", "data=cifar10", "scale=paper"])
    method = config["method"]
    assert [method[key] for key in ("shadows", "targets", "poison_threshold", "points")] == [16, 64, 0.15, 500]
    assert method["neighbourhood"] == {"threshold": 0.75, "direction": "candidate_first", "limit": 64}
    assert (method["model"], method["epochs"], config["data"]["batch_size"]) == ("resnet18", 100, 256)
