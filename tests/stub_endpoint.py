"""An OpenAI-compatible server on loopback whose replies a test writes."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(*texts):
    choices = [{"message": {"role": "assistant", "content": text}, "text": text} for text in texts]
    return 200, {"choices": choices, "usage": {"prompt_tokens": 7, "completion_tokens": len(texts)}}, {}


def refusal(status, message, **details):
    return status, {"error": {"message": message, "type": "invalid_request_error", **details}}, {}


def ended(finish_reason, content, usage=None, **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": usage}, {}


def prompt_of(body):
    return body["prompt"] if "prompt" in body else body["messages"][0]["content"]


@contextmanager
def serving(respond):
    """`respond(body)` gives (status, content, headers). The server has `url` and `seen`: (path, headers, body)."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.seen.append((self.path, {name.title(): value for name, value in self.headers.items()}, body))
            status, content, headers = respond(body)
            with suppress(OSError):
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content if isinstance(content, bytes) else json.dumps(content).encode())

        def log_message(self, *arguments):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        server.seen = []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
