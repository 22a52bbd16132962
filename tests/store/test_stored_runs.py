"""What a release stored still opens. The fixtures are frozen: on a failure, write a migration, not a new fixture."""

import json
import shutil
from importlib import import_module
from pathlib import Path

import pytest
import yaml

from paperrun.configs.catalog import Catalog
from paperrun.conformance.runs import result_of
from paperrun.runner.config.compose import Composer
from paperrun.store.curves import read_curves
from paperrun.store.identity import identity, stated
from paperrun.store.migrations import MOVED_CLASSES
from tests.running import ROOT, results_in

FIXTURES = ROOT / "tests/fixtures"


def data_path(name):
    if name is None:
        return []
    # The first release guessed this encoding.
    return [f"data.path={FIXTURES / name}", *(["data.read.encoding=cp1252"] if name == "cp1252.csv" else [])]


@pytest.mark.parametrize(
    ("stored", "data"),
    [
        ("format_1/1f7b769dc192", "corpus.txt"),
        ("format_1_runs/dlinear", "sales.csv"),
        ("format_1_runs/rqgnn", "molecules.csv"),
        ("format_1_runs/fedbuff", "patients.csv"),
        ("format_1_runs/cp1252", "cp1252.csv"),
        ("format_1_runs/dim_pictures", "dim_pictures.zip"),
        ("format_1_runs/diffusion", "patients.csv"),
        ("format_1_runs/chameleon", "patients.csv"),
        ("format_1_runs/nfg_transformer", "games.npy"),
        ("format_1_runs/maze", None),
    ],
)
def test_a_run_is_reported_tested_and_extended(paperrun, stored, data):
    shutil.copytree(FIXTURES / stored, "old")
    before = result_of("old")
    scores = {name: value for name, value in before["metrics"].items() if name.startswith("test/")}
    steps = before["provenance"]["steps"]

    paperrun("report", "old")
    assert all(name in Path("old/summary.csv").read_text() for name in scores)
    paperrun("from_run=old", "stage=test", *data_path(data), "hydra.run.dir=tested")
    tested = result_of("tested")
    # Later releases add metrics, and leave out, with the reason, those that the items are too few for.
    for name in tested["provenance"]["evaluation"].get("left_out", {}):
        scores.pop(name, None)
    assert scores
    # Another processor rounds differently.
    assert {name: tested["metrics"][name] for name in scores} == pytest.approx(scores, rel=1e-3)
    paperrun("resume=old", *data_path(data), f"trainer.max_steps={steps + 2}")
    assert result_of("old")["provenance"]["extensions"] == [{"from_steps": steps, "to_steps": steps + 2}]
    assert result_of("old")["status"] == "finished"


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("format_1*/*/config.yaml")), ids=lambda path: path.parent.name)
def test_a_later_option_of_a_method_is_null_so_that_stored_sweeps_find_their_jobs(path):
    stored = yaml.safe_load(path.read_text())
    words = [f"method={stored['method']['name']}", f"data={stored['data']['name']}", f"scale={stored['scale']}"]
    today = Composer(Catalog()).config([*words, *data_path(stored["data"].get("path"))])
    assert [key for key in stated(today) if key.startswith("method.") and key not in identity(stored)] == []


def test_a_later_option_of_the_readers_can_be_typed(paperrun):
    shutil.copytree(FIXTURES / "format_1_runs/fedbuff", "old")
    paperrun("resume=old", *data_path("patients.csv"), "data.read.header_rows=1", "trainer.max_steps=6")
    assert result_of("old")["provenance"]["steps"] == 6


@pytest.mark.slow
def test_a_sweep_is_resumed_and_extended(paperrun):
    shutil.copytree(FIXTURES / "format_1", "old")
    assert "Skipping 1 finished" in paperrun("resume=old").output
    paperrun("resume=old", *data_path("corpus.txt"), "trainer.max_steps=6")
    (job,) = results_in("old")
    assert [row["step"] for row in read_curves(job / "metrics.csv")] == list(range(7))


@pytest.mark.slow
def test_a_sweep_whose_classes_have_moved_finds_its_jobs_and_grows(paperrun):
    shutil.copytree(FIXTURES / "format_1_runs/seasonal_sweep", "old")
    assert any(first_path in Path("old/sweep.json").read_text() for first_path in MOVED_CLASSES)
    (job,) = results_in("old")
    finished = (job / "result.json").read_bytes()
    words = json.loads(Path("old/sweep.json").read_text())["overrides"]
    paperrun("-m", *words, *data_path("sales.csv"), "seed=0,1", "hydra.sweep.dir=old")
    assert (job / "result.json").read_bytes() == finished
    assert sorted(result["seed"] for result in results_in("old").values()) == [0, 1]


@pytest.mark.parametrize("target", MOVED_CLASSES.values())
def test_a_moved_class_is_where_the_migration_says(target):
    module, _, name = target.rpartition(".")
    assert getattr(import_module(module), name).__module__ == module
