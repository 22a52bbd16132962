"""`paperrun runs`, and tags and notes."""

import json
import os
import signal
from pathlib import Path

import pytest

from paperrun.cli import runs as runs_verb
from paperrun.conformance.runs import result_of
from paperrun.store.curves import read_curves
from paperrun.store.run import RunDirectory
from paperrun.store.survey import survey
from tests.report.fake_runs import write_run
from tests.running import ROOT, ended, fork, snapshot, wait_until


@pytest.fixture
def listed(paperrun):
    return lambda *words: json.loads(paperrun("runs", *words, "--json").output)


def names(runs):
    return [Path(run["dir"]).name for run in runs]


def write_three():
    for name, rate, error in (("a", 0.001, 3), ("b", 0.1, 1), ("c", 0.01, 2)):
        write_run(f"outputs/{name}", "m", 0, {"val/error": error, "test/error": -error}, lr=rate, width=4)
    write_run("outputs/d", "other", 0, {}, status="failed", depth=2)


def test_a_line_has_what_sets_the_run_apart_and_no_test_score(paperrun, listed):
    paperrun("method=toy", "method.lr=0.1", "tags=first,2024", "note=a, b: ${c}", "hydra.run.dir=outputs/a")
    paperrun("method=toy", "hydra.run.dir=outputs/b")
    run = listed("outputs/a", "outputs/b")[0]
    assert (run["status"], run["settings"], run["step"], run["steps"]) == ("finished", {"method.lr": 0.1}, 12, 12)
    assert (run["tags"], run["note"]) == (["first", "2024"], "a, b: ${c}")
    assert run["score"] == result_of("outputs/a")["metrics"]["val/error"]
    assert run["bytes"] == sum(file.stat().st_size for file in Path("outputs/a").rglob("*") if file.is_file())
    _, line, _, total = paperrun("runs").output.splitlines()
    for expected in ("outputs/a", "lr=0.1", "12/12", f"error {run['score']:.4g}", "#first", " kB", "a, b: ${c}"):
        assert expected in line
    assert total.endswith("2 finished")


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("--sort score", "bcad"),
        ("--sort=-method.lr", "bcad"),
        ("method.lr=1e-3,0.1", "ab"),
        ("status!=finished", "d"),
        ("method=oth* seed=0", "d"),
        ("tags=none", ""),
    ],
)
def test_filters_and_orders(listed, words, expected):
    write_three()
    assert "".join(names(listed(*words.split()))) == expected


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("method.lrr=1", "Did you mean method.lr"),
        ("status=faild", "Did you mean failed"),
        ("--sort best", "No run has 'best'"),
        ("nowhere", "not a folder"),
        ("--yes", "belongs to `paperrun clean`"),
    ],
)
def test_a_mistake_is_named(paperrun, words, expected):
    write_three()
    assert expected in paperrun("runs", *words.split(), status=2).output


def test_no_runs_is_no_error(paperrun, listed):
    assert listed() == []
    assert "no runs" in paperrun("runs").output


def test_a_failure_has_its_reason_and_a_damaged_run_spares_the_others(paperrun, listed, monkeypatch):
    monkeypatch.setenv("TOY_TROUBLE", "train 7 raise")
    paperrun("method=toy", "hydra.run.dir=outputs/a", "note=\x1b[2J", status=1)
    write_run("outputs/b", "m", 0, {})
    Path("outputs/b/result.json").write_text("{")
    assert [(run["status"], run["step"]) for run in listed()] == [("failed", 7), ("unreadable", None)]
    output = paperrun("runs").output
    assert "RuntimeError: the toy broke" in output
    assert "\x1b" not in output


def test_running_is_told_from_killed(listed):
    process = fork("method=toy", "hydra.run.dir=outputs/a", TOY_TROUBLE="train 7 hang")
    try:
        wait_until(lambda: [run.step for run in survey([Path()])] == [7])
        (run,) = survey([Path()])
        at_step_5 = next(row["val/error"] for row in read_curves(Path("outputs/a/metrics.csv")) if row["step"] == 5)
        assert (run.status, run.metric, run.score) == ("running", "val/error", at_step_5)
    finally:
        os.kill(process.pid, signal.SIGKILL)
        ended(process)
    before = snapshot("outputs")
    assert listed()[0]["status"] == "killed"
    assert snapshot("outputs") == before


def test_watching_ends_when_nothing_runs(paperrun, monkeypatch):
    write_run("outputs/a", "m", 0, {}, status="running")
    Path("outputs/a/.lock.held").touch()
    monkeypatch.setattr(runs_verb.time, "sleep", lambda _: write_run("outputs/a", "m", 0, {}))
    totals = [line for line in paperrun("runs", "--watch").output.splitlines() if line.startswith("1 run")]
    assert [line.partition(": ")[2] for line in totals] == ["1 running or killed", "1 finished"]


def test_runs_of_the_first_release_and_jobs_that_never_started(listed):
    stored = listed(ROOT / "tests/fixtures/format_1_runs")
    assert {run["status"] for run in stored} == {"finished"}
    assert [Path(run["sweep"]).name for run in stored if run["sweep"]] == ["seasonal_sweep"]
    Path("sweep").mkdir()
    Path("sweep/sweep.json").write_bytes((ROOT / "tests/fixtures/format_1/sweep.json").read_bytes())
    assert [(run["status"], run["method"]) for run in listed("sweep")] == [("not started", "emo")]


def test_a_finished_run_can_be_tagged_and_passes_no_tag_on(paperrun, listed):
    paperrun("method=toy", "note=first", "hydra.run.dir=outputs/a")
    result = result_of("outputs/a")
    paperrun("resume=outputs/a", "tags=[best,for the paper]")
    paperrun("from_run=outputs/a", "stage=test", "hydra.run.dir=outputs/b")
    assert {Path(run["dir"]).name: (run["tags"], run["note"]) for run in listed()} == {
        "a": (["best", "for the paper"], "first"),
        "b": ([], None),
    }
    assert result_of("outputs/a") == result
    assert RunDirectory(Path("outputs/a")).is_sealed


def test_tagging_never_seals_someone_elses_run(paperrun):
    paperrun("method=toy", "hydra.run.dir=run")
    with Path("run/config.yaml").open("a") as file:
        file.write("# edited\n")
    paperrun("resume=run", "tags=theirs")
    assert not RunDirectory(Path("run")).is_sealed
