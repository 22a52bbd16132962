"""Decompressing streams of bytes, within the limits on size."""

import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from paperrun.common.errors import InputError, first_line
from paperrun.data.tables.options import ReadOptions

_CODECS = {rb"\x1f\x8b": "gzip", rb"BZh[1-9]1AY": "bz2", rb"\xfd7zXZ": "xz", rb"\x28\xb5\x2f\xfd": "zstd"}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
# Small files compress by any factor, and are harmless.
_ALWAYS_ALLOWED_BYTES = 64 * 2**20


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
    for magic, codec in _CODECS.items():
        if re.match(magic, head):
            # Arrow has no xz.
            plain = lzma.LZMAFile(stream) if codec == "xz" else pa.CompressedInputStream(stream, codec)  # noqa: SIM115
            return io.BufferedReader(Limited(plain, lambda n: check_size(name, n, stored, options)))
    return stream


@contextmanager
def naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"{name} cannot be read: {first_line(error)}. Is it whole, and readable?") from error
