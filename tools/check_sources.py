"""Asks every address and Hub name in the configs whether it is still there: python -m tools.check_sources [FOLDER...]

It downloads nothing. Folders of configs take the place of the built-in ones.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml
from huggingface_hub import HfApi

from paperrun.common.errors import first_line
from paperrun.configs.catalog import builtin_folder
from paperrun.data.sourcing import downloads
from paperrun.store.identity import is_model

# (url, model or dataset; its address or name)
Target = tuple[str, str]
_HUB_NAME = re.compile(r"(?<![\w./-])\w[\w.-]*/\w[\w.-]*")
_TIMEOUT_SECONDS = 30


def _targets_in(node: Any, key: str = "") -> Iterator[Target]:
    """From the text as it is written, so that every case of a ${by_scale:...} is found."""
    if isinstance(node, dict):
        for name, child in node.items():
            yield from () if name == "_roles_" else _targets_in(child, f"{key}.{name}")
    elif isinstance(node, list):
        for child in node:
            yield from _targets_in(child, key)
    elif isinstance(node, str):
        if key.endswith(".overrides"):
            key, _, node = node.partition("=")
        if ".source." in key and key.endswith((".url", ".mirrors")):
            yield "url", node
        elif key.endswith(".hub"):
            yield "dataset", "/".join(node.split("/")[:2])
        elif is_model(key.removesuffix("s")):
            yield from (("model", name) for name in _HUB_NAME.findall(node))


def _built_in_code() -> Iterator[Target]:
    """An example of each kind of address that a datamodule puts together."""
    from paperrun.methods.gapn.files import assembly_addresses

    yield from (("url", address) for address in assembly_addresses("4hhb"))
    yield "dataset", "farama-minari/D4RL"


def targets(folders: Sequence[Path]) -> list[Target]:
    files = [file for folder in folders or [builtin_folder()] for file in folder.rglob("*.yaml")]
    found = {target for file in files for target in _targets_in(yaml.safe_load(file.read_text()))}
    return sorted(found.union(() if folders else _built_in_code()))


def problem_with(kind: str, name: str) -> str | None:
    try:
        if kind == "url":
            downloads.retrying(downloads.ask)(name).close()
        else:
            HfApi().repo_info(name, repo_type=kind, timeout=_TIMEOUT_SECONDS)
    # The Hub client's errors share no base class.
    except Exception as error:
        return first_line(error) if kind == "url" else f"the {kind} {name}: {first_line(error)}"
    return None


def main(folders: Sequence[Path]) -> int:
    asked = targets(folders)
    missing = 0
    for target in asked:
        if problem := problem_with(*target):
            print(problem, flush=True)
            missing += 1
    print(f"{len(asked) - missing} of {len(asked)} sources are there.")
    return 1 if missing else 0


if __name__ == "__main__":
    sys.exit(main([Path(folder) for folder in sys.argv[1:]]))
