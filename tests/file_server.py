"""A file server on loopback, which can also stand for the Hugging Face Hub."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlparse

import pandas as pd

from tests.running import finish, start

COMMIT = "a" * 40


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = unquote(urlparse(self.path).path)
        server.requests.append(path)
        fault = server.faults[path].pop(0) if server.faults.get(path) else None
        status, body, headers = fault if isinstance(fault, tuple) else self._file(path)
        self.send_response(status)
        for name, value in {"Content-Length": len(body), "X-Repo-Commit": COMMIT, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            sent = body[:fault] if isinstance(fault, int) else body
            server.bytes_sent += len(sent)
            self.wfile.write(sent)

    do_HEAD = do_POST = do_GET

    def _file(self, path):
        body = self.server.files.get(path)
        if body is None:
            return 404, b"", {"X-Error-Code": "EntryNotFound"}
        if isinstance(body, tuple):
            return body
        tag = f'"{hashlib.sha256(body).hexdigest()}"'
        if not (self.server.takes_ranges and "Range" in self.headers and self.headers.get("If-Range", tag) == tag):
            return 200, body, {"ETag": tag}
        start = int(self.headers["Range"].removeprefix("bytes=").partition("-")[0])
        if start >= len(body):
            return 416, b"", {"Content-Range": f"bytes */{len(body)}"}
        return 206, body[start:], {"ETag": tag, "Content-Range": f"bytes {start}-{len(body) - 1}/{len(body)}"}

    def log_message(self, *_):
        pass


@contextmanager
def serving_files():
    """`files` has each path's bytes, or a whole (status, body, headers).

    `faults` has what comes first for a path: such an answer, or the number of bytes after which the line drops.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.files, server.faults, server.requests = {}, {}, []
        server.takes_ranges, server.bytes_sent = True, 0
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def with_hub(server, *arguments, **settings):
    """Runs a command to its end, with the server as its Hub."""
    return finish(start(*arguments, HF_ENDPOINT=server.url, HF_HOME=str(Path("hub").resolve()), **settings))


def parquet(**columns):
    return pd.DataFrame(columns).to_parquet()


def serve_model(server, files, withheld=(), name="lab/model"):
    """A mirror without the Hub's tree API, which lists the `withheld` files but does not serve them."""
    listing = {"id": name, "sha": COMMIT, "siblings": [{"rfilename": file} for file in (*files, *withheld)]}
    server.files[f"/api/models/{name}"] = json.dumps(listing).encode()
    for file in files:
        for revision in ("main", COMMIT):
            server.files[f"/{name}/resolve/{revision}/{file}"] = (
                files[file] if isinstance(files, dict) else file.encode()
            )


def serve_data_set(server, name, files, card=None):
    """`card` is the metadata at the top of its README."""
    if card:
        files = files | {"README.md": f"---\n{json.dumps(card)}\n---\n".encode()}
    api = f"/api/datasets/{name}"
    about = {"id": name, "sha": COMMIT, "cardData": card, "siblings": [{"rfilename": file} for file in files]}
    for path in (api, f"{api}/revision/{COMMIT}", f"{api}/revision/main"):
        server.files[path] = json.dumps(about).encode()
    entries = [{"type": "file", "path": file, "size": len(content), "oid": COMMIT} for file, content in files.items()]
    folders = {file.rpartition("/")[0] for file in files} - {""}
    entries += [{"type": "directory", "path": folder, "oid": COMMIT} for folder in folders]
    server.files[f"{api}/paths-info/{COMMIT}"] = json.dumps(entries).encode()
    for folder in ("", *folders):
        inside = [entry for entry in entries if entry["path"].rpartition("/")[0] == folder]
        server.files[f"{api}/tree/{COMMIT}/{folder}".rstrip("/")] = json.dumps(inside).encode()
    for revision in ("main", COMMIT):
        server.files |= {f"/datasets/{name}/resolve/{revision}/{file}": content for file, content in files.items()}
