"""Run as a script in a folder with program.py: runs it, and writes the answer beside it."""

import sys
from pathlib import Path
from typing import Any


def main() -> None:
    target = Path("answer.txt").absolute()
    names = dict[str, Any](__name__="program")
    exec(compile(Path("program.py").read_text(encoding="utf-8"), "program.py", "exec"), names)
    answer = names["answer"] if "answer" in names else names["solution"]()
    if answer is None:
        raise ValueError("the program gives no answer")
    is_plain = isinstance(answer, int | float | str) or "sympy" not in sys.modules
    target.write_text(str(answer) if is_plain else sys.modules["sympy"].latex(answer), encoding="utf-8")


if __name__ == "__main__":
    main()
