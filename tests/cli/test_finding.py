"""Listing, help and completion."""

import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest

from paperrun.cli import listing
from paperrun.cli.completion import choices
from paperrun.configs.catalog import GROUPS, Catalog
from paperrun.configs.explanations import common_options, options_of
from tests.running import ROOT, TOY_CONFIGS

CATALOG = Catalog()
PARTS = sorted({part for method in CATALOG.names("method") for part in CATALOG.parts_of(method)})


@pytest.mark.parametrize("group", [*(group for group in GROUPS if group != "experiment"), *PARTS])
def test_every_option_has_a_line_of_explanation(group):
    """To pass, end the option's line in its config file with two spaces and a comment."""
    options = {name: options_of(CATALOG, group, name) for name in CATALOG.names(group)}
    options["config.yaml"] = common_options(CATALOG)
    assert [(name, key) for name, own in options.items() for key, (_, line) in own.items() if not line] == []


def test_an_explanation_is_that_of_the_full_key():
    options = options_of(CATALOG, "method", "emo")
    assert "adapters" in options["method.lora.dropout"][1]
    assert "model's dropout" in options["method.dropout"][1]
    assert "budget" in options["trainer.max_steps"][1]


@pytest.mark.parametrize("group", GROUPS)
def test_every_config_has_a_page(group):
    for name in CATALOG.names(group):
        (page,) = listing.pages(f"{group}={name}", CATALOG)
        assert name in page.partition(":")[0]


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("smiles_file", ["rqgnn", "data.label_column", "(required)"]),
        ("data=mutag", ["MUTAG.zip", "$PAPERRUN_DATA/"]),
        ("toy/claim", ["few_points", "from toy: stage=test", "It beats guessing."]),
        ("toy/table", ["tuned_again", "-900 in Nobody, Table 1"]),
        ("hardware", ["fsdp", "slurm"]),
        ("options", ["trainer.patience", "sweep.workers"]),
    ],
)
def test_list_explains_any_name(paperrun, word, expected):
    page = paperrun("list", word).output
    assert [text for text in expected if text not in page] == []


def test_version_and_help(paperrun):
    assert paperrun("--version").output == f"paperrun {metadata.version('paperrun')}\n"
    assert "--dry-run" in paperrun("--help").output
    assert paperrun("method=emo", "seed=1", "data=ptb", "--help").output == paperrun("list", "emo", "ptb").output


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("paperrun ru", ["runs"]),
        ("paperrun -m method=emo,mi", ["method=emo,mix_and_separate", "method=emo,mixce"]),
        ("paperrun method=emo method.lora.d", ["method.lora.dropout="]),
        ("paperrun method=rqgnn data.mix", ["data.mixing="]),
        ("paperrun method=rqgnn data=mutag data.mix", []),
        ("paperrun runs --s", ["--sort"]),
        ("paperrun scale=s", ["scale=smoke"]),
        (f"paperrun -cd {TOY_CONFIGS} list toy/c", ["toy/claim"]),
        ("paperrun data.path=", []),
    ],
)
def test_completion_knows_the_chosen_configs(line, expected):
    assert choices(line) == expected


def test_bash_gets_only_the_piece_that_it_replaces(paperrun):
    Path("paperrun").write_text(f'#!/bin/sh\nexec {sys.executable} {ROOT / "run.py"} "$@"')
    Path("paperrun").chmod(0o700)
    ask = "COMP_LINE='paperrun method=rq'; COMP_POINT=18; _paperrun ./paperrun rq =; echo ${COMPREPLY[@]}"
    script = paperrun("completion", "bash").output + ask
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout == "rqgnn\n"
