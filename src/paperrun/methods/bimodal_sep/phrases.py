"""Prompts, and a caption's phrases, each of which should name one source."""

import random
import re
from collections.abc import Sequence

_CONNECTIVES = re.compile(
    r"[,;]|\b(?:and|while|followed by|then|as well as|as|along with|with|before|after(?:wards)?|accompanied by)\b",
    re.IGNORECASE,
)
_FIXED_PAIRS = re.compile(
    r"\b(?:on and off|off and on|back and forth|up and down|in and out|over and over|now and then|again and again)\b",
    re.IGNORECASE,
)


def prompt(*labels: str) -> str:
    named = " and ".join(sorted(label.replace("_", " ") for label in labels))
    return f"The sound mixture of {named}" if len(labels) > 1 else f"The sound of {named}"


def phrases_of(caption: str) -> tuple[str, ...]:
    guarded = _FIXED_PAIRS.sub(lambda pair: pair[0].replace(" ", "_"), caption)
    parts = (part.replace("_", " ").strip(" .") for part in _CONNECTIVES.split(guarded))
    return tuple(dict.fromkeys(filter(None, parts))) or (caption,)


def exactly(phrases: Sequence[str], count: int) -> tuple[list[str], list[float]]:
    """`count` of them, with weights: a phrase that has to be repeated is shared among its copies."""
    chosen = random.sample(phrases, min(count, len(phrases))) + random.choices(phrases, k=max(count - len(phrases), 0))
    return chosen, [1 / chosen.count(phrase) for phrase in chosen]
