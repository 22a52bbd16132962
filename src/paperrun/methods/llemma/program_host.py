"""Run as a script in a folder with program.py: sets the limits, runs it, and writes the answer beside it."""

import resource
import sys
from pathlib import Path
from typing import Any


def main(seconds: int, memory_bytes: int, file_bytes: int) -> None:
    limits = {"CPU": seconds, "AS": memory_bytes, "FSIZE": file_bytes, "CORE": 0}
    for name, limit in limits.items():
        resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (limit, limit))
    target = Path("answer.txt").absolute()
    names = dict[str, Any](__name__="program")
    exec(compile(Path("program.py").read_text(encoding="utf-8"), "program.py", "exec"), names)
    answer = names["answer"] if "answer" in names else names["solution"]()
    if answer is None:
        raise ValueError("the program gives no answer")
    is_plain = isinstance(answer, int | float | str) or "sympy" not in sys.modules
    target.write_text(str(answer) if is_plain else sys.modules["sympy"].latex(answer), encoding="utf-8")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
