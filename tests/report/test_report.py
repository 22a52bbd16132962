import csv
import json
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from paperrun.report.build import read_report
from tests.report.fake_runs import write_run

OURS, THEIRS = [0.80, 0.90, 0.70, 0.85], [0.78, 0.87, 0.69, 0.83]


def write_pair(metric="test/accuracy", seeds=4):
    for seed in range(seeds):
        write_run(f"runs/a{seed}", "ours", seed, {metric: OURS[seed]}, weighting="balanced")
        write_run(f"runs/b{9 - seed}", "theirs", seed, {metric: THEIRS[seed]})


def report():
    return read_report([Path("runs")])[0]


def summary():
    with Path("runs/summary.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_summary_matches_scipy(paperrun):
    write_pair()
    paperrun("report", "runs")
    row = summary()[0]
    expected = [np.mean(OURS), np.std(OURS, ddof=1), *stats.ttest_1samp(OURS, 0).confidence_interval()]
    assert (row["group"], row["n"], row["better"]) == ("ours", "4", "max")
    assert [float(row[name]) for name in ("mean", "std", "low", "high")] == pytest.approx(expected)
    assert r"ours & \textbf{0.812} {\scriptsize $\pm$ 0.085}" in Path("runs/report.tex").read_text()


@pytest.mark.parametrize(
    ("metric", "winner"), [("test/accuracy", "ours"), ("test/error", "theirs"), ("test/entropy", None)]
)
def test_differences_are_paired_by_seed_and_know_their_direction(metric, winner):
    write_pair(metric)
    write_run("runs/unpaired", "ours", 17, {metric: 0.1}, weighting="balanced")
    (difference,) = report().differences
    assert (difference.interval.low, difference.interval.high) == pytest.approx(
        stats.ttest_rel(OURS, THEIRS).confidence_interval()
    )
    assert (difference.n, difference.winner and difference.winner.label) == (4, winner)


def test_one_seed_gives_no_interval_and_no_winner(paperrun):
    write_pair(seeds=1)
    for text in (paperrun("report", "runs").output, Path("runs/report.md").read_text()):
        assert text.lower().count("one seed") == 1
    assert summary()[0]["low"] == summary()[0]["std"] == ""
    assert "textbf" not in Path("runs/report.tex").read_text()


def test_equal_results_have_a_spread_of_exactly_zero_which_no_table_shows(paperrun):
    for seed in range(10):
        write_run(f"runs/{seed}", "steady", seed, {"test/accuracy": 502 / 726})
    paperrun("report", "runs")
    assert float(summary()[0]["std"]) == 0
    assert "±" not in Path("runs/report.md").read_text().replace("mean ± sd", "")
    assert r"\pm" not in Path("runs/report.tex").read_text().split(r"\midrule")[1]


def test_a_copied_run_is_not_a_second_seed():
    write_pair(seeds=1)
    write_run("runs/copy", "theirs", 0, {"test/accuracy": THEIRS[0]})
    assert [len(group.runs) for group in report().groups] == [1, 1]
    assert [state for _, state, _ in report().left_out] == ["repeat"]


def test_unfinished_and_unreadable_runs_are_listed(paperrun):
    write_pair()
    for seed, status in enumerate(("failed", "running", "interrupted", "finished"), 5):
        write_run(f"runs/{status}", "ours", seed, {"test/accuracy": 0.0}, status=status, weighting="balanced")
    Path("runs/finished/result.json").write_text('{"format": 1, "sta')
    output = paperrun("report", "runs").output
    assert summary()[0]["n"] == "4"
    for text in (output, Path("runs/report.md").read_text(), Path("runs/report.html").read_text()):
        assert all(state in text for state in ("failed", "running or killed", "interrupted", "unreadable"))


def test_groups_are_named_by_what_differs_and_other_data_is_not_pooled(paperrun):
    write_run("runs/1", "ours", 0, {"test/error": 1}, lr=0.1, width=4)
    write_run("runs/2", "ours", 0, {"test/error": 2}, lr=0.2, width=4)
    write_run("runs/3", "theirs", 0, {"test/error": 3}, data={"fingerprint": "edited", "synthetic": True})
    write_run("runs/4", "theirs", 1, {"test/error": 4}, data={"fingerprint": "other", "subset": "A local copy."})
    paperrun("report", "runs")
    apart = "its data has the fingerprint {}, and is not compared with other data".format
    assert [(row["group"], row["notes"]) for row in summary()] == [
        ("ours method.lr=0.1", apart("abc")),
        ("ours method.lr=0.2", apart("abc")),
        ("theirs data.fingerprint=edited", f"synthetic data; {apart('edited')}"),
        ("theirs data.fingerprint=other", f"A local copy.; {apart('other')}"),
    ]
    assert [(d.first.label, d.second.label) for d in report().differences] == [
        ("ours method.lr=0.1", "ours method.lr=0.2")
    ]


def test_a_result_with_only_the_documented_fields_is_enough(paperrun):
    for seed in range(2):
        Path(f"runs/{seed}").mkdir(parents=True)
        result = {"format": 1, "status": "finished", "method": "m", "data": "d", "seed": seed, "provenance": {}}
        Path(f"runs/{seed}/result.json").write_text(
            json.dumps(result | {"metrics": {"test/loss": seed, "test/x": None}})
        )
    paperrun("report", "runs")
    assert [(row["metric"], row["better"], row["mean"]) for row in summary()] == [("test/loss", "", "0.5")]


def test_users_text_stays_text(paperrun):
    name = "=1+1 <script>x</script> [red]a[/red] | $\\input{f}$ & _b_ ![i](u) \x1b[2J"
    for seed in range(2):
        write_run(f"runs/a{seed}", name, seed, {"test/error": -1.5 - seed})
        write_run(f"runs/b{seed}", "plain", seed, {"test/error": seed})
    output = paperrun("report", "runs").output
    assert "[red]a[/red]" in output
    assert "\x1b" not in output
    assert (summary()[0]["group"], summary()[0]["mean"]) == (f"'{name}", "-2.0")
    assert r"\$\textbackslash{}input\{f\}\$ \& \_b\_" in Path("runs/report.tex").read_text()
    assert (
        r"&lt;script&gt;x&lt;/script&gt; [red]a[/red] \| \$\\input{f}\$ &amp; \_b\_ ![i]\(u)"
        in Path("runs/report.md").read_text()
    )

    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = (
        lambda tag, attributes: tags.append((tag, dict(attributes))),
        texts.append,
    )
    parser.feed(Path("runs/report.html").read_text())
    assert name in texts
    assert "script" not in dict(tags)
    assert [attributes["src"][:22] for tag, attributes in tags if tag == "img"] == ["data:image/png;base64,"] * 3
