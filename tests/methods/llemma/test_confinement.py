"""Every file, variable, process and server that a confined program reaches for here is the test's own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from paperrun.methods.llemma import Lean, processes
from paperrun.methods.llemma.lean import LeanOptions, find_program
from paperrun.methods.llemma.programs import ProgramLimits, run_program
from tests.stub_endpoint import completion, serving

needs_lean = pytest.mark.skipif(not find_program("lean"), reason="needs Lean; run make lean")


def outcome(statement):
    lines = ["import os, resource, socket", "try:", f"    {statement}", "    answer = 'done'", "except OSError:"]
    return run_program("\n".join([*lines, "    answer = 'refused'"]), ProgramLimits())


@pytest.fixture
def notes():
    path = Path("notes.txt").absolute()
    path.write_text("my own words")
    return path


def test_a_program_has_its_folder_and_threads():
    assert outcome("os.mkdir('a'); open('a/b', 'w').write('c'); os.remove('a/b')") == "done"
    assert outcome("import threading; threading.Thread().start()") == "done"


@pytest.mark.parametrize(
    "statement",
    [
        "open(NOTES).read()",
        "os.listdir(os.path.dirname(NOTES))",
        "open(NOTES, 'a')",
        "open(NOTES + '.new', 'w')",
        "os.truncate(NOTES, 0)",
        "os.open(NOTES, os.O_RDONLY | os.O_TRUNC)",
        "os.remove(NOTES)",
        "os.rename(NOTES, 'taken')",
        "os.chmod(NOTES, 0)",
        "os.symlink(NOTES, 'link')",
    ],
)
def test_a_program_cannot_reach_the_users_files(notes, statement):
    before = notes.stat()
    assert outcome(statement.replace("NOTES", repr(str(notes)))) == "refused"
    assert (notes.stat(), list(notes.parent.iterdir())) == (before, [notes])


def test_a_program_has_no_network():
    with serving(lambda body: completion("")) as server:
        assert outcome(f"socket.create_connection({server.server_address})") == "refused"
    assert outcome("socket.socket(socket.AF_UNIX)") == outcome("socket.socket(type=socket.SOCK_DGRAM)") == "refused"


def test_a_program_neither_starts_nor_reaches_another_process():
    waits = [sys.executable, "-S", "-c", "import sys; sys.stdin.read()"]
    with subprocess.Popen(waits, stdin=subprocess.PIPE, env={"A_SECRET": "1"}) as other:
        assert outcome(f"os.kill({other.pid}, 15)") == "refused"
        assert outcome(f"open('/proc/{other.pid}/environ').read()") == "refused"
        assert outcome(f"resource.prlimit({other.pid}, resource.RLIMIT_CORE, (0, 0))") == "refused"
    assert other.returncode == 0
    assert outcome("os.fork() or os._exit(0)") == "refused"
    assert run_program("import resource; resource.setrlimit(0, (99, 99)); answer = 1", ProgramLimits()) is None


def test_without_confinement_the_run_is_refused_before_the_model_is_asked(paperrun, monkeypatch):
    script = Path(processes.__file__).with_name("confine.py").read_text()
    # As on a kernel without Landlock: its first call does not exist.
    Path("confine.py").write_text(script.replace("= 444, 445, 446", "= -1, 445, 446"))
    monkeypatch.setattr(processes, "__file__", str(Path("processes.py").absolute()))
    with serving(lambda body: completion("answer = 1")) as server:
        settings = ("scale=smoke", "method.tasks=[answers,programs]", f"method.endpoint.url={server.url}")
        said = paperrun("method=llemma_base", *settings, status=2).output
    assert "cannot be confined here: Landlock" in said
    assert not server.seen


@needs_lean
@pytest.mark.slow
def test_lean_reaches_no_file_variable_or_program(notes, monkeypatch):
    monkeypatch.setenv("A_SECRET", "a dummy value")
    commands = [
        f'#eval IO.FS.readFile "{notes}"',
        f'#eval IO.FS.writeFile "{notes}" ""',
        f'#eval IO.Process.run {{cmd := "/usr/bin/touch", args := #["{notes}.new"]}}',
        '#eval IO.getEnv "A_SECRET"',
    ]
    messages, _ = Lean()._messages("\n".join(commands))
    assert [message["severity"] for message in messages[:3]] == ["error"] * 3
    assert messages[3]["data"] == "none"
    assert (notes.read_text(), list(notes.parent.iterdir())) == ("my own words", [notes])


@needs_lean
@pytest.mark.slow
def test_a_lake_projects_modules_and_the_commands_arguments_reach_lean(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(find_program('lean')).parent}:{os.environ['PATH']}")
    Path("project").mkdir()
    Path("project/lakefile.toml").write_text('name = "own"\n[[lean_lib]]\nname = "Own"\n')
    Path("project/Own.lean").write_text("def seven := 7\n")
    subprocess.run(["lake", "build", "Own"], cwd="project", check=True, capture_output=True)
    command = ("lake", "env", "lean", "-DautoImplicit=false")
    lean = Lean(LeanOptions(command=command, project_path="project", header="import Own"))
    outcomes = lean.check([("theorem t : seven = 7", ["rfl"]), ("theorem u : n + 0 = (n : Nat)", ["rfl"])])
    assert [outcome.kind for outcome in outcomes] == ["proved", "failed"]
