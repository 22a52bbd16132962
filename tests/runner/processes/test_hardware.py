import socket
import sys
from pathlib import Path

import pytest
import torch

from paperrun.configs.catalog import Catalog
from paperrun.conformance.runs import assert_same_run, checkpoint_of, result_of, whole_checkpoint_of
from paperrun.runner.config import schema
from paperrun.runner.config.compose import Composer
from paperrun.runner.processes.cluster import LaunchedRanks, launched_ranks
from paperrun.runner.processes.hardware import micro_batches
from paperrun.store.curves import read_curves
from tests.running import COMMAND, finish, start
from tests.toy.method import Regression

QUIET = ("method=toy", "method.dropout=0", "data.noise=0")


def assert_close_weights(first, second):
    torch.testing.assert_close(*(whole_checkpoint_of(run)["state_dict"] for run in (first, second)))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.mark.parametrize(
    "placement",
    [
        "trainer.accumulate_grad_batches=2",
        "trainer.max_batch_per_device=1",
        pytest.param("hardware=ddp", marks=pytest.mark.slow),
        pytest.param("hardware=fsdp", marks=pytest.mark.slow),
    ],
)
def test_the_batch_is_global(paperrun, placement):
    paperrun(*QUIET, "trainer.gradient_clip_val=0.5", "hydra.run.dir=one")
    paperrun(*QUIET, "trainer.gradient_clip_val=0.5", placement, "hydra.run.dir=two")
    assert_close_weights("one", "two")
    # Adam hides a gradient's scale from the weights, but not from its moments.
    one, two = (whole_checkpoint_of(name)["optimizer_states"][0]["state"] for name in ("one", "two"))
    torch.testing.assert_close(one, two)
    one, two = ([row.get("train/loss", 0) for row in read_curves(Path(name, "metrics.csv"))] for name in ("one", "two"))
    assert one == pytest.approx(two, rel=1e-4)


@pytest.mark.parametrize(
    ("largest", "asked", "size"), [("null", 1, 12), (20, 1, 12), (6, 1, 6), (5, 1, 4), (5, 2, 3), (12, 3, 4), (1, 1, 1)]
)
def test_a_batch_is_cut_into_the_largest_parts_that_fit(paperrun, monkeypatch, largest, asked, size):
    sizes, loss = [], Regression.loss
    monkeypatch.setattr(Regression, "loss", lambda toy, batch: sizes.append(len(batch["x"])) or loss(toy, batch))
    cuts = f"trainer.max_batch_per_device={largest}", f"trainer.accumulate_grad_batches={asked}"
    paperrun("method=toy", "data.batch_size=12", "trainer.max_steps=2", *cuts)
    assert sizes == [size] * (2 * 12 // size)


@pytest.mark.parametrize(("processes", "parts"), [(1, 256), (8, 32), (256, 1), (512, 1)])
def test_more_processes_need_fewer_parts(processes, parts):
    options = schema.parse(Composer(Catalog()).config(["method=llemma", "trainer.max_batch_per_device=4"]))
    assert micro_batches(options, 1024, processes) == parts


def test_deterministic_kernels_are_asked_for_in_that_run_alone(paperrun, monkeypatch):
    asked, loss = [], Regression.loss
    monkeypatch.setattr(
        Regression, "loss", lambda *given: asked.append(torch.are_deterministic_algorithms_enabled()) or loss(*given)
    )
    for choice in ("true", "false"):
        paperrun("method=toy", "trainer.max_steps=1", f"trainer.deterministic={choice}")
    assert asked == [True, False]
    refused = paperrun("method=bimodal_sep", "scale=smoke", "trainer.deterministic=true", status=2)
    assert "does not support trainer.deterministic" in refused.output


@pytest.mark.slow
def test_ranks_draw_different_noise_and_only_the_first_writes(paperrun):
    paperrun("method=toy", "hardware=ddp")
    (directory,) = Path("outputs/toy").iterdir()
    draws = [draw for step in checkpoint_of(directory)["draws"] for draw in step]
    assert len(set(draws)) == len(draws) == 24
    assert (directory / "run.log").read_text().count("Testing the weights") == 1


@pytest.mark.slow
@pytest.mark.parametrize(("before", "after"), [("cpu", "fsdp"), ("fsdp", "ddp"), ("ddp", "cpu")])
def test_resume_on_other_hardware(paperrun, monkeypatch, before, after):
    with monkeypatch.context() as patch:
        patch.setenv("TOY_TROUBLE", "val 5 SIGTERM")
        paperrun(*QUIET, f"hardware={before}", "hydra.run.dir=run", status=143)
    paperrun("resume=run", f"hardware={after}")
    paperrun(*QUIET, "hydra.run.dir=whole")
    assert_close_weights("whole", "run")
    assert result_of("run")["provenance"]["resumes"][0]["hardware"]["processes"] == (1 if after == "cpu" else 2)


def torchrun_nodes(*arguments, **environment):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nnodes=2", "--nproc-per-node=1"]
    launcher += ["--master-addr=127.0.0.1", f"--master-port={free_port()}", "--local-addr=127.0.0.1"]
    commands = [[*launcher, f"--node-rank={node}", *COMMAND[1:]] for node in range(2)]
    nodes = [start(*arguments, command=command, GLOO_SOCKET_IFNAME="lo", **environment) for command in commands]
    return [finish(node) for node in nodes]


@pytest.mark.slow
def test_two_torchrun_nodes_fail_together_and_resume_to_the_local_result(paperrun):
    assert all(
        node.status != 0 for node in torchrun_nodes("method=toy", "hardware=multinode", TOY_TROUBLE="train 7 SIGKILL 1")
    )
    (directory,) = Path("outputs/toy").iterdir()
    assert result_of(directory)["status"] == "failed"
    nodes = torchrun_nodes(f"resume={directory}")
    assert [node.status for node in nodes] == [0, 0], nodes
    paperrun("method=toy", "hardware=ddp", "hydra.run.dir=local")
    assert_same_run("local", directory)


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ("", None),
        ("RANK=5 WORLD_SIZE=8 LOCAL_RANK=1 LOCAL_WORLD_SIZE=4", LaunchedRanks(5, 8, 1, 4)),
        ("SLURM_PROCID=3 SLURM_NTASKS=4 SLURM_NNODES=2 SLURM_LOCALID=1", LaunchedRanks(3, 4, 1, 2)),
        ("SLURM_PROCID=0 SLURM_NTASKS=4 SLURM_TASK_PID=77", None),
        ("SLURM_PROCID=0 SLURM_NTASKS=4 SLURM_JOB_NAME=bash", None),
        ("SLURM_PROCID=0 SLURM_NTASKS=4 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=1", None),
    ],
)
def test_reads_its_place_from_the_launcher(monkeypatch, environment, expected):
    monkeypatch.setattr("os.environ", dict(setting.split("=") for setting in environment.split()))
    assert launched_ranks() == expected
