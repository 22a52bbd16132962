"""A text file's lines. The encoding is never guessed, since a wrong guess garbles text without a sign."""

import io
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from paperrun.common.errors import InputError
from paperrun.data.tables.columns import CHUNK_ROWS
from paperrun.data.tables.files import InputFile

_BLOCK_CHARACTERS = 2**20
_MOST_GATHERED_BYTES = 2**24


class Block(NamedTuple):
    """Whole lines in UTF-8, with "\\n" at their ends whatever the file's line ending."""

    content: bytes
    numbers: range

    def lines(self) -> Iterator[str]:
        return map(bytes.decode, io.BytesIO(self.content))


def _count(content: bytes, character: str) -> int:
    """Several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord(character)))


def read_blocks(file: InputFile) -> Iterator[Block]:
    encoding, limit, first, text = file.encoding, int(file.options.max_line_mb * 1e6), 1, ""

    def error(at: int, problem: str) -> InputError:
        line = first + text.count("\n", 0, at)
        return InputError(f"{file.name}, line {line} {problem}")

    with file.open() as stream:
        # Bad bytes become lone surrogates, so that the error can name their line.
        decoded = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
        try:
            while text := decoded.read(min(_BLOCK_CHARACTERS, limit)):
                last = text.rfind("\n") + 1
                text += decoded.readline(limit + 1)
                if len(text) - last > limit:
                    size = f"{file.options.max_line_mb:g} MB"
                    raise error(last, f"is longer than {size}. If that is right, raise data.read.max_line_mb.")
                if "\0" in text and not file.options.encoding:
                    raise error(
                        text.index("\0"),
                        f"has a NUL byte, so it is not plain {encoding}. Save it as text, Parquet or xlsx, or name its "
                        "encoding, such as data.read.encoding=utf-16-le or utf-32.",
                    )
                if "\ufeff" in text:
                    # The first line's mark, and one at each seam of files that were joined with `cat`.
                    text = text.removeprefix("\ufeff").replace("\n\ufeff", "\n")
                content = text.encode()
                stop = first + _count(content, "\n") + (not text.endswith("\n"))
                yield Block(content, range(first, stop))
                first, text = stop, ""
        except UnicodeError as problem:
            raise error(
                getattr(problem, "start", 0),
                f"has bytes that are not {encoding}. Repair the line, or name the encoding with "
                "data.read.encoding=NAME: cp1252 for Western text from Excel on Windows.",
            ) from problem


def gathered(blocks: Iterator[Block], line: int = 1, is_quoted: bool = False) -> Iterator[Block]:
    """From `line` on, each with a chunk of lines however long they are. If `is_quoted`, its quotation marks pair up."""
    pieces, marks, stop = [], 0, line
    for content, numbers in blocks:
        if numbers.stop > line:
            pieces.append(content.split(b"\n", line - numbers.start)[-1] if line > numbers.start else content)
            marks, stop = marks + (_count(pieces[-1], '"') if is_quoted else 0), numbers.stop
            if (stop - line >= CHUNK_ROWS and marks % 2 == 0) or sum(map(len, pieces)) > _MOST_GATHERED_BYTES:
                yield Block(b"".join(pieces), range(line, stop))
                pieces, marks, line = [], 0, stop
    if pieces:
        yield Block(b"".join(pieces), range(line, stop))


def read_lines(file: InputFile) -> Iterator[str]:
    return (line for block in read_blocks(file) for line in block.lines())
