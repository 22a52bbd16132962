"""Conversations as tokens, with labels on the assistant's turns only."""

from typing import Any

from jinja2 import TemplateError

from paperrun.common.errors import InputError
from paperrun.data.text.tokens import IGNORED

Message = dict[str, str]


def render(tokenizer: Any, messages: list[Message], *, ask: bool) -> str:
    """In the model's chat format, or a plain one if it has none. With `ask`, ends where the answer starts."""
    if tokenizer.chat_template:
        try:
            return tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=ask)
        except TemplateError as error:
            raise InputError(
                f"The model's chat format refuses the conversation {messages[0]['content'][:60]!r}: {error}"
            ) from error
    endings = {"assistant": f"{tokenizer.eos_token}\n"}
    turns = [f"{turn['role'].title()}:\n{turn['content']}" + endings.get(turn["role"], "\n") for turn in messages]
    if ask:
        turns.append("Assistant:\n")
    return "".join(turns)


def encode(tokenizer: Any, messages: list[Message]) -> tuple[list[int], list[int]]:
    """Token ids and their unshifted labels.

    The pieces are tokenised apart, so that an answer follows exactly the tokens it will follow in generation.
    """
    ids: list[int] = []
    labels: list[int] = []
    done = ""
    for turn, message in enumerate(messages):
        if message["role"] != "assistant":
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
