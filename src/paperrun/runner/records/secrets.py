"""Keeps access keys out of everything that a run stores or prints."""

import os
import re

_SECRET_NAME = r"(?:api_?key|secret|password|(?:hf|hub|access|auth)_token)"
_SECRET_SETTING = re.compile(rf"({_SECRET_NAME}=)[^\s'\"]+", re.IGNORECASE)
_SHORTEST_SECRET = 12


def redact(text: str) -> str:
    for name, value in os.environ.items():
        if len(value) >= _SHORTEST_SECRET and re.search(_SECRET_NAME, name, re.IGNORECASE):
            text = text.replace(value, "***")
    return _SECRET_SETTING.sub(r"\1***", text)
