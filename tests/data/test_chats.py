"""Fine-tuning data in its usual formats, and what a chat template cannot express."""

import copy
import functools
import json
from pathlib import Path

import pandas as pd
import pytest

from paperrun.common.errors import InputError
from paperrun.configs.catalog import Catalog
from paperrun.data.splitting.holdout import Holdout
from paperrun.data.text import chat
from paperrun.data.text.tokens import IGNORED, Tokenization
from paperrun.parts.language.language_models import load_tokenizer
from paperrun.runner.config.compose import Composer
from paperrun.runner.config.targets import instantiate

ASKED, ANSWERED = {"role": "user", "content": "Add.\n\n1 2"}, {"role": "assistant", "content": "3"}
SYSTEM = {"role": "system", "content": "Be brief."}
CALL = {"name": "add", "arguments": '{"a": 1}'}
CALLED = {
    "role": "assistant",
    "content": "",
    "tool_calls": [{"type": "function", "function": {"name": "add", "arguments": {"a": 1}}}],
}
RESULT = {"role": "tool", "content": "3"}
TOOLS = [{"type": "function", "function": {"name": "add"}}]
TEMPLATE = (
    "{% for tool in tools or [] %}has {{ tool.function.name }};{% endfor %}"
    "{% for turn in messages %}{{ turn.role }}:{{ turn.content }}"
    "{% for call in turn.tool_calls %}{{ call.function.name }}{{ call.function.arguments | tojson }}{% endfor %};"
    "{% endfor %}{% if add_generation_prompt %}assistant:{% endif %}"
)


@functools.cache
def section():
    return Composer(Catalog()).config(["method=emo", "scale=smoke", "data=instructions_file", "data.path=own"])["data"]


def turns_of(record, stage="fit", **options):
    Path("own.jsonl").write_text(f"{json.dumps(record)}\n" * 3)
    data = instantiate({"data": section() | {"path": "own.jsonl"} | options}, "data")
    data.holdout_rules = Holdout("independent")
    data.load(stage)
    return json.loads(data.records.read("test")["messages"][0])


def share(*turns):
    return [{"from": role, "value": text} for role, text in turns]


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"instruction": "Add.", "input": "1 2", "output": "3"}, [ASKED, ANSWERED]),
        ({"instruction": "Add.", "context": "1 2", "response": "3"}, [ASKED, ANSWERED]),
        (
            {"instruction": ASKED["content"], "input": "", "output": "3", "system": "Be brief."},
            [SYSTEM, ASKED, ANSWERED],
        ),
        (
            {"instruction": "Add.", "input": "1 2", "output": "3", "history": [[ASKED["content"], "3"]]},
            [ASKED, ANSWERED] * 2,
        ),
        ({"prompt": ASKED["content"], "instruction": "Add.", "input": "1 2", "completion": "3"}, [ASKED, ANSWERED]),
        ({"conversations": share(("human", ASKED["content"]), ("gpt", "3"), ("human", "Thanks"))}, [ASKED, ANSWERED]),
        (
            {
                "messages": [
                    SYSTEM | {"role": "developer"},
                    ASKED,
                    ANSWERED | {"content": [{"type": "text", "text": "3"}]},
                ]
            },
            [SYSTEM, ASKED, ANSWERED],
        ),
        (
            {
                "messages": [ASKED, {"role": "assistant", "content": None, "tool_calls": [{"function": CALL}]}],
                "tools": TOOLS,
            },
            [ASKED | {"tools": TOOLS}, CALLED],
        ),
        (
            {"messages": [ASKED, {"role": "assistant", "function_call": CALL}], "functions": [{"name": "add"}]},
            [ASKED | {"tools": TOOLS}, CALLED],
        ),
        (
            {
                "conversations": share(
                    ("human", ASKED["content"]), ("function_call", json.dumps(CALL)), ("observation", "3"), ("gpt", "3")
                ),
                "tools": json.dumps([{"name": "add"}]),
            },
            [ASKED | {"tools": TOOLS}, CALLED, RESULT, ANSWERED],
        ),
    ],
)
def test_formats(record, expected):
    assert turns_of(record) == expected


def test_an_instruction_keeps_its_input_under_named_columns_and_in_predict():
    record = {"instruction": "Add.", "input": "1 2", "output": "3"}
    assert turns_of(record, prompt_column="instruction", response_column="output") == [ASKED, ANSWERED]
    assert turns_of(record, "predict") == [ASKED]
    assert turns_of(record, prompt_column="input")[0]["content"] == "1 2"


@pytest.mark.parametrize(
    ("turn", "cause"),
    [
        ({"role": "user", "content": [{"type": "image_url", "image_url": {"url": "a.png"}}]}, "'image_url'"),
        ({"role": "narrator", "content": "x"}, "'narrator'"),
        ({"role": "assistant", "content": None}, "without content"),
        ({"role": "assistant", "tool_calls": [{"function": CALL | {"arguments": "{"}}]}, "arguments"),
    ],
)
def test_what_is_not_read_is_named(turn, cause):
    with pytest.raises(InputError, match=f"line 1, column 'messages'.*{cause}"):
        turns_of({"messages": [ASKED, turn, ANSWERED]})


@pytest.fixture
def tokenizer():
    return copy.deepcopy(load_tokenizer("tiny-random-gpt2"))


def test_calls_are_learned_and_results_and_unweighted_answers_are_not(tokenizer):
    tokenizer.chat_template = TEMPLATE
    turns = [ASKED | {"tools": TOOLS}, CALLED, RESULT, ANSWERED | {"weight": 0}, ASKED, ANSWERED]
    ids, labels = chat.encode(tokenizer, turns)
    assert tokenizer.decode(ids).startswith("has add;user:")
    assert tokenizer.decode([label for label in labels if label != IGNORED]) == 'add{"a": 1};3;'
    assert chat.answer_text(tokenizer, turns[:2]) == 'add{"a": 1};'


@pytest.mark.parametrize(
    ("template", "turns", "what"),
    [
        (None, [ASKED, CALLED], "tool_calls"),
        (TEMPLATE.replace("turn.content", "turn.content[0].text"), [ASKED, ANSWERED], "assistant turns"),
        (None, [ASKED | {"tools": TOOLS}, ANSWERED], "tools"),
        (TEMPLATE, [ASKED | {"name": "Ada"}, ANSWERED], "name"),
        (TEMPLATE, [ASKED, ANSWERED | {"reasoning_content": "1 + 2"}], "reasoning_content"),
        (
            TEMPLATE.replace("in messages", "in messages if turn.role != 'system'"),
            [SYSTEM, ASKED, ANSWERED],
            "system turns",
        ),
    ],
)
def test_what_a_template_leaves_out_is_refused(tokenizer, template, turns, what):
    tokenizer.chat_template = template
    with pytest.raises(InputError, match=f"no place for the {what} of"):
        chat.encode(tokenizer, turns)


def test_long_examples_are_cut_only_on_request():
    rows = ({"prompt": f"Count {number}.", "response": "x" * 600} for number in range(10))
    Path("long.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

    def tokenized(context, *overrides):
        words = ["method=emo", "data=instructions_file", "data.path=long.jsonl", *overrides]
        data = instantiate(Composer(Catalog()).config(words), "data")
        data.load("fit")
        data.tokenize(Tokenization(load_tokenizer("tiny-random-gpt2"), "bytes", context))
        return data

    assert tokenized(1024).facts.sizes["test answer tokens"] >= 600
    with pytest.raises(InputError, match=r"8 train examples are longer .* data\.block_size=512"):
        tokenized(512)
    assert "1 test answers are cut short" in tokenized(512, "data.block_size=512").holdout_rules.notes[-1]


def test_a_refusal_is_the_answer_and_reasoning_is_not_dropped(tokenizer):
    asked = {"role": "user", "content": "Why?"}
    assert (
        turns_of({"messages": [asked, {"role": "assistant", "content": "", "refusal": "No."}]})[1]["content"] == "No."
    )
    turns = turns_of({"messages": [asked, {"role": "assistant", "content": "So.", "reasoning": "Hm."}]})
    with pytest.raises(InputError, match="no place for the reasoning"):
        chat.encode(tokenizer, turns)


def test_a_call_in_parquet_has_only_its_own_arguments():
    calls = [{"function": {"name": "add", "arguments": {name: 1}}} for name in "ab"]
    turns = [{"role": "user", "content": "Add."}, {"role": "assistant", "tool_calls": calls}]
    pd.DataFrame({"messages": [turns] * 3}).to_parquet("own.parquet")
    read = turns_of({}, path="own.parquet")[1]["tool_calls"]
    assert [call["function"]["arguments"] for call in read] == [{"a": 1}, {"b": 1}]
