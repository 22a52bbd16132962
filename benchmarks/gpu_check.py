"""Checks every method at smoke scale on a GPU, within eight minutes: python -m benchmarks.gpu_check PAGE [cpu]

Each Lightning module runs in bfloat16. Each paper's method also runs in float32, and its weights must give the same
scores on the CPU. With `cpu`, the CPU stands in for the GPU.
"""

import math
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import torch

from paperrun.common.files import write_text
from paperrun.configs.catalog import Catalog
from paperrun.configs.modules import method_sections, one_for_each_module
from paperrun.parts.language.token_losses.gradients import WITHOUT_KERNEL
from paperrun.report.rendering.markup import markdown_table
from paperrun.report.rendering.tables import Table
from paperrun.runner.config import derive
from paperrun.runner.config.compose import Composer
from paperrun.runner.jobs.job import Job
from paperrun.runner.processes import workers
from paperrun.runner.processes.pool import usable_cores
from paperrun.store.run import RunDirectory

SECONDS_IN_ALL = 470
SECONDS_EACH = 90
_MOST_AT_ONCE = 6
# cuDNN's convolutions round to 10 bits by default.
_TOLERANCE = {"rel_tol": 1e-2, "abs_tol": 1e-3}
_OF_DIFFUSION = ("nearest_", "coverage_", "sliced_wasserstein_", "score_error", "jacobian_error", "denoising_loss")
# {method: the starts of the names of scores that come from samples drawn on the device, with its own random numbers}
SAMPLED_ON_DEVICE = {"crt": ("final_",), "diffusion": _OF_DIFFUSION, "diffusion_exact": _OF_DIFFUSION}


@dataclass(frozen=True)
class Check:
    method: str
    settings: tuple[str, ...]
    processes: int = 1
    is_compared_with_cpu: bool = False

    @property
    def words(self) -> list[str]:
        return [f"method={self.method}", "scale=smoke", *self.settings, "trainer.threads=1"]


def all_checks(hardware: str, devices: int) -> list[Check]:
    """The papers' own methods come first."""
    methods = method_sections(Catalog())
    papers = [name for name, section in methods.items() if "baseline_of" not in section["about"]]
    checks = [Check(name, (f"hardware={hardware}", "trainer.precision=32-true"), 1, True) for name in papers]
    for name in one_for_each_module(methods):
        if "mixed_precision" not in methods[name]["about"].get("unsupported", {}):
            checks.append(Check(name, (f"hardware={hardware}", "trainer.precision=bf16-mixed")))
    if devices > 1:
        two = f"trainer.accelerator={hardware}", "trainer.devices=2", "trainer.precision=bf16-mixed"
        checks += [Check("emo", (f"hardware={strategy}", *two), 2) for strategy in ("ddp", "fsdp")]
    return checks


def disagreements(method: str, on_device: dict[str, float], on_cpu: dict[str, float]) -> list[str]:
    return [
        f"{name} is {on_device.get(name)}, and {value} on the CPU"
        for name, value in on_cpu.items()
        if not name.removeprefix("test/").startswith(SAMPLED_ON_DEVICE.get(method, ()))
        and not (None not in (value, on_device.get(name)) and math.isclose(on_device[name], value, **_TOLERANCE))
    ]


class Failed(Exception):
    pass


def _run(job: Job, processes: int, deadline: float) -> Iterator[workers.RunningJob]:
    running = workers.RunningJob(job, processes)
    try:
        while (outcome := running.poll()) is None:
            if time.monotonic() > deadline:
                raise Failed("it ran out of time")
            yield running
    finally:
        running.kill()
    if outcome.status != "finished":
        raise Failed(outcome.error)


def _carry_out(check: Check, composer: Composer, folder: Path, deadline: float) -> Iterator[workers.RunningJob]:
    """Yields whenever it waits, so that several checks run side by side."""
    run, on_cpu, prefix = RunDirectory(folder / "run"), RunDirectory(folder / "cpu"), f"{check.method}: "
    yield from _run(Job(composer.config(check.words), run.path, "gpu-check", prefix=prefix), check.processes, deadline)
    scores = run.read_result()["metrics"]
    if undefined := [name for name, value in scores.items() if value is None]:
        raise Failed(f"{undefined[0]} is not finite")
    # A run only warns of this, and goes on.
    if objection := run.log_file.read_text(encoding="utf-8").partition(WITHOUT_KERNEL)[2]:
        raise Failed(f"the Triton kernel{objection.splitlines()[0]}")
    if check.is_compared_with_cpu:
        words = ["stage=test", "hardware=cpu", "trainer.threads=1"]
        config = derive.started_from(run.read_config(), run.path, words, composer)
        yield from _run(Job(config, on_cpu.path, "gpu-check", prefix=prefix), 1, deadline)
        if found := disagreements(check.method, scores, on_cpu.read_result()["metrics"]):
            raise Failed("; ".join(found))


def results(checks: list[Check], folder: Path) -> Iterator[tuple[Check, str, float]]:
    """(check, verdict, seconds), as each one ends."""
    end, composer = time.monotonic() + SECONDS_IN_ALL, Composer(Catalog())
    workers.preload([{"_target_": section["_target_"]} for section in method_sections(composer.catalog).values()])
    waiting, active = list(enumerate(checks)), {}
    while active or (waiting and time.monotonic() < end):
        while waiting and len(active) < min(usable_cores(), _MOST_AT_ONCE) and (now := time.monotonic()) < end:
            number, check = waiting.pop(0)
            active[check] = now, _carry_out(check, composer, folder / str(number), min(now + SECONDS_EACH, end))
        running = []
        for check, (start, steps) in list(active.items()):
            try:
                running.append(next(steps))
            except (StopIteration, Failed) as ending:
                del active[check]
                verdict = f"failed: {ending}" if isinstance(ending, Failed) else "passed"
                yield check, verdict, time.monotonic() - start
        workers.wait_for_any(running)
    for _, check in waiting:
        yield check, "not run: no time was left", 0.0


def write_page(page: Path, title: str, checks: list[Check]) -> bool:
    """Whether all passed. The page is written anew after each."""
    rows: list[list[str]] = []
    with tempfile.TemporaryDirectory() as folder:
        for check, verdict, seconds in results(checks, Path(folder)):
            against = ", against the CPU" if check.is_compared_with_cpu else ""
            rows.append([f"{check.method} {' '.join(check.settings)}{against}", verdict, f"{seconds:.0f}"])
            table = markdown_table(Table(title, ["check", "result", "seconds"], rows))
            write_text(page, f"# {title}\n\n{len(rows)} of {len(checks)} checks have ended.\n\n{table}\n")
    failed = [row for row in rows if row[1] != "passed"]
    print(*(f"{name}: {verdict}" for name, verdict, _ in failed), sep="\n")
    print(f"{len(rows) - len(failed)} of {len(checks)} checks passed. See {page}")
    return not failed


def main(page: str, hardware: str = "gpu") -> int:
    if hardware == "cpu":
        title, devices = "The CPU, in place of a GPU", 2
    elif devices := torch.cuda.device_count():
        title = f"{devices} x {torch.cuda.get_device_name()}"
    else:
        print(f"error: torch {torch.__version__} sees no CUDA GPU, so nothing was checked.", file=sys.stderr)
        return 2
    return 0 if write_page(Path(page), title, all_checks(hardware, devices)) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
