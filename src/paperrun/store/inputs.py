"""What a result was made from besides its config, as its provenance has it."""

from collections.abc import Mapping
from typing import Any


def code_digests(provenance: Mapping[str, Any], section: str) -> list[str]:
    """Each version of the method's or the datamodule's code that ran, over all attempts."""
    attempts = [provenance, *provenance.get("resumes", [])]
    return sorted({str((attempt.get("code") or {}).get(section, "unrecorded")) for attempt in attempts})


def clashing_model(first: Mapping[str, Any], second: Mapping[str, Any]) -> str | None:
    """A pretrained model that two runs used under one name, at different revisions."""
    ours, theirs = first.get("models") or {}, second.get("models") or {}
    return next((name for name in ours if theirs.get(name, ours[name]) != ours[name]), None)
