from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from paperrun.conformance.runs import result_of

ALL = "method.samplers=[ode,ode_accelerated,ddpm,ddpm_accelerated]"
SHORT = ("method.steps=60", "method.rate_steps=[]", "method.samples=200", "hydra.run.dir=run")


def test_the_rate_study_reaches_the_result_and_the_table(paperrun):
    paperrun(
        "method=diffusion_exact",
        *SHORT,
        "method.steps=100",
        "method.rate_steps=[200]",
        "method.fit_from=100",
        "method.samples=16",
    )
    metrics, table = result_of("run")["metrics"], pd.read_csv("run/artifacts/rates.csv", index_col=[0, 1])
    assert metrics["test/tv_ode"] == pytest.approx(0.7173, rel=1e-3)
    assert metrics["test/slope_ddpm"] == pytest.approx(np.log2(0.03212 / 0.05588), rel=1e-3)
    assert table.loc["ddpm_path_bound", 100].item() == pytest.approx(1.279, rel=5e-3)
    assert metrics["test/score_error"] == metrics["test/jacobian_error"] == 0


@pytest.mark.slow
@pytest.mark.parametrize("derivatives", ["autodiff", "regressed"])
def test_a_learned_score_finds_the_mixture_and_acceleration_helps(paperrun, derivatives):
    small = ("method.width=24", "method.depth=2", "method.lr=0.01", "trainer.max_steps=1200", "method.c1=4")
    paperrun("method=diffusion", *SHORT, *small, f"method.derivatives={derivatives}", "method.c0=1.5")
    metrics = result_of("run")["metrics"]
    # The nearest Gaussian is at about 0.4.
    assert metrics["test/tv_ddpm"] < 0.15
    assert metrics["test/tv_ode_accelerated"] < metrics["test/tv_ode"]


def test_in_two_dimensions_only_the_ode_samplers_get_a_total_variation(paperrun):
    paperrun("method=diffusion_exact", "data=random_mixture", *SHORT, "method.samples=16")
    measured = {name: value for name, value in result_of("run")["metrics"].items() if "/tv_" in name}
    assert measured.keys() == {"test/tv_ode", "test/tv_ode_accelerated"}
    assert 0 < measured["test/tv_ode_accelerated"] < measured["test/tv_ode"] < 1


@pytest.mark.slow
def test_digits_beat_a_fitted_gaussian(paperrun):
    budget = ("method.samplers=[ddpm]", "method.steps=300", "trainer.max_steps=4000")
    paperrun("method=diffusion", "data=digits", *SHORT, *budget)
    metrics = result_of("run")["metrics"]
    assert metrics["test/nearest_training_rows"] < metrics["test/nearest_ddpm"] < metrics["test/nearest_gaussian"]


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    kind = random.choice(["=cat", "dog"], 400)
    weight = np.where(kind == "dog", 30.0, 4.0) + random.normal(size=400)
    age = np.where(random.random(400) < 0.3, np.nan, random.normal(8, 1, 400))
    pd.DataFrame({"weight": weight, "age": age, "kind": kind}).to_csv("pets.csv", index=False)
    return "data=table_file", "data.path=pets.csv", "data.label_column=null"


def test_samples_of_a_table_come_back_in_its_units_words_and_gaps(paperrun, table):
    paperrun("method=diffusion_exact", *table, *SHORT, ALL, "method.components=4", "stage=predict")
    drawn = pd.read_csv("run/artifacts/ddpm_accelerated.csv")
    assert drawn.groupby("kind")["weight"].median().to_dict() == pytest.approx({"'=cat": 4, "dog": 30}, abs=1)
    assert drawn["age"].isna().mean() == pytest.approx(0.3, abs=0.1)


def test_a_trained_model_predicts_in_the_form_of_its_training_table(paperrun, table):
    paperrun("method=diffusion", "scale=smoke", *table, "hydra.run.dir=run")
    paperrun("from_run=run", "stage=predict", "method.samples=7", "hydra.run.dir=new")
    drawn = pd.read_csv("new/artifacts/ode.csv")
    assert (list(drawn), len(drawn)) == (["weight", "age", "kind"], 7)
    assert "mixture" in paperrun("from_run=run", "stage=test", "data=gaussian_mixture", status=2).output
    assert "from_run" in paperrun("method=diffusion", "scale=smoke", *table, "stage=predict", status=2).output


def test_a_new_table_is_tested_whole_and_no_sizes_test_a_mixtures_training_rows(paperrun, table):
    short = ("method=diffusion", "scale=smoke", "method.samplers=[ode]", "trainer.max_steps=1")
    paperrun(*short, *table, "hydra.run.dir=run")
    Path("new.csv").write_text("kind,age,weight\ndog,,31.5\n")
    paperrun("from_run=run", "stage=test", "data.path=new.csv", "hydra.run.dir=new")
    metrics = result_of("new")["metrics"]
    assert result_of("new")["provenance"]["data"]["sizes"] == {"train": 0, "val": 0, "test": 1}
    assert 0 < metrics["test/coverage_ode"] < metrics["test/nearest_ode"]
    assert "test/nearest_gaussian" not in metrics
    paperrun(*short, "hydra.run.dir=mixture")
    moved = ("data.rows=2", "data.held_out_rows=47")
    assert "has seen" in paperrun("from_run=mixture", "stage=test", *moved, status=2).output


def test_a_folder_of_odd_sized_colour_images_gives_such_images(paperrun):
    Path("pictures").mkdir()
    for number, pixels in enumerate(np.random.default_rng(0).integers(0, 256, (30, 5, 7, 3), dtype=np.uint8)):
        Image.fromarray(pixels).save(f"pictures/{number}.png")
    pictures = ("data=image_folder", "data.path=pictures", "data.labelled=false", "data.batch_size=8")
    paperrun("method=diffusion", "scale=smoke", *pictures, ALL, "method.derivatives=regressed", "hydra.run.dir=run")
    paperrun("from_run=run", "stage=predict", "hydra.run.dir=new")
    assert [np.array(Image.open(path)).shape for path in Path("new/artifacts/ode").iterdir()] == [(5, 7, 3)] * 16


def test_mnist(paperrun, shared):
    paperrun("method=diffusion", "data=mnist", "scale=smoke", "data.eval_limit=50", "hydra.run.dir=run")
    assert Image.open("run/artifacts/ddpm/00000.png").size == (28, 28)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("method.steps=20", "Use 27 or more"),
        ("method.c1=1", "must be above c0"),
        ("method.samplers=[euler]", "ode_accelerated"),
        ("method.network=unet", "takes images"),
        ("data.weights=[1]", "one entry each"),
        ("data.means=[[0,1],[1],[2,2]]", "one length"),
    ],
)
def test_mistakes_are_named(paperrun, setting, words):
    assert words in paperrun("method=diffusion", setting, status=2).output
