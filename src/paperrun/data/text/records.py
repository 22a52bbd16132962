"""Rows of text, split and cached on disk, so that no corpus has to fit in memory."""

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
from paperrun.data.splits import SPLITS, UNASSIGNED, SplitOptions, assign_splits

log = logging.getLogger(__name__)

Columns = dict[str, list[str]]
# Raise it whenever the same files would be read into other rows.
_READER_VERSION = 1


@dataclass
class Chunk:
    columns: Columns
    # Per row: an index into SPLITS, or UNASSIGNED.
    given: NDArray[np.int8]
    # Per row: what `assign_splits` orders by.
    keys: NDArray[np.int64]

    @classmethod
    def of(cls, columns: Columns, keys: NDArray[np.int64], given: int | Sequence[int] = UNASSIGNED) -> "Chunk":
        return cls(columns, np.broadcast_to(np.asarray(given, dtype=np.int8), keys.shape), keys)


class Records:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        about = json.loads((folder / "about.json").read_text(encoding="utf-8"))
        self.fingerprint: str = about["fingerprint"]
        self.sizes: dict[str, int] = about["sizes"]
        # Rows per split as the files gave them, before any was cut from another.
        self.given_sizes: dict[str, int] = about["given_sizes"]
        self.notes: list[str] = about["notes"]

    def chunks(self, split: str) -> Iterator[Columns]:
        if self.sizes[split]:
            for batch in _batches(self.folder / f"{split}.arrow"):
                yield batch.to_pydict()

    def read(self, split: str) -> Columns:
        whole: Columns = {}
        for chunk in self.chunks(split):
            for name, values in chunk.items():
                whole.setdefault(name, []).extend(values)
        return whole


def _batches(path: Path) -> Iterator[pa.RecordBatch]:
    # Read, not mapped: mapped pages count towards a job's memory limit once they are touched.
    with pa.OSFile(str(path)) as file:
        yield from pa.ipc.open_stream(file)


def cached_records(
    key: Any, read: Callable[[Callable[[str], None]], Iterable[Chunk]], options: SplitOptions | None, what: str = "rows"
) -> Records:
    """`read(note)` yields the rows, and is called only if `key` is new. With no `options`, all are `test`."""

    def make(folder: Path) -> None:
        notes: list[str] = []
        given, keys = _write_all(read(notes.append), folder / "all.arrow")
        splits = np.full_like(given, 2) if options is None else assign_splits(given, keys, options, what)
        about = {
            "fingerprint": _write_splits(folder, splits),
            "sizes": dict(zip(SPLITS, np.bincount(splits, minlength=3).tolist(), strict=True)),
            "given_sizes": dict(zip(SPLITS, np.bincount(np.maximum(given, 0), minlength=3).tolist(), strict=True)),
            "notes": notes,
        }
        (folder / "all.arrow").unlink()
        (folder / "about.json").write_text(json.dumps(about), encoding="utf-8")

    records = Records(processed("rows", [_READER_VERSION, key, options and options.model_dump()], make))
    for note in records.notes:
        log.info("%s", note)
    return records


def _write_all(chunks: Iterable[Chunk], path: Path) -> tuple[NDArray[np.int8], NDArray[np.int64]]:
    given = [np.empty(0, np.int8)]
    keys = [np.empty(0, np.int64)]
    writer = None
    with path.open("wb") as file, ExitStack() as stack:
        for chunk in chunks:
            batch = pa.record_batch(
                {name: pa.array(values, pa.large_string()) for name, values in chunk.columns.items()}
            )
            writer = writer or stack.enter_context(pa.ipc.new_stream(file, batch.schema))
            writer.write_batch(batch)
            given.append(chunk.given)
            keys.append(chunk.keys)
    return np.concatenate(given), np.concatenate(keys)


def _write_splits(folder: Path, splits: NDArray[np.int8]) -> str:
    """Returns a digest of each split's rows, which does not depend on how they were chunked."""
    digests = {split: hashlib.sha256() for split in SPLITS}
    writers = {}
    done = 0
    with ExitStack() as stack:
        for batch in _batches(folder / "all.arrow") if len(splits) else ():
            for index, split in enumerate(SPLITS):
                part = batch.filter(splits[done : done + len(batch)] == index)
                if not len(part):
                    continue
                if split not in writers:
                    file = stack.enter_context((folder / f"{split}.arrow").open("wb"))
                    writers[split] = stack.enter_context(pa.ipc.new_stream(file, batch.schema))
                writers[split].write_batch(part)
                rows = zip(*part.to_pydict().values(), strict=True)
                digests[split].update("".join("\x1f".join(row) + "\x1e" for row in rows).encode())
            done += len(batch)
    return value_digest({split: digest.hexdigest() for split, digest in digests.items()})[:16]
