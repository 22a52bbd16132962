"""A table of text, as a model reads it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from paperrun.data.tables.columns import distinct_names


@dataclass(frozen=True)
class Table:
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    caption: str = ""
    # What group_by attaches: a column's name, and its (value, count) pairs.
    groups: tuple[str, tuple[tuple[str, int], ...]] | None = None

    @classmethod
    def of(cls, grid: Sequence[Sequence[str]], caption: str = "") -> "Table":
        """The first row is the header. Names become distinct, cells one line each, and short rows are filled up."""
        size = max(map(len, grid))
        header, *rows = ([" ".join(cell.split()) for cell in row] + [""] * (size - len(row)) for row in grid)
        return cls(tuple(distinct_names(header)), tuple(map(tuple, rows)), " ".join(caption.split()))

    def column(self, position: int) -> list[str]:
        return [row[position] for row in self.rows]

    def head(self, count: int) -> "Table":
        return replace(self, rows=self.rows[:count], groups=self.groups and (self.groups[0], self.groups[1][:count]))

    def as_text(self) -> str:
        lines = [f"table caption : {self.caption}"] if self.caption else []
        lines.append(f"col : {_joined(self.header)}")
        lines += [f"row {number} : {_joined(row)}" for number, row in enumerate(self.rows, 1)]
        if self.groups:
            lines.append(f"groups : {_joined([self.groups[0], 'count'])}")
            lines += [
                f"group {n} : {_joined([value, str(count)])}" for n, (value, count) in enumerate(self.groups[1], 1)
            ]
        return "\n".join(lines)

    def as_json(self) -> str:
        columns = {name: self.column(position) for position, name in enumerate(self.header)}
        caption = {"caption": self.caption} if self.caption else {}
        return json.dumps(caption | {"columns": columns}, ensure_ascii=False)


def _joined(cells: Sequence[str]) -> str:
    return " | ".join(cell.replace("|", "/") for cell in cells)
