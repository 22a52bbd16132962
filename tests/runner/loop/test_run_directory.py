"""Nothing in a run directory is overwritten, silently restarted or blindly trusted."""

import json
import os
import resource
import signal
from pathlib import Path

import pytest
import torch
import yaml

from paperrun import cli
from paperrun.conformance.runs import assert_same_run, checkpoint_of, result_of
from paperrun.store.curves import read_curves
from tests.running import ended, fork, snapshot, wait_until

TOY = ("method=toy", "hydra.run.dir=run")


@pytest.fixture
def stopped(paperrun, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TOY_TROUBLE", "val 10 SIGTERM")
        paperrun(*TOY, status=143)
    assert checkpoint_of("run")["step"] == 10


def edit_config(change):
    config = yaml.safe_load(Path("run/config.yaml").read_text())
    change(config)
    Path("run/config.yaml").write_text(yaml.safe_dump(config))


def test_the_same_command_continues_whatever_the_logger_and_workers(paperrun, stopped):
    paperrun(*TOY, "logger=tensorboard", "data.num_workers=1", "hardware=cpu")
    paperrun("method=toy", "hydra.run.dir=whole")
    assert_same_run("whole", "run")
    assert [attempt["from_step"] for attempt in result_of("run")["provenance"]["resumes"]] == [10]


def test_a_finished_run_is_left_alone(paperrun):
    paperrun(*TOY)
    before = snapshot("run")
    assert "already finished" in paperrun(*TOY).output
    assert "already finished" in paperrun("resume=run").output
    assert snapshot("run") == before


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((*TOY, "method.lr=0.5", "seed=3"), "method.lr: 0.05 there, 0.5 here\n  seed: 0 there, 3 here"),
        ((*TOY, "trainer.max_steps=20"), "resume=DIR trainer.max_steps=N"),
        (("resume=run", "method.dropout=0"), "method.dropout"),
        (("resume=run", "stage=test"), "from_run"),
        (("resume=run", "trainer.max_steps=11"), "can only be extended"),
        (("resume=run", "method.rl=1"), "Did you mean method.lr"),
    ],
)
def test_another_experiment_is_refused(paperrun, stopped, arguments, expected):
    before = snapshot("run")
    assert expected in paperrun(*arguments, status=2).output
    assert snapshot("run") == before


def test_a_folder_with_other_results_is_refused(paperrun):
    Path("run/checkpoints").mkdir(parents=True)
    assert "would overwrite" in paperrun(*TOY, status=2).output


def test_extending_trains_on_and_says_so(paperrun):
    paperrun(*TOY)
    before, weights = result_of("run"), checkpoint_of("run")["state_dict"]
    paperrun("resume=run", "trainer.max_steps=13")
    after = result_of("run")
    assert after["provenance"]["extensions"] == [{"from_steps": 12, "to_steps": 13}]
    assert [row["step"] for row in read_curves(Path("run/metrics.csv"))] == list(range(14))
    # The old schedule had reached a rate of zero.
    assert not torch.equal(checkpoint_of("run")["state_dict"]["net.0.weight"], weights["net.0.weight"])
    assert after["provenance"]["wall_time_s"] > before["provenance"]["wall_time_s"]


def test_the_best_weights_are_tested_not_the_last(paperrun):
    paperrun(*TOY, "method.lr=2.0", "trainer.val_check_interval=1")
    errors = {row["step"]: row["val/error"] for row in read_curves(Path("run/metrics.csv")) if row["step"]}
    best = min(errors, key=errors.get)
    assert best < 12
    assert checkpoint_of("run", "best")["step"] == best
    assert result_of("run")["metrics"]["val/error"] == errors[best]


def test_a_moved_run_resumes(paperrun, stopped):
    Path("run").rename("moved, with é")
    paperrun("resume=moved, with é")
    paperrun("method=toy", "hydra.run.dir=whole")
    assert_same_run("whole", "moved, with é")


def flip_a_weight(path):
    content = bytearray(path.read_bytes())
    weight = torch.load(path, weights_only=True)["state_dict"]["net.0.weight"].numpy().tobytes()
    content[content.index(weight)] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("name", ["last.ckpt", "best.ckpt"])
@pytest.mark.parametrize(
    "damage", [Path.unlink, lambda path: path.write_bytes(b""), lambda path: os.truncate(path, 900), flip_a_weight]
)
def test_a_damaged_checkpoint_is_named(paperrun, stopped, name, damage):
    damage(Path("run/checkpoints", name))
    before = snapshot("run")
    assert name in paperrun("resume=run", status=2).output
    assert snapshot("run") == before


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


def test_a_checkpoint_cannot_run_code(paperrun, stopped):
    torch.save(checkpoint_of("run") | {"more": Trap()}, "run/checkpoints/last.ckpt")
    paperrun("resume=run", status=2)
    assert not Path("sprung").exists()


@pytest.mark.parametrize(
    "target",
    [
        "os.mkdir",
        "torch.load",
        "paperrun.data.sourcing.cache.os.mkdir",
        "paperrun.data.sourcing.cache.Path",
        "torch.nn.modules.module.torch.load",
    ],
)
@pytest.mark.parametrize("command", [("resume=run",), ("from_run=run", "stage=test")])
def test_a_stored_config_cannot_run_code(paperrun, stopped, target, command):
    edit_config(lambda config: config["method"].update(note={"_target_": target, "path": "sprung"}))
    assert target in paperrun(*command, status=2).output
    assert not Path("sprung").exists()


def test_a_stored_config_is_not_interpolated(paperrun, stopped, monkeypatch):
    monkeypatch.setenv("PRIVATE", "do-not-copy")
    edit_config(lambda config: config["method"].update(note="${oc.env:PRIVATE}"))
    paperrun("from_run=run", "stage=test", "hydra.run.dir=new")
    assert "do-not-copy" not in Path("new/config.yaml").read_text()


def test_the_user_can_allow_a_package(stopped, capfd):
    assert cli.main(["resume=run"]) == 2
    assert "--allow-code tests" in capfd.readouterr().err
    assert cli.main(["resume=run", "--allow-code", "tests"]) == 0


def test_unknown_formats_are_refused_by_name(paperrun, stopped):
    torch.save(checkpoint_of("run") | {"format": 7}, "run/checkpoints/last.ckpt")
    assert "last.ckpt has format 7" in paperrun("resume=run", status=2).output
    Path("run/result.json").write_text(json.dumps(result_of("run") | {"format": 8}))
    for command in (["resume=run"], ["from_run=run"], ["report", "run"], TOY):
        assert "result.json has format 8" in paperrun(*command, status=2).output


def test_a_loss_that_is_not_finite_fails_the_run_at_its_step(paperrun, monkeypatch):
    monkeypatch.setenv("TOY_TROUBLE", "train 6 nan")
    output = paperrun(*TOY, "trainer.log_every_n_steps=100", status=1).output
    assert "not finite at step 7. Start a new run" in output
    assert "resume=" not in output
    assert result_of("run")["status"] == "failed"
    assert checkpoint_of("run")["step"] == 6
    assert checkpoint_of("run")["state_dict"]["net.0.weight"].isfinite().all()


def test_checkpoints_are_written_by_time_too(paperrun, monkeypatch):
    monkeypatch.setenv("TOY_TROUBLE", "train 7 raise")
    output = paperrun(*TOY, "checkpoint.every_n_steps=null", "checkpoint.every_n_minutes=1e-9", status=1).output
    assert "Traceback" in output
    assert "To continue: paperrun resume=run" in output
    assert result_of("run")["error"] == "RuntimeError: the toy broke"
    assert checkpoint_of("run")["step"] == 7


@pytest.mark.parametrize("stage", ["test", "predict"])
def test_finished_items_are_not_computed_again(paperrun, monkeypatch, stage):
    monkeypatch.setenv("TOY_TESTED", "tested.txt")
    with monkeypatch.context() as patch:
        patch.setenv("TOY_TROUBLE", "test 4 raise")
        paperrun(*TOY, f"stage={stage}", status=1)
    paperrun("resume=run")
    assert Path("tested.txt").read_text().split() == list("012345")
    paperrun("method=toy", f"stage={stage}", "hydra.run.dir=whole")
    assert Path("run/artifacts/errors.txt").read_text() == Path("whole/artifacts/errors.txt").read_text()


def allow_only_small_files():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))


@pytest.mark.slow
def test_a_full_disk_leaves_the_last_good_checkpoint(paperrun, stopped):
    before = Path("run/checkpoints/last.ckpt").read_bytes()
    assert ended(fork("resume=run", prepare=allow_only_small_files)) == 1
    assert "Cannot write" in result_of("run")["error"]
    assert Path("run/checkpoints/last.ckpt").read_bytes() == before
    paperrun("resume=run")
    paperrun("method=toy", "hydra.run.dir=whole")
    assert_same_run("whole", "run")


def test_a_read_only_disk_is_named(paperrun, stopped, monkeypatch):
    opened = Path.open

    def read_only(path, mode="r", *arguments, **options):
        if mode[0] != "r":
            raise OSError(30, "Read-only file system")
        return opened(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", read_only)
    output = paperrun("resume=run", status=1).output
    assert "Read-only file system" in output
    assert "Traceback" not in output


@pytest.mark.slow
def test_two_processes_cannot_write_one_directory(paperrun):
    first = fork(*TOY, TOY_TROUBLE="train 3 hang")
    try:
        wait_until(Path("run/checkpoints/last.ckpt").exists)
        assert "in use by another" in paperrun("resume=run", status=2).output
    finally:
        first.kill()
    paperrun("resume=run")


def test_patience_stops_at_the_same_step_with_or_without_a_break(paperrun, monkeypatch):
    impatient = ("method=toy", "method.lr=1", "trainer.max_steps=200", "trainer.val_check_interval=2")
    paperrun(*impatient, "trainer.patience=3", "hydra.run.dir=whole")
    stop = checkpoint_of("whole")["step"]
    assert stop == checkpoint_of("whole", "best")["step"] + 6 < 200
    for name, trouble in (("waiting", f"val {stop - 2} SIGTERM"), ("testing", "test 1 SIGTERM")):
        with monkeypatch.context() as patch:
            patch.setenv("TOY_TROUBLE", trouble)
            paperrun(*impatient, "trainer.patience=3", f"hydra.run.dir={name}", status=143)
        paperrun(f"resume={name}")
        assert_same_run("whole", name)
