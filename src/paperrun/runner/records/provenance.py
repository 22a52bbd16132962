"""Where a result came from: code, libraries, machine and cost."""

import platform
import resource
import subprocess
import sys
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import torch

from paperrun.runner.processes.hardware import Hardware

_LIBRARIES = (
    *("paperrun", "torch", "lightning", "hydra-core", "numpy", "scipy", "scikit-learn", "pandas"),
    *("transformers", "peft", "datasets", "torch-geometric", "pot", "wandb"),
)
_NO_COMMIT = {"commit": None, "dirty": None}


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for library in _LIBRARIES:
        try:
            found[library] = metadata.version(library)
        except metadata.PackageNotFoundError:
            continue
    return found


def paperrun_git_state() -> dict[str, Any]:
    """An installed copy has no commit, whatever repository surrounds it."""
    checkout = Path(__file__).resolve().parents[4]
    return git_state(checkout) if (checkout / ".git").exists() else dict(_NO_COMMIT)


def git_state(folder: Path) -> dict[str, Any]:
    """Of the repository that holds `folder`."""

    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=10).stdout.strip()

    try:
        return {"commit": git("rev-parse", "HEAD"), "dirty": bool(git("status", "--porcelain"))}
    except (OSError, subprocess.SubprocessError):
        return dict(_NO_COMMIT)


def processor_name() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def machine(hardware: Hardware) -> dict[str, Any]:
    return {
        "device": torch.cuda.get_device_name() if hardware.gpu else processor_name(),
        "accelerator": "gpu" if hardware.gpu else "cpu",
        "processes": hardware.processes,
        "threads": torch.get_num_threads(),
        "precision": hardware.precision,
        "platform": f"{platform.system()} {platform.machine()}",
    }


def peak_memory() -> dict[str, float]:
    """Of this process, in MB."""
    unit = 1 if sys.platform == "darwin" else 1024
    peaks = {"peak_memory_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6}
    if torch.cuda.is_initialized():
        peaks["peak_gpu_memory_mb"] = torch.cuda.max_memory_allocated() / 1e6
    return {name: round(peak, 1) for name, peak in peaks.items()}
