"""Runs jobs on this machine, a chosen number at a time."""

import os
from collections.abc import Callable, Sequence

from paperrun.common.errors import InputError, Interrupted
from paperrun.runner.jobs.job import Job, Outcome
from paperrun.runner.processes.signals import StopRequest
from paperrun.runner.processes.workers import RunningJob, wait_for_any


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _visible_devices(gpus: Sequence[int]) -> list[str]:
    """`gpus` count among the devices that this process was given, as torch counts them."""
    inherited = os.environ.get("CUDA_VISIBLE_DEVICES")
    if inherited is None:
        return list(map(str, gpus))
    given = [device.strip() for device in inherited.split(",") if device.strip() not in ("", "-1")]
    if outside := [number for number in gpus if number >= len(given)]:
        raise InputError(
            f"sweep.gpus has {outside[0]}, but CUDA_VISIBLE_DEVICES={inherited} gives this process {len(given)} GPUs, "
            "which sweep.gpus counts from 0."
        )
    return [given[number] for number in gpus]


def run_locally(
    jobs: Sequence[tuple[Job, int]],
    on_outcome: Callable[[Job, Outcome], None],
    *,
    workers: int = 1,
    gpus: Sequence[int] | None = None,
) -> None:
    """Each job comes with its number of processes. With `gpus`, each process gets one to itself.

    On a signal the running jobs save and end, the others are not started, and `Interrupted` is raised.
    """
    if gpus and (widest := max(processes for _, processes in jobs)) > len(gpus):
        raise InputError(f"A job needs {widest} GPUs, and sweep.gpus lists {len(gpus)}. Lower trainer.devices.")
    waiting = list(jobs)
    free = _visible_devices(gpus or [])
    running: dict[RunningJob, list[str]] = {}

    def has_room(processes: int) -> bool:
        return len(free) >= processes if gpus else len(running) < workers

    with StopRequest(announce=False) as stop, stop.deferred():
        is_stopping = False
        try:
            while running or (waiting and not stop.signal_number):
                while waiting and not stop.signal_number and has_room(waiting[0][1]):
                    job, processes = waiting.pop(0)
                    taken, free[:] = free[:processes], free[processes:]
                    environment = {"CUDA_VISIBLE_DEVICES": ",".join(taken)} if gpus else {}
                    running[RunningJob(job, processes, environment)] = taken
                if stop.signal_number and not is_stopping:
                    is_stopping = True
                    for started in running:
                        started.stop(stop.signal_number)
                wait_for_any(running)
                for started in list(running):
                    if outcome := started.poll():
                        free.extend(running.pop(started))
                        on_outcome(started.job, outcome)
        finally:
            for started in running:
                started.kill()
        if stop.signal_number:
            raise Interrupted(stop.signal_number)
