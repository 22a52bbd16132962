"""The line that explains each option: the comment beside it in its config file."""

import functools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from paperrun.configs.catalog import Catalog, builtin_folder
from paperrun.store.identity import flatten
from paperrun.store.roles import ROLES

# They describe a config, and are not there to be set.
_NO_OPTIONS = re.compile(
    r"(hydra|study|hardware|(method|data)\.(about|source|kind))(\.|$)|(.*\.)?(_target_|defaults|name)$"
)
# Their keys are the user's own words, and share the table's comment.
_TABLE_ENTRY = re.compile(r"(data\.(?:labels|corpora|vocabulary))\..*")


def options_of(catalog: Catalog, group: str, name: str) -> dict[str, tuple[object, str]]:
    """{full key: (its unresolved default, its explanation or "")}, for all that the config sets.

    A file that sets a key again without a comment keeps that of the file which brought the key.
    """
    files = catalog.lineage(group, name)
    prefix = _prefix(files[-1], group, catalog)
    explained = _comments([builtin_folder() / "config.yaml"], "")
    if group == "method":
        if data := catalog.default_data(name):
            explained |= _comments(catalog.lineage("data", data), "data.")
        for part, choice in catalog.parts_of(name).items():
            explained |= _comments(catalog.lineage(part, choice), f"method.{part}.")
    return _explained(flatten(catalog.read(group, name), prefix), explained | _comments(files, prefix))


def common_options(catalog: Catalog) -> dict[str, tuple[object, str]]:
    """Those that every run has."""
    return _explained(flatten(catalog.root()), _comments([builtin_folder() / "config.yaml"], ""))


def _prefix(file: Path, group: str, catalog: Catalog) -> str:
    if header := re.search(r"^# *@package +([\w.]+)", file.read_text(encoding="utf-8"), re.MULTILINE):
        return "" if header[1] == "_global_" else f"{header[1]}."
    return f"method.{group}." if catalog.is_part(group) else f"{group}."


def _explained(values: dict[str, object], comments: dict[str, str]) -> dict[str, tuple[object, str]]:
    return {
        key: (value, comments.get(_TABLE_ENTRY.sub(r"\1", key), ""))
        for key, value in values.items()
        if not _NO_OPTIONS.match(key)
    }


def _comments(files: Sequence[Path], prefix: str) -> dict[str, str]:
    return {prefix + key: text for file in files for key, text in _comments_in(file.read_bytes()).items()}


@functools.cache
def _comments_in(content: bytes) -> dict[str, str]:
    lines = content.decode().splitlines()

    def walk(node: yaml.Node | None, prefix: str) -> Iterator[tuple[str, str]]:
        for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
            if key.value != ROLES:
                line = key.start_mark.line
                # A value that fills its first line has its comment, indented, on the line above.
                above = re.match(r" +# (.*)", lines[line - 1]) if line else None
                if comment := re.search(r"  # (.*)", lines[line]) or above:
                    yield prefix + key.value, comment[1]
                yield from walk(value, f"{prefix}{key.value}.")

    return dict(walk(yaml.compose(content, getattr(yaml, "CSafeLoader", yaml.SafeLoader)), ""))
