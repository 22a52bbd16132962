import csv
import json
import shutil
from copy import deepcopy
from pathlib import Path

import pandas as pd
import pytest
import torch
from lightning import Trainer
from torch.testing import assert_close
from transformers import AutoModelForCausalLM, AutoTokenizer

from paperrun import build
from paperrun.configs.catalog import Catalog
from paperrun.conformance.runs import assert_identical, checkpoint_of, result_of, whole_checkpoint_of
from paperrun.parts.language.language_models import load_causal_lm, load_tokenizer
from paperrun.runner.config.compose import Composer
from paperrun.runner.config.targets import instantiate
from paperrun.store.curves import read_curves
from tests.running import ROOT, results_in, run_here

SMOKE = ("method=emo", "scale=smoke")
TUNING = (*SMOKE, "method.lr=0.05")
CORPUS = ("data=text_file", f"data.path={ROOT / 'tests/fixtures/corpus.txt'}")
IDS = torch.arange(12)[None]


def metrics(directory):
    return result_of(directory)["metrics"]


def json_lines(path):
    return [json.loads(line) for line in Path(path).read_text().split("\n") if line]


def save_model(name, folder):
    load_causal_lm(name).save_pretrained(folder)
    load_tokenizer(name).save_pretrained(folder)


def finished(folder, *arguments):
    assert run_here([*arguments, f"hydra.run.dir={folder}"]) == 0
    return folder


@pytest.fixture(scope="module")
def tuned_run(tmp_path_factory):
    return finished(tmp_path_factory.mktemp("tuned") / "run", *TUNING)


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    path = tmp_path_factory.mktemp("pairs") / "pairs.csv"
    responses = ["ab" * (n % 9 + 1) for n in range(40)]
    pd.DataFrame({"prompt": [f"Repeat {n}" for n in range(40)], "response": responses}).to_csv(path)
    return "data=instructions_file", f"data.path={path}"


@pytest.fixture(scope="module", params=[0, 2], ids=["whole", "lora"])
def ragged(request, pairs, tmp_path_factory):
    """The settings of a run on answers of many lengths, and that run in one plain process."""
    settings = (*SMOKE, *pairs, "method.dropout=false", "method.cost=adaptive", f"method.lora.rank={request.param}")
    settings += ("export=model",)
    return settings, finished(tmp_path_factory.mktemp("ragged") / "run", *settings)


@pytest.mark.slow
def test_it_learns_and_emo_is_sharper_and_closer_than_mle(paperrun):
    for method in ("emo", "mle"):
        budget = ("trainer.max_steps=80", "trainer.val_check_interval=80", "method.lr=0.02", "data.scored_blocks=null")
        paperrun(f"method={method}", "scale=smoke", *CORPUS, *budget, f"hydra.run.dir={method}")
        assert (
            metrics(method)["test/perplexity"]
            < 20
            < 200
            < read_curves(Path(method, "metrics.csv"))[0]["val/perplexity"]
        )
    for name in ("test/transport_cost", "test/entropy"):
        assert metrics("emo")[name] < metrics("mle")[name]

    target = metrics("emo")["val/entropy"]
    paperrun("from_run=mle", "stage=test", f"method.match_entropy={target}", "hydra.run.dir=sharpened")
    assert metrics("sharpened")["test/temperature"] < 1
    assert metrics("sharpened")["test/entropy"] == pytest.approx(metrics("emo")["test/entropy"], abs=0.05)


def test_the_export_is_the_best_model_and_predict_continues_prompts(paperrun, tuned_run):
    exported = AutoModelForCausalLM.from_pretrained(tuned_run / "artifacts/model")
    best = checkpoint_of(tuned_run, "best")["state_dict"]
    stored = {key.removeprefix("network.model."): value for key, value in best.items()}
    assert_identical(dict(exported.state_dict()), stored)
    tokenizer = AutoTokenizer.from_pretrained(tuned_run / "artifacts/model")
    assert tokenizer.encode("é") == load_tokenizer("tiny-random-gpt2").encode("é")
    prompts = [f"Prompt, {n}" for n in range(9)] + ["Prompt, 0"]
    Path("new, é.txt").write_text("\r\n".join(prompts), encoding="utf-16")
    paperrun(f"from_run={tuned_run}", "stage=predict", "data.path=new, é.txt", "hydra.run.dir=new")
    rows = json_lines("new/artifacts/continuations.jsonl")
    assert [row["prompt"] for row in rows] == prompts
    assert all(row["continuation"] for row in rows)


def test_the_fixed_cost_stays_the_pretrained_head_though_the_head_trains(paperrun, tuned_run):
    save_model("tiny-random-gpt2", "head")
    save_model("tiny-random-llama", "other")
    costs = {
        "copied": ["method.cost=external", "method.cost_model=head"],
        "another": ["method.cost=external", "method.cost_model=other"],
        "adaptive": ["method.cost=adaptive"],
        "identity": ["method.cost=identity"],
    }
    for name, cost in costs.items():
        paperrun(*TUNING, *cost, f"hydra.run.dir={name}")
    assert "cost: fixed" in (tuned_run / "config.yaml").read_text()
    assert metrics(tuned_run) == metrics("copied")
    assert len({metrics(name)["test/perplexity"] for name in costs}) == 4


@pytest.mark.parametrize("model", ["tiny-random-gpt2", "tiny-random-llama"])
def test_lora_stores_only_adapters_and_merges_exactly(paperrun, model):
    import peft

    save_model(model, "base")
    paperrun(*SMOKE, "method.model=base", "method.lora.rank=2", "method.lr=0.05", "export=both", "hydra.run.dir=run")
    assert all("lora_" in key for name in ("last", "best") for key in checkpoint_of("run", name)["state_dict"])
    merged, base = (AutoModelForCausalLM.from_pretrained(folder) for folder in ("run/artifacts/model", "base"))
    assert torch.equal(merged.lm_head.weight, base.lm_head.weight)
    assert not torch.allclose(merged(IDS).logits, base(IDS).logits, atol=1e-4)
    assert_close(peft.PeftModel.from_pretrained(base, "run/artifacts/adapter").eval()(IDS).logits, merged(IDS).logits)

    shutil.rmtree("base")
    save_model("tiny-random-llama" if "gpt2" in model else "tiny-random-gpt2", "base")
    assert "base" in paperrun("from_run=run", "stage=test", status=2).output


@pytest.mark.parametrize("lora", ["", "method.lora.rank=2", "method.lora.rank=2 method.lora.targets=[c_attn,wte]"])
def test_transformers_gets_the_runs_perplexity_from_the_export(paperrun, lora):
    text = "The heron stood in the river.\n"
    Path("held.txt").write_text(text)
    paperrun(*TUNING, *CORPUS, "data.test_path=held.txt", *lora.split(), "export=model", "hydra.run.dir=run")
    ids = AutoTokenizer.from_pretrained("run/artifacts/model")(text, return_tensors="pt")["input_ids"]
    loss = AutoModelForCausalLM.from_pretrained("run/artifacts/model")(ids, labels=ids).loss
    assert loss.exp().item() == pytest.approx(metrics("run")["test/perplexity"], rel=1e-5)


def test_exporting_leaves_the_adapters_in_the_module():
    module, data = build(
        *SMOKE, "method.lora.rank=2", "method.lora.targets=[c_attn,wte]", "method.lr=0.05", "export=both"
    )
    trainer = Trainer(max_steps=2, accelerator="cpu", enable_progress_bar=False)
    trainer.fit(module, data)
    trainer.test(module, data, verbose=False)
    before = deepcopy(module.state_dict())
    module.save_outputs("saved")
    assert Path("saved/artifacts/adapter").is_dir()
    assert_close(module.state_dict(), before, rtol=0, atol=0)


def test_the_oracle_samples_on_the_runs_device_though_there_is_a_gpu(monkeypatch):
    data = instantiate(Composer(Catalog()).config([*SMOKE, "data=oracle_samples"]), "data")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    for device in map(torch.device, ("cpu", "meta")):
        data.plan.device = device
        assert data._oracle[0].device == device
        del data._oracle


def test_resume_refuses_edited_data(paperrun):
    shutil.copy(ROOT / "tests/fixtures/corpus.txt", "own.txt")
    paperrun(*SMOKE, "data=text_file", "data.path=own.txt", "hydra.run.dir=run")
    Path("own.txt").rename("moved.txt")
    paperrun("resume=run", "data.path=moved.txt", "trainer.max_steps=5")
    Path("moved.txt").write_text(Path("moved.txt").read_text().replace("heron", "egret"))
    assert "data fingerprint" in paperrun("resume=run", "trainer.max_steps=6", status=2).output


@pytest.mark.parametrize(
    "placement",
    [
        "trainer.accumulate_grad_batches=4",
        "method.activation_checkpointing=true",
        pytest.param("hardware=ddp method.activation_checkpointing=true", marks=pytest.mark.slow),
        pytest.param(
            "hardware=fsdp trainer.accumulate_grad_batches=2 method.activation_checkpointing=true",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_gradients_are_the_same_however_a_ragged_batch_is_placed(paperrun, ragged, placement):
    settings, plain = ragged
    paperrun(*settings, *placement.split(), "hydra.run.dir=placed")
    moments = [
        {n: state["exp_avg"] for n, state in whole_checkpoint_of(run)["optimizer_states"][0]["state"].items()}
        for run in (plain, "placed")
    ]
    assert_close(*moments, rtol=1e-3, atol=1e-7)
    models = (AutoModelForCausalLM.from_pretrained(f"{run}/artifacts/model") for run in (plain, "placed"))
    assert_close(*(model(IDS).logits for model in models))


def test_instruction_recipe_trains_and_answers(paperrun, pairs):
    paperrun("experiment=emo/instructions", "scale=smoke", pairs[1], "hydra.run.dir=run")
    assert all(row["reference"].startswith("ab") for row in json_lines("run/artifacts/samples.jsonl"))
    Path("questions.txt").write_text("Repeat 99\n")
    paperrun("from_run=run", "stage=predict", "data.path=questions.txt", "hydra.run.dir=new")
    assert [row["prompt"] for row in json_lines("new/artifacts/continuations.jsonl")] == ["Repeat 99"]


def test_few_shot_with_adapters_needs_no_second_model_for_the_untuned_one(paperrun, monkeypatch):
    texts = [f"{'rain' * (n % 3)} goal {n}" for n in range(60)]
    pd.DataFrame({"text": texts, "label": ["a", "b", "c"] * 20}).to_csv("own.csv")
    task = "data=labelled_text_file", "data.path=own.csv"
    paperrun(*TUNING, *task, "method.lora.rank=2", "method.lr=0.5", "hydra.run.dir=adapted")
    paperrun(*SMOKE, *task, "stage=test", "hydra.run.dir=untuned")
    loads = []
    monkeypatch.setattr(
        "paperrun.parts.language.language_models.load_causal_lm",
        lambda *given: loads.append(given) or load_causal_lm(*given),
    )
    paperrun("from_run=adapted", "stage=test", "hydra.run.dir=tuned")
    tuned, untuned = (pd.read_csv(f"{run}/artifacts/predictions.csv") for run in ("tuned", "untuned"))
    assert len(loads) == 1
    assert list(tuned["untuned_prediction"]) == list(untuned["prediction"]) != list(tuned["prediction"])


def test_few_shot_on_a_users_file_stands_beside_the_untuned_model(paperrun, tuned_run):
    pd.DataFrame({"text": [f"=item {n}" for n in range(60)], "label": ["a", "b", "c"] * 20}).assign(
        split=["train"] * 54 + ["test"] * 6
    ).to_csv("own.csv")
    task = ("stage=test", "data=labelled_text_file", "data.path=own.csv")
    paperrun(f"from_run={tuned_run}", *task, "hydra.run.dir=tuned")
    paperrun(*SMOKE, *task, "hydra.run.dir=untuned")
    tuned, untuned = (
        list(csv.DictReader(Path(name, "artifacts/predictions.csv").read_text().splitlines()))
        for name in ("tuned", "untuned")
    )
    assert [row["untuned_prediction"] for row in tuned] == [row["prediction"] for row in untuned]
    assert metrics("tuned")["test/accuracy"] == pytest.approx(
        sum(row["prediction"] == row["label"] for row in tuned) / 6
    )
    assert tuned[0]["text"].startswith("'=item")
    Path("new.txt").write_text("one\ntwo\n")
    paperrun(
        f"from_run={tuned_run}",
        *task[1:2],
        "stage=predict",
        "data.path=new.txt",
        "data.examples_path=own.csv",
        "hydra.run.dir=new",
    )
    assert pd.read_csv("new/artifacts/predictions.csv")["prediction"].isin(["a", "b", "c"]).tolist() == [True] * 2


@pytest.mark.slow
def test_pretrained_models_beat_the_commonest_class_on_trec(paperrun, shared):
    paperrun(
        "method=emo",
        "data=trec",
        "stage=test",
        "data.eval_limit=40",
        "data.scored_blocks=1",
        "data.pool_limit=1000",
        "hydra.run.dir=run",
    )
    assert metrics("run")["test/accuracy"] > 0.4
    assert [len(commit) for commit in result_of("run")["provenance"]["models"].values()] == [40, 40]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("experiment", "metric"),
    [
        ("claim", "temperature"),
        ("oracle", "oracle_perplexity"),
        ("continual", "accuracy_untuned"),
        ("ablations", "transport_cost"),
    ],
)
def test_studies_run_whole(paperrun, shared, experiment, metric):
    paperrun(f"experiment=emo/{experiment}", "scale=smoke", "seed=0", "hydra.sweep.dir=study")
    assert any(f"test/{metric}" in result["metrics"] for result in results_in("study").values())
    assert {statement["verdict"] for statement in json.loads(Path("study/claim.json").read_text())["statements"]} == {
        "not_run"
    }


def test_paper_scale_is_the_papers_recipe():
    config = Composer(Catalog()).config(["method=emo", "data=wikitext", "scale=paper"])
    method = config["method"]
    data = config["data"]
    trainer = config["trainer"]
    assert (method["model"], method["lr"], method["featurizer_model"]) == (
        "openai-community/gpt2",
        5e-5,
        "openai-community/gpt2-large",
    )
    assert (data["batch_size"], data["block_size"], trainer["max_epochs"], trainer["max_steps"]) == (32, 256, 3, None)
    assert (method["generation"]["samplings"], data["eval_limit"], data["scored_blocks"]) == (5, None, None)
