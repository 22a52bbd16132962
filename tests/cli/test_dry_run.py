"""`--dry-run` and `--cfg job`. benchmarks/planning.py measures how close the estimates come."""

import re
from pathlib import Path

import pytest
import yaml

from paperrun.common.files import size_on_disk
from paperrun.configs.catalog import Catalog
from paperrun.runner.config.compose import Composer
from paperrun.runner.jobs.planning import Planner
from paperrun.runner.loop import rehearsal
from paperrun.store.run import RunDirectory
from tests.running import TOY_CONFIGS, snapshot
from tests.toy.method import Regression


def states(output):
    return re.findall(r"(?m)^(\S.*?) {3,}(new|done|to be continued(?: from step \d+)?)", output)


def test_a_run_is_new_then_to_be_continued_then_done(paperrun, monkeypatch):
    words = ("method=toy", "method.lr=0.1", "hydra.run.dir=run")
    output = paperrun(*words, "--dry-run").output
    assert states(output) == [("toy line lr=0.1 seed=0", "new")]
    assert re.search(r"Nothing needs downloading.\nIn all: about \d+ s, .* of memory, and .* of disk", output)
    assert not list(Path().iterdir())
    with monkeypatch.context() as patch:
        patch.setenv("TOY_TROUBLE", "train 7 raise")
        assert "the toy broke" in paperrun(*words, "--dry-run").output
        paperrun(*words, status=1)
    before = snapshot(".")
    assert states(paperrun("resume=run", "--dry-run").output)[0][1] == "to be continued from step 6"
    assert "different experiment" in paperrun(*words, "seed=1", "--dry-run", status=2).output
    assert snapshot(".") == before
    paperrun("resume=run")
    assert states(paperrun(*words, "--dry-run").output)[0][1] == "done"


def test_a_sweep_measures_each_setting_once(paperrun):
    words = ("-m", "method=toy", "method.lr=0.1,0.2", "hydra.sweep.dir=sweep")
    paperrun(*words, "seed=0")
    before = snapshot(".")
    output = paperrun(*words, "seed=0,1", "--dry-run").output
    assert [state for _, state in states(output)] == ["done", "new", "done", "new"]
    assert output.count("Timing a few steps") == 1
    assert snapshot(".") == before


def test_a_study_and_a_search(paperrun):
    output = paperrun("experiment=toy/claim", "--dry-run").output
    assert (len(states(output)), "In all" in output) == (12, True)
    search = ("-m", "method=toy", "hydra/sweeper=optuna", "hydra.sweeper.n_trials=7", "method.lr=interval(0.01,0.1)")
    assert "one of 7 trials" in paperrun(*search, "--dry-run").output
    assert not list(Path().iterdir())


def test_the_estimate_counts_every_step_but_takes_few(monkeypatch):
    """With a clock that a step moves by one second, and nothing else does."""
    steps, loss = [], Regression.loss
    monkeypatch.setattr(Regression, "loss", lambda self, batch: steps.append(self.step) or loss(self, batch))
    monkeypatch.setattr(rehearsal, "_now", lambda: float(len(steps)))
    config = Planner(Composer(Catalog([TOY_CONFIGS]))).run_config(["method=toy", "trainer.max_steps=8000"])
    estimate = rehearsal.rehearse(config)
    assert steps == [0, 1, 3000, 5000, 7000]
    assert (estimate.seconds(), estimate.seconds(6000)) == (8000, 2000)


def test_the_disk_is_estimated_from_the_tensors(paperrun):
    words = ["method=emo", "scale=smoke"]
    estimate = rehearsal.rehearse(Planner(Composer(Catalog())).run_config(words))
    paperrun(*words, "hydra.run.dir=run")
    assert estimate.disk == pytest.approx(size_on_disk(Path("run")), rel=0.3)


def test_no_request_goes_to_an_endpoint(paperrun):
    output = paperrun(
        "method=end_to_end", "scale=smoke", "method.endpoint.url=http://127.0.0.1:9/v1", "--dry-run"
    ).output
    assert "it would send requests to the endpoint" in output


def test_cfg_prints_each_job_of_a_sweep(paperrun):
    output = paperrun("-m", "method=toy", "method.lr=0.1,0.2", "seed=0,1", "--cfg", "job").output
    jobs = [(job["method"]["lr"], job["seed"]) for job in yaml.safe_load_all(output)]
    assert jobs == [(0.1, 0), (0.1, 1), (0.2, 0), (0.2, 1)]
    assert not list(Path().iterdir())


@pytest.mark.slow
def test_a_slow_set_of_another_kind_does_not_inflate_the_files(paperrun, monkeypatch):
    """LCOT's files have a row for each measure, and few of its pairs are timed."""
    monkeypatch.setattr(rehearsal, "_SECONDS_FOR_A_SET", 0)
    paperrun("method=lcot", "data.batch_size=256", "hydra.run.dir=run")
    estimate = rehearsal.rehearse(RunDirectory(Path("run")).read_config())
    assert estimate.disk == pytest.approx(size_on_disk(Path("run")), rel=0.1)
