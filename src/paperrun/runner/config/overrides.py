"""Reads `key=value` arguments before Hydra does, so that paths and text need no quoting."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, cast

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString, ValueType
from hydra.errors import HydraException

from paperrun.common.errors import InputError, first_line
from paperrun.store.roles import Role, Roles, is_within, keys_with

# The last word of a key can give it a role with no declaration, as in `data.test_path`.
_ROLE_OF_ENDING = {
    "path": "name",
    "model": "name",
    "column": "name",
    "columns": "name",
    "dir": "text",
    "template": "text",
    "prompt": "text",
}
_TEXT_ROLES: tuple[Role, ...] = ("name", "text")


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def parse(override: str) -> Override:
    try:
        parsed = OverridesParser.create().parse_overrides([override])[0]
    except HydraException as error:
        raise InputError(f"Cannot read the value of {key_of(override)}: {first_line(error)}") from error
    if parsed.value_type is ValueType.GLOB_CHOICE_SWEEP:
        raise InputError(f"{override}: list the choices, separated by commas.")
    return parsed


def value_of(overrides: Sequence[str], key: str) -> str | None:
    """The last value given for `key`, as text."""
    for override in reversed(overrides):
        if key_of(override) == key:
            parsed = parse(override)
            if parsed.is_sweep_override():
                return ",".join(parsed.sweep_string_iterator())
            return None if parsed.value() is None else str(parsed.value())
    return None


def without(overrides: Iterable[str], *sections: str) -> list[str]:
    return [override for override in overrides if not _in_sections(override, sections)]


def only(overrides: Iterable[str], *sections: str) -> list[str]:
    return [override for override in overrides if _in_sections(override, sections)]


def _in_sections(override: str, sections: Sequence[str]) -> bool:
    key = key_of(override)
    return any(key == section or key.startswith((f"{section}.", f"{section}/")) for section in sections)


def literal(key: str, text: str) -> str:
    """An override that sets `key` to exactly `text`."""
    return f"{key}={QuotedString(_uninterpolated(text), Quote.single).with_quotes()}"


def as_typed(value: Any) -> str:
    """In Hydra's grammar, and with no control character that could hide a part of it on a terminal."""
    if isinstance(value, list):
        return f"[{','.join(map(as_typed, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{as_typed(child)}" for key, child in value.items()) + "}"
    if value is None:
        return "null"
    return str(value) if re.fullmatch(r"[\w./:+-]+", str(value)) else repr(value)


def _uninterpolated(text: str) -> str:
    return re.sub(r"(\\*)\$\{", lambda found: found[1] * 2 + r"\${", text)


def _list_of_names(value: str, parsed: Override | None) -> str:
    """`[a,price (${})]`, or a sweep over such lists. Without quotes, each name is what stands between the commas."""
    if parsed is not None and "${" not in value:
        return value
    if parsed is not None and not parsed.is_sweep_override():
        names = [str(name) for name in cast(list, parsed.value())]
    else:
        names = [name.strip() for name in value[1:-1].split(",")]
    return f"[{','.join(literal('', name)[1:] for name in names)}]"


def _as_text(value: Any) -> str:
    """A dict or list whose texts all stay as they are."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{name}:{_as_text(child)}" for name, child in value.items()) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(_as_text, value))}]"
    return literal("", value)[1:] if isinstance(value, str) else as_typed(value)


def _text_role(key: str, roles: Roles) -> str | None:
    """Goes by the key's last word, so that a group of options such as `read` is read alike wherever it stands."""
    declared = {known.rpartition(".")[2]: role for role in _TEXT_ROLES for known in keys_with(roles, role)}
    endings = _ROLE_OF_ENDING | declared
    return endings.get(key.rpartition(".")[2]) or endings.get(key.rpartition("_")[2])


def normalize(argument: str, roles: Roles, *, sweeping: bool) -> str:
    """`argument` in Hydra's grammar. A text or name stays one, whatever it looks like: `2024`, `a,b.csv`, `{text}`."""
    left, equals, value = argument.partition("=")
    if not equals:
        if argument.startswith("~"):
            return argument
        raise InputError(f"{argument!r} is neither a command nor a key=value setting. See --help.")
    key = key_of(argument)
    if key == "tags" and value != "null" and not value.startswith("["):
        # A run has several, so a comma is never a sweep.
        return normalize(f"{left}=[{value}]", roles, sweeping=sweeping)
    try:
        parsed: Override | None = parse(argument)
    except InputError:
        parsed = None
    role = None if key.startswith("hydra.") else _text_role(key, roles)
    is_quoted = value.startswith(("'", '"'))
    takes_list = key.endswith(("column", "columns")) or is_within(key, keys_with(roles, "names"))
    if takes_list and value.startswith("[") and value.endswith("]"):
        return f"{left}={_list_of_names(value, parsed)}"
    holds_names = takes_list or key.endswith("label")
    if holds_names and "${" in value and parsed is not None and not parsed.is_sweep_override():
        return f"{left}={_as_text(parsed.value())}"
    if parsed is not None and (value == "null" or is_quoted):
        return f"{left}={_uninterpolated(value)}" if role else argument
    if key.startswith("hydra.") and key.endswith("dir"):
        # ${now:...} is at home in an output folder's name.
        return f"{left}={QuotedString(value, Quote.single).with_quotes()}"
    if role:
        is_list = sweeping and "," in value and role == "name" and not _exists(value)
        texts = value.split(",") if is_list else [value]
        return f"{left}=" + ",".join(literal("", text)[1:] for text in texts)
    if parsed is None:
        return argument if value.startswith(("[", "{")) else literal(left, value)
    return argument


def _exists(text: str) -> bool:
    try:
        return Path(text).expanduser().exists()
    except (OSError, RuntimeError):
        return False
