"""A user's table as whole columns, for readers that hold all of it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.data.tables import Column, InputFile, Rows, stream_rows
from paperrun.data.tables.labels import plain_names


class Table:
    """All rows of some files, each of which can still say where it came from."""

    def __init__(self, files: Sequence[tuple[InputFile, int]], columns: list[Column]) -> None:
        self.chunks: list[tuple[Rows, int]] = [
            (rows, given)
            for given in sorted({given for _, given in files})
            for rows in stream_rows([file for file, split in files if split == given], columns)
        ]
        self.names = list(dict.fromkeys(name for rows, _ in self.chunks for name in rows.columns))

    def __getitem__(self, name: str) -> list[Any]:
        return [value for rows, _ in self.chunks for value in rows.columns.get(name, [None] * len(rows))]

    def identifiers(self, name: str) -> np.ndarray:
        return plain_names(self[name])

    def bad_value(self, row: int, column: str, problem: str) -> InputError:
        for rows, _ in self.chunks:
            if row < len(rows):
                return (
                    rows.bad_value(row, column, problem) if column in rows.columns else rows.error(row, column, problem)
                )
            row -= len(rows)
        raise IndexError(row)

    def refuse(self, is_bad: Any, column: str, problem: str) -> None:
        if np.any(is_bad):
            raise self.bad_value(int(np.argmax(is_bad)), column, problem)

    def floats(self, name: str) -> Tensor:
        values = np.array([np.nan if pd.isna(value) else value for value in self[name]], dtype=np.float64)
        self.refuse(np.abs(values) > np.finfo(np.float32).max, name, "is too large.")
        return torch.from_numpy(values).float()
