"""From a named data set or a user's files to `Records`: the way in for every kind of text."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paperrun.common.errors import InputError
from paperrun.common.files import file_digest
from paperrun.data.sourcing.sources import Source
from paperrun.data.splitting.holdout import TRAIN, Holdout, Splits
from paperrun.data.splitting.splits import SPLIT_NAMES, SPLITS, UNASSIGNED, SplitOptions, shuffle_keys, split_of_file
from paperrun.data.tables import Column, InputFile, ReadOptions, Rows, find_files, stream_rows
from paperrun.data.tables.frames import TablePath, path_name
from paperrun.data.text.records import Chunk, Columns, Records, cached_records
from paperrun.data.text.row_splits import RowKeys, named_splits, own_splits


@dataclass(frozen=True)
class Layout:
    """What one kind of data wants from a table."""

    columns: Sequence[Column]
    # Checks rows and gives them the kind's own columns. The first identifies a row when splitting.
    prepare: Callable[[Rows], Columns]
    # Everything else that `prepare` depends on, for the cache.
    settings: Any = None
    # Joins the lines of a plain text file into longer rows.
    gather_lines: Callable[[Iterator[Rows]], Iterator[Rows]] | None = None


@dataclass(frozen=True)
class Loaded:
    records: Records
    source: str
    subset: str | None = None


def load_named(
    source: Source, folder: str | None, layout: Layout, read: ReadOptions, split: SplitOptions, holdout: Holdout
) -> Loaded:
    located = source.locate(Path(folder) if folder else None)
    read = read.model_copy(update={"encoding": read.encoding or source.encoding})
    files = [
        (file, SPLITS.index(role))
        for role, paths in located.files.items()
        for path in paths
        for file in find_files(path, read)
    ]
    records = _load(
        files, replace(layout, gather_lines=None), split, partial(named_splits, options=split, holdout=holdout)
    )
    if located.is_download:
        return Loaded(records, str(source.hub or next(iter(source.parts.values())).url))
    return Loaded(records, str(located.folder), source.describe_subset(records.given_sizes))


def load_own(
    paths: dict[str, str | None], layout: Layout, read: ReadOptions, split: SplitOptions, holdout: Holdout
) -> Loaded:
    """`paths` maps splits to a file, glob or folder."""
    files = own_files(paths, read, has_splits=True, holdout=holdout)
    return Loaded(_load(files, layout, split, partial(own_splits, options=split, holdout=holdout)), str(paths["train"]))


def load_items(path: str, layout: Layout, read: ReadOptions) -> Loaded:
    """Every row is an item to predict, and is held as the test split."""
    return Loaded(_load([(file, UNASSIGNED) for file in find_files(path, read)], layout, None, None), path)


def load_typed(text: str, layout: Layout) -> Loaded:
    """One item, from the command line, as the layout's first column."""
    if not text.strip():
        raise InputError("data.prompt is empty.")
    chunk = _chunk(Rows("data.prompt", {layout.columns[0].name: [text]}, [1]), layout, {}, UNASSIGNED, 0)
    return Loaded(cached_records(["typed", chunk.columns], lambda _: [chunk], None), "data.prompt")


def own_files(
    paths: Mapping[str, TablePath], read: ReadOptions, *, has_splits: bool, holdout: Holdout
) -> list[tuple[InputFile, int]]:
    """Each file with the split that its option or its name states."""
    is_unchecked = holdout.repeats == "unchecked"

    def identity(file: InputFile) -> object:
        return file.name if is_unchecked else (file.path.resolve(), file.name.removeprefix(str(file.path)))

    train = paths["train"]
    main = str(path_name(train))
    held_out = [
        (file, SPLITS.index(role))
        for role, path in paths.items()
        if path is not None and path_name(path) and role != "train"
        for file in find_files(path, read)
    ]
    # A held-out file may lie in the training folder, or match its glob.
    taken = {identity(file) for file, _ in held_out}
    found = [
        file
        for file in find_files(train if isinstance(train, pd.DataFrame) else main, read)
        if identity(file) not in taken
    ]
    if not found:
        raise InputError("data.path has no files besides those of data.val_path and data.test_path.")
    base = Path(main).expanduser()
    names = [file.name.removeprefix(str(base)) if base.exists() else Path(file.name).name for file in found]
    stated = [split_of_file(name) for name in names]
    if not has_splits or len(set(stated)) == 1 or (is_unchecked and TRAIN not in stated):
        stated = [UNASSIGNED] * len(found)
    elif min(stated) > TRAIN:
        if not holdout.tests_whole:
            raise InputError(f"{main} has only validation and test files, which are never trained on. Add others.")
        stated = [UNASSIGNED] * len(found)
    elif TRAIN in stated and UNASSIGNED in stated and max(stated) > TRAIN:
        raise InputError(
            f"The files in {main} are named after splits, except {found[stated.index(UNASSIGNED)].name}. "
            "Rename or move it, or give data.path, data.val_path and data.test_path apart."
        )
    return [*zip(found, stated, strict=True), *held_out]


def split_columns(split: SplitOptions | None) -> dict[str, Column]:
    if split is None:
        return {}
    columns = {
        "split": Column(split.column or "split", "label", required=bool(split.column), option="data.split.column")
    }
    if split.group_column:
        columns["group"] = Column(split.group_column, "label", option="data.split.group_column")
    if split.time_column:
        columns["time"] = Column(split.time_column, "date", option="data.split.time_column")
    return columns


def _load(
    files: Sequence[tuple[InputFile, int]],
    layout: Layout,
    split: SplitOptions | None,
    assign: Callable[[RowKeys], Splits] | None,
) -> Records:
    extra = split_columns(split)

    def read(note: Callable[[str], None]) -> Iterator[Chunk]:
        blank = 0
        for given in sorted({given for _, given in files}):
            of_split = [file for file, stated in files if stated == given]
            stream = stream_rows(of_split, [*layout.columns, *extra.values()], note=note)
            for rows in layout.gather_lines(stream) if layout.gather_lines else stream:
                chunk = _chunk(rows, layout, extra, given, split.seed if split else 0)
                kept = np.array([bool(text.strip()) for text in next(iter(chunk.columns.values()))])
                blank += int((~kept).sum())
                columns = {
                    name: [value for value, keep in zip(values, kept, strict=True) if keep]
                    for name, values in chunk.columns.items()
                }
                are_passages = rows.is_plain_text and layout.gather_lines is not None
                yield Chunk(columns, chunk.given[kept], chunk.keys[kept], are_passages)
        if blank:
            note(f"Skipped {blank:,} rows without text")

    digests = {path: _digest(path) for path in {file.path for file, _ in files}}
    described = [(file.name, digests[file.path], given, file.options.model_dump()) for file, given in files]
    key = [described, [repr(column) for column in layout.columns], layout.settings, layout.gather_lines is not None]
    return cached_records([*key, split and split.model_dump(exclude={"val", "test"})], read, assign)


def _digest(path: Path) -> str:
    try:
        return file_digest(path)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def _chunk(rows: Rows, layout: Layout, extra: dict[str, Column], given: int, seed: int) -> Chunk:
    columns = layout.prepare(rows)
    keys = split_keys(rows, extra, next(iter(columns.values())), seed)
    return Chunk.of(columns, keys, stated_splits(rows, extra, given))


def split_keys(rows: Rows, extra: dict[str, Column], identities: Sequence[str], seed: int) -> NDArray[np.int64]:
    """What `assign_splits` orders the rows by. `extra` is from `split_columns`."""
    if "time" in extra:
        return rows.columns[extra["time"].name].astype("int64").to_numpy()
    return shuffle_keys(rows.columns[extra["group"].name] if "group" in extra else identities, seed)


def stated_splits(rows: Rows, extra: dict[str, Column], given: int) -> list[int]:
    """Each row's split: `given`, which is its file's, or else what the split column says."""
    if given != UNASSIGNED or "split" not in extra or extra["split"].name not in rows.columns:
        return [given] * len(rows)
    names = [name.lower() for name in rows.columns[extra["split"].name]]
    for row, name in enumerate(names):
        if name not in SPLIT_NAMES:
            raise rows.bad_value(
                row, extra["split"].name, "is not train, validation or test. Correct it, or rename the column."
            )
    return [SPLIT_NAMES[name] for name in names]
