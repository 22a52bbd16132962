"""A row of fine-tuning data as a list of turns: from OpenAI's messages, ShareGPT, Alpaca, or a prompt and a response.

What is wrong with a row is raised as a ValueError whose text can follow the cell's.
"""

import json
from typing import Any

from paperrun.data.tables.values import as_text
from paperrun.data.text.chat import REASONING, Message, is_learned

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "model", "function_call"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation"), "tool"),
}
# Columns that add to a prompt or a chat where a file has them.
EXTRA_COLUMNS = ("instruction", "input", "context", "history", "system", "tools", "functions")


def _unpacked(value: Any, what: str) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) and value.strip() else value or None
    except (ValueError, RecursionError):
        raise ValueError(f"has {what} in a form that is not JSON.") from None


def without_nulls(value: Any) -> Any:
    """Parquet gives every object the fields of all others, so a call would have other calls' arguments as null."""
    if isinstance(value, dict):
        return {key: without_nulls(field) for key, field in value.items() if field is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value


def _objects(value: Any, what: str) -> list[dict[str, Any]]:
    """Without the fields that are null."""
    listed = [value] if isinstance(value, dict) else value or []
    if not isinstance(listed, list) or not all(isinstance(one, dict) for one in listed):
        raise ValueError(f"is not a list of {what}.")
    return [{key: field for key, field in one.items() if field is not None} for one in listed]


def _text(content: Any) -> str:
    if not isinstance(content, list | dict):
        return as_text(content) or ""
    parts = _objects(content, "turns whose content is text")
    texts: list[Any] = [part.get("text", part.get("refusal")) for part in parts]
    if others := [part.get("type") for part, text in zip(parts, texts, strict=True) if not isinstance(text, str)]:
        raise ValueError(f"has content of the type {others[0]!r}, and only text is read.")
    return "".join(texts)


def _call(call: dict[str, Any]) -> dict[str, Any]:
    """Chat templates take the arguments as an object, and OpenAI writes them as text."""
    function = call.get("function", call)
    if not isinstance(function, dict) or "name" not in function:
        raise ValueError("has tool_calls that name no function.")
    arguments = _unpacked(function.get("arguments"), "a call's arguments") or {}
    named = {"id": call["id"]} if "id" in call else {}
    return named | {"type": "function", "function": {"name": function["name"], "arguments": arguments}}


def _turn(given: dict[str, Any]) -> Message:
    role = str(given.get("role") or given.get("from")).strip().lower()
    if role not in _ROLES:
        raise ValueError(f"has a turn with the role {role!r}, which is not system, user, assistant or tool.")
    if "audio" in given:
        raise ValueError("has audio, and only text is read.")
    content = given.get("refusal") or given.get("content", given.get("value"))
    calls = given.get("tool_calls") or given.get("function_call")
    if role == "function_call":
        content, calls = "", content
    if content is None and not calls:
        raise ValueError(f"has a turn of the {role} without content.")
    turn: Message = {"role": _ROLES[role], "content": _text(content)}
    if calls:
        turn["tool_calls"] = list(
            map(_call, _objects(_unpacked(calls, "tool_calls"), "turns with lists of tool_calls"))
        )
    if given.get("weight", 1) not in (0, 1):
        raise ValueError(f"has the weight {given['weight']!r}, which is neither 0 nor 1.")
    if given.get("weight") == 0 and turn["role"] == "assistant":
        turn["weight"] = 0
    return turn | {key: given[key] for key in ("name", "tool_call_id", *REASONING) if given.get(key)}


def _with_system(turns: list[Message], cells: dict[str, Any]) -> list[Message]:
    if (system := as_text(cells.get("system")) or "").strip() and turns[0]["role"] != "system":
        turns.insert(0, {"role": "system", "content": system})
    return turns


def chat_turns(value: Any, cells: dict[str, Any], *, is_asked: bool = False) -> list[Message]:
    """Up to the last answer that is learned or, if it `is_asked`, to the last turn that waits for one.

    The first turn holds the row's `tools`.
    """
    turns = list(map(_turn, _objects(value, "{role, content} turns")))
    if turns and turns[0]["role"] == "assistant":
        # A greeting answers nothing.
        turns[0]["weight"] = 0
    while turns and not (turns[-1]["role"] in ("user", "tool") if is_asked else is_learned(turns[-1])):
        turns.pop()
    if not turns:
        wanted = "the user asks" if is_asked else "the assistant answers"
        raise ValueError(f"is not a list of {{role, content}} turns in which {wanted}.")
    turns = _with_system(turns, cells)
    if tools := _objects(
        _unpacked(cells.get("tools") or cells.get("functions"), "tools"), "turns with a list of tools"
    ):
        turns[0]["tools"] = [tool if "function" in tool else {"type": "function", "function": tool} for tool in tools]
    return turns


def prompt_turns(prompt: str, cells: dict[str, Any], *, is_alpaca: bool) -> list[Message]:
    """An Alpaca instruction comes with its input, and after its history. Any other prompt is whole as it is."""
    earlier = []
    if is_alpaca:
        given = (as_text(cells.get(name)) or "" for name in ("input", "context"))
        prompt = "\n\n".join([prompt, *filter(str.strip, given)])
        for pair in _unpacked(cells.get("history"), "a history") or []:
            if not isinstance(pair, list) or len(pair) != 2:
                raise ValueError("has a history that is not a list of [instruction, response] pairs.")
            earlier += [{"role": "user", "content": _text(pair[0])}, {"role": "assistant", "content": _text(pair[1])}]
    return _with_system([*earlier, {"role": "user", "content": prompt}], cells)
