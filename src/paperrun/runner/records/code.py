"""A digest of the code behind a method or a user's datamodule, so that runs across an edit are not pooled."""

import ast
import functools
import sys
from collections.abc import Iterator
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

from paperrun.common.files import value_digest
from paperrun.runner.config.targets import targets_in
from paperrun.runner.records.provenance import git_state
from paperrun.store.identity import Config

# The rest of paperrun carries runs out, or reads data that is known by its fingerprint.
_BUILTIN_METHODS = ("paperrun.methods.", "paperrun.parts.")


def code_facts(config: Config) -> dict[str, Any]:
    """For provenance: a digest for each section, and the commit of the repository that holds the user's code."""
    modules = {
        section: [
            target.rpartition(".")[0] for target in targets_in(config[section]) if not target.startswith("torch.")
        ]
        for section in ("method", "data")
    }
    modules["data"] = [module for module in modules["data"] if not module.startswith("paperrun.")]
    facts: dict[str, Any] = {section: digest_of(found) for section, found in modules.items() if found}
    users_files = [
        _file_of(module) for found in modules.values() for module in found if not module.startswith("paperrun.")
    ]
    if file := next(filter(None, users_files), None):
        facts["git"] = git_state(file.parent)
    return facts


def digest_of(modules: list[str]) -> str:
    """Of `modules` and all that they import from beside them or from paperrun's methods. Comments do not count."""
    packages = {module.partition(".")[0] for module in modules} - {"paperrun"}
    # Beside an installed package lie all the libraries.
    roots = {root for package in packages if (root := _root_of(package)) and not root.name.endswith("-packages")}

    def is_followed(module: str) -> bool:
        package = module.partition(".")[0]
        if package == "paperrun":
            return module.startswith(_BUILTIN_METHODS)
        return package in packages or (bool(roots) and _root_of(package) in roots)

    digests: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in digests and is_followed(module) and (file := _file_of(module)):
            package = module if file.name == "__init__.py" else module.rpartition(".")[0]
            digests[module], imported = _read(file.read_bytes(), package)
            waiting += imported
    return value_digest(digests)[:16]


@functools.cache
def _read(source: bytes, package: str) -> tuple[str, list[str]]:
    tree = ast.parse(source)
    return value_digest(ast.unparse(tree)), list(_imported(tree, package))


def _imported(tree: ast.AST, package: str) -> Iterator[str]:
    """Every name that may be a module."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (module, *(f"{module}.{alias.name}" for alias in node.names))


def _root_of(package: str) -> Path | None:
    """The folder on the import path that holds a top-level package or module. Imports nothing."""
    if package in sys.stdlib_module_names or package == "__main__" or (spec := find_spec(package)) is None:
        return None
    location = next(iter(spec.submodule_search_locations or []), spec.origin)
    return Path(location).parent if location else None


def _file_of(module: str) -> Path | None:
    root = _root_of(module.partition(".")[0])
    stem = module.replace(".", "/")
    candidates = (root / f"{stem}.py", root / stem / "__init__.py") if root else ()
    return next((file for file in candidates if file.is_file()), None)
