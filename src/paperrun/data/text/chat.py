"""Conversations as tokens, with labels on the assistant's turns only."""

from collections.abc import Iterator
from typing import Any

from jinja2 import TemplateError

from paperrun.common.errors import InputError
from paperrun.data.text.tokens import IGNORED

# `role` and `content`, and perhaps OpenAI's other fields. A conversation's first also holds its `tools`.
Message = dict[str, Any]
REASONING = ("reasoning_content", "reasoning", "thinking")
# For a model without a chat format. It is exported with the tuned one, so that others ask it in the same way.
PLAIN_TEMPLATE = (
    "{% for turn in messages %}{{ turn.role | title }}:\n{{ turn.content }}"
    "{{ eos_token if turn.role == 'assistant' else '' }}\n{% endfor %}"
    "{% if add_generation_prompt %}Assistant:\n{% endif %}"
)


def is_learned(turn: Message) -> bool:
    return turn["role"] == "assistant" and turn.get("weight") != 0


def render(tokenizer: Any, messages: list[Message], *, ask: bool) -> str:
    """In the model's chat format, or a plain one if it has none. With `ask`, ends where the answer starts."""
    try:
        return tokenizer.apply_chat_template(
            messages,
            tools=messages[0].get("tools"),
            chat_template=None if tokenizer.chat_template else PLAIN_TEMPLATE,
            tokenize=False,
            add_generation_prompt=ask,
        )
    except (TemplateError, TypeError) as error:
        raise InputError(
            f"The model's chat format refuses the conversation {messages[0]['content'][:60]!r}: {error}"
        ) from error


def answer_text(tokenizer: Any, messages: list[Message]) -> str:
    """The last turn, as the model would write it."""
    if "tool_calls" not in messages[-1]:
        return messages[-1]["content"]
    answer = render(tokenizer, messages, ask=False).removeprefix(render(tokenizer, messages[:-1], ask=True))
    return tokenizer.decode(tokenizer.encode(answer, add_special_tokens=False), skip_special_tokens=True).strip()


def _altered(messages: list[Message]) -> Iterator[tuple[str, list[Message]]]:
    """Each thing that a chat format may have no place for, and the conversation with that changed."""
    for key in ("tool_calls", "tools", "name", *REASONING):
        # A tool's name only pairs its result with the call.
        has_it = [key in turn and (key, turn["role"]) != ("name", "tool") for turn in messages]
        if any(has_it):
            pairs = zip(messages, has_it, strict=True)
            yield key, [{k: value for k, value in turn.items() if k != key or not has} for turn, has in pairs]
    for role in sorted({turn["role"] for turn in messages if turn["content"]} - {"user"}):
        yield f"{role} turns", [turn | {"content": "\0"} if turn["role"] == role else turn for turn in messages]


def check_expressed(tokenizer: Any, messages: list[Message]) -> None:
    """Templates leave out what they do not know without a word."""
    for what, other in _altered(messages):
        try:
            is_left_out = render(tokenizer, other, ask=False) == render(tokenizer, messages, ask=False)
        except InputError:
            # A template that insists on it has a place for it.
            continue
        if is_left_out:
            raise InputError(
                f"The model's chat format has no place for the {what} of the conversation "
                f"{messages[0]['content'][:60]!r}. Choose a model whose template has one, or take that out of the data."
            )


def encode(tokenizer: Any, messages: list[Message]) -> tuple[list[int], list[int]]:
    """Token ids and their unshifted labels.

    The pieces are tokenised apart, so that an answer follows exactly the tokens it will follow in generation.
    """
    check_expressed(tokenizer, messages)
    ids: list[int] = []
    labels: list[int] = []
    done = ""
    for turn, message in enumerate(messages):
        if not is_learned(message):
            continue
        asked = render(tokenizer, messages[:turn], ask=True)
        answered = render(tokenizer, messages[: turn + 1], ask=False)
        if not (asked.startswith(done) and answered.startswith(asked)):
            raise InputError(
                "This model's chat format rewrites earlier turns, so its answers cannot be told from prompts."
            )
        question = tokenizer.encode(asked[len(done) :], add_special_tokens=False)
        answer = tokenizer.encode(answered[len(asked) :], add_special_tokens=False)
        ids += question + answer
        labels += [IGNORED] * len(question) + answer
        done = answered
    return ids, labels
