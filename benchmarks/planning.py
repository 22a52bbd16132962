"""How close `--dry-run` comes to the run itself at `scale=quick`, and how long `paperrun runs` takes."""

import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measure import aim, show
from paperrun.common import units
from paperrun.common.files import size_on_disk
from paperrun.store.run import RunDirectory

METHODS = ("emo", "rqgnn", "laser", "ca2fl", "dam", "nfg_transformer", "diffusion", "cde", "lcot")
UNITS = {"s": 1, "min": 60, "h": 3600, "B": 1, "kB": 1e3, "MB": 1e6, "GB": 1e9}
RUNS = 1000


def timed(*arguments: str) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "paperrun", *arguments], check=True, capture_output=True, text=True)
    return time.perf_counter() - start, done.stdout


def estimates(method: str, run: RunDirectory) -> list[str]:
    command = (f"method={method}", f"hydra.run.dir={run.path}")
    dry_seconds, output = timed(*command, "--dry-run")
    found = re.search(r"about (\S+) (\w+), (\S+) (\w+) of memory, and (\S+) (\w+) of disk", output)
    assert found, output
    expected = [float(found[place]) * UNITS[found[place + 1]] for place in (1, 3, 5)]
    actual = [timed(*command)[0], 1e6 * run.read_result()["provenance"]["peak_memory_mb"], size_on_disk(run.path)]
    row = [method, units.duration(dry_seconds)]
    for what, guess, truth in zip(("time", "memory", "disk"), expected, actual, strict=True):
        aim(f"the error of a dry run's {what}", 100 * abs(guess / truth - 1), 30, "%", is_upper=True)
        row.append(f"{(units.duration if what == 'time' else units.size)(truth)} ({guess / truth - 1:+.0%})")
    return row


def listing(model: RunDirectory, folder: Path) -> list[str]:
    """Copies of a real run, at 100 rates and 10 seeds, with empty files in the place of its large ones."""
    config = model.read_config()
    for number in range(RUNS):
        run = RunDirectory(folder / str(number))
        shutil.copytree(model.path, run.path, copy_function=lambda _, target: Path(target).touch())
        shutil.copy(model.result_file, run.result_file)
        run.write_config(config | {"seed": number % 10, "method": config["method"] | {"lr": 1 / (1 + number // 10)}})
    assert len(json.loads(timed("runs", str(folder), "--json")[1])) == RUNS
    seconds = statistics.median(timed("runs", str(folder))[0] for _ in range(5))
    aim(f"listing {RUNS:,} runs", seconds, 1, " s", is_upper=True)
    return [f"paperrun runs, on {RUNS:,} runs", f"{seconds:.2f} s"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        runs = {method: RunDirectory(Path(scratch, method)) for method in sys.argv[1:] or METHODS}
        rows = [estimates(method, run) for method, run in runs.items()]
        show("The run, and the estimate's error", ["method", "the dry run took", "time", "memory", "disk"], rows)
        show("Listing", ["what", "time"], [listing(next(iter(runs.values())), Path(scratch, "many"))])
