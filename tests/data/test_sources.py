"""Look-up and downloads, against a server on loopback."""

import hashlib
import io
import random
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from paperrun.common.errors import InputError
from paperrun.configs.catalog import Catalog
from paperrun.conformance.runs import result_of
from paperrun.data.sourcing import downloads
from paperrun.data.sourcing.sources import Source
from tests.file_server import COMMIT, parquet, serve_data_set, serve_model, serving_files, with_hub
from tests.running import COMMAND


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("PAPERRUN_CACHE", str(tmp_path / "cache"))
    with serving_files() as served:
        served.waits = []
        monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=served.waits.append))
        yield served


def source(url, **part):
    return Source(folder="demo", parts={"train": {"url": url, **part}})


def test_local_folders_come_first_then_the_cache_then_the_download(server, monkeypatch):
    server.files["/a.txt"] = b"official"
    demo = source(f"{server.url}/a.txt", sha256=hashlib.sha256(b"official").hexdigest())
    assert [demo.locate().files["train"][0].read_bytes() for _ in range(2)] == [b"official"] * 2
    assert server.requests == ["/a.txt"]
    Path("second/demo").mkdir(parents=True)
    Path("second/demo/a.txt.gz").touch()
    monkeypatch.setenv("PAPERRUN_DATA", "first:second")
    assert demo.locate().files == {"train": [Path("second/demo/a.txt.gz")]}


@pytest.mark.parametrize(
    ("name", "part", "cause"),
    [("gone.txt", {}, "status 404"), ("a.txt", {"sha256": "0"}, "checksum"), ("cut.txt", {}, "Error")],
)
def test_a_failed_download_says_what_goes_where_and_caches_nothing(server, name, part, cause):
    server.files.update({"/a.txt": b"text", "/cut.txt": (200, b"text", {"Content-Length": 104})})
    with pytest.raises(InputError, match=f"(?s){cause}.*Put {name} into DIR/demo/.*needs no download"):
        source(f"{server.url}/{name}", **part).locate()
    assert not list(Path("cache").rglob("*.txt"))


BLOCK = 2**16
CONTENT = random.Random(0).randbytes(12 * BLOCK)
BUSY = (503, b"", {})


def content_of(found):
    return found.locate().files["train"][0].read_bytes()


@pytest.mark.parametrize("takes_ranges", [True, False])
def test_a_download_waits_as_it_is_told_and_goes_on_where_the_line_dropped(server, takes_ranges):
    server.files["/a.bin"], server.takes_ranges = CONTENT, takes_ranges
    drops = [BLOCK] * (9 if takes_ranges else 2)
    server.faults["/a.bin"] = [BUSY, (429, b"", {"Retry-After": "30"}), *drops]
    assert content_of(source(f"{server.url}/a.bin")) == CONTENT
    assert server.waits[:3] == [1, 30, 4]
    assert server.bytes_sent == len(CONTENT) + (0 if takes_ranges else sum(drops))
    assert not list(Path("cache/incoming").iterdir())


@pytest.mark.parametrize("changes", [False, True])
def test_the_next_command_goes_on_unless_the_file_has_changed(server, changes):
    server.files = {"/first.bin": b"whole", "/a.bin": CONTENT}
    server.faults["/a.bin"] = [5 * BLOCK, *[BUSY] * 9]
    parts = {"test": {"url": f"{server.url}/first.bin"}, "train": {"url": f"{server.url}/a.bin"}}
    with pytest.raises(InputError, match="status 503"):
        Source(folder="demo", parts=parts).locate()
    server.files["/a.bin"], server.bytes_sent = CONTENT[::-1] if changes else CONTENT, 0
    assert content_of(Source(folder="demo", parts=parts)) == server.files["/a.bin"]
    assert server.bytes_sent == (12 if changes else 7) * BLOCK


@pytest.mark.parametrize("first", [BUSY, (404, b"", {}), b"another file"])
def test_a_mirror_takes_over(server, first):
    server.files = {"/a.bin": first, "/mirror/a.bin": CONTENT}
    part = {"mirrors": [f"{server.url}/mirror/a.bin"], "sha256": hashlib.sha256(CONTENT).hexdigest()}
    assert content_of(source(f"{server.url}/a.bin", **part)) == CONTENT


def test_a_host_that_has_never_answered_is_not_waited_for(server, monkeypatch):
    monkeypatch.setattr(downloads, "_hosts_reached", set())
    server.shutdown()
    server.server_close()
    with pytest.raises(InputError, match="ConnectionError"):
        source(f"{server.url}/a.bin").locate()
    assert not server.waits


def test_a_terminal_shows_how_far_a_download_is(server, monkeypatch):
    server.files["/a.bin"] = CONTENT
    monkeypatch.setattr(sys, "stderr", terminal := type("Terminal", (io.StringIO,), {"isatty": lambda _: True})())
    source(f"{server.url}/a.bin").locate()
    assert "a.bin:" in terminal.getvalue()
    assert "/786k" in terminal.getvalue()


@pytest.mark.slow
def test_a_terminal_shows_how_far_a_runs_model_is(server, monkeypatch):
    serve_model(server, ["config.json", "model.safetensors"])
    monkeypatch.delenv("HF_HUB_DISABLE_PROGRESS_BARS", raising=False)
    on_a_terminal = "import pty, sys; pty.spawn(['sh', '-c', 'stty cols 99 rows 9; exec \"$@\"', '-', *sys.argv[1:]])"
    command = [sys.executable, "-c", on_a_terminal, *COMMAND]
    done = with_hub(server, "method=emo", "scale=smoke", "method.model=lab/model", command=command)
    assert "model.safetensors:" in done.output


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "expected"),
    [("data=wikitext", "Put wiki.train.raw"), ("method.model=no/such", "paperrun fetch no/such")],
)
def test_what_the_hub_lacks_is_a_mistake_in_the_input(server, setting, expected):
    done = with_hub(server, "method=emo", "scale=smoke", setting)
    assert (done.status, expected in done.output, "Traceback" in done.output) == (2, True, False), done.output


@pytest.mark.slow
def test_fetch_from_the_hub_then_run_without_it(server):
    name = "cornell-movie-review-data/rotten_tomatoes"
    files = {
        f"{split}.parquet": parquet(text=[f"{split} review {n}" for n in range(9)], label=[n % 2 for n in range(9)])
        for split in ("train", "validation", "test")
    }
    serve_data_set(server, name, files)
    done = with_hub(server, "fetch", "rotten_tomatoes", "pydoc")
    assert done.status == 0, (done.output, server.requests)
    server.files, server.requests = {}, []
    assert with_hub(server, "method=emo", "scale=smoke", "data=rotten_tomatoes", "hydra.run.dir=run").status == 0
    assert (result_of("run")["provenance"]["data"]["source"], server.requests) == (name, [])


PAIRED = ("sentence1", "sentence2", "question1", "question2", "premise", "hypothesis")
NAMED = [
    name for name in Catalog().data_of_kinds(["text", "labelled_text"]) if "source" in Catalog().read("data", name)
]


@pytest.mark.parametrize("name", NAMED)
def test_each_named_text_set_runs_on_files_in_its_published_layout(paperrun, monkeypatch, name):
    config = Catalog().read("data", name)
    published = Source.model_validate(config["source"])
    folder = Path("local", published.folder)
    folder.mkdir(parents=True)
    for role, part in published.parts.items():
        texts = [f"{role} text {n} " + "word " * 130 * (config["kind"] == "text") for n in range(24)]
        labels = [n % 2 for n in range(24)]
        table = pd.DataFrame(
            dict.fromkeys(("text", "story", "sentence", "question", *PAIRED), texts)
            | {"label": labels, "answer": labels}
        )
        table = table.assign(label_text=["bad", "good"] * 12, subject="law", choices=[list("wxyz")] * 24)
        path = folder / part.download_name(role)
        if path.suffix == ".parquet":
            table.to_parquet(path)
        elif path.suffix == ".jsonl":
            table.to_json(path, orient="records", lines=True)
        else:
            path.write_text("".join("HUM:ind " * (path.suffix == ".label") + text + "\n" for text in texts))
    monkeypatch.setenv("PAPERRUN_DATA", "local")
    paperrun("method=emo", "scale=smoke", f"data={name}", "stage=test", "data.eval_limit=2", "hydra.run.dir=run")
    assert ("test/rouge1" if config["kind"] == "text" else "test/accuracy") in result_of("run")["metrics"]


@pytest.mark.slow
def test_a_model_comes_from_a_mirror_with_one_copy_of_its_weights_and_then_from_the_cache(server):
    needed = ["config.json", "model.safetensors", "tokenizer.json"]
    serve_model(
        server, [*needed, "pytorch_model.bin", "onnx/config.json"], withheld=["all_results.json", "data_config.json"]
    )
    done = with_hub(server, "fetch", "lab/model")
    assert done.status == 0, done.output
    snapshot = Path("hub/hub/models--lab--model/snapshots", COMMIT)
    assert {file.name: file.read_text() for file in snapshot.iterdir()} == {name: name for name in needed}
    server.files.clear()
    assert with_hub(server, "fetch", "lab/model").status == 0


@pytest.mark.slow
@pytest.mark.parametrize("missing", ["tokenizer.json", "generation_config.json", "model.safetensors"])
def test_a_model_that_lacks_an_essential_file_does_not_count_as_cached(server, missing):
    serve_model(server, {"config.json", "model.safetensors", "tokenizer.json"} - {missing}, withheld=[missing])
    done = with_hub(server, "fetch", "lab/model")
    assert (done.status, f"cannot be downloaded: {missing}: " in done.output) == (2, True), done.output


@pytest.mark.slow
def test_a_repository_without_a_model_is_named(server):
    serve_model(server, ["README.md"])
    done = with_hub(server, "fetch", "lab/model")
    assert (done.status, "has no config or weights" in done.output) == (2, True), done.output
