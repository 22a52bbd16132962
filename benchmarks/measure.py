"""Timing, peak memory and reporting for the benchmarks."""

import json
import multiprocessing
import os
import re
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar
from unittest import mock

import psutil
import torch

from paperrun.report.rendering.markup import markdown_table
from paperrun.report.rendering.tables import Table
from paperrun.runner.records.provenance import processor_name

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
# The variable that names a file of JSON lines, from which `benchmarks.page` takes the results.
RECORD = "BENCHMARK_RECORD"
Rivals = Mapping[str, Callable[[], object]]
Result = TypeVar("Result")


def clock() -> float:
    if DEVICE.type == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter()


def median_seconds(rivals: Rivals, repeats: int) -> dict[str, float]:
    """The rivals take turns, so that a slow moment of the machine costs them all alike. Warm them up first."""
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(repeats):
        for name, work in rivals.items():
            start = clock()
            work()
            times[name].append(clock() - start)
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def extra_memory_mb(work: Callable[[], object], *, on_host: bool = False) -> float:
    """The peak above what was in use before: allocated on a GPU, or resident, sampled every millisecond."""
    if DEVICE.type == "cuda" and not on_host:
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        work()
        return (torch.cuda.max_memory_allocated() - before) / 1e6
    process, done = psutil.Process(), threading.Event()
    resident = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.001):
            resident.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        work()
    finally:
        done.set()
        watcher.join()
    return (max(resident) - resident[0]) / 1e6


def in_new_process(function: Callable[..., Result], *arguments: object) -> Result:
    """There it cannot reuse memory that other work has freed."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def fresh_memory_mb(build: Callable[[], Rivals], name: str) -> float:
    """`extra_memory_mb` of one rival, in a new process."""
    # glibc then gives freed tensors back at once, so that those of `build` are not counted as in use.
    with mock.patch.dict(os.environ, MALLOC_MMAP_THRESHOLD_="65536"):
        return in_new_process(_memory_mb_of, build, name)


def _memory_mb_of(build: Callable[[], Rivals], name: str) -> float:
    return extra_memory_mb(build()[name])


class Usage(NamedTuple):
    seconds: float
    peak_mb: float


def _peak_bytes(process: psutil.Process) -> int:
    """So far, as Linux keeps it. A process that has ended has none."""
    peaks = re.findall(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{process.pid}/status").read_text())
    return 1024 * int(peaks[0]) if peaks else 0


def command_usage(command: Sequence[str | Path], folder: Path | None = None) -> Usage:
    """The memory of several processes is the largest sum of their sizes, with shared pages divided among them."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(command, cwd=folder, stdout=output, stderr=subprocess.STDOUT)
        waiter = threading.Thread(target=process.wait)
        waiter.start()
        while waiter.is_alive():
            with suppress(psutil.NoSuchProcess, FileNotFoundError, ProcessLookupError):
                peak = max(peak, _peak_bytes(process))
                if children := process.children(recursive=True):
                    peak = max(peak, sum(member.memory_full_info().pss for member in (process, *children)))
                    # Reading those sizes takes time from the job, so it is done less often.
                    waiter.join(1)
            waiter.join(0.2)
        seconds = time.perf_counter() - start
        if process.returncode:
            output.seek(0)
            raise SystemExit(f"{output.read()}\nFailed: {' '.join(map(str, command))}")
    return Usage(seconds, peak / 1e6)


def _record(**entry: object) -> None:
    if path := os.environ.get(RECORD):
        with Path(path).open("a", encoding="utf-8") as file:
            print(json.dumps(entry), file=file)


def show(title: str, header: list[str], rows: list[list[str]]) -> None:
    threads = torch.get_num_threads()
    unit = "threads" if threads > 1 else "thread"
    processor = f"{processor_name()}, {torch.backends.cpu.get_cpu_capability()}, {threads} {unit}"
    where = torch.cuda.get_device_name() if DEVICE.type == "cuda" else processor
    text = f"{title} ({where}, torch {torch.__version__}):\n\n{markdown_table(Table(title, header, rows))}"
    print(f"\n{text}", flush=True)
    _record(table=text)


def aim(what: str, value: float, bound: float, unit: str = "x", *, is_upper: bool = False) -> None:
    """Sets a figure beside its target. Calls with the same `what` are cases of one aim."""
    _record(aim=what, value=value, bound=bound, unit=unit, is_upper=is_upper)
