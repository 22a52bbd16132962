import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from paperrun.conformance.runs import result_of
from paperrun.methods.lcot import pairwise
from paperrun.store.run import RunDirectory

DEGREES = {"007": [350, 10, 360], "=b": [340, 20], "c": [170, 190], "d": [180, 200, 160], "e": [5]}
LABELS = {"007": "north", "=b": "north", "c": "south", "d": "south", "e": ""}
OWN = ("method=lcot", "data=angles_file", "data.path=own.csv", "hydra.run.dir=run")


def write_angles(convert=float):
    rows = [(group, convert(angle), LABELS[group]) for group, angles in DEGREES.items() for angle in angles]
    pd.DataFrame(rows, columns=["Group", "Angle", "Label"]).to_csv("own.csv", index=False, sep=";", decimal=",")


def matrix(directory="run"):
    return np.load(f"{directory}/artifacts/distances.npy")


@pytest.mark.parametrize(
    ("unit", "convert"),
    [
        ("degrees", float),
        ("radians", math.radians),
        ("180", lambda d: d / 2 - 180),
        ("hours", lambda d: f"{d // 15}:{d % 15 * 4:02d}"),
    ],
)
def test_every_unit_gives_the_same_distances_neighbours_and_labels(paperrun, unit, convert):
    write_angles(convert)
    paperrun(*OWN, f"data.unit={unit}", "method.exact=true", "method.neighbours=2", "stage=predict")
    expected = pairwise([torch.tensor(angles) / 360 for angles in DEGREES.values()], exact=True)
    assert matrix() == pytest.approx(expected.numpy(), abs=1e-6)
    measures = pd.read_csv("run/artifacts/measures.csv", dtype=str)
    assert measures["group"].tolist() == ["007", "'=b", "c", "d", "e"]
    assert measures["predicted_label"].iloc[-1] == "north"
    assert pd.read_csv("run/artifacts/neighbours.csv").query("group == 'c' and rank == 1")["neighbour"].tolist() == [
        "d"
    ]
    assert {"barycenters.png", "interpolation.png"} <= {path.name for path in Path("run/figures").iterdir()}


@pytest.mark.parametrize(
    ("content", "setting", "expected"),
    [
        ("group,angle\na,1\nb,2\n", "seed=0", "data.unit needs a value"),
        ("group,angle\na,1\nb,NaN\n", "data.unit=turns", "line 3, column 'angle'"),
        ("group,angle,weight\na,1,1\nb,2,-1\n", "data.unit=turns", "line 3, column 'weight': '-1.0' is negative"),
        ("group,angle,weight\na,1,1\nb,2,0\n", "data.unit=turns", "'b' has no weight"),
        ("group,angle,label\na,1,x\na,2,y\nb,2,y\n", "data.unit=turns", "line 3, column 'label'"),
        ("group,angle\na,1:00\nb,25:10\n", "data.unit=hours", "'25:10' is not a time"),
        ("group,angle\na,1\na,2\n", "data.unit=turns", "too small"),
        ("group,angle\na,1\nb,2\n", "data.unit=turns method.reference=z", "no group 'z'"),
        ("group,angle\na,1\nb,2\n", "data.unit=turns data.weight_column=w", "no column 'w'"),
    ],
)
def test_bad_input_is_named(paperrun, content, setting, expected):
    Path("own.csv").write_text(content)
    assert expected in paperrun(*OWN, *setting.split(), status=2).output


def test_two_identical_measures_are_enough(paperrun):
    Path("own.csv").write_text("group,angle\na,90\nb,90\n")
    paperrun(*OWN, "data.unit=degrees", "scale=smoke")
    assert not matrix().any()


def test_histograms_from_a_table_or_an_array(paperrun):
    counts = np.array([[4, 0, 0, 0], [0, 0, 0, 2], [0, 0, 1, 0]])
    np.save("counts.npy", counts)
    pd.DataFrame(counts, pd.Index(list("abc"), name="group")).to_csv("counts.csv")
    for name in ("counts.npy", "counts.csv"):
        paperrun("method=lcot", "scale=smoke", "data=histograms_file", f"data.path={name}", f"hydra.run.dir=run-{name}")
        assert matrix(f"run-{name}")[0] == pytest.approx([0, 0.25, 0.5])


def test_it_separates_the_papers_classes_and_follows_cot(paperrun):
    paperrun("method=lcot", "data.per_class=15", "data.pairs=300", "method.grid=128", "hydra.run.dir=run")
    metrics = result_of("run")["metrics"]
    assert min(metrics["test/knn_accuracy"], metrics["test/linear_accuracy"]) > 0.8
    assert metrics["test/spearman_cot"] > 0.95


@pytest.mark.parametrize(
    "settings", ["method=cot", "method.reference=barycenter data=circle_bumps", "method.p=1 data=circle_rotations"]
)
def test_no_distance_is_below_cot(paperrun, settings):
    exact = [] if "cot" in settings else ["method=lcot", "method.exact=true"]
    paperrun(*exact, *settings.split(), "scale=smoke", "data.eval_limit=7", "hydra.run.dir=run")
    assert result_of("run")["metrics"]["test/ratio_min"] > 1 - 1e-5
    assert exact or result_of("run")["metrics"]["test/ratio_max"] < 1 + 1e-5


@pytest.mark.slow
def test_real_wind_and_termite_mounds(paperrun, shared):
    paperrun("method=lcot", "data=tmy3_wind", "hydra.run.dir=wind")
    result = result_of("wind")
    assert (result["provenance"]["data"]["sizes"]["measures"], result["provenance"]["data"]["subset"]) == (726, None)
    assert result["metrics"]["test/spearman_cot"] > 0.99
    mounds = (
        f"data.path={shared}/data/circular_classics/fisher/B13.csv",
        "data.group_column=set",
        "data.angle_column=θ",
    )
    paperrun("from_run=wind", "stage=predict", "data=angles_file", *mounds, "data.unit=180", "hydra.run.dir=mounds")
    assert matrix("mounds").shape == (14, 14)


def write_noise(path, numbers, prefix):
    """Random histograms with random labels."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(1, 99, (99, 12))).assign(label=random.choice(["a", "b"], 99)).iloc[numbers]
    Path(path).parent.mkdir(exist_ok=True)
    table.assign(group=[f"{prefix}{at}" for at in range(len(table))]).to_csv(path, index=False)


NOISE = ("method=lcot", "scale=smoke", "data=histograms_file", "data.eval_limit=null", "method.neighbours=1")


def test_a_measure_is_not_classified_by_its_own_copy(paperrun):
    write_noise("own.csv", [*range(48)] * 2, "g")
    for repeats in ("together", "independent"):
        paperrun(*NOISE, "data.path=own.csv", f"data.identical_rows={repeats}", f"hydra.run.dir={repeats}")
    assert result_of("together")["metrics"]["test/knn_accuracy"] < 0.7
    assert result_of("independent")["metrics"]["test/knn_accuracy"] == 1


def test_a_test_file_is_classified_by_the_other_measures_alone(paperrun):
    write_noise("own/measures.csv", range(60), "g")
    write_noise("own/test.csv", range(30, 60), "t")
    paperrun(*NOISE, "data.path=own", "hydra.run.dir=run")
    hits = RunDirectory(Path("run")).read_item_scores()["test/knn_accuracy"]
    assert len(hits) == 30
    assert np.mean(hits) < 0.8


def write_groups(path, groups, labels=None):
    rows = [(name, angle, (labels or {}).get(name)) for name, angles in groups.items() for angle in angles]
    pd.DataFrame(rows, columns=["group", "angle", "label"]).dropna(axis=1, how="all").to_csv(path, index=False)


@pytest.mark.parametrize("settings", ["method.exact=true", "method.reference=barycenter", "method=cot"])
def test_new_groups_are_classified_and_ranked_by_the_stored_ones(paperrun, settings):
    write_angles()
    paperrun(*OWN[settings == "method=cot" :], "data.unit=degrees", "method.neighbours=1", settings)
    Path("own.csv").unlink()
    # The two are nearest to each other, and one has the name of a stored group.
    write_groups("new.csv", {"x": [165, 185], "007": [166, 186], "up": [339, 21]})
    paperrun("from_run=run", "stage=predict", "data.path=new.csv", "hydra.run.dir=new")
    assert pd.read_csv("new/artifacts/measures.csv")["predicted_label"].tolist() == ["south", "south", "north"]
    neighbours = pd.read_csv("new/artifacts/neighbours.csv")
    assert neighbours["neighbour"].tolist() == ["c", "c", "'=b"]
    if "exact" in settings:
        expected = pairwise([torch.tensor([165, 185]) / 360, torch.tensor(DEGREES["c"]) / 360], exact=True)[0, 1]
        assert neighbours["distance (not squared)"][0] == pytest.approx(float(expected), abs=1e-6)
    assert matrix("new").shape == (3, 3)

    write_groups("one.csv", {"up": [339, 21]})
    paperrun("from_run=run", "stage=predict", "data.path=one.csv", "hydra.run.dir=one")
    alone, among = (np.load(f"{run}/artifacts/stored_distances.npy") for run in ("one", "new"))
    assert alone.shape == (1, 5)
    assert alone[0] == pytest.approx(among[2])


def test_new_groups_of_one_class_can_beat_the_stored_majority_and_get_no_cluster_score(paperrun):
    write_angles()
    paperrun(*OWN, "data.unit=degrees", "method.neighbours=1")
    write_groups("new.csv", {"x": [165, 185], "y": [166, 186]}, {"x": "south", "y": "south"})
    output = paperrun("from_run=run", "stage=test", "data.path=new.csv", "hydra.run.dir=tested").output
    assert "lcot beat the majority class: test/knn_accuracy is 1 against 0." in output
    assert "test/cluster_ari is left out." in output


def test_a_new_labelled_file_is_scored_by_the_stored_groups_and_can_join_them(paperrun):
    write_angles()
    paperrun(*OWN, "data.unit=degrees", "method.neighbours=1")
    groups = {"x": [165, 185], "y": [166, 186], "up": [339, 21], "copy": DEGREES["c"]}
    write_groups("new.csv", groups, {"x": "east", "y": "east", "up": "north", "copy": "south"})
    output = paperrun("from_run=run", "stage=test", "data.path=new.csv", "hydra.run.dir=tested").output
    assert RunDirectory(Path("tested")).read_item_scores()["test/knn_accuracy"] == [0, 0, 1]
    # The majority is among the stored groups, which have no class "east".
    assert "lcot did NO BETTER than the majority class: test/knn_accuracy is 0.33333 against 0.33333." in output

    paperrun("from_run=run", "data.path=new.csv", "hydra.run.dir=grown")
    write_groups("third.csv", {"p": [164, 184], "q": [181, 201, 161]})
    paperrun("from_run=grown", "stage=predict", "data.path=third.csv", "hydra.run.dir=third")
    assert pd.read_csv("third/artifacts/measures.csv")["predicted_label"].tolist() == ["east", "south"]
