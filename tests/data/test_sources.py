"""Look-up and downloads, against a server on loopback."""

import hashlib
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlparse

import pandas as pd
import pytest

from paperrun.common.errors import InputError
from paperrun.conformance.runs import result_of
from paperrun.data.sourcing.sources import Source
from paperrun.runner.config.catalog import Catalog
from tests.running import finish, start

COMMIT = "a" * 40


@pytest.fixture
def server(monkeypatch, tmp_path):
    """Serves `files`, and records `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            path = urlparse(self.path).path
            served.requests.append(path)
            body = served.files.get(path)
            self.send_response(404 if body is None else 200)
            if body is None:
                body = b""
                self.send_header("X-Error-Code", "EntryNotFound")
            self.send_header("Content-Length", str(len(body) + 100 * path.endswith("cut.txt")))
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("X-Repo-Commit", COMMIT)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)

        do_HEAD = do_POST = do_GET

        def log_message(self, *_):
            pass

    monkeypatch.setenv("PAPERRUN_CACHE", str(tmp_path / "cache"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.files, served.requests, served.url = {}, [], f"http://127.0.0.1:{served.server_port}"
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        served.shutdown()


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
    server.files.update({"/a.txt": b"text", "/cut.txt": b"text"})
    with pytest.raises(InputError, match=f"(?s){cause}.*Put {name} into DIR/demo/.*needs no download"):
        source(f"{server.url}/{name}", **part).locate()
    assert not list(Path("cache").rglob("*.txt"))


def with_hub(server, *arguments):
    return finish(start(*arguments, HF_ENDPOINT=server.url, HF_HOME=str(Path("hub").resolve())))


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
    def parquet(texts):
        pd.DataFrame({"text": texts, "label": [n % 2 for n in range(len(texts))]}).to_parquet(buffer := io.BytesIO())
        return buffer.getvalue()

    name = "cornell-movie-review-data/rotten_tomatoes"
    files = {
        f"{split}.parquet": parquet([f"{split} review {n}" for n in range(9)])
        for split in ("train", "validation", "test")
    }
    listing = [{"type": "file", "path": file, "size": len(content), "oid": COMMIT} for file, content in files.items()]
    about = json.dumps({"id": name, "sha": COMMIT, "siblings": [{"rfilename": file} for file in files]}).encode()
    api = f"/api/datasets/{name}"
    server.files = {api: about, f"{api}/revision/{COMMIT}": about, f"{api}/revision/main": about}
    server.files |= {f"{api}/{kind}/{COMMIT}": json.dumps(listing).encode() for kind in ("tree", "paths-info")}
    server.files |= {f"/datasets/{name}/resolve/{COMMIT}/{file}": content for file, content in files.items()}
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
    assert ("test/mauve" if config["kind"] == "text" else "test/accuracy") in result_of("run")["metrics"]


def serve_model(server, names, withheld=()):
    """A mirror without the Hub's tree API, which lists the `withheld` files but does not serve them."""
    listing = {"id": "lab/model", "sha": COMMIT, "siblings": [{"rfilename": name} for name in (*names, *withheld)]}
    server.files["/api/models/lab/model"] = json.dumps(listing).encode()
    for name in names:
        for revision in ("main", COMMIT):
            server.files[f"/lab/model/resolve/{revision}/{name}"] = name.encode()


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
