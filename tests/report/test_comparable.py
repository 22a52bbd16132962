"""Runs are pooled and compared only if their data, items, models and code agree."""

import csv
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from paperrun.conformance.runs import result_of
from paperrun.report.build import read_report
from paperrun.report.findings.claims import judge
from paperrun.report.findings.runs import find_runs
from paperrun.runner.records.code import digest_of
from paperrun.store.study import Study
from tests.report.fake_runs import write_run
from tests.running import ROOT, snapshot

USUAL = {
    "models": {"base": "v1"},
    "code": {"method": "before"},
    "evaluation": {"items": {"rows": {"used": 9, "available": 9}}},
}
CHANGES = {
    "read different data": {"data": {"fingerprint": "edited"}},
    "scored on different items": {"evaluation": {"items": {"rows": {"used": 4, "available": 9}}}},
    "different revisions of base": {"models": {"base": "v2"}},
    "different versions of the method's code": {"code": {"method": "after"}},
}


def write_arms(is_changed, change):
    for arm, lead in (("a", 0), ("b", 1)):
        for seed in range(4):
            metrics = {"test/accuracy": lead + seed * (1 + lead) / 100}
            made_from = USUAL | change if is_changed(arm, seed) else USUAL
            write_run(f"runs/{arm}{seed}", "m", seed, metrics, arm=arm, made_from=made_from)


def verdict(**arms):
    statement = {
        "text": "b beats a",
        "metric": "test/accuracy",
        "arm": "b",
        "against": "a",
        "above": 0,
        "unit": "seeds",
    }
    study = Study(seeds=range(4), arms={"a": {}, "b": {}} | arms, statements=[statement])
    return judge(study, find_runs([Path("runs")]))[0]


@pytest.mark.parametrize("reason", CHANGES)
@pytest.mark.parametrize("is_changed", [lambda arm, seed: arm == "b", lambda arm, seed: seed == 3])
def test_no_verdict_across_a_change(reason, is_changed):
    write_arms(is_changed, {})
    assert verdict().verdict == "holds"
    write_arms(is_changed, CHANGES[reason])
    assert verdict().verdict == "inconclusive"
    assert reason in verdict().reason


@pytest.mark.parametrize(("rows", "expected"), [(9, "holds"), (8, "inconclusive")])
def test_a_set_of_computations_may_differ_where_the_datas_items_agree(rows, expected):
    for arm, rates, size in (("a", 3, 9), ("b", 10, rows)):
        items = {name: {"used": count, "available": count} for name, count in (("rows", size), ("rates", rates))}
        for seed in range(4):
            metrics = {"test/accuracy": rates + seed * rates / 100}
            write_run(f"runs/{arm}{seed}", "m", seed, metrics, arm=arm, made_from={"evaluation": {"items": items}})
    assert verdict().verdict == expected


def test_a_study_may_vary_the_data_on_purpose():
    write_arms(lambda arm, seed: arm == "b", CHANGES["read different data"])
    for config in Path("runs").glob("b*/config.yaml"):
        config.write_text(config.read_text().replace("  name: points", "  name: points\n  noise: 2\n  batch_size: 2"))
    assert verdict(b={"overrides": ["data.noise=2"]}).verdict == "holds"
    assert verdict(b={"overrides": ["data.batch_size=2"]}).verdict == "inconclusive"


@pytest.mark.parametrize("reason", list(CHANGES)[:3])
def test_no_difference_is_shown_across_data_items_or_revisions(reason):
    write_arms(lambda arm, seed: arm == "b", CHANGES[reason])
    assert read_report([Path("runs")])[0].differences == []


@pytest.mark.parametrize("change", [{"code": {"method": "after"}}, {"code": None}, {"models": {"base": "v2"}}])
def test_seeds_are_pooled_across_code_only_when_asked_and_never_across_revisions(paperrun, change):
    def sizes(*options):
        paperrun("report", "runs", *options)
        return [row["n"] for row in csv.DictReader(Path("runs/summary.csv").read_text().splitlines())]

    write_arms(lambda arm, seed: arm == "b" and seed >= 2, change)
    assert sizes() == ["4", "2", "2"]
    assert sizes("--pool-code") == (["4", "4"] if "code" in change else ["4", "2", "2"])


def test_the_digest_follows_imports_and_ignores_comments(monkeypatch):
    Path("lab").mkdir()
    files = {
        "my_method.py": "import torch\nfrom lab.layers import WIDTH\n",
        "lab/__init__.py": "",
        "lab/layers.py": "def f():\n    from . import rates\nWIDTH = 3\n",
        "lab/rates.py": "RATE = 1\n",
        "unrelated.py": "X = 1\n",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    monkeypatch.syspath_prepend(Path.cwd())
    before = digest_of(["my_method"])
    Path("unrelated.py").write_text("X = 2\n")
    Path("lab/rates.py").write_text("RATE  =  1  # tuned\n")
    assert digest_of(["my_method"]) == before
    Path("lab/rates.py").write_text("RATE = 0.001\n")
    assert digest_of(["my_method"]) != before


def test_an_edit_to_the_users_method_parts_its_runs(paperrun, monkeypatch):
    Path("code").mkdir()
    source = (ROOT / "tests/toy/method.py").read_text()
    Path("code/my_toy.py").write_text(source)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "All"]):
        subprocess.run(["git", *arguments], cwd="code", check=True, capture_output=True)
    monkeypatch.syspath_prepend(Path("code").resolve())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for seed in range(3):
        paperrun("method=toy_guess", "method._target_=my_toy.Guess", f"seed={seed}", f"hydra.run.dir=runs/{seed}")
        if seed == 1:
            Path("code/my_toy.py").write_text(source.replace('["x"][:, 0]', '["x"][:, 1]'))
    head = subprocess.run(["git", "rev-parse", "HEAD"], cwd="code", capture_output=True, text=True).stdout.strip()
    states = [result_of(f"runs/{seed}")["provenance"]["code"]["git"] for seed in (0, 2)]
    assert states == [{"commit": head, "dirty": False}, {"commit": head, "dirty": True}]
    assert [len(group.runs) for group in read_report([Path("runs")])[0].groups] == [2, 1]


@pytest.mark.slow
def test_a_finished_sweep_notices_that_its_data_has_changed(paperrun):
    shutil.copy(ROOT / "tests/fixtures/sales.csv", ".")
    sweep = ("-m", "method=seasonal_naive", "scale=smoke", "data=series_file", "data.path=sales.csv")
    paperrun(*sweep, "seed=0", "hydra.sweep.dir=sweep")
    paperrun("resume=sweep")
    paperrun(*sweep[1:], "hydra.run.dir=run")
    paperrun("-m", "from_run=run", "stage=test", "seed=0", "hydra.sweep.dir=tests")
    paperrun("resume=tests")
    with Path("sales.csv").open("a") as file:
        file.write("2020-08-28,50\n")
    before = snapshot("sweep")
    for command in (["resume=sweep"], [*sweep, "seed=0,1", "hydra.sweep.dir=sweep"]):
        assert "is not what the job" in paperrun(*command, status=2).output
    assert snapshot("sweep") == before
    for directory in ("run", "tests"):
        assert "made from other inputs" in paperrun(f"resume={directory}", status=2).output
