"""Keeps access keys out of everything that a run stores or prints."""

import os
import re
from collections.abc import Mapping

from paperrun.common.errors import InputError

_SECRET_NAME = r"(?:api_?key|secret|password|(?:hf|hub|access|auth)_token)"
_SECRET_SETTING = re.compile(rf"({_SECRET_NAME}=)[^\s'\"]+", re.IGNORECASE)
_LOGIN_IN_ADDRESS = re.compile(r"://[^/\s]*@")
_KEY_IN_ADDRESS = re.compile(r"([?&#][\w-]*(?:key|token|sig|code|auth)[\w-]*=)[^\s&'\"]+", re.IGNORECASE)
_SHORTEST_SECRET = 12


def refuse_secrets(settings: Mapping[str, object]) -> None:
    """Called before anything is stored, since a config is stored whole."""
    for key, value in settings.items():
        if isinstance(value, str) and re.match(r"\w+" + _LOGIN_IN_ADDRESS.pattern, value):
            raise InputError(
                f"{key} has a user name or password in it, and would be stored with the run. "
                "Leave that out, and give a key through an environment variable."
            )


def redact(text: str) -> str:
    for name, value in os.environ.items():
        if len(value) >= _SHORTEST_SECRET and re.search(_SECRET_NAME, name, re.IGNORECASE):
            text = text.replace(value, "***")
    text = _KEY_IN_ADDRESS.sub(r"\1***", _LOGIN_IN_ADDRESS.sub("://***@", text))
    return _SECRET_SETTING.sub(r"\1***", text)
