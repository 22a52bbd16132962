"""`paperrun fetch`, against a server on loopback."""

import json
from pathlib import Path
from urllib.parse import urlparse

import pandas as pd
import pytest
import zstandard

from paperrun.common.errors import InputError
from paperrun.conformance.runs import result_of
from paperrun.data.sourcing import downloads, pretrained
from paperrun.parts.language import language_models
from tests.file_server import parquet, serve_data_set, serve_model, serving_files, with_hub


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("PAPERRUN_CACHE", str(tmp_path / "cache"))
    with serving_files() as served:
        yield served


@pytest.fixture
def asked(monkeypatch, tmp_path):
    """The models and the files that would be downloaded. Each file lists two PDB entries."""
    names = []

    def note(name, target=None):
        names.append(name)
        return target.write_text("1abc\n2xyz" if "train" in name else "3def") if target else Path(name)

    monkeypatch.setenv("PAPERRUN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(pretrained, "locate", note)
    monkeypatch.setattr(downloads, "from_url", lambda urls, target, _: note(Path(urlparse(urls[0]).path).name, target))
    monkeypatch.setattr(downloads, "from_hub", lambda name, _, split, target: note(f"{name}:{split}", target))
    return names


WIKITEXT = [f"Salesforce/wikitext:{split}" for split in ("train", "validation", "test")]
EMO_AT_PAPER_SCALE = ["openai-community/gpt2", "openai-community/gpt2-large", "sentence-transformers/all-mpnet-base-v2"]
STRUCTURES = [f"{entry}-assembly1.cif.gz" for entry in ("1ABC", "2XYZ", "3DEF")]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("method=emo data=wikitext scale=paper", WIKITEXT + EMO_AT_PAPER_SCALE),
        ("-m method=emo,mle data=wikitext scale=smoke method.model=a/b,a/c seed=0,1", [*WIKITEXT, "a/b", "a/c"]),
        ("method=end_to_end method.endpoint.url=http://127.0.0.1:1/v1 method.model=a/b", []),
        (
            "method=crt scale=smoke method.endpoint.url=http://127.0.0.1:1/v1 method.target_model=a/b method.model=a/c",
            ["a/c"],
        ),
        ("method=ca2fl scale=paper", ["cifar-10-binary.tar.gz"]),
        ("method=laser data=mutag method.model=gin", ["MUTAG.zip"]),
        ("oracle_samples", ["openai-community/gpt2-large"]),
        ("pdb_m", ["PDB-M-train.txt", "PDB-M-test.txt", *STRUCTURES]),
        ("convnext scale=quick", ["timm/convnext_tiny.fb_in1k", "facebook/convnextv2-tiny-1k-224"]),
        ("tu data.tu_name=NCI1", ["NCI1.zip"]),
        ("pydoc text_file maze_umaze a/b", ["a/b"]),
    ],
)
def test_what_is_fetched(paperrun, asked, words, expected):
    paperrun("fetch", *words.split())
    assert asked == expected


def test_a_model_that_cannot_be_had_fails_the_fetch_also_if_its_name_has_no_owner(paperrun, monkeypatch):
    def refuse(name, commit):
        raise InputError(f"The model {name} cannot be downloaded")

    monkeypatch.setattr(pretrained, "_from_hub", refuse)
    assert "gpt2 cannot be" in paperrun("fetch", "method=emo", "scale=smoke", "method.model=gpt2", status=2).output


def test_a_stored_runs_model_is_fetched_at_its_revision(paperrun, monkeypatch):
    paperrun("method=mle", "scale=smoke", "stage=test", "hydra.run.dir=run")
    result = result_of("run")
    result["provenance"]["models"] = {"a/b": "then"}
    Path("run/result.json").write_text(json.dumps(result))
    monkeypatch.setattr(pretrained, "_from_hub", lambda name, commit: Path(str(commit)))
    assert "a/b: then" in paperrun("fetch", "from_run=run", "stage=test", "method.cost_model=a/b").output


def test_a_study_and_a_mixture_fetch_for_all_their_parts(paperrun, asked):
    paperrun("fetch", "experiment=llemma/table", "seed=0")
    assert {"minif2f.jsonl", "test.jsonl", "EleutherAI/llemma_7b", "codellama/CodeLlama-34b-hf"} <= set(asked)
    asked.clear()
    paperrun("fetch", "ltsf_mix")
    assert len(set(asked)) == 8


def test_minari_is_asked_for_its_data_set_until_the_episodes_are_there(paperrun, monkeypatch, tmp_path):
    import minari

    arriving = ["main_data.hdf5", "metadata.json"]

    def download(name, force_download):
        (tmp_path / name / "data").mkdir(parents=True, exist_ok=force_download)
        (tmp_path / name / "data" / arriving.pop()).touch()

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    monkeypatch.setattr(minari, "download_dataset", download)
    for _ in range(3):
        assert "D4RL/pointmaze/umaze-v2" in paperrun("fetch", "minari").output
    assert not arriving


@pytest.mark.slow
def test_the_first_command_is_fetched_from_the_hub_and_then_runs_without_it(server):
    splits = ("train", "validation", "test")
    files, configs = {}, []
    for config, count in (("wikitext-103-raw-v1", 3), ("wikitext-2-raw-v1", 24)):
        configs.append({"config_name": config, "data_files": [{"split": s, "path": f"{config}/{s}-*"} for s in splits]})
        for split in splits:
            lines = [line for n in range(count) for line in ("", f" {split} text {n} " + "word " * 130 + "\n")]
            files[f"{config}/{split}-00000-of-00001.parquet"] = parquet(text=lines)
    serve_data_set(server, "Salesforce/wikitext", files, {"configs": configs})
    language_models.load_causal_lm("tiny-random-gpt2").save_pretrained("model")
    language_models.load_tokenizer("tiny-random-gpt2").save_pretrained("model")
    serve_model(server, {file.name: file.read_bytes() for file in Path("model").iterdir()})
    command = ("method=emo", "data=wikitext", "scale=smoke", "method.model=lab/model", "hydra.run.dir=run")
    done = with_hub(server, "fetch", *command)
    assert done.status == 0, (done.output, server.requests)
    assert [len(pd.read_parquet(file)) for file in Path("cache/data/wikitext-2-raw").iterdir()] == [48] * 3
    server.shutdown()
    server.server_close()
    done = with_hub(server, *command)
    assert done.status == 0, done.output
    assert result_of("run")["provenance"]["data"]["source"] == "Salesforce/wikitext"


@pytest.mark.slow
def test_a_corpus_on_the_hub_is_fetched_whole_and_then_trained_on_without_it(server):
    lines = "\n".join(json.dumps({"text": f"It holds that {n} < {n + 1}. " * 4}) for n in range(20))
    shards = [f"web/{name}.jsonl.zst" for name in ("train/0", "train/1", "validation/0")]
    serve_data_set(server, "lab/pile", dict.fromkeys(shards, zstandard.compress(lines.encode())))
    corpus = "+data.corpora.web={weight:9,hub:lab/pile/web}"
    command = ("method=llemma", "scale=smoke", corpus, "method.tasks=[perplexity]", "hydra.run.dir=run")
    assert "3 files of lab/pile/web" in with_hub(server, "fetch", *command).output
    server.shutdown()
    server.server_close()
    done = with_hub(server, *command)
    assert done.status == 0, done.output
    assert "test/perplexity_web" in result_of("run")["metrics"]


@pytest.mark.slow
def test_a_gated_or_unknown_model_says_how_to_log_in(server):
    gated = (401, b"", {"X-Error-Code": "GatedRepo", "X-Error-Message": "Access to model lab/model is restricted."})
    serve_model(server, {"config.json": gated, "model.safetensors": gated})
    server.files["/api/models/lab/other"] = (401, b"", {"X-Error-Message": "Invalid username or password."})
    for name, words in (("lab/model", "is gated. Ask for access"), ("lab/other", "no such public model")):
        done = with_hub(server, "fetch", name)
        assert (done.status, words in done.output, "hf auth login" in done.output) == (2, True, True), done.output


@pytest.mark.slow
def test_a_dry_run_names_its_downloads_and_makes_none(server):
    server.files["/graphs.zip"] = bytes(3_000_000)
    serve_model(server, {"config.json": b"{}", "model.safetensors": b"weights"})
    listing = json.loads(server.files["/api/models/lab/model"])
    listing["siblings"] = [file | {"size": 20_000_000} for file in listing["siblings"]]
    server.files["/api/models/lab/model"] = json.dumps(listing).encode()
    for words, expected in (
        (["method=gcn", "data=mutag", f"data.source.parts.graphs.url={server.url}/graphs.zip"], "MUTAG (3.0 MB)"),
        (["method=emo", "scale=smoke", "method.model=lab/model"], "the model lab/model (40 MB)"),
        (["fetch", "lab/model"], "the model lab/model (40 MB)"),
    ):
        done = with_hub(server, *words, "--dry-run")
        assert (done.status, expected in done.output) == (0, True), done.output
    assert not [file for file in Path().rglob("*") if file.is_file() and file.suffix in (".zip", ".safetensors")]
    assert not Path("outputs").exists()
