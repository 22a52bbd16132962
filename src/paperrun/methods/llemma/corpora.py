"""The sources of a training mixture, each as shards of documents that are read only when they are needed."""

import hashlib
import logging
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from itertools import accumulate, compress, groupby
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from paperrun.common.errors import InputError, suggest
from paperrun.common.files import file_digest, value_digest
from paperrun.data.sourcing.cache import processed
from paperrun.data.sourcing.sources import Source
from paperrun.data.splitting.holdout import TRAIN, content_keys
from paperrun.data.splitting.splits import split_of_file
from paperrun.data.tables import Column, InputFile, ReadOptions, find_files, stream_rows
from paperrun.data.tables.encodings import read_lines
from paperrun.data.tables.files import FORMATS
from paperrun.data.text.pydoc import paragraphs
from paperrun.methods.llemma.benchmarks import word_problems
from paperrun.methods.llemma.hub_corpus import HubCorpus
from paperrun.options import NonNegative, Options

log = logging.getLogger(__name__)

# Such a file is one document.
_WHOLE_FILES = (".txt", ".tex", ".md", ".py", ".lean", ".raw")
# Here a name such as test_rings.py or dev/notes.md says nothing of splits.
_SOURCE_FILES = (".tex", ".md", ".py", ".lean")
_SHARD_BYTES = 2**25
_ONE_HELD_OUT_IN = 20


class CorpusOptions(Options):
    """Give one of `path`, `named`, `builtin` and `hub`."""

    # Its share of the tokens, relative to the others. 0 leaves it out.
    weight: NonNegative
    path: str | None = None
    val_path: str | None = None
    # A key of data.source.
    named: str | None = None
    builtin: Literal["sympy", "pydoc", "word_problems"] | None = None
    # owner/name/folder of a Hub data set, with the folders train and validation in it.
    hub: Annotated[str, Field(pattern=r"^[\w.-]+/[\w.-]+/.+")] | None = None
    # A document is these columns, one to a line.
    columns: Annotated[tuple[str, ...], Field(min_length=1)] = ("text",)
    # Whether the rows are the lines of running text.
    lines: bool = False

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if sum(origin is not None for origin in (self.path, self.named, self.builtin, self.hub)) != 1:
            raise ValueError("give one of path, named, builtin and hub")
        return self


def _is_held_out(document: str) -> bool:
    return zlib.crc32(document.encode(errors="replace")) % _ONE_HELD_OUT_IN == 0


@dataclass(frozen=True)
class Shard:
    # Stands for the content, in cache keys and the fingerprint.
    key: Any
    documents: Callable[[], Iterator[str]]
    # Each document's columns, if it is read from files.
    cells: Callable[[], Iterator[Sequence[str]]] | None = None

    def part(self, *, held_out: bool) -> "Shard":
        def cells() -> Iterator[Sequence[str]]:
            return (row for row in self._rows() if _is_held_out("\n".join(row)) == held_out)

        return Shard.of([self.key, held_out], cells)

    def only(self, is_kept: NDArray[np.bool_]) -> "Shard":
        if is_kept.all():
            return self
        key = [self.key, hashlib.sha256(is_kept.tobytes()).hexdigest()]
        return Shard.of(key, lambda: compress(self._rows(), is_kept))

    @classmethod
    def of(cls, key: Any, cells: Callable[[], Iterator[Sequence[str]]]) -> "Shard":
        return cls(key, lambda: map("\n".join, cells()), cells)

    def _rows(self) -> Iterator[Sequence[str]]:
        return self.cells() if self.cells else zip(self.documents())

    def content(self) -> NDArray[np.int64]:
        """(documents, 2): the content keys of each document, and of its first column, which may be a problem."""

        def make(folder: Path) -> None:
            texts = (text.strip() for row in self._rows() for text in ("\n".join(row), row[0]))
            np.save(folder / "keys.npy", content_keys(texts).reshape(-1, 2))

        return np.load(processed("documents", self.key, make) / "keys.npy")


@dataclass
class Corpus:
    weight: float
    # As they are given, for the overlap check.
    shards: list[Shard]
    training: list[Shard]
    # Perplexity is of the first.
    held_out: list[Shard]

    @classmethod
    def of(cls, weight: float, shards: list[Shard], held_out: Sequence[Shard] = ()) -> "Corpus":
        """Without held-out files, a twentieth of the first shard's documents is held out."""
        if held_out:
            return cls(weight, shards, list(shards), list(held_out))
        return cls(weight, shards, [shards[0].part(held_out=False), *shards[1:]], [shards[0].part(held_out=True)])

    @property
    def validation(self) -> Shard:
        return self.held_out[0]


def _cells(files: Sequence[InputFile], options: CorpusOptions) -> Iterator[Sequence[str]]:
    for file in files:
        if file.suffix in _WHOLE_FILES and not file.options.format:
            text = "".join(read_lines(file))
            yield from zip(re.split(r"(?m)^(?=\\section\{)", text) if file.suffix == ".tex" else [text])
            continue
        for rows in stream_rows([file], [Column(name) for name in options.columns], note=log.debug):
            cells = zip(*(rows.columns[name] for name in options.columns), strict=True)
            yield from [["\n".join("\n".join(row).removesuffix("\n") for row in cells)]] if options.lines else cells


def _files(paths: Sequence[str | Path], read: ReadOptions) -> list[InputFile]:
    return [file for path in dict.fromkeys(paths) for file in find_files(path, read, (*FORMATS, *_WHOLE_FILES))]


def _file_shards(files: Sequence[InputFile], options: CorpusOptions, read: ReadOptions) -> list[Shard]:
    digests = {path: file_digest(path) for path in {file.path for file in files}}
    # Small files share a shard, as each shard's last tokens fall short of a sequence and are dropped.
    starts = (total // _SHARD_BYTES for total in accumulate((file.stored_bytes for file in files), initial=0))
    groups = [list(group) for _, group in groupby(files, lambda _: next(starts))]
    settings = [options.columns, options.lines, read.model_dump()]
    keys = (
        value_digest([[(digests[file.path], file.name.removeprefix(str(file.path))) for file in group], settings])
        for group in groups
    )
    return [Shard.of(key, partial(_cells, group, options)) for key, group in zip(keys, groups, strict=True)]


def _is_named_held_out(file: InputFile, path: str) -> bool:
    base = Path(path).expanduser()
    name = file.name.removeprefix(str(base)) if base.exists() else Path(file.name).name
    return file.suffix not in _SOURCE_FILES and split_of_file(name) > TRAIN


def _hub_shards(split: str, options: CorpusOptions, read: ReadOptions) -> list[Shard]:
    remote = HubCorpus(str(options.hub))
    if local := remote.local_copy(split):
        return _file_shards(_files([local], read), options, read)

    def documents(file: str) -> Iterator[str]:
        return map("\n".join, _cells(find_files(remote.download(file), read), options))

    return [
        Shard([options.hub, remote.listing["commit"], file, options.columns], partial(documents, file))
        for file in remote.files(split)
    ]


def _builtin(name: str, documents: int) -> Shard:
    if name == "sympy":
        root = Path(str(getattr(find_spec("sympy"), "origin", ""))).parent
        files = sorted(
            (path for path in root.rglob("*.py") if "tests" not in path.parts[-2:]),
            key=lambda path: zlib.crc32(path.name.encode() + path.parent.name.encode()),
        )
        return Shard(
            [name, version("sympy"), documents], lambda: (path.read_text("utf-8") for path in files[: documents // 20])
        )
    if name == "pydoc":
        texts = list(paragraphs())[:documents]
    else:
        texts = [f"Q: {problem.text}\nA: {problem.solution}\n\n" for problem in word_problems("train", documents)]
    return Shard(value_digest(texts), lambda: iter(texts))


def open_corpus(
    options: CorpusOptions,
    sources: dict[str, Source],
    read: ReadOptions,
    builtin_documents: int,
    *,
    heeds_names: bool = True,
) -> Corpus:
    """With `heeds_names`, files such as test.jsonl beside the others in `options.path` are held out."""
    if options.builtin:
        return Corpus.of(options.weight, [_builtin(options.builtin, builtin_documents)])
    if options.hub:
        return Corpus.of(options.weight, _hub_shards("train", options, read), _hub_shards("validation", options, read))
    if options.named:
        if options.named not in sources:
            raise InputError(f"data.source has no {options.named!r}. {suggest(options.named, sources)}")
        located = sources[options.named].locate().files
        train, held_out = (
            _files([path for role in located if role.startswith(start) for path in located[role]], read)
            for start in ("train", "val")
        )
    else:
        path = str(options.path)
        train, held_out = _files([path], read), _files([options.val_path] if options.val_path else [], read)
        others = [file for file in train if not _is_named_held_out(file, path)]
        if heeds_names and others:
            # After those of val_path, in shards of their own, so that perplexity is of the file that was named.
            beside = _file_shards([file for file in train if _is_named_held_out(file, path)], options, read)
            shards = _file_shards(others, options, read)
            return Corpus.of(options.weight, shards, [*_file_shards(held_out, options, read), *beside])
    return Corpus.of(options.weight, _file_shards(train, options, read), _file_shards(held_out, options, read))
