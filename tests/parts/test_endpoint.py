import email.utils
import threading
import time
from pathlib import Path

import pytest

from paperrun.common.errors import InputError, PaperrunError
from paperrun.parts.language.backends import Endpoint, EndpointOptions, ReplyCache, Request
from tests.stub_endpoint import completion, prompt_of, serving

KEY = "a-key-for-the-stub-alone"


def endpoint(server, model="stub", chat=True, cache=None, **options):
    options = EndpointOptions(**{"url": server.url, "backoff_seconds": 0, "attempts": 3} | options)
    return Endpoint(model, options, chat=chat, cache=cache and ReplyCache(cache))


def in_turn(*responses):
    pending = iter(responses)
    return lambda body: next(pending)


@pytest.mark.parametrize(("chat", "path"), [(True, "/v1/chat/completions"), (False, "/v1/completions")])
def test_a_request_carries_its_settings_and_the_key_and_stops_are_enforced(monkeypatch, chat, path):
    monkeypatch.setenv("PAPERRUN_API_KEY", KEY)
    with serving(lambda body: completion("one. two", None)) as server:
        (reply,) = endpoint(server, chat=chat).run([Request("hi", n=2, temperature=0.5, max_tokens=9, stop=(".",))])
    ((asked, headers, body),) = server.seen
    assert (asked, headers["Authorization"], prompt_of(body)) == (path, f"Bearer {KEY}", "hi")
    assert {"model": "stub", "n": 2, "temperature": 0.5, "max_tokens": 9, "stop": ["."]}.items() <= body.items()
    assert (reply.texts, reply.calls, reply.prompt_tokens, reply.completion_tokens) == (["one", ""], 1, 7, 2)


@pytest.mark.parametrize("refuses", [False, True])
def test_a_server_that_ignores_or_refuses_n_is_asked_again_with_new_seeds(refuses):
    with serving(lambda body: (400, {}, {}) if refuses and "n" in body else completion(str(body["seed"]))) as server:
        (reply,) = endpoint(server).run([Request("hi", n=4, temperature=1)])
    assert len(set(reply.texts)) == reply.calls == 4


@pytest.mark.parametrize(
    "fault", [(503, {}, {}), (200, b"<html>", {}), (200, {"choices": []}, {}), (200, [], {}), completion(5)]
)
def test_passing_faults_are_tried_again(fault):
    with serving(in_turn(fault, fault, completion("fine"))) as server:
        assert endpoint(server).run([Request("hi")])[0].texts == ["fine"]


def test_waits_double_and_respect_retry_after(monkeypatch):
    date = email.utils.formatdate(time.time() + 200, usegmt=True)
    faults = [
        (429, {}, headers) for headers in ({}, {"Retry-After": "soon"}, {"Retry-After": "40"}, {"Retry-After": date})
    ]
    with serving(in_turn(*faults, completion("fine"))) as server:
        backend = endpoint(server, attempts=5, backoff_seconds=1)
        waits = []
        monkeypatch.setattr(backend._is_stopping, "wait", waits.append)
        backend.run([Request("hi")])
    assert 1 <= waits[0] <= 1.5 < 2 <= waits[1] <= 3
    assert waits[2] == 40 < 100 < waits[3] <= 200


def test_a_request_that_hangs_is_given_up_and_tried_again():
    release = threading.Event()
    calls = []

    def respond(body):
        calls.append(body)
        return completion("late") if len(calls) == 1 and release.wait(60) else completion("fine")

    with serving(respond) as server:
        reply = endpoint(server, timeout_seconds=0.5, attempts=20).run([Request("hi")])[0]
        release.set()
    assert reply.texts == ["fine"]


def test_concurrency_is_used_and_bounded():
    together = threading.Barrier(3, timeout=60)
    active = []
    peaks = []

    def respond(body):
        active.append(1)
        together.wait()
        peaks.append(len(active))
        active.pop()
        return completion(prompt_of(body))

    with serving(respond) as server:
        replies = endpoint(server, concurrency=3).run([Request(str(number)) for number in range(12)])
    assert [reply.texts for reply in replies] == [[str(number)] for number in range(12)]
    assert max(peaks) == 3


@pytest.mark.parametrize("status", [400, 500])
def test_one_bad_request_fails_alone_and_is_not_cached(tmp_path, status):
    with serving(lambda body: (status, b"too long", {}) if prompt_of(body) == "bad" else completion("fine")) as server:
        good, bad = endpoint(server, cache=tmp_path).run([Request("good"), Request("bad")])
    assert (good.texts, bad.error) == (["fine"], f"status {status}, too long")
    assert len(list(tmp_path.rglob("*.json"))) == 1


def test_an_outage_stops_the_run_and_keeps_what_was_paid_for(tmp_path):
    requests = [Request(name) for name in "abcd"]
    is_down = True
    with serving(lambda body: (503, {}, {}) if is_down and prompt_of(body) != "a" else completion("fine")) as server:
        with pytest.raises(PaperrunError, match="Resume"):
            endpoint(server, cache=tmp_path, concurrency=1).run(requests)
        is_down = False
        server.seen[:] = []
        endpoint(server, cache=tmp_path).run(requests)
    assert sorted(prompt_of(body) for *_, body in server.seen) == ["b", "c", "d"]


@pytest.mark.parametrize("status", [401, 404, 307])
def test_a_refusal_of_everything_is_a_mistake_that_hides_the_key(monkeypatch, status):
    monkeypatch.setenv("PAPERRUN_API_KEY", KEY)
    refusal = (status, f"bad key {KEY}".encode(), {"Location": "/elsewhere"})
    with serving(lambda body: refusal) as server, pytest.raises(InputError, match=r"bad key \*\*\*"):
        endpoint(server).run([Request("hi")])
    assert {path for path, *_ in server.seen} == {"/v1/chat/completions"}


def test_the_cache_tells_models_settings_and_sampling_seeds_apart(tmp_path):
    with serving(lambda body: completion("fine")) as server:

        def calls(model="stub", **settings):
            before = len(server.seen)
            assert endpoint(server, model, cache=tmp_path).run([Request("hi", **settings)] * 2)[1].calls == 1
            return len(server.seen) - before

        assert [calls(), calls(), calls(seed=1), calls("other"), calls(max_tokens=3)] == [1, 0, 0, 1, 1]
        assert [calls(temperature=1), calls(temperature=1), calls(temperature=1, seed=1)] == [1, 0, 1]
        for file in tmp_path.rglob("*.json"):
            file.write_text("{")
        assert [calls(), calls()] == [1, 0]


@pytest.mark.parametrize(
    "url", ["http://me:hunter2@127.0.0.1:1/v1", "http://127.0.0.1:1/v1?key=hunter2", "me:hunter2@host"]
)
@pytest.mark.parametrize("others", [(), pytest.param(("-m", "seed=0,1"), marks=pytest.mark.slow)], ids=["run", "sweep"])
def test_a_password_in_an_address_is_neither_stored_nor_repeated(paperrun, url, others):
    said = paperrun("method=end_to_end", "scale=smoke", f"method.endpoint.url={url}", *others, status=2).output
    assert "password" in said
    assert "hunter2" not in said
    assert not list(Path().iterdir())
