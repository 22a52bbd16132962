"""Selection on validation, and our figures beside published ones."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from pydantic import ValidationError

from paperrun.conformance.runs import result_of
from paperrun.report.findings.analysis import Report
from paperrun.report.findings.cells import Ours, agreement, margin
from paperrun.report.findings.runs import find_runs
from paperrun.report.rendering.answer import answer
from paperrun.report.rendering.comparison import Comparison, Layout
from paperrun.report.rendering.tables import cell_cells, cells_table, departures_text
from paperrun.store.results import stored_results
from paperrun.store.study import Cell, Study
from tests.report.fake_runs import write_run
from tests.running import results_in
from tools.store_results import describe_data, store

CELL = {"arm": "a", "metric": "test/error", "source": "Table 1"}


def ours(mean, std, n):
    return Ours(mean, std, n, None, None)


def test_the_margin_is_two_standard_errors_and_the_rounding():
    assert margin(Cell(**CELL, published=74.7, spread=8, runs=4), ours(0, 9, 9)) == pytest.approx(2 * 5 + 0.05)
    assert margin(Cell(**CELL, published=81.0, decimals=3), ours(0, 0, 3)) == pytest.approx(0.0005)
    assert margin(Cell(**CELL, published=0.375), ours(0, 0.002, 3)) == pytest.approx(0.004 * (4 / 3) ** 0.5 + 0.0005)


@pytest.mark.parametrize(
    ("mean", "direction", "expected"),
    [(10.9, "max", "matches"), (11.2, "max", "better"), (11.2, "min", "worse"), (8.8, "min", "better")],
)
def test_the_side_follows_the_metrics_direction(mean, direction, expected):
    assert agreement(Cell(**CELL, published=10.0, spread=0.5), ours(mean, 0, 3), direction) == expected


def test_a_faithful_reproduction_matches_about_19_times_in_20():
    draws = np.random.default_rng(0).normal(70, 5, size=(2000, 2, 25))
    verdicts = [
        agreement(
            Cell(**CELL, published=theirs.mean(), spread=theirs.std(ddof=1), runs=25),
            ours(mine.mean(), mine.std(ddof=1), 25),
            "max",
        )
        for theirs, mine in draws
    ]
    assert verdicts.count("matches") / len(verdicts) == pytest.approx(0.95, abs=0.015)


def grid_report(**second):
    """Validation prefers the rate 1 on average, though not at seed 0. The test split prefers 2."""
    for seed, errors in enumerate([(2, 1), (1, 4)]):
        for rate, error in zip((1, 2), errors, strict=True):
            metrics = {"val/error": error, "test/error": 10 / rate + seed}
            write_run(f"runs/{rate}-{seed}", "m", seed, metrics, arm="a", lr=rate, **(second if rate == 2 else {}))
    arm = {"grid": {"method.lr": [1, 2]}, "chosen_by": "val/error"}
    return Report(find_runs([Path("runs")]), Study(seeds=2, arms={"a": arm}, cells={"c": CELL | {"published": 10}}))


def test_the_mean_validation_score_chooses_and_only_that_setting_shows_its_test_scores():
    report = grid_report()
    assert report.choices["a"].scores == {"method.lr=1": 1.5, "method.lr=2": 2.5}
    assert [group.by_seed("test/error") for group in report.groups] == [{0: 10, 1: 11}]
    (cell,) = report.cells
    assert (cell.chosen, cell.ours.mean) == ("method.lr=1", 10.5)
    assert (cell.verdict, cell.reason) == ("not_run", "It was run at scale=quick.")


def test_nothing_is_chosen_from_an_unfinished_grid():
    report = grid_report(status="interrupted")
    assert (report.groups, report.cells[0].ours) == ([], None)
    assert "has not finished" in report.cells[0].reason


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"arms": {"a": {"grid": {"method.lr": [1]}, "chosen_by": "test/error"}}}, "test metric"),
        ({"arms": {"a": {"grid": {"method.lr": [1]}}, "b": {"starts_from": "a"}}}, "no grid"),
        ({"only": "b*"}, "Choose from: a"),
        ({"cells": {"c": CELL | {"arm": "z", "published": 1}}}, "no arm 'z'"),
    ],
)
def test_an_unsound_table_is_refused(fields, expected):
    with pytest.raises(ValidationError, match=expected):
        Study(**{"seeds": 2, "arms": {"a": {}}} | fields)


def test_a_misspelt_cell_gets_a_suggestion(paperrun):
    refusal = paperrun("experiment=laser/table", "study.only=mutag_lazer", status=2).output
    assert "no cell or arm matches only=mutag_lazer. Did you mean mutag_laser" in refusal
    assert "?." not in refusal


def cells():
    return {cell["name"]: cell for cell in json.loads(Path("sweep/table.json").read_text())["cells"]}


@pytest.mark.slow
def test_a_table_is_run_cell_by_cell(paperrun):
    table = ("experiment=toy/table", "hydra.sweep.dir=sweep")
    output = paperrun(*table, "study.only=guess").output
    assert {line.split()[0] for line in output.splitlines() if line.startswith(("tuned ", "guess "))} == {"guess"}
    assert "| tuned |" in Path("sweep/report.md").read_text()
    assert [cell["verdict"] for cell in cells().values()] == ["not_run", "not_run", "matches"]
    assert len(results_in("sweep")) == 2
    store(Path("results"), Path("sweep"))

    paperrun(*table, "study.only=[tuned_a*]", status=1)
    assert [cell["verdict"] for cell in cells().values()] == ["better", "worse", "matches"]
    assert cells()["tuned"]["chosen"] == "method.lr=0.1"
    chosen = [
        result
        for directory, result in results_in("sweep").items()
        if yaml.safe_load((directory / "config.yaml").read_text())["method"].get("lr") == 0.1
    ]
    assert len({result["provenance"]["data"]["fingerprint"] for result in chosen}) == 3
    assert cells()["tuned"]["mean"] == pytest.approx(100 * np.mean([run["metrics"]["test/error"] for run in chosen]))
    # A cell that this sweep has lost keeps its stored figure.
    for directory, result in results_in("sweep").items():
        if result["arm"] == "guess":
            shutil.rmtree(directory)
    store(Path("results"), Path("sweep"))
    stored = stored_results(Path("results"))["toy/table"]["cells"]
    assert [cell["verdict"] for cell in stored] == ["better", "worse", "matches"]
    assert stored[2]["command"].endswith("experiment=toy/table study.only=guess")
    assert json.loads(Path("sweep/claim.json").read_text())["statements"][0]["estimate"] == pytest.approx(
        cells()["tuned"]["mean"] / 100
    )


@pytest.mark.slow
def test_a_cell_with_a_changed_setting_gets_no_verdict(paperrun):
    paperrun("experiment=toy/table", "hydra.sweep.dir=sweep", "study.only=guess", "data.noise=1", "hardware=cpu")
    assert (cells()["guess"]["verdict"], cells()["guess"]["reason"]) == ("not_run", "The command changed data.noise.")


@pytest.mark.slow
def test_each_cell_is_judged_by_the_command_that_ran_it(paperrun):
    table = ("experiment=toy/table", "hydra.sweep.dir=sweep")
    paperrun(*table, "study.only=guess", "seed=0,1,2", "data.noise=1")
    paperrun(*table, "study.only=tuned", "seed=0,1", status=1)
    assert (cells()["guess"]["n"], cells()["guess"]["reason"]) == (3, "The command changed data.noise.")
    assert (cells()["tuned"]["n"], cells()["tuned"]["verdict"]) == (2, "better")


def test_arms_that_were_run_at_different_seeds_are_not_paired():
    for arm, seeds in {"a": (0, 1), "b": (1, 2)}.items():
        for seed in seeds:
            write_run(f"runs/{arm}-{seed}", "m", seed, {"test/error": seed**2 + (arm == "a")}, arm=arm)
    statement = {"text": "", "metric": "test/error", "arm": "a", "against": "b", "above": 0, "unit": "seeds"}
    design = {"arms": {"a": {}, "b": {}}, "statements": [statement]}
    first, second = Study(**design, seeds=[0, 1], only="a"), Study(**design, seeds=[1, 2], only="b")
    (verdict,) = Report(find_runs([Path("runs")]), second.as_run([]).after(first.as_run([]))).verdicts
    assert (verdict.verdict, verdict.reason) == ("inconclusive", "a and b were run at different seeds.")


@pytest.mark.parametrize(
    ("ours", "short_form_of", "sentence"),
    [
        (False, None, 'The claim "It errs" holds in this setting.'),
        (True, "x/claim", 'Our own statement "It errs" holds in this short form of experiment=x/claim.'),
    ],
)
def test_a_report_opens_with_whose_statement_it_judges_and_in_which_form(ours, short_form_of, sentence):
    for seed in range(3):
        write_run(f"runs/{seed}", "m", seed, {"test/error": 10 + seed}, arm="a")
    statement = {"text": "It errs.", "metric": "test/error", "arm": "a", "above": 0, "unit": "seeds", "ours": ours}
    study = Study(seeds=3, arms={"a": {}}, statements=[statement], short_form_of=short_form_of)
    assert answer(Comparison(Report(find_runs([Path("runs")]), study), Layout())) == sentence


def test_seeds_that_tie_give_a_cell_no_interval():
    for seed in range(3):
        write_run(f"runs/{seed}", "m", seed, {"test/error": 15 / 19}, arm="a")
    study = Study(seeds=3, arms={"a": {}}, cells={"c": CELL | {"published": 1}})
    row = Report(find_runs([Path("runs")]), study).cells[0].as_row()
    assert (row["mean"], row["low"], row["high"]) == (pytest.approx(15 / 19), None, None)
    assert "Every seed gave the same value" in cell_cells(row)[-1]


def test_a_cell_carries_what_its_method_declares_as_ours():
    report = grid_report()
    report.cells[0].runs[0].config["method"]["about"]["published"] = {"ours": ["The width is our own."]}
    assert report.cells[0].as_row()["departures"] == ["The width is our own."]
    assert cells_table(report).note.endswith("These runs depart from the paper. The width is our own.")


@pytest.mark.parametrize(("n", "notes"), [(None, ""), (2, "fewer seeds than the paper's 25"), (25, "")])
def test_a_cell_says_if_it_has_fewer_seeds_than_the_paper(n, notes):
    row = dict.fromkeys(["spread", "mean", "std", "low", "high", "chosen", "reason"])
    assert cell_cells(row | {"name": "a", "published": 1, "verdict": "", "notes": [], "runs": 25, "n": n})[-1] == notes


def test_data_that_each_seed_draws_anew_is_described_once():
    drawn = [("maze", {"rows": 9900, "goals": 1}), ("maze", {"rows": 9700, "goals": 1}), ("grid", {"rows": 5})]
    runs = [
        SimpleNamespace(result={"data": name}, data={"fingerprint": at, "sizes": sizes})
        for at, (name, sizes) in enumerate(drawn)
    ]
    assert describe_data(runs) == "grid (5 rows); maze (9,700 to 9,900 rows, 1 goals)"


def test_a_departure_of_only_some_cells_names_them():
    rows = [
        {"name": "a", "verdict": "matches", "departures": ["Narrow.", "Short.", "Small."]},
        {"name": "b", "verdict": "worse", "departures": ["Short."]},
        {"name": "c", "verdict": "not_run", "departures": []},
    ]
    assert departures_text(rows) == "These runs depart from the paper. Short. In a: Narrow. Small."


def test_a_run_is_the_published_setting_only_if_nothing_differs(paperrun):
    assert (
        "scale=paper: the published setting." in paperrun("method=toy", "scale=paper", "seed=3", "hardware=cpu").output
    )
    output = paperrun("method=toy", "scale=paper", "trainer.max_steps=2", "hydra.run.dir=run").output
    assert result_of("run")["departures"] == ["trainer.max_steps=2, in place of 12."]
    assert "not the published setting:\n  trainer.max_steps=2" in output
    paperrun("resume=run", "trainer.max_steps=3")
    assert result_of("run")["departures"] == ["trainer.max_steps=3, in place of 12."]
    assert "Nothing was trained" in paperrun("method=toy", "scale=paper", "stage=test").output
    assert "states no published setting" in paperrun("method=toy_guess", "scale=paper").output
