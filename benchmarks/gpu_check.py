"""Runs every method's smoke setting and the benchmarks on a GPU: gpu_check PAGE [BENCHMARK ...]"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch

from paperrun.common.files import write_text
from paperrun.configs.catalog import Catalog
from paperrun.report.rendering.markup import markdown_table
from paperrun.report.rendering.tables import Table


def run(*arguments: str) -> tuple[bool, str]:
    done = subprocess.run([sys.executable, "-m", *arguments], capture_output=True, text=True)
    return done.returncode == 0, done.stdout if done.returncode == 0 else done.stderr.strip()[-500:]


def settings(about: dict, gpus: int) -> list[list[str]]:
    """The ways of using the GPUs that a method declares it supports."""
    unsupported, several = about.get("unsupported", {}), gpus > 1 and about["parallel"] != "none"
    offered = {
        "hardware=gpu": True,
        "hardware=gpu trainer.precision=32-true": True,
        "hardware=gpu trainer.precision=16-mixed": "mixed_precision" not in unsupported,
        "hardware=ddp trainer.devices=2": several,
        "hardware=fsdp trainer.devices=2": several and "fsdp" not in unsupported,
    }
    return [setting.split() for setting, applies in offered.items() if applies]


def check(page: Path, benchmarks: list[str], title: str, gpus: int) -> bool:
    catalog, rows, sections = Catalog(), [], []
    for method in catalog.names("method"):
        for setting in settings(catalog.read("method", method)["method"]["about"], gpus):
            start = time.perf_counter()
            with tempfile.TemporaryDirectory() as folder:
                passed, output = run("paperrun", f"method={method}", "scale=smoke", *setting, f"hydra.run.dir={folder}")
            seconds = f"{time.perf_counter() - start:.0f}"
            rows.append([f"{method} {' '.join(setting)}", "passed" if passed else f"failed: {output}", seconds])
            print(*rows[-1], flush=True)
    for name in benchmarks:
        passed, output = run(f"benchmarks.{name}")
        rows.append([f"benchmarks/{name}.py", "passed" if passed else f"failed: {output}", ""])
        if passed:
            sections.append(output)
    table = markdown_table(Table(title, ["check", "result", "seconds"], rows))
    write_text(page, "\n\n".join([f"# {title}", table, *sections]) + "\n")
    print(f"Wrote {page}")
    return all(result == "passed" for _, result, _ in rows)


if __name__ == "__main__":
    if not (count := torch.cuda.device_count()):
        print(f"error: torch {torch.__version__} sees no CUDA GPU, so nothing was checked.", file=sys.stderr)
        sys.exit(2)
    sys.exit(not check(Path(sys.argv[1]), sys.argv[2:], f"{count} x {torch.cuda.get_device_name()}", count))
