"""A text file's lines. The encoding is never guessed, since a wrong guess garbles text without a sign."""

import io
from collections.abc import Iterator

import webencodings

from paperrun.common.errors import InputError
from paperrun.data.tables.files import InputFile


def detect_encoding(file: InputFile) -> str:
    """`data.read.encoding`, or what a byte-order mark says, or UTF-8."""
    with file.open() as stream:
        return file.options.encoding or webencodings.decode(stream.read(4), webencodings.UTF8)[1].name


def read_lines(file: InputFile, encoding: str) -> Iterator[str]:
    """Lines with "\\n" at their ends, whatever the file's line ending."""
    limit = int(file.options.max_line_mb * 1e6)
    with file.open() as stream:
        # Bad bytes become lone surrogates, so that the error can name their line.
        text = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
        number = 0
        try:
            while line := text.readline(limit + 1):
                number += 1
                if len(line) > limit:
                    raise InputError(
                        f"{file.name}, line {number} is longer than {file.options.max_line_mb:g} MB. "
                        "If that is right, raise data.read.max_line_mb."
                    )
                if "\0" in line and not file.options.encoding:
                    raise InputError(
                        f"{file.name}, line {number} has a NUL byte, so it is not plain {encoding}. Save it as text, "
                        "Parquet or xlsx, or name its encoding, such as data.read.encoding=utf-16-le or utf-32."
                    )
                if not line.isascii():
                    line.encode("utf-8")
                    # The first line's, and one at each seam of files that were joined with `cat`.
                    line = line.removeprefix("\ufeff")
                yield line
        except UnicodeError as error:
            raise InputError(
                f"{file.name}, line {max(number, 1)} has bytes that are not {encoding}. Repair the line, or name the "
                "encoding with data.read.encoding=NAME: cp1252 for Western text from Excel on Windows."
            ) from error
