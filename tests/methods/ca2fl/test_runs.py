import json
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
import torch
from peft import PeftModel
from sklearn.metrics import matthews_corrcoef
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from paperrun.conformance.runs import assert_identical, checkpoint_of, result_of
from paperrun.methods.ca2fl.scoring import last_rounds_scores
from paperrun.methods.ca2fl.text import TextClassifier
from paperrun.parts.language import language_models
from paperrun.parts.vision.classifiers import build_classifier
from tests.data.graphs.loading import load

SMOKE = ("method=ca2fl", "scale=smoke")


def table_in(directory, name):
    return pd.read_csv(Path(directory) / "artifacts" / f"{name}.csv", keep_default_na=False, dtype={"item": str})


def test_scores_are_means_over_the_last_rounds():
    labels, predicted = torch.tensor([0, 0, 1, 1]), torch.tensor([[1, 0], [0, 0], [1, 1], [0, 1]])
    scores = last_rounds_scores(predicted, labels)
    assert scores.per_item == {"accuracy": [0.5, 1, 1, 0.5]}
    assert scores.metrics == {"last_accuracy": 1, "accuracy_std": 0.25, "matthews": 0.5}


def test_it_learns_digits_and_its_files_agree_with_its_metrics(paperrun):
    options = ("method.partition.alpha=0.5", "method.lr=0.03", "method.target_accuracy=0.7", "method.cache_bits=4")
    budget = ("trainer.max_steps=40", "trainer.val_check_interval=5", "data.eval_limit=null", "method.last_rounds=1")
    paperrun(*SMOKE, *options, *budget, "hydra.run.dir=run")
    metrics, predictions = result_of("run")["metrics"], table_in("run", "predictions")
    assert metrics["test/accuracy"] == pytest.approx((predictions["predicted"] == predictions["label"]).mean())
    assert metrics["test/accuracy"] > 0.85
    assert metrics["test/matthews"] == pytest.approx(matthews_corrcoef(predictions["label"], predictions["predicted"]))
    assert metrics["test/cache_bytes"] == 8 * (4810 // 2 + 4 * 2 * 4)

    clients, progress = table_in("run", "clients"), table_in("run", "progress")
    assert (clients["rows"].sum(), clients["updates"].sum(), metrics["test/client_updates"]) == (1439, 80, 80)
    reached = progress[progress["accuracy"] >= 0.7].iloc[0]
    assert metrics["val/time_to_target"] == pytest.approx(reached["virtual_time"])
    assert metrics["val/updates_to_target"] == 2 * reached["step"]
    assert metrics["test/mean_staleness"] == pytest.approx(pd.read_csv("run/metrics.csv")["train/staleness"].mean())
    figures = {figure.stem for figure in Path("run/figures").iterdir()}
    assert {"accuracy_against_time", "staleness", "partition"} <= figures

    network = build_classifier(**json.loads(Path("run/artifacts/model.json").read_text())["build_classifier"])
    network.load_state_dict(torch.load("run/artifacts/model.pt", weights_only=True))
    assert network(load("digits").tensors("test")[0]).argmax(1).tolist() == predictions["predicted"].tolist()


def test_baselines_share_the_partition_the_first_weights_and_the_schedule(paperrun):
    states = {}
    for method in ("ca2fl", "fedbuff", "fedasync", "fedavg"):
        paperrun(f"method={method}", "scale=smoke", "trainer.max_steps=1", f"hydra.run.dir={method}")
        states[method] = checkpoint_of(method)["resume_state"]
        assert checkpoint_of(method)["history"]["class_counts"] == checkpoint_of("ca2fl")["history"]["class_counts"]
        assert_identical(states[method]["models"][0], states["ca2fl"]["models"][0])
    assert states["ca2fl"]["schedule"] == states["fedbuff"]["schedule"] == states["fedasync"]["schedule"]
    assert len(states["fedavg"]["schedule"]["in_flight"]) == 2
    assert "resume_state" not in checkpoint_of("ca2fl", "best")


def test_an_extended_run_with_batch_norm_and_a_packed_cache_equals_a_longer_one(paperrun):
    options = (*SMOKE, "method.model=resnet18", "method.cache_bits=8", "method.partition.max_rows=24")
    options += ("data.eval_limit=null",)
    paperrun(*options, "hydra.run.dir=whole")
    paperrun(*options, "trainer.max_steps=2", "hydra.run.dir=halves")
    paperrun("resume=halves", "trainer.max_steps=4")
    assert_identical(checkpoint_of("whole"), checkpoint_of("halves"))
    assert (checkpoint_of("whole")["state_dict"]["network.1.running_var"] != 1).all()
    network = build_classifier(**json.loads(Path("whole/artifacts/model.json").read_text())["build_classifier"])
    network.eval().load_state_dict(torch.load("whole/artifacts/model.pt", weights_only=True))
    x, y = load("digits").tensors("test")
    accuracy = (network(x).argmax(1) == y).double().mean()
    assert accuracy == pytest.approx(result_of("whole")["metrics"]["test/last_accuracy"])
    paperrun("from_run=whole", "trainer.max_steps=1", "hydra.run.dir=warm")
    assert result_of("warm")["metrics"]["test/client_updates"] == 2


def test_a_table_with_its_own_clients_and_their_delays(paperrun):
    sites = ["=north", "south", "east"]
    rows = [{"size": n, "colour": "rg"[n % 2], "client": sites[n % 3], "label": "ab"[n % 2]} for n in range(60)]
    pd.DataFrame(rows).to_csv("own.csv", index=False)
    pd.DataFrame({"client": sites, "duration": [1, 2, 3]}).to_csv("trace.csv", index=False)
    delays = ("method.delay.kind=trace", "method.delay.trace_path=trace.csv")
    command = (*SMOKE, "data=table_file", "data.path=own.csv", *delays, "method.lr=0.1", "hydra.run.dir=run")
    paperrun(*command)
    clients = table_in("run", "clients").set_index("client")
    assert clients["mean_duration"].to_dict() == {"'=north": 1, "east": 3, "south": 2}
    assert clients["updates"].sum() == 8

    pd.DataFrame({"client": sites, "duration": [1, 2, 4]}).to_csv("trace.csv", index=False)
    assert "other inputs" in paperrun(*command, status=2).output
    Path("trace.csv").unlink()
    Path("new.csv").write_text("id,colour,size\nx,g,30\ny,r,30\n")
    paperrun("from_run=run", "stage=predict", "data.path=new.csv", "hydra.run.dir=new")
    assert table_in("new", "predictions")[["item", "predicted"]].to_numpy().tolist() == [["x", "b"], ["y", "a"]]


def test_a_run_on_one_kind_of_data_is_refused_on_another(paperrun):
    rows = [{"text": f"word {n % 25}", "size": n, "label": "ab"[n % 2]} for n in range(40)]
    pd.DataFrame(rows).to_csv("rows.csv", index=False)
    short = ("trainer.max_steps=1", "data.path=rows.csv")
    text = ("data=labelled_text_file", "method.model=tiny-random-bert")
    table = ("data=table_file", "method.model=mlp")
    paperrun(*SMOKE, *short, *text, "hydra.run.dir=text")
    paperrun(*SMOKE, *short, *table, "hydra.run.dir=table")
    assert "not trained on images or a table" in paperrun("from_run=text", *table, *short, status=2).output
    assert "this data is text" in paperrun("from_run=table", *text, *short, status=2).output
    assert "Add from_run=DIR" in paperrun(*SMOKE, *short, *text, "stage=predict", status=2).output
    assert "Add from_run=DIR" in paperrun(*SMOKE, "stage=predict", status=2).output


def test_a_new_file_of_one_class_is_tested_whole_but_for_seen_rows(paperrun):
    rows = pd.DataFrame({"text": [f"word {n}" for n in range(44)], "size": range(44), "label": ["a", "b"] * 22})
    for name, columns, options in (
        ("text", ["text", "label"], ("data=labelled_text_file", "method.model=tiny-random-bert")),
        ("table", ["size", "label"], ("data=table_file",)),
    ):
        # The rows 30 to 35 are in both files, and so are left out of training.
        rows[columns][:36].to_csv("old.csv", index=False)
        rows[columns][30:40].to_csv("test.csv", index=False)
        rows[columns][27::2].to_csv("new.csv", index=False)
        files = ("data.path=old.csv", "data.test_path=test.csv")
        paperrun(*SMOKE, *options, *files, "trainer.max_steps=1", f"hydra.run.dir={name}")
        sizes = result_of(name)["provenance"]["data"]["sizes"]
        assert (sizes["train"] + sizes["val"], table_in(name, "clients")["rows"].sum()) == (30, sizes["train"])
        paperrun(f"from_run={name}", "stage=test", "data.path=new.csv", f"hydra.run.dir=new_{name}")
        predictions = table_in(f"new_{name}", "predictions")
        assert predictions["label"].tolist() == ["b"] * 7
        accuracy = result_of(f"new_{name}")["metrics"]["test/last_accuracy"]
        assert accuracy == pytest.approx((predictions["predicted"] == "b").mean())


def test_grouping_texts_by_length_changes_no_logit():
    model, _ = language_models.load_classifier("tiny-random-bert", ["a", "b"])
    network = TextClassifier(model.double(), language_models.load_tokenizer("tiny-random-bert"), 32)
    texts = [("x" * (n * 7 % 19 + 1), "yz" * n) for n in range(1, 20)]
    torch.testing.assert_close(network(texts), torch.cat([network([pair]) for pair in texts]), rtol=0, atol=1e-12)


def test_lora_on_pairs_exchanges_only_adapters_and_new_layers_and_exports_a_working_model(paperrun):
    encoder = language_models.load_encoder("tiny-random-bert")
    encoder.pooler = None
    # At BERT's first weights the [CLS] state hardly depends on the text, as it does after pretraining.
    torch.manual_seed(0)
    for layer in encoder.encoder.layer:
        torch.nn.init.orthogonal_(layer.attention.self.value.weight)
        torch.nn.init.orthogonal_(layer.attention.output.dense.weight)
    encoder.save_pretrained("encoder")
    language_models.load_tokenizer("tiny-random-bert").save_pretrained("encoder")
    rows = [{"text": f"q{n}", "reply": "ab"[n % 2] * 9, "ward": n % 3, "label": "NY"[n % 2]} for n in range(40)]
    pd.DataFrame(rows).to_csv("own.csv", index=False)
    data = ("data=labelled_text_file", "data.path=own.csv", "data.pair_column=reply", "data.client_column=ward")
    paperrun(*SMOKE, *data, "method.model=encoder", "method.lr=0.02", "trainer.max_steps=12", "hydra.run.dir=run")
    paperrun("export", "run")
    metrics = result_of("run")["metrics"]
    adapters, pooler, head = 2 * 2 * (16 + 16), 17 * 16, 17 * 2
    assert (metrics["test/clients"], metrics["test/cache_bytes"]) == (3, 3 * 4 * (adapters + pooler + head))
    assert sum(map(torch.numel, checkpoint_of("run", "best")["state_dict"].values())) == adapters + pooler + head
    assert metrics["test/last_accuracy"] == 1
    tested = table_in("run", "predictions")
    tokenizer = AutoTokenizer.from_pretrained("run/artifacts/model")
    classifier = partial(AutoModelForSequenceClassification.from_pretrained, num_labels=2)
    adapted = PeftModel.from_pretrained(classifier("encoder"), "run/artifacts/adapter")
    for model in (classifier("run/artifacts/model"), adapted):
        logits = torch.cat(
            [model(**tokenizer(*item.split("\n"), return_tensors="pt")).logits for item in tested["item"]]
        )
        assert ["NY"[at] for at in logits.argmax(1)] == tested["label"].tolist()
        assert logits.softmax(1).amax(1).tolist() == pytest.approx(tested["probability"].tolist(), abs=1e-5)

    Path("new.csv").write_text("reply,text\nbbbbbbbbb,=q\naaaaaaaaa,q\n")
    paperrun("from_run=run", "stage=predict", "data.path=new.csv", "seed=1", "hydra.run.dir=new")
    predictions = table_in("new", "predictions")
    assert predictions[["item", "predicted"]].to_numpy().tolist() == [["'=q\nbbbbbbbbb", "Y"], ["q\naaaaaaaaa", "N"]]
    model = AutoModelForSequenceClassification.from_pretrained("run/artifacts/model")
    inputs = AutoTokenizer.from_pretrained("run/artifacts/model")("=q", "bbbbbbbbb", return_tensors="pt")
    probability = model(**inputs).logits.softmax(1)[0, model.config.label2id["Y"]]
    assert probability.item() == pytest.approx(predictions["probability"][0], abs=1e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["method.refill=step", "method.buffer=5"], "never fill a buffer of 5"),
        (["method.refill=step", "method.partition.clients=1"], "Only 1 clients have data"),
        (["method.delay.kind=trace"], "go together"),
        (["method.cache_bits=2"], "4 or 8"),
        (["method.model=resnet"], "Did you mean resnet"),
        (["method.partition.kind=column"], "data.client_column"),
    ],
)
def test_mistakes_are_explained(paperrun, arguments, message):
    assert message in paperrun(*SMOKE, *arguments, status=2).output


def test_real_sentences(paperrun, shared):
    paperrun(*SMOKE, "data=sst2", "method.lora.rank=0", "trainer.max_steps=1", "hydra.run.dir=run")
    assert result_of("run")["provenance"]["data"]["sizes"]["test"] == 872
    assert set(table_in("run", "predictions")["label"]) == {"negative", "positive"}
