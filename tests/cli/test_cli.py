import subprocess
import sys
from pathlib import Path

import pytest
import torch
import yaml

from paperrun import options
from paperrun.conformance.runs import result_of
from paperrun.store.identity import flatten
from tests.running import ROOT


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("method=emu", "Did you mean emo?"),
        ("data=wikitext", "Say what to run"),
        ("method.lr=0.1", "Add method=NAME"),
        ("method=emo method.lr=abc", "method.lr='abc': should be a valid number"),
        ("method=emo method.lr=true", "method.lr=True: should be a number"),
        ("method=emo method.lrr=1", "Did you mean method.lr"),
        ("method=emo +method.momentum=1", "method.momentum is not an option"),
        ("method=mle method.weighting=capped", "method.weighting is not an option"),
        ("method=emo method.weighting=x", "'balanced', 'capped' or 'emo_weighted'"),
        ("method=emo method.generation.top_p=2", "method.generation.top_p=2"),
        ("method=emo data.batch_size=-2", "data.batch_size=-2: should be greater than 0"),
        ("method=emo trainer.max_steps=0", "trainer.max_steps=0"),
        ("method=emo trainer.devices=many", "number of processes, or auto"),
        ("method=emo trainer.accumulate_grad_batches=3", "Use a multiple of 3"),
        ("method=emo data=line", "data=line is points. Choose from: ag_news"),
        ("method=emo data=text_file", "data.path needs a value"),
        ("method=emo data=text_file data.path=nowhere.txt", "There is no file"),
        ("method=emo method.model=./nowhere", "does not exist"),
        ("method=emo scale=big", "Choose from: paper, quick, smoke"),
        ("method=emo stage=train", "'fit', 'test' or 'predict'"),
        ("method=emo seed=0,1", "Add -m"),
        ("method=emo monitor=test/perplexity", "choose a val/ metric"),
        ("method=emo monitor=null trainer.patience=2", "needs a validation metric"),
        ("method=emo hardware=multinode", "torchrun"),
        ("method=toy_manual trainer.accumulate_grad_batches=2", "steps its own optimisers"),
        ("experiment=emo/claim method=mle", "chooses method for each of its arms"),
        ("resume=nowhere", "not a run directory"),
        ("from_run=nowhere stage=test", "not a run directory"),
        ("train", "neither a command nor a key=value"),
        ("list emu", "Did you mean emo?"),
        ("fetch wikitxt", "Did you mean wikitext"),
        ("report nowhere", "not a folder"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(paperrun, arguments, expected):
    assert expected in paperrun(*arguments.split(), status=2).output
    assert not [path for path in Path().rglob("*") if path.is_file()]


def test_missing_gpu(paperrun, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    assert "Use hardware=cpu" in paperrun("method=emo", "hardware=gpu", status=2).output


@pytest.mark.parametrize(
    ("setting", "package"), [("method.lora.rank=4", "peft"), ("logger=tensorboard", "tensorboard")]
)
def test_missing_extra(paperrun, monkeypatch, setting, package):
    monkeypatch.setattr(options, "find_spec", lambda module: None)
    assert f" -m pip install '{package}>=" in paperrun("method=emo", setting, status=2).output


@pytest.mark.parametrize(
    "name", ["données.csv", "a,b.csv", "Who's first (2019)?.txt", "2024", "${oc.env:HOME}", r"a\b [1].txt"]
)
def test_paths_need_no_quoting(paperrun, name):
    shown = paperrun("method=emo", "data=text_file", f"data.path={name}", "--cfg", "job").output
    assert yaml.safe_load(shown)["data"]["path"] == str(Path.cwd() / name)


def test_home_folder_and_templates(paperrun):
    template = "{text} costs ${price}, so: {label}!"
    arguments = ["method=emo", "data=labelled_text_file", "data.path=~/a.csv", f"data.template={template}"]
    data = yaml.safe_load(paperrun(*arguments, "data.read.decimal=,", "--cfg", "job").output)["data"]
    assert (data["path"], data["template"], data["read"]["decimal"]) == (str(Path.home() / "a.csv"), template, ",")


def test_a_list_of_columns_stays_a_list(paperrun):
    shown = paperrun("method=emo", "data=text_file", "data.path=a", "data.text_column=[a,b]", "--cfg", "job").output
    assert yaml.safe_load(shown)["data"]["text_column"] == ["a", "b"]


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("label_column=${oc.env:HOME}", "${oc.env:HOME}"),
        ("label_column='${seed} paid'", "${seed} paid"),
        ("split.column=${seed}", "${seed}"),
        ("ignore=[${seed},b]", ["${seed}", "b"]),
        ("ignore=['${seed}, net',b]", ["${seed}, net", "b"]),
        ("categorical=[price (${),größe]", ["price (${)", "größe"]),
        ("ignore=[]", []),
    ],
)
def test_a_columns_name_is_never_expanded(paperrun, setting, expected):
    shown = paperrun("method=fedavg", "data=table_file", "data.path=a", f"data.{setting}", "--cfg", "job").output
    assert flatten(yaml.safe_load(shown)["data"])[setting.partition("=")[0]] == expected


def test_a_list_of_names_is_known_by_its_full_key(paperrun):
    def data(*words):
        return yaml.safe_load(paperrun(*words, "--cfg", "job").output)["data"]

    assert data("method=zip", "data.classes=[${seed},cat]")["classes"] == ["${seed}", "cat"]
    assert data("method=laser", "data.classes=3")["classes"] == 3
    assert data("method=rqgnn", "data.anomaly.label=${seed}")["anomaly"]["label"] == "${seed}"
    labelled = ("method=emo", "data=labelled_text_file", "data.path=a")
    assert data(*labelled, "data.labels={a:'${seed}, net',b:${seed}}")["labels"] == {
        "a": "${seed}, net",
        "b": "${seed}",
    }


def test_a_bare_model_name_is_a_folder_only_if_that_holds_a_model(paperrun):
    def model():
        return yaml.safe_load(paperrun("method=emo", "method.model=gpt2", "--cfg", "job").output)["method"]["model"]

    Path("gpt2").mkdir()
    assert model() == "gpt2"
    Path("gpt2/config.json").write_text("{}")
    assert model() == str(Path.cwd() / "gpt2")


def test_default_directory_and_closing_summary(paperrun):
    output = paperrun("method=toy").output
    (directory,) = Path("outputs/toy").iterdir()
    for expected in (
        f"{result_of(directory)['metrics']['test/error']:.5g}",
        str(directory),
        "scale=paper",
        "synthetic",
        "12/12",
    ):
        assert expected in output
    assert "Warning" not in output


def test_a_directory_name_may_use_the_config(paperrun):
    paperrun("method=toy_guess", "seed=4", "hydra.run.dir=runs/${method.name}-${seed}")
    assert result_of("runs/toy_guess-4")["seed"] == 4


def test_list_shows_paper_options_baselines_and_data(paperrun):
    page = paperrun("list", "emo").output
    for expected in ("arXiv:2310.04691", "method.weighting", "4 | 60 | null", "mixce", "wikitext103", "emo/claim"):
        assert expected in page
    assert "0.0 | (0.9 if data.task=word_game, else 0.5) | 0.5" in paperrun("list", "crt").output
    assert "Baselines: toy_guess" in paperrun("list").output


def test_list_marks_a_studys_statements_that_are_ours(paperrun):
    page = " ".join(paperrun("list", "dia/claim").output.split())
    assert "the optimal allocation's. (Ours, not the paper's.)" in page
    assert "So it is on TripAdvisor. (Ours" not in page
    assert "three domains. (Ours" not in page
    assert "both baselines', and about as many. (Ours" in " ".join(paperrun("list", "crt/short").output.split())
    Path("mine/experiment").mkdir(parents=True)
    Path("mine/experiment/s.yaml").write_text(
        "study: {statements: [{text: It wins., ours: '${by_scale:true,true,false}'}]}"
    )
    assert "It wins." in paperrun("list", "s", "--config-dir", "mine").output


def test_a_users_copy_of_a_config_may_name_a_class_that_has_moved(paperrun):
    Path("mine/data").mkdir(parents=True)
    Path("mine/data/copy.yaml").write_text(
        "defaults: [series_file, _self_]\n_target_: paperrun.data.series.files.SeriesFile"
    )
    sales = f"data.path={ROOT / 'tests/fixtures/sales.csv'}"
    paperrun("--config-dir", "mine", "method=seasonal_naive", "scale=smoke", "data=copy", sales, "hydra.run.dir=run")
    assert "test/mse" in result_of("run")["metrics"]


def test_a_users_config_may_not_hide_behind_a_builtin_one(paperrun):
    Path("mine/method").mkdir(parents=True)
    Path("mine/method/emo.yaml").write_text("a: 1")
    assert "Rename it" in paperrun("--config-dir", "mine", "list", status=2).output


@pytest.mark.parametrize("arguments", [["--help"], ["list"], ["list", "emo"], ["report", "run"], ["method=emu"]])
def test_answers_without_torch(paperrun, arguments):
    paperrun("method=toy", "hydra.run.dir=run")
    command = [sys.executable, "-X", "importtime", str(ROOT / "run.py"), *arguments]
    imported = {
        line.rpartition("|")[2].strip()
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "paperrun.cli" in imported
    assert "torch" not in imported
