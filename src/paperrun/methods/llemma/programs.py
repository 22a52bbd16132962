"""Runs a model's Python program, confined to an empty folder."""

import math
import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from paperrun.methods.llemma.grading import are_equivalent
from paperrun.methods.llemma.processes import Confinement, run_for
from paperrun.options import Count, Options

_HOST = Path(__file__).with_name("program_host.py")
_ANSWER_BYTES = 2000
_FILE_BYTES = 2**20
# The limit is on processor time. This much more on the clock ends a program that sleeps, but not one on a busy machine.
_CLOCK_FACTOR = 3


class ProgramLimits(Options):
    seconds: Count = 5
    memory_mb: Count = 2000


def program_in(text: str) -> str:
    """The first fenced block, after the imports in the second if there is one. Without fences, all of the text."""
    blocks = re.findall(r"```(?:python)?[ \t]*\n(.*?)(?:```|\Z)", text, re.DOTALL)
    return "\n".join(reversed(blocks[:2])) if blocks else text.strip()


def _confinement(limits: ProgramLimits) -> Confinement:
    """Python's own files and installed packages can be read. A package that is installed as editable cannot."""
    libraries = [Path(prefix, name) for prefix in {sys.prefix, sys.base_prefix} for name in {"lib", sys.platlibdir}]
    return Confinement(
        [*libraries, Path(sys.prefix, "pyvenv.cfg"), _HOST],
        {"OMP_NUM_THREADS": "1"},
        {"CPU": limits.seconds, "AS": limits.memory_mb * 2**20, "FSIZE": _FILE_BYTES},
    )


def require_confinement() -> None:
    _confinement(ProgramLimits()).require([sys.executable, "-I", "-c", "import math"], "programs")


def run_program(code: str, limits: ProgramLimits) -> str | None:
    """Its `answer`, or what its `solution()` returns, as a number or LaTeX. None if it fails in any way."""
    confinement = _confinement(limits)
    silent = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        Path(folder, "program.py").write_text(code, encoding="utf-8", errors="replace")
        command = confinement.around([sys.executable, "-I", str(_HOST)], writable=[folder])
        status = run_for(command, _CLOCK_FACTOR * limits.seconds, cwd=folder, env=confinement.variables, **silent)
        answer = Path(folder, "answer.txt")
        if status != 0 or not answer.is_file() or answer.stat().st_size > _ANSWER_BYTES:
            return None
        return answer.read_text(encoding="utf-8", errors="replace").strip() or None


def is_close(result: str, gold: str) -> bool:
    """As `are_equivalent`, but a program's numbers may carry rounding errors."""
    with suppress(ValueError):
        return math.isclose(float(result), float(gold), rel_tol=1e-9, abs_tol=1e-12)
    return are_equivalent(result, gold)
