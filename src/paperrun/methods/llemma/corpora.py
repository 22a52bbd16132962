"""The sources of a training mixture, each as shards of documents that are read only when they are needed."""

import logging
import os
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from itertools import accumulate, groupby
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from paperrun.common.errors import InputError, first_line, suggest
from paperrun.common.files import file_digest, value_digest
from paperrun.data.sourcing.pretrained import HUB_TIMEOUT_SECONDS
from paperrun.data.sourcing.sources import Source
from paperrun.data.tables import Column, InputFile, ReadOptions, find_files, stream_rows
from paperrun.data.tables.encodings import detect_encoding, read_lines
from paperrun.data.tables.files import FORMATS
from paperrun.data.text.pydoc import paragraphs
from paperrun.methods.llemma.benchmarks import word_problems
from paperrun.options import NonNegative, Options

log = logging.getLogger(__name__)

# Such a file is one document.
_WHOLE_FILES = (".txt", ".tex", ".md", ".py", ".lean", ".raw")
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


@dataclass(frozen=True)
class Shard:
    # Stands for the content, in cache keys and the fingerprint.
    key: Any
    documents: Callable[[], Iterator[str]]

    def part(self, *, held_out: bool) -> "Shard":
        def documents() -> Iterator[str]:
            for text in self.documents():
                if (zlib.crc32(text.encode(errors="replace")) % _ONE_HELD_OUT_IN == 0) == held_out:
                    yield text

        return Shard([self.key, held_out], documents)


@dataclass(frozen=True)
class Corpus:
    weight: float
    shards: list[Shard]
    given_validation: Shard | None = None

    @property
    def training(self) -> list[Shard]:
        return self.shards if self.given_validation else [self.shards[0].part(held_out=False), *self.shards[1:]]

    @property
    def validation(self) -> Shard:
        """Without validation files, a twentieth of the first shard's documents."""
        return self.given_validation or self.shards[0].part(held_out=True)


def _documents(files: Sequence[InputFile], options: CorpusOptions) -> Iterator[str]:
    for file in files:
        if file.suffix in _WHOLE_FILES and not file.options.format:
            text = "".join(read_lines(file, detect_encoding(file)))
            yield from re.split(r"(?m)^(?=\\section\{)", text) if file.suffix == ".tex" else [text]
            continue
        for rows in stream_rows([file], [Column(name) for name in options.columns], note=log.debug):
            texts = map("\n".join, zip(*(rows.columns[name] for name in options.columns), strict=True))
            yield from ["\n".join(text.removesuffix("\n") for text in texts)] if options.lines else texts


def _file_shards(paths: Sequence[str | Path], options: CorpusOptions, read: ReadOptions) -> list[Shard]:
    files = [file for path in dict.fromkeys(paths) for file in find_files(path, read, (*FORMATS, *_WHOLE_FILES))]
    digests = {path: file_digest(path) for path in {file.path for file in files}}
    # Small files share a shard, as each shard's last tokens fall short of a sequence and are dropped.
    starts = (total // _SHARD_BYTES for total in accumulate((file.stored_bytes for file in files), initial=0))
    groups = [list(group) for _, group in groupby(files, lambda _: next(starts))]
    settings = [options.columns, options.lines, read.model_dump()]
    keys = (
        value_digest([[(digests[file.path], file.name.removeprefix(str(file.path))) for file in group], settings])
        for group in groups
    )
    return [Shard(key, partial(_documents, group, options)) for key, group in zip(keys, groups, strict=True)]


def _hub_shards(split: str, options: CorpusOptions, read: ReadOptions) -> list[Shard]:
    from huggingface_hub import HfApi, hf_hub_download

    owner, name, folder = str(options.hub).split("/", 2)
    for root in filter(None, os.environ.get("PAPERRUN_DATA", "").split(os.pathsep)):
        if (local := Path(root, name, folder, split).expanduser()).is_dir():
            return _file_shards([local], options, read)

    def from_hub(call: Callable[..., Any], *arguments: str, **settings: Any) -> Any:
        try:
            return call(f"{owner}/{name}", *arguments, **settings)
        except Exception as error:
            raise InputError(
                f"{options.hub} is not in PAPERRUN_DATA and cannot be downloaded: {first_line(error)}\n"
                f"Put its files into DIR/{name}/{folder}/train/ and validation/, and set PAPERRUN_DATA=DIR. "
                "data=generated_maths needs no download."
            ) from error

    def documents(file: str) -> Iterator[str]:
        stored = from_hub(hf_hub_download, file, repo_type="dataset", revision=listing.sha)
        return _documents(find_files(stored, read), options)

    listing = from_hub(HfApi().dataset_info, timeout=HUB_TIMEOUT_SECONDS)
    files = sorted(entry.rfilename for entry in listing.siblings if entry.rfilename.startswith(f"{folder}/{split}/"))
    if not files:
        raise InputError(f"{options.hub} has no folder {split}.")
    return [Shard([options.hub, listing.sha, file, options.columns], partial(documents, file)) for file in files]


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
    options: CorpusOptions, sources: dict[str, Source], read: ReadOptions, builtin_documents: int
) -> Corpus:
    train: Sequence[str | Path] = [options.path] if options.path else []
    held_out: Sequence[str | Path] = [options.val_path] if options.val_path else []
    if options.builtin:
        return Corpus(options.weight, [_builtin(options.builtin, builtin_documents)])
    if options.hub:
        return Corpus(options.weight, _hub_shards("train", options, read), _hub_shards("validation", options, read)[0])
    if options.named:
        if options.named not in sources:
            raise InputError(f"data.source has no {options.named!r}. {suggest(options.named, sources)}")
        files = sources[options.named].locate().files
        train, held_out = (
            [path for role in files if role.startswith(start) for path in files[role]] for start in ("train", "val")
        )
    return Corpus(
        options.weight,
        _file_shards(train, options, read),
        _file_shards(held_out, options, read)[0] if held_out else None,
    )
