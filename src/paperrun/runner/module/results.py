"""What a method is given to score, and what it gives back."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from paperrun.spreadsheets import write_csv

# items[set][column]: a tensor or list with one entry per item, in the set's order.
Items = dict[str, dict[str, Any]]
# {"model" or "adapter": what writes it, given the folder of artifacts}
Exports = dict[str, Callable[[Path], None]]


@dataclass(frozen=True)
class Trivial:
    """What the field's trivial answer scores on the same test items, by one of the method's own metrics."""

    # As it reads in a sentence, such as "the majority class".
    name: str
    metric: str
    value: float
    better: Literal["min", "max"]

    @classmethod
    def majority_accuracy(cls, labels: ArrayLike, taught: ArrayLike, metric: str = "accuracy") -> Self:
        """Of the commonest class in `taught`, the training labels. A file tested whole has none, and takes its own."""
        has_taught = len(np.asarray(taught)) > 0
        classes, counts = np.unique(np.asarray(taught if has_taught else labels), return_counts=True)
        share = float(np.mean(np.asarray(labels) == classes[counts.argmax()]))
        return cls("the majority class" if has_taught else "the test's own majority class", metric, share, "max")

    @classmethod
    def majority_macro_f1(cls, labels: ArrayLike, taught: ArrayLike) -> Self:
        """With a share p of the test, that class has an F1 of 2p / (1 + p), and every other 0."""
        majority = cls.majority_accuracy(labels, taught)
        f1 = 2 * majority.value / (1 + majority.value)
        return cls(majority.name, "macro_f1", f1 / len(np.unique(np.asarray(labels))), "max")

    def against(self, score: float) -> dict[str, Any]:
        """For the result. A score that is not finite has lost."""
        outcome = "won" if (score < self.value if self.better == "min" else score > self.value) else "lost"
        if math.isclose(score, self.value, rel_tol=1e-6, abs_tol=1e-12):
            outcome = "tied"
        return {"name": self.name, "metric": f"test/{self.metric}", "value": float(self.value), "outcome": outcome}


@dataclass
class Scores:
    """Names carry no `val/` or `test/` prefix, which is added for them."""

    metrics: dict[str, float] = field(default_factory=dict)
    # Metrics that are a mean over items. The mean is reported, and the items are kept for paired intervals.
    per_item: dict[str, Sequence[float]] = field(default_factory=dict)
    # What a reader must know to compare the numbers, such as the model behind a learned metric.
    notes: dict[str, Any] = field(default_factory=dict)
    # Sentences that go wherever the numbers are shown, such as that the method read the labels.
    caveats: list[str] = field(default_factory=list)
    # {metric that these items cannot give: why, as a sentence}
    left_out: dict[str, str] = field(default_factory=dict)
    trivial: Trivial | None = None


@dataclass
class Outputs:
    """Where a method leaves what it made. The folders appear in the run directory once they are whole."""

    artifacts: Path
    figures: Path
    # {name: rows}: small tables that the experiment tracker may upload.
    tables: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    # Filled in by the runner: the export's files, relative to `artifacts`.
    exported: list[Path] = field(default_factory=list)

    def write_table(self, name: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """artifacts/`name`.csv, in which text stays text when a spreadsheet opens it."""
        write_csv(self.artifacts / f"{name}.csv", header, rows)

    def write_columns(self, name: str, columns: Mapping[str, Iterable[Any]]) -> None:
        self.write_table(name, list(columns), zip(*columns.values(), strict=True))

    def write_records(self, name: str, records: Sequence[dict[str, Any]], *, tracked: int = 0) -> None:
        """The first record's keys are the header. The first `tracked` records also go to the tracker."""
        header = list(records[0])
        self.write_table(name, header, ([record[column] for column in header] for record in records))
        if tracked:
            self.tables[name] = list(records[:tracked])
