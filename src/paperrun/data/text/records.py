"""Rows of text, cached on disk, so that no corpus has to fit in memory."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from paperrun.common.files import value_digest
from paperrun.data.sourcing.cache import processed
from paperrun.data.splitting.holdout import TEST, Splits, content_keys
from paperrun.data.splitting.splits import SPLITS, UNASSIGNED
from paperrun.data.text.row_splits import SHORTEST_COMPARED_LINE, RowKeys

log = logging.getLogger(__name__)

Columns = dict[str, list[str]]
# Raise it whenever the same files would be read into other rows.
_READER_VERSION = 3


@dataclass
class Chunk:
    # The first is what the model reads, by which rows are told apart.
    columns: Columns
    # Per row: an index into SPLITS, or UNASSIGNED.
    given: NDArray[np.int8]
    # Per row: what `assign_splits` orders by.
    keys: NDArray[np.int64]
    # Whether the rows are lines of plain text, joined.
    are_passages: bool = False

    @classmethod
    def of(cls, columns: Columns, keys: NDArray[np.int64], given: int | Sequence[int] = UNASSIGNED) -> "Chunk":
        return cls(columns, np.broadcast_to(np.asarray(given, dtype=np.int8), keys.shape), keys)


class Records:
    """The cache holds all rows in one file, and each run picks its own splits out of them."""

    def __init__(self, folder: Path, given: Splits, splits: Splits) -> None:
        self._file = folder / "rows.arrow"
        self._splits = splits
        self.sizes = _sizes(splits)
        # Rows per split as the files gave them, before any was cut from another.
        self.given_sizes = _sizes(np.maximum(given, 0))
        key = [folder.name, hashlib.sha256(splits.tobytes()).hexdigest()]
        self.fingerprint = (processed("fingerprint", key, self._write_digest) / "digest").read_text()

    def _write_digest(self, folder: Path) -> None:
        """Of each split's rows. It does not depend on how they were chunked."""
        digests = {split: hashlib.sha256() for split in SPLITS}
        for split, digest in digests.items():
            for chunk in self.chunks(split):
                digest.update("".join("\x1f".join(row) + "\x1e" for row in zip(*chunk.values(), strict=True)).encode())
        whole = value_digest({split: digest.hexdigest() for split, digest in digests.items()})
        (folder / "digest").write_text(whole[:16])

    def chunks(self, split: str) -> Iterator[Columns]:
        if not self.sizes[split]:
            return
        done = 0
        # Read, not mapped: mapped pages count towards a job's memory limit once they are touched.
        with pa.OSFile(str(self._file)) as file:
            for batch in pa.ipc.open_stream(file):
                part = batch.filter(self._splits[done : done + len(batch)] == SPLITS.index(split))
                done += len(batch)
                if len(part):
                    yield part.to_pydict()

    def read(self, split: str) -> Columns:
        whole: Columns = {}
        for chunk in self.chunks(split):
            for name, values in chunk.items():
                whole.setdefault(name, []).extend(values)
        return whole


def _sizes(splits: Splits) -> dict[str, int]:
    return {split: int((splits == index).sum()) for index, split in enumerate(SPLITS)}


def cached_records(
    key: Any, read: Callable[[Callable[[str], None]], Iterable[Chunk]], split: Callable[[RowKeys], Splits] | None
) -> Records:
    """`read(note)` yields the rows, and is called only if `key` is new. With no way to `split`, all are `test`."""

    def make(folder: Path) -> None:
        notes: list[str] = []
        np.savez(folder / "keys.npz", **vars(_write_rows(read(notes.append), folder / "rows.arrow")))
        (folder / "notes.json").write_text(json.dumps(notes), encoding="utf-8")

    folder = processed("rows", [_READER_VERSION, key], make)
    for note in json.loads((folder / "notes.json").read_text(encoding="utf-8")):
        log.info("%s", note)
    with np.load(folder / "keys.npz") as arrays:
        rows = RowKeys(**arrays)
    return Records(folder, rows.given, split(rows) if split else np.full_like(rows.given, TEST))


def _write_rows(chunks: Iterable[Chunk], path: Path) -> RowKeys:
    nothing = np.empty(0, np.int64)
    pieces = [(nothing.astype(np.int8), nothing, nothing, nothing, nothing)]
    writer = None
    done = 0
    with path.open("wb") as file, ExitStack() as stack:
        for chunk in chunks:
            batch = pa.record_batch(
                {name: pa.array(values, pa.large_string()) for name, values in chunk.columns.items()}
            )
            writer = writer or stack.enter_context(pa.ipc.new_stream(file, batch.schema))
            writer.write_batch(batch)
            texts = next(iter(chunk.columns.values()))
            lines = [
                (row, line)
                for row, text in enumerate(texts if chunk.are_passages else (), done)
                for line in map(str.strip, text.split("\n"))
                if len(line) >= SHORTEST_COMPARED_LINE
            ]
            line_keys = content_keys(line for _, line in lines)
            line_rows = np.array([row for row, _ in lines], np.int64)
            pieces.append((chunk.given, chunk.keys, content_keys(map(str.strip, texts)), line_keys, line_rows))
            done += len(texts)
    return RowKeys(*map(np.concatenate, zip(*pieces, strict=True)))
