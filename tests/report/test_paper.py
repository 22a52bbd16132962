"""Choosing on validation, the answer, and what goes into a paper."""

import csv
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from paperrun.conformance.runs import result_of
from paperrun.report.build import read_report
from paperrun.store.run import RunDirectory
from tests.report.fake_runs import write_run

# {(method, rate): (validation errors, test errors)}, by seed. The test would choose the other rate of each.
GRID = {
    ("ours", 0.1): ([1, 3, 2], [5.0, 5.2, 5.1]),
    ("ours", 0.2): ([0, 4, 4], [1.0, 1.1, 1.2]),
    ("the_rest", 0.1): ([9, 9, 9], [2.0, 2.1, 2.2]),
    ("the_rest", 0.2): ([3, 3, 4], [7.0, 7.3, 7.1]),
}


def write_grid(data="points", shift=0.0):
    for (method, rate), scores in GRID.items():
        for seed, (validation, test) in enumerate(zip(*scores, strict=True)):
            metrics = {"val/error": validation, "test/error": test + shift, "test/accuracy": 0.5 + test / 100}
            name = f"runs/{data}-{method}-{rate}-{seed}"
            write_run(name, method, seed, metrics, lr=rate, data={"fingerprint": data})
            run = RunDirectory(Path(name))
            run.write_config(run.read_config() | {"data": {"name": "table_file", "path": f"/home/{data}.csv"}})
            run.curves_file.write_text(f"step,val/error\n1,{validation + 5}\n2,{validation}\n")


def report():
    return read_report([Path("runs")])[0]


def test_validation_chooses_and_the_answer_leads(paperrun):
    write_grid()
    output = paperrun("report", "runs").output
    answer = (
        "On points, ours (method.lr=0.1, chosen on validation) has the best test error, 5.1 against 7.133 for "
        "the_rest (method.lr=0.2, chosen on validation); the lead is clear over 3 seeds."
    )
    assert output.strip().startswith(answer)
    page = Path("runs/report.md").read_text()
    assert page.split("\n\n")[1:3] == [answer, "![The scores](plots/comparison.png)"]
    assert "1.1" not in page + output
    assert re.search(r'class="answer">On points.*?<img.*?<table', Path("runs/report.html").read_text(), re.DOTALL)
    with Path("runs/summary.csv").open() as file:
        compared = {row["group"]: row["compared"] for row in csv.DictReader(file)}
    assert list(compared.values()) == ["True", "False", "False", "True"]
    assert "ours method.lr=0.2 has the best" in paperrun("report", "runs", "--all-settings").output


def test_a_setting_that_diverged_has_lost_and_a_missing_seed_favours_none():
    write_grid()
    shutil.rmtree("runs/points-ours-0.2-1")
    assert report().choices["ours"].scores == {"method.lr=0.1": 1.5, "method.lr=0.2": 2}
    broken = RunDirectory(Path("runs/points-ours-0.1-1"))
    broken.write_result(broken.read_result() | {"status": "failed", "diverged": True})
    assert report().choices["ours"].chosen == "method.lr=0.2"


def test_nothing_is_chosen_across_data():
    write_run("runs/a", "m", 0, {"val/error": 1, "test/error": 1}, lr=1)
    write_run("runs/b", "m", 0, {"val/error": 2, "test/error": 2}, lr=2, data={"fingerprint": "other"})
    assert (report().choices, len(report().groups)) == ({}, 2)


@pytest.mark.parametrize(
    ("values", "lack"),
    [
        ([1, 1], "too few seeds"),
        ([0.74, 0.89], "too few seeds"),
        ([1, 1, 1], "same at every seed"),
        ([0.8, 0.81], None),
    ],
)
def test_an_interval_is_never_a_point_or_beyond_the_metrics_range(paperrun, values, lack):
    for seed, value in enumerate(values):
        write_run(f"runs/{seed}", "m", seed, {"test/accuracy": value})
    summary = report().summary(report().groups[0], "test/accuracy")
    assert (summary.lack, summary.interval.high is None) == (lack, lack is not None)
    paperrun("report", "runs")
    assert (f"No intervals: {lack}." in Path("runs/report.md").read_text()) == (lack is not None)


CHOSEN = ("--metrics", "accuracy,error", "--percent", "accuracy", "--digits", "1,2")
LABELS = ("--label", "ours=Ours (new) & 100%", "--label", "b_set=B", "--label", "accuracy=Acc.")


def test_the_table_is_methods_by_data_sets(paperrun):
    write_grid("a")
    write_grid("b_set", shift=-6)
    paperrun("report", "runs", *CHOSEN, *LABELS)
    table = re.sub(r" \{\\scriptsize.*?\}", "", Path("runs/report.tex").read_text())
    assert r" & \multicolumn{2}{c}{a} & \multicolumn{2}{c}{B} \\" in table
    assert r"Method & Acc. (\%) $\uparrow$ & error $\downarrow$ & Acc." in table
    assert r"Ours (new) \& 100\% & 55.1 & \textbf{5.10} & 55.1 & \textbf{$-$0.90} \\" in table
    assert r"the\_rest & \textbf{57.1} & 7.13 & \textbf{57.1} & 1.13 \\" in table


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_table_and_the_plots_compile(paperrun, rendering):
    write_grid("a")
    paperrun("report", "runs", "--label", "ours=β-VAE (ε ≤ 1) & 100%")
    assert Path("runs/plots/val_error.png").stat().st_size > 5000
    assert b"/Type3" not in Path("runs/plots/val_error.pdf").read_bytes()
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}\input{runs/report.tex}"
        r"\par\noindent\includegraphics[width=5cm]{runs/plots/val_error.pdf}\end{document}"
    )
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper.tex"], capture_output=True, text=True)
    assert (done.returncode, "Overfull" in done.stdout) == (0, False), done.stdout


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("--metrics acuracy", "Did you mean accuracy"),
        ("--label our=X", "Did you mean ours"),
        ("--label ours", "needs a name and a text"),
        ("--digits two", "numbers of decimals"),
        ("--digits 1,2", "one for each of --metrics"),
    ],
)
def test_a_mistaken_layout_is_named_and_writes_nothing(paperrun, words, expected):
    write_grid()
    assert expected in paperrun("report", "runs", *words.split(), status=2).output
    assert not Path("runs/report.tex").exists()


def test_from_run_takes_a_sweeps_best_run_on_validation(paperrun):
    paperrun("-m", "method=toy", "method.lr=1e-5,0.1", "seed=0,1", "hydra.sweep.dir=sweep")
    runs = [path.parent for path in Path("sweep").glob("*/result.json")]
    tuned = [run for run in runs if RunDirectory(run).read_config()["method"]["lr"] == 0.1]
    best = min(tuned, key=lambda run: result_of(run)["metrics"]["val/error"])
    assert "method.lr=0.1" in paperrun("from_run=sweep", "stage=test", "hydra.run.dir=run").output
    assert result_of("run")["provenance"]["from_run"]["path"] == str(best.resolve())
    assert result_of("run")["metrics"]["test/error"] == result_of(best)["metrics"]["test/error"]

    other = RunDirectory(best)
    other.write_config(other.read_config() | {"scale": "paper"})
    assert "validated on different data" in paperrun("from_run=sweep", "stage=test", status=2).output
