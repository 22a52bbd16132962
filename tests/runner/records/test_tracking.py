"""W&B with its real client, offline, and TensorBoard."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from paperrun.conformance.runs import result_of
from paperrun.report.build import read_report
from paperrun.report.wandb import client as wandb_client
from paperrun.report.wandb import summary as wandb_summary
from paperrun.runner.records.tracking import TensorBoardTracker
from paperrun.store.curves import read_curves
from tests.running import results_in


def leet(*arguments):
    command = [sys.executable, "-m", "wandb", "leet", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def offline_runs(directory):
    files = sorted(Path(directory).glob("wandb/offline-run-*/*.wandb"))
    return [json.loads(leet("inspect", "--summary", "--json", file)) | {"folder": file.parent} for file in files]


@pytest.mark.slow
def test_each_job_is_a_run_of_the_sweeps_group(paperrun, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TOY_TROUBLE", "train 7 raise 0 1")
        paperrun("-m", "method=toy", "seed=0,1", "hardware=ddp", "logger=wandb", "hydra.sweep.dir=sweep", status=1)
    paperrun("resume=sweep")
    directories = {result["seed"]: directory for directory, result in results_in("sweep").items()}
    (good,), (failed, resumed) = (offline_runs(directories[seed]) for seed in (0, 1))
    assert [run["exit_code"] for run in (good, failed, resumed)] == [0, 1, 0]
    assert failed["run_id"] == resumed["run_id"] != good["run_id"]
    assert good["config"]["method"]["lr"] == 0.05
    assert good["summary"]["test/error"] == result_of(directories[0])["metrics"]["test/error"]
    report = offline_runs("sweep")[-1]
    assert report["summary"]["tables/summary"]["nrows"] == 3
    group = json.loads(Path("sweep/sweep.json").read_text())["id"]
    for run in (good, resumed):
        assert group.encode() in next(run["folder"].glob("*.wandb")).read_bytes()
    history = json.loads(leet("history", resumed["folder"], "--keys", f"train/loss,{wandb_client.STEP}"))["rows"]
    assert [row[wandb_client.STEP] for row in history if "train/loss" in row] == list(range(7, 13))

    workspace = wandb_summary.dashboard(read_report([Path("sweep")])[0], "team", "paperrun", group)
    specification = workspace._to_model().model_dump_json()
    for expected in (group, "val/error", "test/error", wandb_client.STEP):
        assert expected in specification


@pytest.mark.slow
def test_without_a_login_it_logs_figures_and_samples_offline(paperrun, monkeypatch):
    monkeypatch.delenv("WANDB_MODE")
    monkeypatch.delenv("WANDB_API_KEY", raising=False)
    monkeypatch.setenv("NETRC", "no-such-file")
    monkeypatch.setenv("WANDB_BASE_URL", "http://127.0.0.1:9")
    assert "wandb sync" in paperrun("method=emo", "scale=smoke", "logger=wandb", "hydra.run.dir=run").output
    (run,) = offline_runs("run")
    assert run["summary"]["tables/samples"]["nrows"] == 7
    assert run["summary"]["figures/curves"]["format"] == "png"


@pytest.mark.slow
def test_wandb_offline_is_obeyed_by_a_user_who_is_logged_in(paperrun, monkeypatch):
    import wandb

    monkeypatch.delenv("WANDB_MODE")
    monkeypatch.setenv("WANDB_API_KEY", "0" * 40)
    monkeypatch.setenv("WANDB_BASE_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("WANDB_CONFIG_DIR", str(Path("settings").resolve()))
    subprocess.run([sys.executable, "-m", "wandb", "offline"], check=True, capture_output=True)
    modes, init = [], wandb.init
    monkeypatch.setattr(wandb, "init", lambda **options: modes.append(options["mode"]) or init(**options))
    paperrun("method=toy", "logger=wandb", "hydra.run.dir=run")
    assert modes == ["offline"]


@pytest.mark.slow
def test_no_key_is_stored_or_shown(paperrun, monkeypatch):
    key = "0123456789abcdef" * 2 + "01234567"
    monkeypatch.setenv("WANDB_API_KEY", key)
    output = paperrun("method=toy", "logger=wandb", "hydra.run.dir=run").output
    output += paperrun("method=toy", "logger=wandb", "+logger.api_key=another-key", status=2).output
    assert key not in output
    assert "another-key" not in output
    assert not [path for path in Path().rglob("*") if path.is_file() and key.encode() in path.read_bytes()]


def test_tensorboard_has_the_curves_and_results(paperrun):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    paperrun("method=toy", "logger=tensorboard", "hydra.run.dir=run")
    events = EventAccumulator("run/tensorboard").Reload()
    expected = {row["step"]: row["train/loss"] for row in read_curves(Path("run/metrics.csv")) if row["step"]}
    assert {event.step: event.value for event in events.Scalars("train/loss")} == pytest.approx(expected)
    assert events.Scalars("test/error")[0].value == pytest.approx(result_of("run")["metrics"]["test/error"])
    assert events.Tags()["images"] == ["figures/curves"]


@pytest.mark.parametrize("hook", ["start", "log_step", "log_results", "finish"])
def test_a_logging_failure_never_ends_a_run(paperrun, monkeypatch, hook):
    def fail(*_):
        raise ConnectionError("the server went away")

    monkeypatch.setattr(TensorBoardTracker, hook, fail)
    assert paperrun("method=toy", "logger=tensorboard", "hydra.run.dir=run").output.count("the server went away") == 1
    assert result_of("run")["status"] == "finished"
