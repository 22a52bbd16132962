"""The results of the built-in studies, as `docs/results/<paper>/<study>.json` has them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from paperrun.store.formats import read_json


def results_folder() -> Path:
    """A wheel carries it inside the package."""
    package = Path(__file__).resolve().parents[1]
    return package / "results" if (package / "results").is_dir() else package.parents[1] / "docs" / "results"


def stored_results(folder: Path, paper: str = "*") -> dict[str, dict[str, Any]]:
    """{experiment: its results}"""
    return {f"{file.parent.name}/{file.stem}": read_json(file) for file in sorted(folder.glob(f"{paper}/*.json"))}


def judged_cells(results: dict[str, Any]) -> list[dict[str, Any]]:
    return [cell for cell in results.get("cells", []) if cell["verdict"] != "not_run"]


def statement_text(row: Mapping[str, Any]) -> str:
    """From a statement in claim.json, or in a study's config, where `ours` may be an unresolved interpolation."""
    return str(row["text"]) + (" (Ours, not the paper's.)" if row.get("ours") is True else "")
