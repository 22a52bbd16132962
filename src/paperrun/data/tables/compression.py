"""Decompressing streams of bytes, within the limits on size."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import zstandard

from paperrun.common.errors import InputError, first_line
from paperrun.data.tables.options import ReadOptions

_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda stream: _Zstandard(stream),
}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zstandard.ZstdError, zipfile.BadZipFile, tarfile.TarError)
# Small files compress by any factor, and are harmless.
_ALWAYS_ALLOWED_BYTES = 64 * 2**20


class _Zstandard(io.RawIOBase):
    """zstandard's reader takes a cut-off file for a short one, so frames are walked here as well."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        self.frame = zstandard.ZstdDecompressor().decompressobj()
        self.pending = memoryview(b"")

    def readinto(self, buffer: Any) -> int:
        while not self.pending:
            # Little at a time: a few bytes of input can stand for a whole block of output.
            packed = (self.frame.unused_data if self.frame.eof else b"") or self.stream.read(1024)
            if not packed:
                if self.frame.eof:
                    return 0
                raise EOFError("the compressed data ends too early")
            if self.frame.eof:
                self.frame = zstandard.ZstdDecompressor().decompressobj()
            self.pending = memoryview(self.frame.decompress(packed))
        size = min(len(buffer), len(self.pending))
        buffer[:size] = self.pending[:size]
        self.pending = self.pending[size:]
        return size


def check_size(name: str, expanded: int, stored: int, options: ReadOptions) -> None:
    if expanded > options.max_gb * 1e9:
        raise InputError(f"{name} holds more than {options.max_gb:g} GB. If that is right, raise data.read.max_gb.")
    if expanded > max(_ALWAYS_ALLOWED_BYTES, options.max_expansion * stored):
        raise InputError(
            f"{name} expands to more than {options.max_expansion:g} times its size. "
            "If that is right, raise data.read.max_expansion."
        )


class Limited(io.RawIOBase):
    def __init__(self, stream: Any, check: Callable[[int], None]) -> None:
        self.stream = stream
        self.check = check
        self.count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self.stream.readinto(buffer)
        self.count += size
        self.check(self.count)
        return size


def decompressed(stream: Any, name: str, stored: int, options: ReadOptions) -> Any:
    """By content, since browsers decompress downloads and keep their names."""
    head = stream.peek(8)[:8]
    for magic, decompress in _DECOMPRESSORS.items():
        if re.match(magic, head):
            return io.BufferedReader(Limited(decompress(stream), lambda n: check_size(name, n, stored, options)))
    return stream


@contextmanager
def naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"{name} cannot be read: {first_line(error)}. Is it whole, and readable?") from error
