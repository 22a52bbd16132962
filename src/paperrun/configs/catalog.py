"""The config files on offer: the built-in ones and those in the user's `--config-dir`."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

import yaml

from paperrun.common.errors import InputError, first_line, suggest
from paperrun.store.roles import ROLES, Role, Roles, roles_in

# The groups that change how a method is trained. Each fills the key of its name.
RECIPE = ("optimizer", "scheduler", "callbacks")
GROUPS = ("method", "data", *RECIPE, "hardware", "logger", "experiment")


def builtin_folder() -> Path:
    """A wheel carries conf/ inside the package; a checkout has it at the top."""
    package = Path(__file__).resolve().parents[1]
    return package / "conf" if (package / "conf").is_dir() else package.parents[1] / "conf"


def builtin_roots() -> list[Path]:
    """The shared groups, and then each paper's. All are Hydra search roots, so a name never shows its folder."""
    return [builtin_folder(), *sorted(folder for folder in (builtin_folder() / "papers").iterdir() if folder.is_dir())]


class Catalog:
    def __init__(self, user_folders: Sequence[Path] = ()) -> None:
        self.user_folders = [folder.expanduser().resolve() for folder in user_folders]
        self._load = functools.cache(_load)
        for folder in self.user_folders:
            if not folder.is_dir():
                raise InputError(f"--config-dir {folder} is not a folder.")
        self.roots = list(dict.fromkeys((*builtin_roots(), *self.user_folders)))
        self._files = {group: self._find(group) for group in GROUPS}

    def _find(self, group: str) -> dict[str, Path]:
        files: dict[str, Path] = {}
        for folder in self.roots:
            for file in sorted((folder / group).rglob("[!.]*.yaml")):
                name = file.relative_to(folder / group).with_suffix("").as_posix()
                if name in files:
                    raise InputError(f"{file} has the name of {files[name]}, which would hide it. Rename it.")
                files[name] = file
        return files

    def names(self, group: str) -> list[str]:
        """Files that start with an underscore are shared fragments, not choices."""
        return sorted(name for name, file in self._files[group].items() if not file.name.startswith("_"))

    def is_part(self, key: str) -> bool:
        """Whether `key` is a config group of some method's own, which fills `method.<key>`."""
        if key.isidentifier() and key not in self._files and (files := self._find(key)):
            self._files[key] = files
        return key in self._files and key not in GROUPS

    def parts_of(self, method: str) -> dict[str, str]:
        """{group: the method's choice in it}"""
        chosen = {key: name for entry in self._defaults(method) for key, name in entry.items()}
        return {key[1:]: name for key, name in chosen.items() if key.startswith("/") and self.is_part(key[1:])}

    def require(self, group: str, name: str) -> None:
        if name not in self.names(group):
            raise InputError(f"There is no {group} {name!r}. {suggest(name, self.names(group))}")

    def read(self, group: str, name: str) -> dict[str, Any]:
        """The file over those of its own group that it extends, unresolved. Far quicker than composing."""
        return functools.reduce(merged, map(self._load, self.lineage(group, name)), {})

    def root(self) -> dict[str, Any]:
        return self._load(builtin_folder() / "config.yaml")

    def lineage(self, group: str, name: str) -> list[Path]:
        """The files that it extends, and then its own."""
        files = self._files[group]
        extended = [parent for parent in self._load(files[name]).get("defaults", []) if isinstance(parent, str)]
        parents = [parent for parent in extended if parent != name and parent in files]
        return [*(file for parent in parents for file in self.lineage(group, parent)), files[name]]

    def _defaults(self, name: str, group: str = "method") -> list[dict[str, Any]]:
        """The choices that a file makes in other groups."""
        entries = [entry for file in self.lineage(group, name) for entry in self._load(file).get("defaults", [])]
        return [entry for entry in entries if isinstance(entry, dict)]

    def default_data(self, method: str) -> str | None:
        chosen = [entry["override /data"] for entry in self._defaults(method) if "override /data" in entry]
        return chosen[-1] if chosen else None

    def choices_of(self, experiment: str) -> dict[str, str | None]:
        """{group, or scale: what the experiment's file chooses}"""
        entries = self._defaults(experiment, "experiment")
        chosen = {key.rpartition("/")[2]: name for entry in entries for key, name in entry.items()}
        return chosen | {"scale": self.read("experiment", experiment).get("scale")}

    def published(self, method: str) -> dict[str, Any] | None:
        """What the method declares of its paper's setting."""
        return self.read("method", method).get("method", {}).get("about", {}).get("published")

    def first_comment(self, group: str, name: str) -> str:
        """How a file that has no `about` describes itself."""
        comments = re.findall(
            r"^# (?!@package)(.*)", self._files[group][name].read_text(encoding="utf-8"), re.MULTILINE
        )
        return comments[0] if comments else ""

    def data_of_kinds(self, kinds: Sequence[str]) -> list[str]:
        return [name for name in self.names("data") if self.read("data", name).get("kind") in kinds]

    @functools.cached_property
    def roles(self) -> Roles:
        """What any config file on offer declares, by full key."""
        roles: Roles = {}
        for root in self.roots:
            for file in root.rglob("[!.]*.yaml"):
                group = file.relative_to(root).parent.as_posix()
                if group.split("/")[0] == "papers" or ROLES.encode() not in (content := file.read_bytes()):
                    continue
                header = re.search(rb"^# *@package +([\w.]+)", content, re.MULTILINE)
                package = header[1].decode() if header else group.replace("/", ".")
                prefix = "" if package in (".", "_global_") else f"{package}."
                for key, declared in roles_in(self._load(file), prefix).items():
                    if unknown := sorted(declared - set(get_args(Role))):
                        raise InputError(
                            f"{file}: there is no role {unknown[0]!r}. {suggest(unknown[0], get_args(Role))}"
                        )
                    roles.setdefault(key, set()).update(declared)
        return roles

    def user_configs(self) -> list[dict[str, Any]]:
        return [
            self.read(group, name)
            for group, files in self._files.items()
            for name, file in files.items()
            if not file.is_relative_to(builtin_folder())
        ]


def _load(file: Path) -> dict[str, Any]:
    try:
        return yaml.load(file.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{file} is not valid YAML: {first_line(error)}") from error


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    both = dict(base)
    for key, value in changes.items():
        both_nested = isinstance(value, dict) and isinstance(base.get(key), dict)
        both[key] = merged(base[key], value) if both_nested else value
    return both
