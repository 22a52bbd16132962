import email.utils
import json
import threading
import time
from pathlib import Path

import pytest

from paperrun.common.errors import InputError, PaperrunError
from paperrun.parts.language.backends import Endpoint, EndpointOptions, ReplyCache, Request
from paperrun.parts.language.backends.endpoint import PROBE
from tests.stub_endpoint import completion, ended, prompt_of, refusal, serving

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


@pytest.mark.parametrize("said", [None, (400, {}, {}), refusal(500, "Only one completion choice is allowed")])
def test_a_server_that_ignores_or_refuses_n_is_asked_again_with_new_seeds(said):
    with serving(lambda body: said if said and "n" in body else completion(str(body["seed"]))) as server:
        (reply,) = endpoint(server).run([Request("hi", n=4, temperature=1)])
    assert len(set(reply.texts)) == reply.calls == 4
    assert len(server.seen) == (6 if said else 4)


def test_a_limit_on_n_is_found_once():
    too_many = refusal(400, "Invalid 'n': integer above maximum value. Expected a value <= 128")
    with serving(lambda body: too_many if body["n"] > 128 else completion(*"x" * body["n"])) as server:
        replies = endpoint(server, concurrency=1).run([Request(name, n=256, temperature=1) for name in "ab"])
    assert [len(reply.texts) for reply in replies] == [256, 256]
    assert [body["n"] for *_, body in server.seen] == [256, 128, 128, 128, 128]


SAMPLED = [Request(name, n=2, temperature=0.5, top_p=0.9, stop=(".",)) for name in "abcdef"]


@pytest.mark.parametrize(
    ("refused", "said"),
    [
        ({"seed"}, (400, [{"error": {"message": 'Invalid JSON payload received. Unknown name "seed"'}}], {})),
        ({"stop"}, (422, {"detail": [{"type": "extra_forbidden", "loc": ["body", "stop"]}]}, {})),
        ({"seed", "top_p"}, (500, b"Internal Server Error", {})),
    ],
)
def test_refused_fields_are_left_out_and_no_others(refused, said, caplog):
    with serving(lambda body: said if refused & body.keys() else completion("one. two", "three")) as server:
        replies = endpoint(server).run(SAMPLED)
    assert [reply.texts for reply in replies] == [["one", "three"]] * 6
    last = [body for *_, body in server.seen if prompt_of(body) == "f"][-1]
    assert last.keys() == {"model", "messages", "max_tokens", "temperature", "top_p", "seed", "stop", "n"} - refused
    assert caplog.text.count(f"refuses {', '.join(sorted(refused))},") == 1


@pytest.mark.parametrize("status", [400, 500])
def test_a_fault_that_ends_while_fields_are_tried_changes_no_field(status):
    def respond(body):
        is_over = any("max_completion_tokens" in earlier for *_, earlier in server.seen)
        return completion("fine") if is_over else refusal(status, "The upstream model is restarting")

    with serving(respond) as server:
        assert endpoint(server).run([Request("hi", stop=(".",))])[0].texts == ["fine"]
    assert server.seen[-1][2] == server.seen[0][2]


def openai_reasoning_model(body):
    if "max_tokens" in body:
        return refusal(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    if body.get("temperature", 1) != 1 or {"top_p", "stop"} & body.keys():
        return refusal(400, "Unsupported value", code="unsupported_value")
    usage = {"completion_tokens_details": {"reasoning_tokens": min(1000, body["max_completion_tokens"])}}
    return ended("stop", "Cedar. More", usage) if body["max_completion_tokens"] > 1000 else ended("length", "", usage)


def reasoner(whole, cut):
    """Its reasoning takes 1,000 tokens, and has a stop string in it."""
    return lambda body: whole if body["max_tokens"] > 1000 and "stop" not in body else cut


REASONERS = {
    "openai": openai_reasoning_model,
    "null": reasoner(ended("stop", "Cedar"), ended("length", None)),
    "parsed": reasoner(ended("stop", "\n\nCedar", reasoning_content="So."), ended("stop", None, reasoning="So")),
    "tags": reasoner(ended("stop", "<think>Elm? No.</think>\n\nCedar"), ended("stop", "<think>Elm? No")),
    "opened by the template": reasoner(ended("stop", "Elm? No.</think>Cedar"), ended("length", "Elm?")),
    "gemini": reasoner(
        ended("stop", "Cedar"), ended("length", "Ce", {"prompt_tokens": 5, "completion_tokens": 1, "total_tokens": 205})
    ),
    "chunks": reasoner(
        ended("stop", [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Cedar"}]),
        ended("length", [{"type": "thinking", "thinking": []}]),
    ),
}


@pytest.mark.parametrize("kind", REASONERS)
def test_a_reasoning_model_gives_its_answer_with_no_option(kind):
    with serving(REASONERS[kind]) as server:
        replies = endpoint(server).run([Request("greedy", stop=(".",)), *SAMPLED])
    assert [reply.texts for reply in replies] == [["Cedar"], *[["Cedar"] * 2] * 6]


def test_a_plain_model_that_runs_out_of_tokens_gets_no_more():
    with serving(lambda body: ended("length", "on and </think> on" if "<" in prompt_of(body) else "on and")) as server:
        replies = endpoint(server).run([Request("a"), Request("say </think>")])
    assert [reply.texts for reply in replies] == [["on and"], ["on and </think> on"]]
    assert [body["max_tokens"] for *_, body in server.seen if prompt_of(body) != PROBE] == [200, 200]


@pytest.mark.parametrize(
    ("ending", "text", "cut_off"), [("length", "on", [0, 1]), ("stop", "on", []), ("length", "on. And", [])]
)
def test_a_reply_says_which_texts_were_cut_off_also_from_the_cache(tmp_path, ending, text, cut_off):
    with serving(lambda body: ended(ending, text)) as server:
        for is_cached in (False, True):
            backend = endpoint(server, cache=tmp_path)
            (reply,) = backend.run([Request("a", n=2, stop=(".",))])
            assert (reply.texts, reply.cut_off, backend.cached_replies) == (["on", "on"], cut_off, is_cached)


def test_a_cached_reply_that_does_not_say_whether_it_was_cut_off_is_asked_for_again(tmp_path):
    with serving(lambda body: ended("length", "on")) as server:
        endpoint(server, cache=tmp_path).run([Request("a")])
        (entry,) = tmp_path.rglob("*.json")
        stored = json.loads(entry.read_text())
        del stored["cut_off"]
        entry.write_text(json.dumps(stored))
        assert endpoint(server, cache=tmp_path).run([Request("a")])[0].cut_off == [0]


@pytest.mark.parametrize("said", ["This model's maximum context length is 4096 tokens.", "Bad request"])
def test_the_room_for_reasoning_shrinks_to_what_the_server_has(said):
    with serving(lambda body: refusal(400, said) if body["max_tokens"] > 4096 else REASONERS["null"](body)) as server:
        assert endpoint(server).run([Request("hi")])[0].texts == ["Cedar"]


@pytest.mark.parametrize(("ending", "cause"), [("length", "reasoning"), ("content_filter", "filter")])
def test_a_reply_without_an_answer_is_not_cached_and_stops_the_run_if_all_are_so(tmp_path, ending, cause):
    with serving(lambda body: ended(ending, None) if prompt_of(body) == "hard" else completion("OK")) as server:
        (reply,) = endpoint(server, cache=tmp_path).run([Request("hard")])
    assert (reply.texts, cause in reply.error, list(tmp_path.rglob("*.json"))) == ([], True, [])
    with serving(lambda body: ended(ending, None)) as server, pytest.raises(InputError, match=cause):
        endpoint(server).run([Request("hard")])


def test_fields_are_dropped_renamed_and_added_and_the_cache_knows(tmp_path):
    changes = {"drop_fields": ["temperature"], "rename_fields": {"max_tokens": "limit"}, "add_fields": {"top_k": 3}}
    with serving(lambda body: completion("fine")) as server:
        for options in ({}, changes, changes):
            endpoint(server, chat=False, cache=tmp_path, **options).run([Request("hi")])
    assert [body for *_, body in server.seen][1:] == [{"model": "stub", "prompt": "hi", "limit": 200, "top_k": 3}]


def test_nothing_that_is_meant_for_openai_reaches_another_server(monkeypatch):
    monkeypatch.delenv("PAPERRUN_API_KEY", raising=False)
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "CUSTOM_HEADERS"):
        monkeypatch.setenv(f"OPENAI_{name}", "X-Dummy: private")
    with serving(lambda body: completion("fine")) as server:
        endpoint(server).run([Request("hi")])
    assert "private" not in str(server.seen)
    assert "Authorization" not in server.seen[0][1]


@pytest.mark.parametrize(("seconds", "code"), [(90, "rate_limit_exceeded"), (9999, ""), (90, "insufficient_quota")])
def test_a_rate_limit_is_waited_out_or_stops_the_run_although_a_short_prompt_would_pass(monkeypatch, seconds, code):
    waits = []

    def respond(body):
        is_limited = sum(waits) < seconds and prompt_of(body) != PROBE
        return refusal(429, "Limit reached on tokens per min", code=code) if is_limited else completion("fine")

    with serving(respond) as server:
        backend = endpoint(server)
        monkeypatch.setattr(backend._is_stopping, "wait", waits.append)
        if code == "rate_limit_exceeded":
            assert backend.run([Request("hi")])[0].texts == ["fine"]
        else:
            with pytest.raises(PaperrunError, match="Resume"):
                backend.run([Request("hi")])
            assert 600 <= sum(waits) <= 700 if seconds > 90 else not waits


CONTEXT_IS_FULL = refusal(500, "Context size has been exceeded.", type="server_error")


@pytest.mark.parametrize(
    "fault", [(500, b"CUDA error", {}), (504, b"", {}), (200, b"", {}), ended("abort", "Ce"), CONTEXT_IS_FULL]
)
def test_a_servers_fault_on_one_prompt_is_never_a_wrong_answer(fault):
    served = serving(lambda body: fault if prompt_of(body) == "hi" else completion("fine"))
    with served as server, pytest.raises(PaperrunError, match="Resume"):
        endpoint(server).run([Request("hi")])


@pytest.mark.parametrize(
    "fault", [(503, {}, {}), (200, b"<html>", {}), (200, {"choices": []}, {}), (200, [], {}), completion(5)]
)
def test_passing_faults_are_tried_again(fault):
    with serving(in_turn(fault, fault, completion("fine"))) as server:
        assert endpoint(server).run([Request("hi")])[0].texts == ["fine"]


def test_waits_double_and_respect_retry_after(monkeypatch):
    date = email.utils.formatdate(time.time() + 200, usegmt=True)
    faults = [
        (503, {}, headers) for headers in ({}, {"Retry-After": "soon"}, {"Retry-After": "40"}, {"Retry-After": date})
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


def test_requests_that_fill_a_shared_context_are_sent_fewer_at_a_time_and_unchanged():
    together = threading.Barrier(2)

    def respond(body):
        """Any two that are in flight together fail."""
        try:
            together.wait(0.05)
        except threading.BrokenBarrierError:
            together.reset()
            return completion("one", "two")
        return CONTEXT_IS_FULL

    with serving(respond) as server:
        replies = endpoint(server, attempts=20).run(SAMPLED)
    assert [reply.texts for reply in replies] == [["one", "two"]] * 6
    assert {(body["n"], body["temperature"], body["max_tokens"]) for *_, body in server.seen} == {(2, 0.5, 200)}
    assert len(server.seen) > 6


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


@pytest.mark.parametrize("status", [400, 401, 404, 307])
def test_a_refusal_of_everything_is_a_mistake_that_hides_the_key(monkeypatch, status):
    monkeypatch.setenv("PAPERRUN_API_KEY", KEY)
    said = (status, f"bad key {KEY}".encode(), {"Location": "/elsewhere"})
    with serving(lambda body: said) as server, pytest.raises(InputError, match=r"bad key \*\*\*"):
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
