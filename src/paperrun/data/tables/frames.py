"""A pandas DataFrame in place of a path. It is saved as Parquet in memory, so that it is read as that file would be."""

import io
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from paperrun.data.tables.values import as_text

# What a data module takes for a table.
TablePath: TypeAlias = str | pd.DataFrame | None
# Stands for the path in messages and results.
FRAME_NAME = "<DataFrame>"


def path_name(path: TablePath | Path) -> str | None:
    return FRAME_NAME if isinstance(path, pd.DataFrame) else None if path is None else str(path)


def index_names(frame: pd.DataFrame) -> list[str]:
    """What the levels of the index are called as columns."""
    return [f"__index_level_{level}__" if name is None else str(name) for level, name in enumerate(frame.index.names)]


def may_be_reset_index(name: str, numbers: pd.Series) -> bool:
    """Whether a column looks like what `reset_index` makes of an index without a name."""
    return name in ("index", "level_0") and numbers.is_unique and not (numbers % 1 != 0).any()


def time_index(path: TablePath) -> str | None:
    """The column that a DataFrame's index of times becomes."""
    if not isinstance(path, pd.DataFrame):
        return None
    levels = {name: path.index.get_level_values(level) for level, name in enumerate(index_names(path))}
    return next((name for name, level in levels.items() if isinstance(level, pd.DatetimeIndex | pd.PeriodIndex)), None)


def _stored(values: pd.Series) -> pa.Array:
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.start_time
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError):
        # Python objects of several types.
        return pa.array([as_text(cell) or "" for cell in values.astype(object).where(values.notna(), None)])


def as_parquet(frame: pd.DataFrame) -> bytes:
    """With the index in front, unless it was made from a column that is still there."""
    names = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in frame.columns]
    index = [(name, frame.index.get_level_values(at).to_series()) for at, name in enumerate(index_names(frame))]
    columns = [(name, values) for name, values in index if name not in names]
    columns += zip(names, (values for _, values in frame.items()), strict=True)
    table = pa.table([_stored(values) for _, values in columns], names=[name for name, _ in columns])
    pq.write_table(table, saved := io.BytesIO(), compression="none", use_dictionary=False)
    return saved.getvalue()
