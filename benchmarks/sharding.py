"""Each process's peak resident memory while EMO tunes gpt2-large, whose weights take 3.1 GB, under `hardware=fsdp`.

A run takes a step on four short texts, is stopped, resumes, takes another, and is tested. Its optimiser is SGD with
momentum, so that four processes fit in 20 GB; AdamW adds one more copy of the weights, shared out like the others.
Resident memory counts a process's libraries and the pages that it has read from mapped files, which a single process
has not yet done when it has loaded. The first process alone gathers `best.ckpt`. glibc is told to give freed
tensors back at once. This needs Linux and 20 GB of disk.
"""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.measure import aim, show
from paperrun import cli
from paperrun.runner.loop import evaluation, training
from paperrun.runner.processes.workers import rank_environments

RUN = (
    "method=emo scale=smoke method.model=openai-community/gpt2-large trainer.accelerator=cpu trainer.strategy=fsdp "
    "optimizer=sgd trainer.threads=1 trainer.max_steps=2 trainer.validate_first=false data.eval_limit=2 "
    "method.generation.samplings=1 method.generation.max_new_tokens=2"
)
# Otherwise glibc keeps the blocks that were gathered and freed, and four processes outgrow 20 GB.
_ENVIRONMENT = os.environ | {"MALLOC_MMAP_THRESHOLD_": str(2**20)}
PHASES = ("load", "step", "save last.ckpt", "resume", "save best.ckpt", "test")


def _peak_since_last_gb() -> float:
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    Path("/proc/self/clear_refs").write_text("5")
    return int(peak[1]) * 1024 / 1e9


def as_rank(record: Path, words: list[str]) -> int:
    """Carries out the command, and notes the peak at the end of each phase."""
    is_resumed = words[0].startswith("resume=")

    def note_after(owner: Any, name: str, phase: str, then: Callable[[], None] = lambda: None) -> None:
        original = getattr(owner, name)

        def noted(*arguments: Any, **options: Any) -> None:
            original(*arguments, **options)
            with record.open("a") as file:
                print(json.dumps([phase, _peak_since_last_gb()]), file=file)
            then()

        setattr(owner, name, noted)

    def stop() -> None:
        if not is_resumed:
            os.kill(os.getpid(), signal.SIGTERM)

    loop = training._TrainingLoop
    note_after(loop, "on_train_start", "resume" if is_resumed else "load")
    note_after(loop, "on_train_batch_end", "step", stop)
    note_after(loop, "_save_best", "save best.ckpt")
    note_after(loop, "_save_last", "save last.ckpt")
    # What training leaves in memory until it is collected belongs to training.
    note_after(evaluation._SavedItems, "__init__", "before the test")
    note_after(evaluation._SavedItems, "on_test_epoch_end", "test")
    return cli.main(words)


def peaks(processes: int) -> list[dict[str, float]]:
    """{phase: GB} for each rank."""
    with tempfile.TemporaryDirectory() as folder:
        records = [Path(folder, f"{rank}.jsonl") for rank in range(processes)]
        first = [*RUN.split(), f"trainer.devices={processes}", f"hydra.run.dir={folder}/run"]
        for words, status in ((first, 128 + signal.SIGTERM), ([f"resume={folder}/run"], 0)):
            ranks = [
                subprocess.Popen([sys.executable, "-m", __spec__.name, record, *words], env=_ENVIRONMENT | environment)
                for record, environment in zip(records, rank_environments(processes), strict=True)
            ]
            if {rank.wait() for rank in ranks} != {status}:
                raise SystemExit(f"The run on {processes} processes failed.")
        # Sorted, a phase's largest peak comes last.
        return [dict(sorted(map(json.loads, record.read_text().splitlines()))) for record in records]


def main() -> None:
    found = {processes: peaks(processes) for processes in (4, 2, 1)}
    rows = []
    for processes, (first, *others) in sorted(found.items()):
        rows.append([str(processes), "the first", *(f"{first[phase]:.1f}" for phase in PHASES)])
        if others:
            rows.append(
                [str(processes), "any other", *(f"{max(one[phase] for one in others):.1f}" for phase in PHASES)]
            )
    show("Peak GB of a process", ["processes", "process", *PHASES], rows)
    largest = {processes: max(one[phase] for one in ranks for phase in PHASES) for processes, ranks in found.items()}
    aim("one process's peak over the largest of four", largest[1] / largest[4], 2)


if __name__ == "__main__":
    sys.exit(as_rank(Path(sys.argv[1]), sys.argv[2:]) if sys.argv[1:] else main())
