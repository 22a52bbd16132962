import json
import random
import re
from pathlib import Path

import pandas as pd
import pytest
import yaml

from paperrun.conformance.runs import result_of
from paperrun.methods.chain_of_table import Chain, ChainOptions, Decoding, Direct, Question, Table, solve
from paperrun.methods.chain_of_table.generated import generated
from paperrun.methods.chain_of_table.operations import OPERATIONS
from paperrun.methods.chain_of_table.scoring import is_right
from paperrun.parts.language.backends import Backend, Reply
from paperrun.parts.language.backends.endpoint import PROBE
from tests.stub_endpoint import completion, prompt_of, serving

SMOKE = ("method=chain_of_table", "scale=smoke", "hydra.run.dir=run")


class Scripted(Backend):
    def __init__(self, reply, characters=10**9):
        super().__init__(None)
        self.reply = reply
        self.characters = characters
        self.prompts = []

    def fits(self, prompt, max_tokens):
        return len(prompt) <= self.characters

    def answer(self, requests):
        self.prompts += [request.prompt for request in requests]
        return enumerate(map(self.reply, requests))


def knowing(chain):
    """Writes the given chain, and answers from the groups or the first rows alone, as a model with a short sight."""
    pending = list(chain)

    def text(prompt):
        body = prompt.rpartition("\n\n")[2]
        if body.endswith("Next:"):
            return pending[0].operation if pending else "done"
        if body.endswith("Reason:"):
            call = pending.pop(0)
            return f"Because.\nCall: {call}" + (
                f"\nValues: {' | '.join(call.arguments[1][:3])}" if call.operation == "add_column" else ""
            )
        if body.endswith("region:"):
            return re.search(r"\((\w+)\)", body)[1]
        rows = re.findall(r"row \d+ : (.*)", body)[:3]
        subject = re.search(r"(\w+)\?", body)[1]
        if "how many" in body:
            counted = re.search(rf"group \d+ : {subject} \| (\d+)", body)
            return counted[1] if counted else str(sum(subject in row for row in rows))
        if "highest" in body:
            return max(rows, key=lambda row: int(row.split(" | ")[2])).split(" | ")[0]
        return next((row.split(" | ")[2] for row in rows if row.startswith(f"shop {subject} ")), "")

    return Scripted(lambda request: Reply([text(request.prompt)] * request.n))


def test_the_pipeline_turns_long_tables_into_ones_that_a_short_sight_can_read():
    cases = [generated(0, number, 30) for number in range(24)]

    def right(solver):
        return sum(is_right(question, solve([question], solver, knowing(chain))[0].answer) for question, chain in cases)

    assert right(Chain()) == 24
    assert right(Direct()) < 6


def test_each_prompt_holds_the_table_of_the_step_before():
    question, chain = generated(0, 3, 8)
    backend = knowing(chain)
    (trace,) = solve([question], Chain(), backend)
    plans = [prompt for prompt in backend.prompts if prompt.endswith("Next:")]
    for prompt, table in zip(plans, [question.table, *(step.table for step in trace.steps)], strict=True):
        assert table.as_text() in prompt
    assert "Allowed next: sort_by, done\nSo far: add_column(region) -> group_by(region)" in plans[-1]
    assert trace.steps[-1].table.as_text() in backend.prompts[-1]


@pytest.mark.parametrize("is_constrained", [False, True])
@pytest.mark.parametrize(
    "options", [{}, {"order": "free", "guards": "minimal", "selection": "vote", "plan_samples": 3}]
)
def test_any_replies_end_within_five_operations(is_constrained, options):
    draws = random.Random(0)
    pieces = [
        *(f"{name}(" for name in OPERATIONS),
        "goods",
        "sales",
        ", ascending",
        "2",
        ")",
        ")",
        "*",
        "\nValues: a|b|c",
        "\\",
    ]

    def reply(request):
        texts = [
            draws.choice(request.options) if request.options else "".join(draws.choices(pieces, k=12))
            for _ in range(request.n)
        ]
        return Reply(texts, [draws.gauss(0, 1) for _ in request.options])

    questions = [generated(0, number, 1 + number % 7)[0] for number in range(100)]
    questions.append(Question(Table.of([["", ""], ["", "?"]]), "what?"))
    traces = solve(questions, Chain(Decoding(is_constrained=is_constrained), ChainOptions(**options)), Scripted(reply))
    chains = [[OPERATIONS.index(step.operation) for step in trace.steps if step.table] for trace in traces]
    assert 2 <= max(map(len, chains)) <= 5
    assert all(chain == sorted(set(chain)) for chain in chains) == (not options)
    assert all(trace.counts["valid"] == trace.counts["decisions"] for trace in traces) == is_constrained
    assert not any(trace.error for trace in traces)


@pytest.mark.parametrize(
    ("chat", "reasons", "reply", "answer"),
    [
        (False, False, " Cedar\n\nWhich shop is oldest?\nAnswer: Elm", "Cedar"),
        (False, False, " Cedar\n\nAnswer: Elm", "Cedar"),
        (False, False, " Cedar\nWhich shop is oldest?\nAnswer: Elm", "Cedar"),
        (False, True, " Row 2 is highest.\nAnswer: Cedar\nAnd the oldest?\nThe answer is Elm", "Cedar"),
        (False, True, " The answer is Cedar\nQ: Which shop is oldest?\nAnswer: Elm", "Cedar"),
        (False, True, " Row 2 is highest.\nAnswer:\nCedar\nAnd the oldest?\nAnswer: Elm", "Cedar"),
        (False, True, "\n\nRow 2 is highest.\nAnswer: Cedar\n \nPick one.\nAnswer:", "Cedar"),
        (False, True, " Row 2 is highest.\nAnswer: Cedar\n\nAnswer: Elm", "Cedar"),
        (False, True, " Row 2 is highest.\n\n\nAnswer: Cedar\n\nAnd the oldest?\nAnswer: Elm", "Cedar"),
        (False, True, " The answer is Cedar\nAnswer:", "Cedar"),
        (False, True, " Row 2 is highest.\n**Answer:**\nCedar\nAnd the oldest?\nAnswer: Elm", "Cedar"),
        (False, False, " The answer is:\nCedar\nAnd the oldest?\nAnswer: Elm", "Cedar"),
        (False, True, " Row 2 is highest.\nAnswer: ", None),
        (True, False, "The answer is in row 2.\n\nWhich shop is that?\n\nAnswer: Cedar", "Cedar"),
    ],
)
def test_the_answer_is_to_the_question_that_was_asked(chat, reasons, reply, answer):
    backend = Scripted(lambda request: Reply([reply]))
    backend.chat = chat
    (trace,) = solve([generated(0, 0, 3)[0]], Direct(reasons=reasons), backend)
    assert trace.answer == answer


@pytest.mark.parametrize(
    ("chat", "reasons", "reply", "answer"),
    [
        (True, True, "Row 1 has 4.\nRow 2 has", None),
        (False, True, " Row 1 has 4.\nRow 2 has", None),
        (True, True, "Row 2 is highest.\nAnswer: Cedar\nThis is because", "Cedar"),
        (False, True, " Cedar\n\nWhich shop is oldest? Row 1 has", "Cedar"),
        (True, False, "Cedar\nThis is because", "Cedar"),
    ],
)
def test_reasoning_that_is_cut_off_before_its_answer_has_none(chat, reasons, reply, answer):
    backend = Scripted(lambda request: Reply([reply], cut_off=[0]))
    backend.chat = chat
    (trace,) = solve([generated(0, 0, 3)[0]], Direct(reasons=reasons), backend)
    assert trace.answer == answer


def test_reasoning_that_is_cut_off_has_no_vote():
    backend = Scripted(lambda request: Reply(["Row 1 has", "Cedar", "Row 1 has"], cut_off=[0, 2]))
    (trace,) = solve([generated(0, 0, 3)[0]], Direct(Decoding(query_samples=3), reasons=True), backend)
    assert (trace.answer, trace.reply) == ("Cedar", "Cedar")


@pytest.mark.parametrize(
    "written",
    [
        " Only one.\nCall: select_row(row 2)\n\nAnother.\nCall: select_row(row 1)",
        " Only one.\nCall: select_row(row 2)\nAnother.\nCall: select_row(row 1)",
        " Only one.\n\nCall: select_row(row 2)\n\nCall: select_row(row 1)",
    ],
)
def test_a_call_is_not_taken_from_an_example_that_the_model_invents(written):
    def reply(request):
        if request.prompt.endswith("Next:"):
            return Reply(["select_row" if "So far: nothing" in request.prompt.rpartition("\n\n")[2] else "done"])
        return Reply([written] * request.n)

    backend = Scripted(reply)
    backend.chat = False
    question = generated(0, 0, 3)[0]
    (trace,) = solve([question], Chain(), backend)
    assert trace.steps[0].table.rows == question.table.rows[1:2]


def test_chain_of_thought_has_room_for_its_reasons_by_default(paperrun):
    with serving(lambda body: completion("Answer: 1")) as server:
        paperrun("method=chain_of_thought", "data.eval_limit=2", f"method.endpoint.url={server.url}", "method.model=m")
    assert {body["max_tokens"] for *_, body in server.seen if prompt_of(body).endswith("Reasoning:")} == {200}


def test_overflow_drops_demonstrations_then_rows_and_never_the_question():
    question = generated(0, 0, 30)[0]
    outcomes = []
    for characters in (9999, 1500, 400, 100):
        backend = Scripted(lambda request: Reply(["1"]), characters)
        (trace,) = solve([question], Direct(), backend)
        assert all(question.text in prompt and len(prompt) <= characters for prompt in backend.prompts)
        outcomes.append((trace.counts["cut_demonstrations"], trace.counts["cut_rows"], bool(trace.error)))
    assert outcomes == [(0, 0, False), (1, 0, False), (1, 1, False), (0, 0, True)]


@pytest.mark.parametrize("data", ["wikitq", "tabfact", "tabfact_official", "fetaqa"])
def test_constrained_operations_are_all_valid_on_the_benchmarks(paperrun, shared, data):
    model = ["method.model=tiny-random-t5"] if data == "tabfact" else []
    paperrun(*SMOKE, f"data={data}", "data.max_cells=50", *model)
    result = result_of("run")
    assert (result["metrics"]["test/valid_operations"], result["metrics"]["test/failed"]) == (1.0, 0.0)
    assert ("test/bleu" if data == "fetaqa" else "test/accuracy") in result["metrics"]
    assert "Local copy" in result["provenance"]["data"]["subset"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_users_table_reaches_the_model_whole_and_the_page_as_text(paperrun, suffix):
    frame = pd.DataFrame([["007", "<script>a\nb", "x", 1], ["Total", "y", "z", 2]], columns=["#", "name", "", "name"])
    (frame.to_csv if suffix == "csv" else frame.to_excel)(f"own.{suffix}", index=False)
    with serving(lambda body: completion("=1+1 <b>__import__('os')")) as server:
        asked = ("data=table_question", f"data.path=own.{suffix}", 'data.question="Who, then?"', "stage=predict")
        assert "=1+1" in paperrun(*SMOKE, *asked, f"method.endpoint.url={server.url}").output
    shown = "col : # | name | column 3 | name (2)\nrow 1 : 007 | <script>a b | x | 1\nrow 2 : Total | y | z | 2"
    assert f"{shown}\nQuestion: Who, then?" in prompt_of(server.seen[-1][2])
    page = Path("run/artifacts/traces.html").read_text()
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert pd.read_csv("run/artifacts/answers.csv")["answer"][0].startswith("'=1+1")


def write_questions(*records):
    Path("own").mkdir()
    Path("own/t.csv").write_text("a;b\n1;2\n")
    Path("own/q.jsonl").write_text("\n".join(map(json.dumps, records)))
    return "data=questions_file", "data.path=own/q.jsonl"


def test_a_failed_item_is_wrong_a_second_run_is_free_if_asked_and_the_key_is_not_stored(paperrun, monkeypatch):
    monkeypatch.setenv("PAPERRUN_API_KEY", "a-key-for-the-stub-alone")
    questions = write_questions(
        {"table": "t.csv", "question": "good", "answer": [2, 1]},
        {"table": [["a"], [3]], "question": "poison", "answer": "1 | 2", "caption": "inline"},
        {"table": "t.csv", "question": "unknown"},
    )
    with serving(lambda body: (400, b"no", {}) if "poison" in prompt_of(body) else completion("1.0 | 2")) as server:
        settings = (*SMOKE, *questions, f"method.endpoint.url={server.url}")
        paperrun(*settings)
        server.seen.clear()
        paperrun(*settings, "method.backend.cache=shared", "hydra.run.dir=again")
    assert all("poison" in prompt_of(body) or prompt_of(body) == PROBE for *_, body in server.seen)
    metrics = result_of("run")["metrics"]
    assert (metrics["test/accuracy"], metrics["test/failed"]) == (0.5, 1 / 3)
    assert metrics == result_of("again")["metrics"]
    assert not any(b"a-key-for" in path.read_bytes() for path in Path("run").rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("record", "words"),
    [
        ({"table": "../t.csv"}, "is outside"),
        ({"table": "u.csv"}, "not a file"),
        ({"table": [["a"]]}, "list of rows"),
        ({"table": "t.csv", "answer": "perhaps"}, "yes or no"),
        ({}, "no column 'table'"),
    ],
)
def test_bad_questions_are_explained(paperrun, record, words):
    assert words in paperrun(*SMOKE, *write_questions({"question": "q"} | record), "data.task=verify", status=2).output


def test_replies_are_reused_by_the_run_that_got_them_and_by_no_other(paperrun):
    questions = write_questions(*({"table": "t.csv", "question": f"item {name}", "answer": "new"} for name in "ab"))
    answers = {"item a": "old"}

    def respond(body):
        known = [answer for question, answer in answers.items() if question in prompt_of(body)]
        return completion(*known) if known else (503, {}, {})

    with serving(respond) as server:
        endpoint = (f"method.endpoint.url={server.url}", "method.endpoint.attempts=1", "method.endpoint.concurrency=1")
        settings = ("method=end_to_end", "scale=smoke", *questions, *endpoint)
        paperrun(*settings, "hydra.run.dir=stopped", status=1)
        answers = {"item a": "new", "item b": "new"}
        Path("stopped").rename("moved")
        paperrun("resume=moved")
        paperrun(*settings, "hydra.run.dir=other")
    assert [result_of(run)["metrics"]["test/accuracy"] for run in ("moved", "other")] == [0.5, 1]


@pytest.mark.slow
def test_the_jobs_of_a_sweep_share_replies(paperrun):
    questions = write_questions({"table": "t.csv", "question": "q"})
    with serving(lambda body: completion("1")) as server:
        settings = ("-m", "method=end_to_end", "scale=smoke", *questions, f"method.endpoint.url={server.url}")
        for asked, directory in enumerate(("first", "second"), 1):
            paperrun(*settings, "seed=0,1", f"hydra.sweep.dir={directory}")
            assert len(server.seen) == asked


def test_an_edited_run_sends_no_variable_to_its_address(paperrun, monkeypatch):
    monkeypatch.setenv("A_DUMMY", "a dummy value")
    paperrun("method=end_to_end", "scale=smoke", "hydra.run.dir=run")
    config = yaml.safe_load(Path("run/config.yaml").read_text())
    with serving(lambda body: completion("1")) as server:
        config["method"]["endpoint"] |= {"url": server.url, "key_variable": "A_DUMMY"}
        Path("run/config.yaml").write_text(yaml.safe_dump(config))
        assert "type it again" in paperrun("from_run=run", "stage=test", status=2).output
        assert not server.seen
        paperrun("from_run=run", "stage=test", f"method.endpoint.url={server.url}")
    assert server.seen
    assert "a dummy value" not in str(server.seen)


def test_questions_to_predict_are_never_thinned_out(paperrun):
    questions = write_questions(*({"table": "t.csv", "question": f"q{number}"} for number in range(3)))
    paperrun("method=end_to_end", "scale=smoke", *questions, "stage=predict", "data.eval_limit=1", "hydra.run.dir=run")
    assert pd.read_csv("run/artifacts/answers.csv")["question"].tolist() == ["q0", "q1", "q2"]


def test_a_reasoning_model_behind_a_strict_server_is_scored_on_its_answer_after_a_bad_key(paperrun):
    questions = write_questions({"table": "t.csv", "question": "q", "answer": "Cedar"})
    status = 401

    def respond(body):
        is_refused = status == 401 or "seed" in body
        return (status, {}, {}) if is_refused else completion("<think>Answer: Elm</think>\n**Cedar**.")

    with serving(respond) as server:
        endpoint = (f"method.endpoint.url={server.url}", "method.endpoint.add_fields={reasoning_effort:low}")
        paperrun(*SMOKE, *questions, *endpoint, status=2)
        status = 400
        paperrun("resume=run")
    assert (result_of("run")["metrics"]["test/accuracy"], server.seen[-1][2]["reasoning_effort"]) == (1, "low")
