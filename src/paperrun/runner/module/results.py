"""What a method is given to score, and what it gives back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from paperrun.spreadsheets import write_csv

# items[set][column]: a tensor or list with one entry per item, in the set's order.
Items = dict[str, dict[str, Any]]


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


@dataclass
class Outputs:
    """Where a method leaves what it made. The folders appear in the run directory once they are whole."""

    artifacts: Path
    figures: Path
    # {name: rows}: small tables that the experiment tracker may upload.
    tables: dict[str, list[dict[str, Any]]] = field(default_factory=dict)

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
