"""What a job does about SLURM's signals, with a stand-in for scontrol that prints what the real one does."""

import os
import signal
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from paperrun.configs.catalog import Catalog
from paperrun.runner.config.compose import Composer
from paperrun.runner.jobs import launchers
from paperrun.runner.jobs.job import Outcome

NOW = "2026-01-01T00:00:00"


@pytest.mark.parametrize(
    ("number", "restarts", "preempted", "expected"),
    [
        (signal.SIGUSR2, 1, "None", ["requeue", "result"]),
        (signal.SIGTERM, 1, NOW, ["requeue", "result"]),
        (signal.SIGTERM, 2, "None", []),
        (signal.SIGTERM, 1, "None", ["result"]),
    ],
    ids=["time limit", "preempted with a grace time", "preempted and requeued by SLURM", "scancel"],
)
def test_a_stopped_job_continues_unless_it_was_cancelled(monkeypatch, tmp_path, number, restarts, preempted, expected):
    said = f"JobId=9 ArrayJobId=7 ArrayTaskId=2\n Requeue=1 Restarts={restarts}\n"
    said += f" PreemptEligibleTime={NOW} PreemptTime={preempted}"
    Path("scontrol").write_text(f'#!/bin/sh\ntest "$*" = "show job 7_2" && echo "{said}"\n')
    Path("scontrol").chmod(0o755)
    place = {"JOB_ID": "9", "ARRAY_JOB_ID": "7", "ARRAY_TASK_ID": "2", "RESTART_COUNT": "1"}
    for name, value in place.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(launchers.HydraConfig, "get", lambda: SimpleNamespace(sweep=SimpleNamespace(subdir="job")))
    monkeypatch.setattr("paperrun.runner.loop.execute.execute", lambda _: Outcome("interrupted", 128 + number, Path()))
    happened = []
    previous = signal.signal(signal.SIGUSR2, lambda *_: happened.append("requeue"))
    try:
        with suppress(SystemExit):
            launchers._Task({"job": None})(None)
            happened.append("result")
    finally:
        signal.signal(signal.SIGUSR2, previous)
    assert happened == expected


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ([], (4, 64)),
        (["hydra.launcher.mem_gb=8", "hydra.launcher.cpus_per_task=1"], (1, 8)),
        (["hydra.launcher.mem_per_cpu=2G"], (4, None)),
        (["hydra.launcher.cpus_per_gpu=6", "+hydra.launcher.additional_parameters.mem-per-gpu=9G"], (None, None)),
    ],
)
def test_a_job_asks_for_cpus_and_memory_in_one_way_only(typed, expected):
    config = {"hardware": {"name": "slurm"}, "trainer": {"devices": 2, "num_nodes": 1}}
    composed = Composer(Catalog()).hydra_config(launchers.launcher_overrides(typed, config), sweeping=True)
    assert (composed.hydra.launcher.cpus_per_task, composed.hydra.launcher.mem_gb) == expected
