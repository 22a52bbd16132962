"""Finds a text file's encoding, and reads its lines."""

import codecs
import io
import re
from collections.abc import Iterator

import charset_normalizer

from paperrun.common.errors import InputError
from paperrun.data.tables.files import InputFile

_BLOCK = 2**20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_UTF8_LETTER = re.compile(rb"[\xc3-\xd1][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")
# What other code pages look like when read as Windows-1252: whole words of accents, or symbols inside words.
_NOT_WESTERN = re.compile(r"[À-ÿ]{4}|[A-Za-z][\xa1-\xac\xaf\xb1-\xb3\xb5\xb6\xb8\xb9\xbc-\xbfƒ†‡ˆ‰˜]+[a-z]")


def detect_encoding(file: InputFile) -> str:
    if file.options.encoding:
        return file.options.encoding
    with file.open() as stream:
        block = stream.read(_BLOCK)
        for mark, encoding in _MARKS:
            if block.startswith(mark):
                return encoding
        if b"\0" in block:
            even, odd = block[0::2].count(0), block[1::2].count(0)
            if max(even, odd) > max(len(block) / 20, 20 * min(even, odd)):
                return "utf-16-be" if even > odd else "utf-16-le"
            raise InputError(
                f"{file.name} has a NUL byte at byte {block.index(0):,}, so it is not plain text. "
                "Save it as text, Parquet or xlsx; if it is text after all, set data.read.encoding=utf-8."
            )
        decoder, seen_utf8 = codecs.getincrementaldecoder("utf-8")(), False
        while True:
            try:
                text = decoder.decode(block, final=not block)
            except UnicodeDecodeError:
                break
            if not block:
                return "utf-8"
            seen_utf8 |= not text.isascii()
            block = stream.read(_BLOCK)
        sample = block + stream.read(_BLOCK)
    # Mostly valid UTF-8 with a few stray bytes: reading it as anything else would garble every accent.
    letters = len(_UTF8_LETTER.findall(sample))
    if seen_utf8 or not sample or (letters and letters >= sample.decode("utf-8", "replace").count("\ufffd")):
        return "utf-8"
    return _legacy_encoding(file, sample)


def _legacy_encoding(file: InputFile, sample: bytes) -> str:
    telling = b"\n".join(line for line in sample.splitlines() if not line.isascii())[:100_000]
    guesses = charset_normalizer.from_bytes(telling)
    best = guesses.best()
    western = telling.decode("cp1252", "replace")
    is_plausible = "\ufffd" not in western and not _NOT_WESTERN.search(western)
    # The detector needs a few hundred accents to tell Western from Central European text.
    if is_plausible and best is not None and str(best) != western and sum(byte > 127 for byte in telling) > 200:
        is_plausible = any(str(guess) == western and guess.chaos <= best.chaos + 0.05 for guess in guesses)
    if is_plausible:
        return "cp1252"
    guess = f"data.read.encoding={best.encoding} is the likeliest" if best else "name it with data.read.encoding=NAME"
    raise InputError(f"{file.name} is neither UTF-8 nor clearly Windows-1252. Its encoding is needed: {guess}.")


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
                if not line.isascii():
                    line.encode("utf-8")
                    # Files joined with `cat` carry a byte-order mark at each seam.
                    line = line.removeprefix("\ufeff")
                yield line
        except UnicodeError as error:
            raise InputError(
                f"{file.name}, line {max(number, 1)} has bytes that are not {encoding}. Repair the line, "
                "or name the encoding with data.read.encoding=NAME."
            ) from error
