"""The package works outside the checkout."""

import os
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

from paperrun.conformance.runs import result_of
from tests.running import ROOT

pytestmark = pytest.mark.slow


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel_from_sdist():
    call(sys.executable, "-m", "build", "--outdir", "dist", ROOT)
    return next(Path("dist").glob("*.whl"))


def git_url():
    for name in ("src", "conf", "docs/results"):
        shutil.copytree(ROOT / name, Path("repo", name), ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, "repo")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "All"]):
        call("git", *arguments, cwd="repo")
    return f"git+{Path('repo').resolve().as_uri()}"


@pytest.mark.parametrize("source", [wheel_from_sdist, git_url])
def test_installed_command_runs(source):
    call(sys.executable, "-m", "venv", "--without-pip", "env")
    call(sys.executable, "-m", "pip", "--python", "env/bin/python", "install", "--no-deps", source())
    # Borrows the libraries. A folder named in a .pth file has its own .pth files ignored, so not the checkout.
    packages = next(Path("env/lib").glob("python*/site-packages")).resolve()
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    assert str(packages) in call("env/bin/python", "-c", "import paperrun; print(paperrun.__file__)", env=environment)

    call("env/bin/paperrun", "method=emo", "scale=smoke", "hydra.run.dir=run", env=environment)
    assert result_of("run")["status"] == "finished"
    assert result_of("run")["provenance"]["git"]["commit"] is None
    call("env/bin/paperrun", "report", "run", env=environment)
    assert Path("run/report.html").exists()
    assert "MAUVE than" in call("env/bin/paperrun", "list", "emo", env=environment)
    assert list(packages.glob("hydra_plugins/paperrun_launcher/*.py"))
