"""W&B with its real client, offline, and TensorBoard."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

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


def started_with(monkeypatch):
    """What each `wandb.init` in this process was given, as the run has it."""
    import wandb

    runs, init = [], wandb.init

    def note(**options):
        run = init(**options)
        runs.append({name: getattr(run, name) for name in ("id", "name", "group", "sweep_id", "tags", "notes")})
        return run

    monkeypatch.setattr(wandb, "init", note)
    return runs


@pytest.mark.slow
def test_runs_are_named_by_what_differs_and_groups_by_their_sweep(paperrun, monkeypatch):
    paperrun("-m", "method=toy", "method.lr=0.1,0.02", "logger=wandb", "hydra.sweep.dir=rates")
    group = json.loads(Path("rates/sweep.json").read_text())["id"]
    assert group.startswith("rates-")
    logged = b"".join(file.read_bytes() for file in Path("rates").glob("*/wandb/offline-run-*/*.wandb"))
    assert all(text.encode() in logged for text in ("toy line lr=0.1 seed=0", "toy line lr=0.02 seed=0", group))

    runs = started_with(monkeypatch)
    paperrun("method=toy", "method.lr=0.1", "trainer.threads=1", "logger=wandb", "tags=a,b", "note=why")
    monkeypatch.setenv("WANDB_NAME", "mine")
    paperrun("method=toy", "logger=wandb")
    assert [(run["name"], run["tags"], run["notes"]) for run in runs] == [
        ("toy line lr=0.1 seed=0", ("a", "b"), "why"),
        ("mine", (), None),
    ]


@pytest.mark.slow
def test_the_export_goes_up_as_a_model_artifact_only_on_request(paperrun, monkeypatch):
    import wandb

    artifacts, log_artifact = [], wandb.Run.log_artifact

    def note(run, artifact, *arguments, **options):
        if artifact.type == "model":
            artifacts.append(set(artifact.manifest.entries))
        return log_artifact(run, artifact, *arguments, **options)

    monkeypatch.setattr(wandb.Run, "log_artifact", note)
    paperrun("method=toy", "logger=wandb")
    output = paperrun("method=toy", "logger=wandb", "logger.log_model=true").output
    output += paperrun(
        "method=emo", "scale=smoke", "method.lora.rank=2", "logger=wandb", "logger.log_model=true"
    ).output
    assert "failed" not in output
    assert artifacts[0] == {"best.ckpt"}
    assert {"adapter/adapter_config.json", "adapter/adapter_model.safetensors"} < artifacts[1]
    assert not [name for name in artifacts[1] if not name.startswith("adapter/")]


@pytest.mark.slow
def test_a_command_of_wandb_agent_is_its_run(paperrun, monkeypatch):
    """The words and the environment are made as the agent makes them. Its server's part is not played."""
    from wandb.sdk.launch.sweeps.utils import create_sweep_command_args
    from wandb.sdk.lib.config_util import save_config_file_from_dict

    values = {"method": "toy", "method.lr": 1e-05, "data.eval_limit": None, "trainer.validate_first": False}
    drawn = {key: {"value": value} for key, value in values.items()}
    save_config_file_from_dict("wandb/drawn.yaml", drawn)
    runs = started_with(monkeypatch)
    with monkeypatch.context() as patch:
        for name, value in (("SWEEP_ID", "sweep1"), ("RUN_ID", "run1"), ("SWEEP_PARAM_PATH", "wandb/drawn.yaml")):
            patch.setenv(f"WANDB_{name}", value)
        paperrun(*create_sweep_command_args({"args": drawn})["args"], "hydra.run.dir=run")
        assert "one run for each command" in paperrun("-m", "method=toy", "seed=0,1", status=2).output
    paperrun("resume=run", "trainer.max_steps=14")
    assert [(run["id"], run["sweep_id"]) for run in runs] == [("run1", "sweep1"), ("run1", None)]
    first, _ = offline_runs("run")
    assert first["config"]["method.lr"] == yaml.safe_load(Path("run/config.yaml").read_text())["method"]["lr"] == 1e-5
    assert "val/error" in first["summary"]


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
