"""Answers out of solutions, whether two are the same, and the vote."""

import functools
import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

NUMBER = r"-?\$?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
# What chat models put before a number: bold, the start of a formula, a box.
_DECORATION = r"(?:[\s:]|\*\*|\$(?=\\)|\\[(\[$]|\\boxed\{)*"
_TIMEOUT_SECONDS = 5
# Python refuses to read much longer integers, and no answer needs as many characters.
_LONGEST_ANSWER = 1000


def last_boxed(solution: str) -> str | None:
    starts = list(re.finditer(r"\\(?:boxed|fbox)\s*(\{|[^\s$]+)", solution))
    if not starts:
        return None
    if starts[-1][1] != "{":
        return starts[-1][1]
    depth = 1
    for brace in re.compile(r"\\.|[{}]").finditer(solution, starts[-1].end()):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return solution[starts[-1].end() : brace.start()]
    return None


def stated_expression(text: str) -> str | None:
    """What follows `The final answer is`."""
    found = re.search(r"The final answer is:?(.*?)(?:I hope it is correct|$)", text, re.MULTILINE)
    if not found:
        return None
    # Chat models put it in bold, and between \( and \).
    stated = re.sub(r"^\*\*|\*\*(?=\.?$)", "", found[1].strip()).strip().removesuffix(".")
    return re.sub(r"^(\$+|\\\()|((?<!\\)\$+|\\\))$", "", stated).strip() or None


def stated_number(text: str) -> str | None:
    """The number after the last `The answer is`, `####` or `A:`, with its sign and decimals."""
    found = re.findall(rf"(?:[Tt]he answer is|####|^A:){_DECORATION}({NUMBER})", text, re.MULTILINE)
    return re.sub("[$,]", "", found[-1]) if found else None


def _tidied(answer: str) -> str:
    answer = re.sub(r"\\[$!]|\$", "", answer).replace("{,}", ",").strip()
    return answer.replace(",", "") if re.fullmatch(NUMBER, answer) else answer


def _word(answer: str) -> str | None:
    """SymPy would read a word as a product, equal to its anagrams."""
    found = re.fullmatch(r"\\(?:text|textbf|mbox)\{\s*\(?([A-Za-z ]+)\)?\s*\}|([A-Za-z]{4,})", answer)
    return (found[1] or found[2]).strip().casefold() if found else None


@functools.lru_cache(maxsize=4096)
def _parsed(answer: str) -> list[Any]:
    from math_verify import LatexExtractionConfig, parse

    return parse(
        f"${answer}$", [LatexExtractionConfig()], fallback_mode="no_fallback", parsing_timeout=_TIMEOUT_SECONDS
    )


@functools.lru_cache(maxsize=65536)
def are_equivalent(answer: str, gold: str) -> bool:
    """Plain numbers are compared exactly, and the rest by math-verify, whose timeouts need the main thread."""
    answer, gold = _tidied(answer), _tidied(gold)
    if "".join(answer.split()) == "".join(gold.split()):
        return bool(gold)
    if max(len(answer), len(gold)) > _LONGEST_ANSWER:
        return False
    if all(re.fullmatch(r"-?\d+(?:\.\d+)?", text) for text in (answer, gold)):
        return Fraction(answer) == Fraction(gold)
    if _word(answer) or _word(gold):
        return (_word(answer) or answer.strip("()").casefold()) == (_word(gold) or gold.strip("()").casefold())
    from math_verify import verify

    return verify(_parsed(gold), _parsed(answer), timeout_seconds=_TIMEOUT_SECONDS)


def majority(answers: Sequence[str | None], same: Callable[[str, str], bool] = are_equivalent) -> list[tuple[str, int]]:
    """The majority vote behind maj@k: each group of equivalent answers, by its first member, with its size.

    The largest group comes first, and ties go to the first to appear.
    """
    votes: dict[str, int] = {}
    for answer in filter(None, answers):
        group = next((first for first in votes if same(answer, first)), answer)
        votes[group] = votes.get(group, 0) + 1
    return sorted(votes.items(), key=lambda pair: -pair[1])
