"""Ways to run paperrun in tests, and to compare what runs leave."""

import multiprocessing
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from paperrun import cli
from paperrun.conformance.runs import result_of

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
TOY_CONFIGS = ROOT / "tests" / "toy" / "conf"
COMMAND = [sys.executable, str(ROOT / "run.py"), "--config-dir", str(TOY_CONFIGS)]


@dataclass
class Result:
    status: int
    output: str


def run_here(arguments):
    return cli.main(["--config-dir", str(TOY_CONFIGS), *map(str, arguments)])


def _child(arguments, environment, prepare):
    os.setsid()
    os.environ.clear()
    os.environ.update(environment)
    if prepare is not None:
        prepare()
    sys.exit(run_here(arguments))


def fork(*arguments, prepare=None, **environment):
    """Starts a one-process run in a process group of its own, without paying for the imports again."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        ["paperrun.methods.emo.module", "paperrun.runner.jobs.commands", "paperrun.runner.processes.preload"]
    )
    process = context.Process(target=_child, args=(arguments, {**os.environ, **environment}, prepare))
    process.start()
    return process


def ended(process):
    process.join(120)
    if process.exitcode is None:
        process.kill()
        raise AssertionError("the run hangs")
    return process.exitcode


def start(*arguments, command=COMMAND, **environment):
    """Starts the real command line, as a terminal would."""
    return subprocess.Popen(
        [*command, *map(str, arguments)],
        env={**os.environ, **environment},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def finish(process):
    try:
        output = process.communicate(timeout=300)[0]
    finally:
        process.kill()
    return Result(process.returncode, output)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def results_in(sweep):
    return {path.parent: result_of(path.parent) for path in sorted(Path(sweep).glob("*/result.json"))}


def snapshot(directory):
    """Every file's bytes, apart from the log."""
    files = (path for path in Path(directory).rglob("*") if path.is_file() and path.name != "run.log")
    return {path: path.read_bytes() for path in files}
