"""Calls and answers out of a model's free text. Text is only ever matched, never evaluated."""

import re
from collections.abc import Sequence

from paperrun.methods.chain_of_table.operations import EVERYTHING, SORT_TYPES, Operation

END = "done"
_EMPHASIS = re.compile(r"(?<![\w*`])(\*{1,3}|_{1,2}|`)(?=[^\s*])(.+?)(?<=[^\s*])\1(?![\w*`])")


def _pattern(operation: str) -> str:
    return r"(?<![a-z])" + operation.replace("_", r"(?:\\?_| )") + r"s?(?![a-z])"


def planned(text: str, legal: Sequence[str]) -> str | None:
    """The first legal name in the text."""
    found = [(match.start(), name) for name in legal if (match := re.search(_pattern(name), text, re.IGNORECASE))]
    return min(found)[1] if found else None


def arguments(text: str, operation: Operation) -> str | None:
    """What the last call has between its brackets, which may hold brackets of their own."""
    calls = re.findall(_pattern(operation) + r"\s*\((.*)\)", text, re.IGNORECASE)
    return calls[-1] if calls else None


def rows(text: str, count: int) -> set[int | str] | None:
    if (inside := arguments(text, "select_row")) is None:
        return None
    if EVERYTHING in inside:
        return {EVERYTHING}
    numbers: set[int | str] = set()
    for first, last in re.findall(r"(\d{1,9})(?:\s*(?:-|to)\s*(?:row )?(\d{1,9}))?", inside):
        numbers.update(range(max(int(first), 1), min(int(last or first), count) + 1))
    return numbers or None


def _named(inside: str, header: Sequence[str]) -> tuple[list[str], str]:
    """The columns in the order in which they are named, and the rest of the text. Long names match first."""
    found = {}
    for name in sorted(header, key=len, reverse=True):
        pattern = rf"(?<!\w){re.escape(name.replace('|', '/'))}(?!\w)"
        if match := re.search(pattern, inside.replace("|", "/"), re.IGNORECASE):
            found[match.start()] = name
            inside = inside[: match.start()] + "\0" * len(match[0]) + inside[match.end() :]
    return [found[start] for start in sorted(found)], inside


def columns(text: str, operation: Operation, header: Sequence[str]) -> list[str] | None:
    names, rest = _named(arguments(text, operation) or "", header)
    return [EVERYTHING] if operation == "select_column" and EVERYTHING in rest else names or None


def sorting(text: str, header: Sequence[str]) -> tuple[str, bool, str] | None:
    inside = arguments(text, "sort_by") or ""
    # From the end, as a column may be called `date` or `number`.
    order = re.fullmatch(r"(.*),\W*(asc|desc|large to|small to)(.*)", inside, re.IGNORECASE)
    names = _named(order[1], header)[0] if order else []
    if not order or not names:
        return None
    kind = next((kind for kind in SORT_TYPES if kind in order[3].lower()), "number")
    return names[0], order[2].lower() in ("desc", "large to"), kind


def new_column(text: str, count: int) -> tuple[str, list[str]] | None:
    name = " ".join((arguments(text, "add_column") or "").strip("\"'[] ").split())
    listed = re.findall(r"values\s*:(.*)", text, re.IGNORECASE)
    if not name or not listed:
        return None
    values = [value.strip() for value in listed[-1].split("|")]
    return (name, values) if len(values) == count else None


def first_line(text: str) -> str:
    return next(iter(text.strip().splitlines()), "").strip()


def first_example(text: str, prompt: str) -> str:
    """A continuation up to where a worked example would end: at its answer, a blank line or a repeated label."""
    if not prompt.endswith(("Reason:", "Reasoning:")):
        first, _, rest = text.strip().partition("\n")
        # A line such as "The answer is:" leaves the answer to the next.
        return first_line(first) if final_answer(first) else f"{first}\n{first_line(rest)}"
    kept, follows_blank = "", False
    for line in text.strip().splitlines():
        label = re.match(r"\s*(Answer:|Call:|Values:)", line)
        is_past_end = label[1] in kept if label else (follows_blank and line.strip()) or line.startswith("Q:")
        if is_past_end or re.search(r"Answer:[\s*]*[^\s*]", kept):
            break
        kept += line + "\n"
        follows_blank = not line.strip()
    return kept.strip()


def final_answer(text: str, *, must_be_marked: bool = False) -> str:
    """The last line that follows `Answer:` or `the answer is`, or else the first line, without Markdown's emphasis."""
    while (plain := _EMPHASIS.sub(r"\2", text)) != text:
        text = plain
    _, *marked = re.split(r"(?i)\banswer\**(?:\s*:| is\b:?)\**", text)
    candidates = marked if marked or must_be_marked else [text]
    return next(filter(None, map(first_line, reversed(candidates))), "")


def verdict(answer: str) -> str | None:
    word = re.match(r"\W*(yes|true|no|false)\b", answer, re.IGNORECASE)
    return {"true": "yes", "false": "no"}.get(word[1].lower(), word[1].lower()) if word else None
