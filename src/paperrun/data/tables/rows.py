"""Rows on their way from a file to a reader, which can always say where one came from."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from paperrun.common.errors import InputError


@dataclass
class Rows:
    file: str
    # By the names that were asked for, whatever the file calls them.
    columns: dict[str, Any]
    # Each row's line, or its number in a format that has no lines.
    positions: Any
    unit: str = "line"
    is_plain_text: bool = False
    # Of the dates that were turned into UTC: {column: its zone's name, or each row's offset in minutes}.
    zones: dict[str, str | np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.positions)

    def error(self, row: int, column: str, problem: str) -> InputError:
        return InputError(f"{self.file}, {self.unit} {self.positions[row]}, column {column!r}: {problem}")

    def bad_value(self, row: int, column: str, problem: str) -> InputError:
        cell = self.columns[column][row]
        return self.error(row, column, f"{'' if cell is None else str(cell)[:60]!r} {problem}")

    def refuse(self, is_bad: np.ndarray, column: str, problem: str) -> None:
        if is_bad.any():
            raise self.bad_value(int(is_bad.argmax()), column, problem)
