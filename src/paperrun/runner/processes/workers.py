"""Fresh processes for each job, forked from a server that has already imported torch.

A job that crashes or is killed takes nothing else with it, and costs a fraction of a second to start.
"""

import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from types import ModuleType
from typing import Any

from paperrun.common.errors import InputError, PaperrunError
from paperrun.runner.config.targets import targets_in
from paperrun.runner.jobs.job import Job, Outcome
from paperrun.runner.processes.cluster import LaunchedRanks
from paperrun.store.identity import Config
from paperrun.store.lock import exclusive
from paperrun.store.run import RunDirectory

# How long the other ranks get to notice that one has failed, before they are killed.
_GRACE_SECONDS = 5.0
_context = multiprocessing.get_context("forkserver")


def preload(configs: Iterable[Config]) -> None:
    """Has an effect only before the first worker starts."""
    targets = {target for config in configs for target in targets_in(config)}
    # A user's module is imported by each worker, where its errors can be reported.
    modules = sorted({target.rpartition(".")[0] for target in targets if target.startswith("paperrun.")})
    _context.set_forkserver_preload([*modules, "paperrun.runner.processes.preload"])


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGKILL)


def _serve(reply: Connection, environment: Mapping[str, str], work: Callable[..., Any], *arguments: Any) -> None:
    os.environ.clear()
    os.environ.update(environment)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    result = work(*arguments)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    reply.send(result)
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # A failed job can leave threads or collectives behind that would hold up a normal exit.
    os._exit(0)


class _Worker:
    def __init__(self, environment: Mapping[str, str], work: Callable[..., Any], *arguments: Any) -> None:
        self.connection, reply = _context.Pipe(duplex=False)
        self.process = _context.Process(target=_serve, args=(reply, {**os.environ, **environment}, work, *arguments))
        # Otherwise the worker would first run again the script that called `paperrun.run`.
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            self.process.start()
        finally:
            sys.modules["__main__"] = main
        reply.close()
        self.result: Any = None

    def has_ended(self) -> bool:
        ended = not self.process.is_alive()
        if self.result is None and self.connection.poll():
            with suppress(EOFError):
                self.result = self.connection.recv()
        return ended


def _execute(job: Job) -> Outcome:
    from paperrun.runner.loop.execute import execute

    return execute(job)


def _check_all(labelled: Sequence[tuple[str, Config]], here: bool) -> list[int] | PaperrunError:
    from paperrun.runner.config import preflight

    processes = []
    for label, config in labelled:
        try:
            processes.append(preflight.check(config, here=here))
        except InputError as error:
            return InputError(f"{label}: {error}" if label else str(error))
    return processes


def check_configs(labelled: Sequence[tuple[str, Config]], *, here: bool = True) -> list[int]:
    """Each config's number of local processes. Raises the first mistake found in any of them."""
    preload(config for _, config in labelled)
    return ask(_check_all, labelled, here)


def _fingerprint_all(configs: Sequence[Config]) -> list[str | None]:
    from paperrun.runner.config import preflight

    return [preflight.data_fingerprint(config) for config in configs]


def data_fingerprints(configs: Sequence[Config]) -> list[str | None]:
    """Of each config's data as it is now, or None where it cannot be read."""
    return ask(_fingerprint_all, configs)


def ask(work: Callable[..., Any], *arguments: Any) -> Any:
    """What `work` returns in a fresh process. An error of ours that it returns is raised."""
    worker = _Worker({}, work, *arguments)
    while not worker.has_ended():
        wait([worker.process.sentinel], timeout=0.05)
    if worker.result is None:
        raise PaperrunError("Checking the configs crashed; see the traceback above.")
    if isinstance(worker.result, PaperrunError):
        raise worker.result
    return worker.result


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def rank_environments(processes: int) -> list[dict[str, str]]:
    """For ranks on this machine alone."""
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(_free_port())}
    if sys.platform == "linux" and "GLOO_SOCKET_IFNAME" not in os.environ:
        shared["GLOO_SOCKET_IFNAME"] = "lo"
    return [shared | LaunchedRanks(rank, processes, rank, processes).environment() for rank in range(processes)]


class RunningJob:
    """The ranks of one job on this machine."""

    def __init__(self, job: Job, processes: int, environment: Mapping[str, str] | None = None) -> None:
        self.job = job
        shared = dict(environment or {})
        if processes == 1:
            self.workers = [_Worker(shared, _execute, job)]
        else:
            self.workers = [_Worker(shared | own, _execute, job) for own in rank_environments(processes)]
        self._ended: list[_Worker] = []
        self._killed: list[_Worker] = []
        self._kill_at: float | None = None
        self._stop_signal = 0

    def stop(self, signal_number: int) -> None:
        """Ask the ranks to save and end."""
        self._stop_signal = signal_number
        for worker in self.workers:
            worker.process.terminate()

    def kill(self) -> None:
        for worker in self.workers:
            if worker.process.is_alive():
                self._killed.append(worker)
                worker.process.kill()

    def poll(self) -> Outcome | None:
        """The outcome, once every rank has ended."""
        for worker in self.workers:
            if worker not in self._ended and worker.has_ended():
                self._ended.append(worker)
                if worker.result is None or worker.result.status == "failed":
                    self._kill_at = self._kill_at or time.monotonic() + _GRACE_SECONDS
        if len(self._ended) == len(self.workers):
            return self._outcome()
        if self._kill_at is not None and time.monotonic() > self._kill_at:
            self.kill()
        return None

    def _outcome(self) -> Outcome:
        reported: list[Outcome] = [worker.result for worker in self.workers if worker.result is not None]
        first = self.workers[0].result
        if first is not None and first.status == "finished":
            return first
        dead = [worker for worker in self._ended if worker.result is None and worker not in self._killed]
        # A rank's error about a lost connection only follows from another's.
        failures = sorted((o for o in reported if o.status == "failed"), key=lambda o: "gloo" in str(o.error).lower())
        stopped = [outcome for outcome in reported if outcome.status == "interrupted"]
        if stopped or (self._stop_signal and not failures):
            status = 128 + self._stop_signal if self._stop_signal else stopped[0].exit_status
            outcome = Outcome("interrupted", status, self.job.directory, "stopped by a signal")
        elif dead:
            outcome = Outcome("failed", 1, self.job.directory, self._describe_death(dead[0]))
        else:
            outcome = failures[0]
        if first is None or (outcome.status, outcome.status == "failed" and outcome.error) != (
            first.status,
            first.status == "failed" and first.error,
        ):
            correct_result(outcome)
        return outcome

    def _describe_death(self, worker: _Worker) -> str:
        code = worker.process.exitcode or 0
        who = f"Rank {self.workers.index(worker)}" if len(self.workers) > 1 else "The process"
        if code >= 0:
            return f"{who} ended with status {code} before it finished."
        return f"{who} was killed by {signal.Signals(-code).name}" + (
            ", most often for using too much memory." if -code == signal.SIGKILL else "."
        )


def correct_result(outcome: Outcome) -> None:
    """Record what rank 0 could not know, or did not live to write."""
    run = RunDirectory(outcome.directory)
    if run.result_file.exists():
        with suppress(PaperrunError), exclusive(run.path):
            result = run.read_result()
            if result["status"] != "finished":
                run.write_result(result | {"status": outcome.status, "error": outcome.error})


def wait_for_any(jobs: Iterable[RunningJob]) -> None:
    """Returns when a rank ends, or soon anyway, so that the caller can look at its own signals."""
    alive = [worker.process.sentinel for job in jobs for worker in job.workers if worker.process.is_alive()]
    if alive:
        wait(alive, timeout=0.1)
