"""The tables and figures that a run leaves."""

from collections.abc import Sequence
from typing import Any

from paperrun.methods.ca2fl import figures
from paperrun.methods.ca2fl.history import History
from paperrun.runner.base import Outputs


def write_predictions(items: dict[str, Any], classes: Sequence[str], outputs: Outputs) -> None:
    """Those of the last model."""
    columns = {
        "item": items["item"],
        "predicted": [classes[label] for label in items["predicted"][:, -1].tolist()],
        "probability": items["probability"].tolist(),
    }
    if "label" in items:
        columns["label"] = [classes[label] for label in items["label"].tolist()]
    outputs.write_columns("predictions", columns)


def write_history(history: History, classes: Sequence[str], title: str, outputs: Outputs) -> None:
    clients = [
        [name, sum(counts), updates, busy / updates if updates else "", *counts]
        for name, counts, updates, busy in zip(
            history.names, history.class_counts, history.updates, history.busy_time, strict=True
        )
    ]
    header = ["client", "rows", "updates", "mean_duration", *(f"rows of {name}" for name in classes)]
    outputs.write_table("clients", header, clients)
    figures.partition(outputs.figures / "partition.png", history.class_counts, classes)
    figures.staleness(outputs.figures / "staleness.png", history.staleness)
    if history.curve:
        outputs.write_records("progress", history.curve, tracked=len(history.curve))
        figures.accuracy_against_time(outputs.figures / "accuracy_against_time.png", {title: history.curve})
