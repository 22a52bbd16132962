"""metrics.csv: one row per logged step, one column per metric."""

import csv
import io
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from paperrun.common.errors import InputError
from paperrun.common.files import write_text, writing_to

Row = dict[str, float]


def read_curves(path: Path) -> list[Row]:
    """The rows, without their empty cells and without a last line that a kill cut short."""
    if not path.exists():
        return []
    try:
        text = path.read_text(encoding="utf-8")
        rows = csv.DictReader(io.StringIO(text[: text.rfind("\n") + 1]))
        return [{name: float(cell) for name, cell in row.items() if cell} | {"step": int(row["step"])} for row in rows]
    except (ValueError, TypeError, KeyError, csv.Error) as error:
        raise InputError(f"{path} is damaged ({error}). Repair or delete it.") from error


class CurveWriter:
    """Appends rows. Rows after `from_step`, which a resumed run will compute again, are dropped first."""

    def __init__(self, path: Path, from_step: int) -> None:
        self.path = path
        self.columns = ["step"]
        self._rewrite([row for row in read_curves(path) if from_step > 0 and row["step"] <= from_step])

    def append(self, step: int, metrics: Mapping[str, float]) -> None:
        row = {"step": step, **metrics}
        if not row.keys() <= set(self.columns):
            self._rewrite([*read_curves(self.path), row])
            return
        with writing_to(self.path), self.path.open("a", encoding="utf-8") as file:
            file.write(self._render([row]))

    def sync(self) -> None:
        """Reach the disk before a checkpoint does, so that a power cut leaves no gap."""
        with writing_to(self.path), self.path.open("a") as file:
            os.fsync(file.fileno())

    def _rewrite(self, rows: list[Row]) -> None:
        self.columns = ["step", *sorted({name for row in rows for name in row} - {"step"})]
        write_text(self.path, self._render([{name: name for name in self.columns}, *rows]))

    def _render(self, rows: Iterable[Mapping[str, object]]) -> str:
        buffer = io.StringIO()
        csv.DictWriter(buffer, self.columns, lineterminator="\n").writerows(rows)
        return buffer.getvalue()
