"""Brings the config of a stored run up to date as it is read. The files themselves are left as they are."""

from collections.abc import Mapping
from typing import Any

# {a class's path when runs first stored it: its path today}
MOVED_CLASSES = {
    **{
        f"paperrun.data.graphs.files.{name}": f"paperrun.data.graphs.sets.{name}"
        for name in ("AnyTuSet", "EdgesFolder", "SmilesFile", "TuFolder", "TuSet")
    },
    **{
        f"paperrun.data.series.files.{name}": f"paperrun.data.series.sets.{name}"
        for name in ("NamedSeries", "SeriesFile", "SeriesMix")
    },
}
_FIRST_PATHS = {today: first for first, today in MOVED_CLASSES.items()}


def first_path(target: str) -> str:
    """What stands for a class in digests, so that moving it renames no stored job."""
    return _FIRST_PATHS.get(target, target)


def migrated(config: Mapping[str, Any]) -> dict[str, Any]:
    return _with_moved_classes(config)


def _with_moved_classes(node: Any) -> Any:
    if isinstance(node, list):
        return [_with_moved_classes(child) for child in node]
    if not isinstance(node, Mapping):
        return node
    return {
        key: MOVED_CLASSES.get(str(child), child) if key == "_target_" else _with_moved_classes(child)
        for key, child in node.items()
    }
