"""The tutorial's commands run, and print what the tutorial and the README show."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.running import ROOT


def steps(page):
    """(script, the output that is shown below it)"""
    return re.findall(r"(?ms)^```sh\n(.*?)^```\s+```text\n(.*?)^```", (ROOT / page).read_text())


def form_of(line):
    """Without what another processor can change: the numbers, and so which method leads."""
    line = re.sub(r"(?i)ca2fl|fedbuff|fedasync", "METHOD", line)
    line = re.sub(r"^(On digits, METHOD).*", r"\1", line)
    line = re.sub(r"\\underline\{(.*?)\}", r"\1", line)
    line = re.sub(r"\d+(\.\d+)?(e[+-]\d+)?( ± [\d.]+)?( \*)?", "N", line)
    return " ".join(re.sub("─+", "─", line).split())


def lines_not_in(output, shown):
    printed = "\n".join(map(form_of, output.splitlines()))
    patterns = {line: ".*".join(map(re.escape, form_of(line).split("..."))) for line in shown.splitlines()}
    return [line for line, pattern in patterns.items() if not re.search(f"(?m)^{pattern}$", printed)]


def test_the_readme_shows_the_tutorials_first_run():
    ((script, shown),), (first_script, first_shown) = steps("README.md"), steps("docs/tutorial.md")[0]
    assert script == first_script
    assert set(shown.splitlines()) <= set(first_shown.splitlines())


@pytest.mark.slow
def test_the_tutorial_runs_as_written(shared):
    tutorial = steps("docs/tutorial.md")
    assert len(tutorial) == (ROOT / "docs/tutorial.md").read_text().count("```sh")
    environment = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    for script, shown in tutorial:
        done = subprocess.run(
            ["sh", "-ec", script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=environment
        )
        assert done.returncode == 0, done.stdout
        assert lines_not_in(done.stdout, shown) == [], done.stdout
    (table,) = Path("outputs/dam").glob("*/table.json")
    assert '"verdict": "matches"' in table.read_text()
