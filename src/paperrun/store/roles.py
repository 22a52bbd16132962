"""What an option is to the runner, as its owner declares it in YAML, beside the option:

    endpoint:
      concurrency: 8
      _roles_: {concurrency: [placement]}

A role holds for the key and for everything below it.
"""

import functools
import re
from collections.abc import Mapping
from typing import Any, Literal

ROLES = "_roles_"
Role = Literal[
    # No part of a run's identity: where and how it is carried out, and words about it or ways of reaching its data.
    "placement",
    "description",
    # Read from the command line as typed. A sweep may list several names, and never cuts a text at its commas.
    # `names` is a list in brackets, or a dict in braces.
    "text",
    "name",
    "names",
    # A file that goes with `data.path`, and so is not carried over to another one by `from_run`.
    "companion",
    # It thins the test items. A test of stored weights on another file takes all of them, unless this is typed.
    "thinning",
    # It acts on the world, so someone else's run directory cannot set it.
    "program",
    "address",
    "variable",
    "logger",
    "destination",
]
ACTING: tuple[Role, ...] = ("program", "address", "variable", "logger", "destination")
Roles = dict[str, set[str]]


def roles_in(node: Mapping[str, Any], prefix: str = "") -> Roles:
    """{full key: its roles}"""
    found: Roles = {f"{prefix}{key}": set(roles) for key, roles in node.get(ROLES, {}).items()}
    for name, child in node.items():
        if name != ROLES and isinstance(child, Mapping):
            for key, roles in roles_in(child, f"{prefix}{name}.").items():
                found.setdefault(key, set()).update(roles)
    return found


def keys_with(roles: Roles, *wanted: Role) -> tuple[str, ...]:
    return tuple(key for key, declared in roles.items() if declared.intersection(wanted))


def is_within(key: str, sections: tuple[str, ...]) -> bool:
    """A `*` in a section stands for any name."""
    return bool(sections and _pattern(sections).match(key))


@functools.cache
def _pattern(sections: tuple[str, ...]) -> re.Pattern[str]:
    choices = "|".join(re.escape(section).replace(r"\*", r"[^.]+") for section in sections)
    return re.compile(rf"({choices})(\.|$)")


def without_roles(node: Any) -> Any:
    if not isinstance(node, Mapping):
        return node
    return {name: without_roles(child) for name, child in node.items() if name != ROLES}
