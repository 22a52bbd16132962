"""What `trainer.compile=true` and `trainer.precision=bf16-mixed` do to each method's training step.

A method's three runs, at `scale=quick` on its default data, are processes that take turns at the same first steps.
Compiling finds no cached kernels, and its cost is the time of those steps beyond their median. Scores are not
compared. Chain-of-Table and LCOT train nothing, and Zip only its detector. Nothing of Chameleon or DIA is compiled.
"""

import logging
import multiprocessing
import os
import statistics
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from unittest import mock

import torch

from benchmarks.measure import DEVICE, clock, show
from paperrun import cli
from paperrun.configs.catalog import Catalog
from paperrun.configs.modules import method_sections, one_for_each_module
from paperrun.runner.base import Method
from paperrun.runner.config.targets import locate
from paperrun.runner.loop.training import _TrainingLoop

PLAIN, COMPILED, MIXED = "trainer.precision=32-true", "trainer.compile=true", "trainer.precision=bf16-mixed"
VARIANTS = [[PLAIN], [PLAIN, COMPILED], [MIXED]]
TURNS, SECONDS_A_TURN = 7, 0.3


def serve_steps(words: list[str], folder: Path, driver: Connection) -> None:
    """Tells the driver how many steps there are. Then it waits to be asked for each, and answers with its seconds."""
    begin_step = _TrainingLoop.on_train_batch_start
    began = None

    def wait_then_begin_step(loop: _TrainingLoop, *arguments) -> None:
        nonlocal began
        driver.send(loop.method.total_steps if began is None else clock() - began)
        driver.recv()
        began = clock()
        begin_step(loop, *arguments)

    logging.disable(logging.WARNING)
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(folder / "compiled")
    with mock.patch.object(_TrainingLoop, "on_train_batch_start", wait_then_begin_step):
        cli.main([*words, "trainer.validate_first=false", f"hydra.run.dir={folder / 'run'}"])


@contextmanager
def waiting_run(words: list[str]) -> Iterator[Connection]:
    ours, its = multiprocessing.Pipe()
    with tempfile.TemporaryDirectory() as folder:
        process = multiprocessing.get_context("spawn").Process(target=serve_steps, args=(words, Path(folder), its))
        process.start()
        its.close()
        try:
            yield ours
        finally:
            process.kill()
            process.join()


def step_seconds(run: Connection) -> float:
    run.send(None)
    return run.recv()


def steps_in_turns(method: str) -> list[list[float]]:
    """The seconds of each variant's steps."""
    with ExitStack() as stack:
        runs = [stack.enter_context(waiting_run([f"method={method}", *variant])) for variant in VARIANTS]
        # A step's time is sent when the next one is due, so the last is not to be had.
        available = min(run.recv() for run in runs) - 1
        seconds = [[step_seconds(run) for _ in range(2)] for run in runs]
        per_turn = max(1, round(SECONDS_A_TURN / seconds[0][-1]))
        for _ in range(TURNS):
            for run, taken in zip(runs, seconds, strict=True):
                taken += [step_seconds(run) for _ in range(min(per_turn, available - len(taken)))]
    return seconds


def row(method: str) -> list[str]:
    seconds = steps_in_turns(method)
    plain, compiled, mixed = steps = [statistics.median(taken) for taken in seconds]
    beyond = [sum(taken) - len(taken) * step for taken, step in zip(seconds, steps, strict=True)]
    cells = [f"{1000 * plain:,.1f}", f"{plain / compiled:.2f}x", f"{max(beyond[1] - beyond[0], 0):.0f}"]
    return [method, *cells, f"{plain / mixed:.2f}x"]


def methods_that_train() -> list[str]:
    sections = method_sections(Catalog())
    own = [name for name in one_for_each_module(sections) if "baseline_of" not in sections[name]["about"]]
    trained = [name for name in own if locate(sections[name]["_target_"]).training_step is not Method.training_step]
    return [*trained, "zip_detector"]


if __name__ == "__main__":
    rows = [row(method) for method in sys.argv[1:] or methods_that_train()]
    header = ["method", "float32, ms", "speed when compiled", "compiling, s", "speed in bfloat16"]
    has_bfloat16 = any(has for name, has in torch.cpu.get_capabilities().items() if "bf16" in name)
    without = DEVICE.type == "cpu" and not has_bfloat16
    show(f"A training step, on a processor {'without' if without else 'with'} bfloat16 instructions", header, rows)
