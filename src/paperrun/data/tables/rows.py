"""Rows on their way from a file to a reader, which can always say where one came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from paperrun.common.errors import InputError


@dataclass
class Rows:
    file: str
    # By the names that were asked for, whatever the file calls them.
    columns: dict[str, Any]
    positions: Sequence[int]
    unit: str = "line"
    is_plain_text: bool = False

    def __len__(self) -> int:
        return len(self.positions)

    def error(self, row: int, column: str, problem: str) -> InputError:
        return InputError(f"{self.file}, {self.unit} {self.positions[row]}, column {column!r}: {problem}")

    def bad_value(self, row: int, column: str, problem: str) -> InputError:
        return self.error(row, column, f"{str(self.columns[column][row])[:60]!r} {problem}")
