"""Runs benchmarks, and renews their parts of the page: python -m benchmarks.page PAGE NAME..."""

import ast
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.measure import RECORD
from paperrun.common.files import write_text

Entry = dict[str, Any]

_INTRODUCTION = """# Performance

`make bench` measures everything here and writes this page; `make bench BENCHMARKS=lcot` reruns one section. The
implementations being compared take turns within one run, and times are medians. On a shared virtual machine, a ratio
varies by about 15% from run to run, and by more between processors. Each table's caption names the hardware. An *aim*
is a target that the project set for itself, and "3x" means three times as fast unless the row says otherwise. A
loop that we wrote only for comparison, where no library does the work, has no aim.

| benchmark | figure | aim | measured | verdict |
| --- | --- | --- | --- | --- |"""


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def aim_row(name: str, cases: list[Entry]) -> str:
    what, bound, unit, is_upper = (cases[0][key] for key in ("aim", "bound", "unit", "is_upper"))
    values = sorted(case["value"] for case in cases)
    misses = sum(not (value <= bound if is_upper else value >= bound) for value in values)
    verdict = (
        f"**missed** in {misses} of {len(values)}" if 0 < misses < len(values) else "**missed**" if misses else "met"
    )
    measured = " to ".join(dict.fromkeys(_number(value) + unit for value in (values[0], values[-1])))
    target = f"at {'most' if is_upper else 'least'} {_number(bound)}{unit}"
    return f"| [{name}](#{name}) | {what} | {target} | {measured} | {verdict} |"


def renewed(page: str, name: str, description: str, entries: list[Entry]) -> str:
    """Other benchmarks' rows and sections stay as they are."""
    head, *parts = re.split(r"^(?=## )", page, flags=re.M)
    sections = {part.split()[1]: part.strip() for part in parts}
    tables = [entry["table"] for entry in entries if "table" in entry]
    sections[name] = "\n\n".join([f"## {name}", description, *tables])
    aims: dict[str, list[Entry]] = {}
    for entry in entries:
        if "aim" in entry:
            aims.setdefault(entry["aim"], []).append(entry)
    rows = [line for line in head.splitlines() if line.startswith("| [") and not line.startswith(f"| [{name}]")]
    rows += [aim_row(name, cases) for cases in aims.values()]
    overview = "\n".join([_INTRODUCTION, *sorted(rows, key=lambda row: row.split()[1])])
    return "\n\n".join([overview, *(sections[heading] for heading in sorted(sections))]) + "\n"


def measured(name: str) -> list[Entry]:
    """In a process of its own. Nothing if it failed or skipped."""
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as record:
        done = subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], env=os.environ | {RECORD: record.name})
        return [] if done.returncode else list(map(json.loads, record))


def main(page: Path, names: list[str]) -> None:
    left_out = []
    for name in names:
        if entries := measured(name):
            description = ast.get_docstring(ast.parse(Path(__file__).with_name(f"{name}.py").read_bytes()))
            earlier = page.read_text(encoding="utf-8") if page.exists() else ""
            write_text(page, renewed(earlier, name, str(description), entries))
        else:
            left_out.append(name)
    if left_out:
        raise SystemExit(f"No figures came from {', '.join(left_out)}, so those in {page} are the earlier ones.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
