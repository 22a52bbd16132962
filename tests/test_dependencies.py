"""No library is imported on the strength of another one's requirements."""

import ast
import re
import sys
import tomllib
from importlib import metadata

from tests.running import ROOT


def canonical(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imported_packages():
    for file in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


def test_every_import_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [names for extra, names in project["optional-dependencies"].items() if extra not in ("bench", "dev")]
    declared = {canonical(requirement) for names in (project["dependencies"], *extras) for requirement in names}
    providers = metadata.packages_distributions()
    libraries = set(imported_packages()) - sys.stdlib_module_names - {"paperrun"}
    assert {name for name in libraries if not declared & set(map(canonical, providers[name]))} == set()
