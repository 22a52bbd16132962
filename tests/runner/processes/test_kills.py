"""A run that is stopped at any moment, by any signal, resumes to the very same result."""

import os
import random
import signal
import time
from functools import partial
from pathlib import Path

import pytest
import torch

from paperrun.conformance.runs import assert_same_run, result_of
from tests.running import ended, finish, fork, run_here, start, wait_until

pytestmark = pytest.mark.slow

SETUPS = {
    "plain": ("method=toy",),
    "accumulation": ("method=toy", "trainer.accumulate_grad_batches=2"),
    "optimisers": ("method=toy_manual",),
    "workers": ("method=toy", "data.num_workers=2"),
    "emo": (
        "method=emo",
        "scale=smoke",
        "trainer.max_steps=12",
        "trainer.accumulate_grad_batches=2",
        "checkpoint.items_every_n_seconds=0",
    ),
}


@pytest.fixture(scope="module", params=SETUPS)
def whole(request, tmp_path_factory):
    """(arguments, the directory of the undisturbed run)"""
    directory = tmp_path_factory.mktemp("whole") / "run"
    assert run_here([*SETUPS[request.param], f"hydra.run.dir={directory}"]) == 0
    return SETUPS[request.param], directory


@pytest.mark.parametrize("seed", range(6))
def test_signal_at_a_random_moment(whole, paperrun, seed):
    arguments, directory = whole
    number = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT)[seed % 3]
    moment = random.Random(f"{arguments}{seed}").random() * result_of(directory)["provenance"]["wall_time_s"] / 2
    process = fork(*arguments, "hydra.run.dir=run")
    wait_until(Path("run/config.yaml").exists)
    time.sleep(moment)
    if process.is_alive():
        os.killpg(process.pid, number)
    status = ended(process)
    if number != signal.SIGKILL and Path("run/result.json").exists() and result_of("run")["status"] != "finished":
        assert (status, result_of("run")["status"]) == (128 + number, "interrupted")
    paperrun("resume=run")
    assert_same_run(directory, "run")


def die_in_write(count):
    """In the middle of the `count`th checkpoint."""
    save, calls = torch.save, iter(range(1, 1000))

    def save_half(checkpoint, file):
        save(checkpoint, file)
        if next(calls) == count:
            file.truncate(file.tell() // 2)
            os.kill(os.getpid(), signal.SIGKILL)

    torch.save = save_half


@pytest.mark.parametrize("count", [1, 3, 4, 8, 11, 14])
def test_kill_in_the_middle_of_a_write(whole, paperrun, count):
    arguments, directory = whole
    assert ended(fork(*arguments, "hydra.run.dir=run", prepare=partial(die_in_write, count))) == -signal.SIGKILL
    assert list(Path("run").rglob("*.partial"))
    if count <= 4:
        # Still training, so a row may have been cut short too.
        with Path("run/metrics.csv").open("a") as curves:
            curves.write("99,0.1")
    paperrun("resume=run")
    assert_same_run(directory, "run")


@pytest.mark.parametrize(
    "point", ["train 0", "val 0", "val 5", "train 5", "train 11", "val 12", "test 0", "test 5", "export 0"]
)
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_signal_at_each_boundary(paperrun, point, name):
    assert ended(fork("method=toy", "hydra.run.dir=run", TOY_TROUBLE=f"{point} {name}")) in (-9, 130)
    assert result_of("run")["status"] == {"SIGKILL": "running", "SIGINT": "interrupted"}[name]
    paperrun("resume=run")
    paperrun("method=toy", "hydra.run.dir=whole")
    assert_same_run("whole", "run")


@pytest.mark.parametrize("hardware", ["ddp", "fsdp"])
@pytest.mark.parametrize(
    ("trouble", "status"),
    [
        ("train 3 SIGTERM 1", 143),
        ("train 7 SIGKILL 1", 1),
        ("val 10 SIGKILL 0", 1),
        ("test 3 SIGTERM 1", 143),
        ("train 4 raise 1", 1),
    ],
)
def test_trouble_in_one_of_two_ranks(paperrun, monkeypatch, hardware, trouble, status):
    two = ("method=toy", f"hardware={hardware}", "trainer.accumulate_grad_batches=2")
    with monkeypatch.context() as patch:
        patch.setenv("TOY_TROUBLE", trouble)
        paperrun(*two, "hydra.run.dir=run", status=status)
    cause = {"SIGTERM": "stopped", "SIGKILL": f"Rank {trouble[-1]} was killed", "raise": "the toy broke"}[
        trouble.split()[2]
    ]
    assert cause in result_of("run")["error"]
    assert result_of("run")["status"] == ("interrupted" if status == 143 else "failed")
    paperrun("resume=run")
    paperrun(*two, "hydra.run.dir=whole")
    assert_same_run("whole", "run")


@pytest.mark.parametrize(
    ("number", "send"), [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill), (signal.SIGKILL, os.kill)]
)
def test_signal_to_the_command_that_supervises_two_ranks(paperrun, number, send):
    two = ("method=toy", "hardware=ddp", "method.pause=0.1", "data.num_workers=1")
    process = start(*two, "hydra.run.dir=run")
    wait_until(Path("run/checkpoints/last.ckpt").exists)
    send(process.pid, number)
    # Returns only when every rank has closed the pipe, so none is left running.
    done = finish(process)
    assert done.status == (-9 if number == signal.SIGKILL else 128 + number), done.output
    assert result_of("run")["status"] == ("running" if number == signal.SIGKILL else "interrupted")
    assert "Traceback" not in done.output
    paperrun("resume=run")
    paperrun(*two, "hydra.run.dir=whole")
    assert_same_run("whole", "run")
