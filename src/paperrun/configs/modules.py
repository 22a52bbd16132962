"""Which method stands for each Lightning module, where a check need not run the same code twice."""

from collections.abc import Mapping
from typing import Any

from paperrun.configs.catalog import Catalog


def method_sections(catalog: Catalog) -> dict[str, dict[str, Any]]:
    return {name: catalog.read("method", name)["method"] for name in catalog.names("method")}


def one_for_each_module(methods: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """A paper's own method, rather than a baseline that shares its module."""
    papers_last = sorted(methods, key=lambda name: "baseline_of" not in methods[name]["about"])
    return sorted({methods[name]["_target_"]: name for name in papers_last}.values())
