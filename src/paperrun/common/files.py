"""Writes that a kill or a full disk cannot leave half done."""

import errno
import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from paperrun.common.errors import StorageError

PARTIAL_SUFFIX = ".partial"
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM, errno.EIO)


def _disk_fault(error: BaseException | None) -> str | None:
    # torch raises its own error while handling the system's; safetensors only quotes the number.
    while error is not None:
        for code in _DISK_FAULTS:
            if getattr(error, "errno", None) == code or f"(os error {code})" in str(error):
                return os.strerror(code)
        error = error.__cause__ or error.__context__
    return None


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn a full or read-only disk into a `StorageError` that names `path`."""
    try:
        yield
    except StorageError:
        raise
    except Exception as error:
        if fault := _disk_fault(error):
            raise StorageError(
                f"Cannot write {path}: {fault}. What was saved before is intact. "
                "Free some space or make the folder writable, then try again."
            ) from error
        raise


def _partial_name(path: Path) -> Path:
    # Beside the target, because a rename is atomic only within one file system.
    return path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")


@contextmanager
def atomic_file(path: Path) -> Iterator[IO[bytes]]:
    """A file that replaces `path` once it is whole and on disk."""
    partial = _partial_name(path)
    try:
        with writing_to(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            # Never through a link that lies in wait under this name.
            partial.unlink(missing_ok=True)
            with partial.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def staging_folder(path: Path) -> Iterator[Path]:
    """An empty folder beside `path`, which is gone afterwards."""
    partial = _partial_name(path)
    try:
        with writing_to(path):
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            yield partial
    finally:
        shutil.rmtree(partial, ignore_errors=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """A folder that appears as `path`, which must not exist, once it is whole."""
    with staging_folder(path) as partial:
        yield partial
        partial.rename(path)


def remove_partials(folder: Path, name: str = "*") -> None:
    """Delete what killed writers left in `folder`. The caller must be the only writer there."""
    for partial in folder.glob(f".{name}.[0-9]*{PARTIAL_SUFFIX}"):
        if partial.is_dir() and not partial.is_symlink():
            shutil.rmtree(partial)
        else:
            partial.unlink()


def write_text(path: Path, text: str) -> None:
    with atomic_file(path) as file:
        # A file name that is not valid UTF-8 reaches Python as lone surrogates.
        file.write(text.encode("utf-8", "backslashreplace"))


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def write_json_lines(path: Path, rows: Iterable[Any]) -> None:
    write_text(path, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))


def size_on_disk(path: Path | os.DirEntry[str]) -> int:
    """The bytes of a file, or of all below a folder. Links are not followed, and what vanishes meanwhile is 0."""
    try:
        if path.is_symlink() or not path.is_dir():
            return os.lstat(path).st_size
        with os.scandir(path) as entries:
            return sum(map(size_on_disk, entries))
    except OSError:
        return 0


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def value_digest(value: Any) -> str:
    """The SHA-256 of any JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
