import csv
import json
import os
import signal
from pathlib import Path

import pytest
import yaml

from paperrun.conformance.runs import assert_same_run, result_of
from paperrun.store.results import stored_results
from tests.running import finish, results_in, snapshot, start, wait_until
from tools.results_page import study_details
from tools.store_results import store

pytestmark = pytest.mark.slow

SWEEP = ("-m", "method=toy", "seed=0,1,2", "hydra.sweep.dir=sweep")


def states():
    return {result["seed"]: result["status"] for result in results_in("sweep").values()}


def config_of(directory):
    return yaml.safe_load((directory / "config.yaml").read_text())


@pytest.mark.parametrize("hardware", ["cpu", "ddp"])
@pytest.mark.parametrize("action", ["raise", "SIGKILL", "exit"])
def test_a_failing_job_spares_the_rest_and_resumes(paperrun, monkeypatch, action, hardware):
    with monkeypatch.context() as patch:
        patch.setenv("TOY_TROUBLE", f"train 5 {action} 0 1")
        output = paperrun(*SWEEP, f"hardware={hardware}", status=1).output
    assert states() == {0: "finished", 1: "failed", 2: "finished"}
    assert ["seed=1", "failed"] in [line.split()[:2] for line in output.splitlines()]
    assert "toy seed=1 | failed" in Path("sweep/report.md").read_text()
    by_seed = {result["seed"]: directory for directory, result in results_in("sweep").items()}
    untouched = snapshot(by_seed[0])

    assert "Skipping 2 finished" in paperrun("resume=sweep").output
    assert snapshot(by_seed[0]) == untouched
    paperrun("method=toy", "seed=1", f"hardware={hardware}", "hydra.run.dir=alone")
    assert_same_run("alone", by_seed[1])


@pytest.mark.parametrize("wrong", ["method.lr=0.1,abc", "method=toy,emu", "data=line,pydoc"])
def test_every_job_is_checked_before_the_first_starts(paperrun, wrong):
    paperrun("-m", "method=toy", wrong, "hydra.sweep.dir=sweep", status=2)
    assert not Path("sweep").exists()


def test_a_sweep_can_grow_but_not_turn_into_another(paperrun):
    paperrun("-m", "method=toy", "seed=0", "hydra.sweep.dir=sweep")
    paperrun(*SWEEP, "sweep.workers=2")
    assert states() == dict.fromkeys(range(3), "finished")
    before = snapshot("sweep")
    assert "method.lr: 0.05 there, 0.3 here" in paperrun(*SWEEP, "method.lr=0.3", status=2).output
    assert "method.lr" in paperrun("resume=sweep", "method.lr=0.3", status=2).output
    assert snapshot("sweep") == before
    paperrun("resume=sweep", "trainer.max_steps=14")
    assert [result["provenance"]["steps"] for result in results_in("sweep").values()] == [14] * 3


def test_jobs_that_differ_only_in_placement_get_their_own_directories(paperrun):
    paperrun("-m", "method=toy", "hardware=cpu,ddp", "hydra.sweep.dir=sweep")
    assert sorted(r["provenance"]["hardware"]["processes"] for r in results_in("sweep").values()) == [1, 2]
    assert len({row["group"] for row in csv.DictReader(Path("sweep/summary.csv").read_text().splitlines())}) == 2


@pytest.mark.parametrize(("inherited", "listed"), [(None, "[3,5]"), ("3,4,5", "[0,2]")])
def test_each_job_gets_a_listed_gpu_to_itself(paperrun, monkeypatch, inherited, listed):
    from paperrun.runner.processes import pool

    running, seen = {}, []

    class Watched(pool.RunningJob):
        def __init__(self, job, processes, environment):
            super().__init__(job, processes, environment)
            running[self] = environment["CUDA_VISIBLE_DEVICES"]
            seen.append(sorted(running.values()))

        def poll(self):
            if outcome := super().poll():
                del running[self]
            return outcome

    monkeypatch.setattr(pool, "RunningJob", Watched)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if inherited:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", inherited)
        assert "gives this process 3 GPUs" in paperrun(*SWEEP[:-1], "sweep.gpus=[3]", status=2).output
    paperrun(*SWEEP, "hardware=cpu", f"sweep.gpus={listed}")
    assert seen[:2] == [["3"], ["3", "5"]]
    assert len(set(seen[2])) == len(seen[2])


def test_ctrl_c_saves_the_running_jobs_and_starts_no_more(paperrun):
    process = start(*SWEEP, "method.pause=0.2", "sweep.workers=2")
    wait_until(lambda: len(list(Path("sweep").glob("*/checkpoints/last.ckpt"))) == 2)
    os.killpg(process.pid, signal.SIGINT)
    done = finish(process)
    assert done.status == 130, done.output
    assert states() == {0: "interrupted", 1: "interrupted"}
    assert "toy seed=2 | not started" in Path("sweep/report.md").read_text()
    Path("sweep").rename("moved")
    paperrun("resume=moved")
    assert [result["status"] for result in results_in("moved").values()] == ["finished"] * 3


def test_an_experiments_sweep_runs_whole_without_m(paperrun):
    paperrun("experiment=toy/rates", "hydra.sweep.dir=sweep")
    assert sorted(config_of(directory)["method"]["lr"] for directory in results_in("sweep")) == [0.01, 0.1]


def test_optuna_gets_the_validation_metric_and_resumes(paperrun):
    search = ("method.lr=interval(0.001,0.2)", "hydra/sweeper=optuna", "hydra.sweeper.n_trials=4")
    output = paperrun("-m", "method=toy", "method.note=it's (a) note", *search, "hydra.sweep.dir=sweep").output
    errors = {config_of(d)["method"]["lr"]: r["metrics"]["val/error"] for d, r in results_in("sweep").items()}
    best = yaml.safe_load(Path("sweep/optimization_results.yaml").read_text())
    assert len(errors) == 4
    assert best["best_value"] == min(errors.values()) == errors[best["best_params"]["method.lr"]]
    assert "Best trial" in output
    paperrun("resume=sweep", "hydra.sweeper.n_trials=5")
    assert len(results_in("sweep")) == 5


def test_a_trial_is_the_mean_over_the_seeds_with_its_true_sign(paperrun):
    search = ("method.lr=interval(0.001,0.2)", "hydra/sweeper=optuna", "hydra.sweeper.n_trials=2")
    output = paperrun(*SWEEP, *search, "method.about.better.error=max").output
    by_rate = {}
    for directory, result in results_in("sweep").items():
        by_rate.setdefault(config_of(directory)["method"]["lr"], {})[result["seed"]] = result["metrics"]["val/error"]
    assert [sorted(errors) for errors in by_rate.values()] == [[0, 1, 2]] * 2
    means = {rate: sum(errors.values()) / 3 for rate, errors in by_rate.items()}
    best = yaml.safe_load(Path("sweep/optimization_results.yaml").read_text())
    assert best["best_params"] == {"method.lr": max(means, key=means.get)}
    assert best["best_value"] == pytest.approx(max(means.values()))
    assert f"{best['best_value']:.5g} as the mean of 3 seeds" in output


def test_a_diverged_sweep_is_not_told_to_resume(paperrun, monkeypatch):
    monkeypatch.setenv("TOY_TROUBLE", "train 3 nan")
    assert "To continue" not in paperrun("-m", "method=toy", "hardware=ddp", status=1).output


def test_submitit_runs_the_jobs(paperrun):
    paperrun("-m", "method=toy", "seed=1", "hydra/launcher=submitit_local", "hydra.sweep.dir=sweep")
    paperrun("method=toy", "seed=1", "hydra.run.dir=alone")
    assert_same_run("alone", *results_in("sweep"))


def verdicts():
    return [statement["verdict"] for statement in json.loads(Path("sweep/claim.json").read_text())["statements"]]


def test_a_study_runs_its_arms_and_judges_its_statements(paperrun, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TOY_TROUBLE", "train 30 raise 0 2")
        output = paperrun("experiment=toy/claim", "hydra.sweep.dir=sweep", "sweep.workers=2", status=1).output
    assert verdicts() == ["inconclusive", "contradicted", "not_run"]
    assert "It needs 'toy seed=2'" in output

    paperrun("resume=sweep")
    assert verdicts() == ["holds", "contradicted", "not_run"]
    runs = {(result["arm"], result["seed"]): directory for directory, result in results_in("sweep").items()}
    assert len(runs) == 12
    assert "dropout" not in config_of(runs["toy_guess", 0])["method"]
    for seed in range(3):
        assert config_of(runs["few_points", seed])["from_run"] == str(runs["toy", seed].resolve())
        assert config_of(runs["tuned_on", seed])["method"]["lr"] == result_of(runs["toy", seed])["metrics"]["val/error"]
    summary = list(csv.DictReader(Path("sweep/summary.csv").read_text().splitlines()))
    assert {(row["group"], row["n"]) for row in summary} == {(arm, "3") for arm, _ in runs}
    store(Path("results"), Path("sweep"))
    stored = stored_results(Path("results"))["toy/claim"]
    errors = {str(seed): result_of(runs["toy", seed])["metrics"]["test/error"] for seed in range(3)}
    assert stored["arms"]["toy"]["test/error"]["by_seed"] == errors
    page = study_details(stored, ["test/error"])
    assert "| It beats guessing. | holds |" in page
    assert "experiment=toy/claim" in page
    assert "hydra.sweep.dir" not in page
