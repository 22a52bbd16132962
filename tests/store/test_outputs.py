"""Only what paperrun wrote, and nobody has edited, is replaced or deleted."""

import json
from pathlib import Path

from paperrun.store.outputs import Ledger
from tests.report.fake_runs import write_run


def publish(**files):
    for name, text in files.items():
        Path("staged/artifacts").mkdir(parents=True, exist_ok=True)
        Path("staged/artifacts", name).write_text(text)
    Path("run").mkdir(exist_ok=True)
    Ledger(Path("run"), "outputs").publish(Path("staged"))


def contents():
    files = (path for path in Path("run").rglob("[!.]*") if path.is_file())
    return {str(path.relative_to("run")): path.read_text() for path in files}


def test_ours_are_replaced_or_removed_and_the_users_stay():
    publish(same="1", renewed="1", outdated="1", edited="1", edited_and_outdated="1")
    for name in ("edited", "edited_and_outdated", "theirs", "theirs_in_the_way"):
        Path("run/artifacts", name).write_text("mine")
    publish(same="1", renewed="2", edited="2", theirs_in_the_way="2")
    assert contents() == {
        **{
            "artifacts/same": "1",
            "artifacts/renewed": "2",
            "artifacts/edited": "2",
            "artifacts/theirs_in_the_way": "2",
        },
        **dict.fromkeys(["artifacts/edited_and_outdated", "artifacts/theirs"], "mine"),
        **dict.fromkeys(["kept-1/artifacts/edited", "kept-1/artifacts/theirs_in_the_way"], "mine"),
    }


def test_a_stored_ledger_cannot_name_a_file_elsewhere():
    publish(first="1")
    Path("outside").write_text("1")
    ledger = Path("run/.outputs-digests.json")
    digests = json.loads(ledger.read_text())["artifacts/first"]
    ledger.write_text(json.dumps({"artifacts/../../outside": digests}))
    publish(second="2")
    assert Path("outside").read_text() == "1"


def test_extending_a_run_keeps_the_users_files(paperrun):
    paperrun("method=toy", "hydra.run.dir=run")
    errors = Path("run/artifacts/errors.txt").read_text()
    theirs = [Path("run", name) for name in ("figures/mine.png", "artifacts/notes.txt", "checkpoints/items-to-do")]
    for path in theirs:
        path.write_text("mine")
    paperrun("resume=run", "trainer.max_steps=30")
    assert [path.read_text() for path in theirs] == ["mine"] * 3
    assert Path("run/artifacts/errors.txt").read_text() != errors
    assert not Path("run/kept-1").exists()


def test_a_report_goes_beside_the_users_file_of_that_name(paperrun):
    write_run("runs/a", "first", 0, {"test/error": 1})
    Path("report.tex").write_text("my paper")
    assert "report.paperrun.tex" in paperrun("report", ".").output
    Path("report.md").write_text("my notes on it")
    write_run("runs/b", "second", 0, {"test/error": 2})
    paperrun("report", ".")
    assert (Path("report.tex").read_text(), Path("report.md").read_text()) == ("my paper", "my notes on it")
    for name in ("report.paperrun.tex", "report.paperrun.md", "report.html", "summary.csv"):
        assert "second" in Path(name).read_text()


def test_a_report_without_a_ledger_is_renewed_and_kept(paperrun):
    write_run("runs/a", "first", 0, {"test/error": 1})
    paperrun("report", "runs")
    Path("runs/.report-digests.json").unlink()
    Path("runs/report.tex").write_text("polished")
    paperrun("report", "runs")
    assert "first" in Path("runs/report.tex").read_text()
    assert Path("runs/kept-1/report.tex").read_text() == "polished"
