"""WikiTableQuestions' denotation accuracy (Pasupat and Liang, 2015)."""

import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress

# A number, a date with -1 for what is unknown, or normalised text.
Value = float | tuple[int, int, int] | str

_PLAIN = str.maketrans(
    dict.fromkeys("‘’\u00b4`", "'") | dict.fromkeys("“”", '"') | dict.fromkeys("\u2010\u2011\u2012–—−", "-")
)
_TRAILING = (
    # Citations, remarks in brackets, and quotation marks around it all.
    (re.compile(r"(?:(?<=.)\[[^\]]*\]|^\[\d+\]|[•♦†‡*#+])$", re.DOTALL), ""),
    (re.compile(r"(?<=.) \([^)]*\)$", re.DOTALL), ""),
    (re.compile(r'^"([^"]*)"$'), r"\1"),
)


def normalised(text: str) -> str:
    text = "".join(
        character for character in unicodedata.normalize("NFKD", text) if unicodedata.category(character) != "Mn"
    )
    text = text.translate(_PLAIN)
    before = None
    while text != before:
        before = text
        for pattern, replacement in _TRAILING:
            text = pattern.sub(replacement, text.strip())
    return " ".join(text.removesuffix(".").lower().split())


def _typed(text: str, original: str) -> Value:
    with suppress(ValueError):
        # Python reads 1_000 as a number, and the official evaluator does not.
        if "_" not in text and math.isfinite(number := float(text)):
            return number
    if found := re.fullmatch(r"(\d{1,9}|xx|xxxx)-(\d{1,9}|xx)-(\d{1,9}|xx)", text.strip().lower()):
        year, month, day = (-1 if "x" in part else int(part) for part in found.groups())
        if month == day == -1 != year:
            return float(year)
        if (month, day) != (-1, -1) and (month == -1 or 1 <= month <= 12) and (day == -1 or 1 <= day <= 31):
            return year, month, day
    return normalised(original)


def _values(originals: Sequence[str], forms: Sequence[str]) -> dict[Value, str]:
    values: dict[Value, str] = {}
    for original, form in zip(originals, forms, strict=True):
        values.setdefault(_typed(form or original, original), normalised(original))
    return values


def is_correct(predicted: Sequence[str], targets: Sequence[str], canonical: Sequence[str] = ()) -> bool:
    """Denotation accuracy: the two sets are of one size, and each target matches a prediction by text or value."""
    found = _values(predicted, predicted)
    wanted = _values(targets, canonical or targets)

    def matches(target: Value, prediction: Value) -> bool:
        if isinstance(target, float) and isinstance(prediction, float) and abs(target - prediction) < 1e-6:
            return True
        return target == prediction or wanted[target] == found[prediction]

    return len(found) == len(wanted) and all(
        any(matches(target, prediction) for prediction in found) for target in wanted
    )
