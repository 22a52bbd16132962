"""The time that paperrun itself adds to a training step and to each job of a sweep, its start-up, and `make run`."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import count, pairwise
from pathlib import Path
from unittest import mock

import torch

from benchmarks.measure import DEVICE, aim, clock, median_seconds, show
from paperrun import cli
from paperrun.configs.catalog import Catalog
from paperrun.methods.emo.module import LanguageModelTuning
from paperrun.runner.config.compose import Composer
from paperrun.runner.config.preflight import construct
from paperrun.runner.loop.progress import Progress
from paperrun.store.run import RunDirectory

STEPS = 24
TRAINING = [
    *("method=emo", "data=wikitext", "trainer.precision=32-true", "trainer.validate_first=false"),
    *(f"trainer.max_steps={STEPS}", "trainer.val_check_interval=null", "data.eval_limit=1"),
    *("method.generation.max_new_tokens=1", "method.featurizer_model=null"),
]


def steps(folder: Path) -> list[str]:
    """A real run, in which a bare loop on a second copy of the model takes a step after each of the runner's."""
    method, data = construct(Composer(Catalog()).config(TRAINING))
    assert isinstance(method, LanguageModelTuning)
    data.load("fit")
    method.build(data)
    network = method.network.to(DEVICE).train()
    optimizer = torch.optim.AdamW(network.parameters(), lr=5e-5, weight_decay=0, fused=True)
    advance, spans = Progress.advance, []

    def advance_then_bare_step(progress: Progress) -> None:
        advance(progress)
        if progress.label == "train":
            start = clock()
            ids = data.train_batch(progress.done - 1, 0, 1)["input_ids"].to(DEVICE)
            optimizer.zero_grad()
            network(ids, ids).loss.backward()
            optimizer.step()
            spans.append((start, clock()))

    Progress.advance = advance_then_bare_step
    try:
        assert cli.main([*TRAINING, f"hydra.run.dir={folder / 'steps'}"]) == 0
    finally:
        Progress.advance = advance
    runner = statistics.median(after[0] - before[1] for before, after in pairwise(spans))
    bare = statistics.median(end - start for start, end in spans[1:])
    aim("a step's overhead over a bare loop", 100 * (runner / bare - 1), 5, "%", is_upper=True)
    return ["a step of distilgpt2, 256 tokens", f"{runner:.3f} s, against {bare:.3f} s bare: {runner / bare - 1:+.1%}"]


def seconds(*arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "paperrun", *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def start_up(folder: Path) -> list[str]:
    runs = (folder / "start" / str(number) for number in count())
    rivals = {
        "import": lambda: subprocess.run([sys.executable, "-c", "import lightning"], check=True),
        "run": lambda: seconds("method=lcot", "scale=smoke", f"hydra.run.dir={next(runs)}"),
    }
    taken = median_seconds(rivals, 5)
    ratio = taken["run"] / taken["import"]
    aim("a smoke run's time over that of importing Lightning", ratio, 1.2, is_upper=True)
    return ["LCOT at scale=smoke", f"{taken['run']:.1f} s, against {taken['import']:.1f} s to import Lightning"]


def first_example(folder: Path) -> list[str]:
    """What `make run` starts, with nothing cached but the model."""
    with mock.patch.dict(os.environ, PAPERRUN_CACHE=str(folder / "cache")):
        taken = seconds("method=emo", "data=pydoc", f"hydra.run.dir={folder / 'example'}")
    aim("`make run`, after installing and downloading", taken, 180, " s", is_upper=True)
    return ["make run: EMO on distilgpt2, with its test", f"{taken:.0f} s"]


def sweep_jobs(folder: Path) -> list[str]:
    """The time from one job's end to the next one's, beside the same run repeated in this warm process."""
    smoke = ("method=emo", "scale=smoke")
    seconds("-m", *smoke, "seed=range(8)", f"hydra.sweep.dir={folder / 'sweep'}")
    ends = sorted(file.stat().st_mtime for file in folder.glob("sweep/*/result.json"))
    job = statistics.median(after - before for before, after in pairwise(ends))
    for seed in range(4):
        assert cli.main([*smoke, f"seed={seed}", f"hydra.run.dir={folder / 'warm' / str(seed)}"]) == 0
    warm = statistics.median(
        RunDirectory(run).read_result()["provenance"]["wall_time_s"] for run in folder.glob("warm/[1-9]")
    )
    aim("a job's overhead in a sweep", job - warm, 1, " s", is_upper=True)
    return ["a sweep's job at scale=smoke", f"{job:.2f} s, against {warm:.2f} s in a warm process: {job - warm:+.2f} s"]


def report(folder: Path) -> list[str]:
    """1,000 runs in 100 groups: a smoke run's real config and result, with curves of 200 rows."""
    model = RunDirectory(next(folder.glob("sweep/*/result.json")).parent)
    config, result = model.read_config(), model.read_result()
    for number in range(1000):
        run, seed = RunDirectory(folder / "many" / str(number)), number % 10
        run.write_config(config | {"seed": seed, "method": config["method"] | {"lr": number // 10 + 1}})
        metrics = {name: value + torch.rand(()).item() for name, value in result["metrics"].items()}
        run.write_result(result | {"seed": seed, "metrics": metrics})
        run.curves_file.write_text("step,train/loss\n" + "".join(f"{step},{1 / step}\n" for step in range(1, 201)))
    return ["report of 1,000 runs", f"{seconds('report', str(folder / 'many')):.1f} s"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rows = [measure(Path(scratch)) for measure in (steps, sweep_jobs, report, start_up, first_example)]
    rows += [[command, f"{seconds(*command.split()):.2f} s"] for command in ("--help", "list", "list emo")]
    show("The runner", ["what", "time"], rows)
