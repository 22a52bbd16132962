"""Which validation metric tells a run's better settings from its worse ones."""

from collections.abc import Collection, Mapping
from typing import Any

_BETTER = "method.about.better."


def choosing_metric(flat_config: Mapping[str, Any], present: Collection[str]) -> tuple[str, str] | None:
    """(metric, "min" or "max"): a search's objective, the monitor, or else the method's first among `present`."""
    if asked := flat_config.get("sweep.objective") or flat_config.get("monitor"):
        candidates = [asked]
    else:
        candidates = [f"val/{key.removeprefix(_BETTER)}" for key in flat_config if key.startswith(_BETTER)]
    for metric in candidates:
        if metric in present and (direction := flat_config.get(_BETTER + metric.removeprefix("val/"))):
            return metric, direction
    return None
