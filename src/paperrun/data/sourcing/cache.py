"""The user's cache of downloads and processed data, safe under concurrent jobs."""

import errno
import fcntl
import functools
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import platformdirs
from filelock import FileLock

from paperrun.common.files import atomic_folder, remove_partials, value_digest, writing_to

_USERS_FILE = ".users.lock"
_DIGEST = "[0-9a-f]" * 24


def cache_root() -> Path:
    return Path(os.environ.get("PAPERRUN_CACHE") or platformdirs.user_cache_dir("paperrun")).expanduser()


def made_once(folder: Path, make: Callable[[Path], None]) -> Path:
    """`folder`, filled by `make` unless it exists. Other jobs wait for it, and never see it half made."""
    _join_users(cache_root(), os.getpid())
    if not folder.exists():
        with writing_to(folder):
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(_lock_of(folder)):
                if not folder.exists():
                    remove_partials(folder.parent, folder.name)
                    with atomic_folder(folder) as partial:
                        make(partial)
    return folder


def processed(kind: str, key: Any, make: Callable[[Path], None]) -> Path:
    """A cached folder. `key` must hold digests of the inputs and every setting that shapes the result."""
    return made_once(cache_root() / "processed" / f"{kind}-{value_digest(key)[:24]}", make)


def processed_entries() -> list[Path]:
    """Only those with names that `processed` gives, as PAPERRUN_CACHE may be a folder that holds other things too."""
    return sorted(cache_root().glob(f"processed/[!.]*-{_DIGEST}"))


def downloaded_entries() -> list[Path]:
    """A data set that `made_once` fetched has its lock beside it. Downloads that broke off are in `incoming/`."""
    named = [*cache_root().glob("data/[!.]*"), *cache_root().glob("data/[!.]*/[!.]*")]
    fetched = [folder for folder in named if folder.is_dir() and _lock_of(folder).exists()]
    return sorted([*fetched, *cache_root().glob(f"incoming/{_DIGEST}")])


def _lock_of(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.lock")


@functools.cache
def _join_users(root: Path, process: int) -> None:
    """Until the `process` ends, since it may open an entry's files at any time. A cache may be read-only."""
    with suppress(OSError):
        root.mkdir(parents=True, exist_ok=True)
        fcntl.lockf(os.open(root / _USERS_FILE, os.O_RDONLY | os.O_CREAT, 0o666), fcntl.LOCK_SH)


@contextmanager
def if_unused() -> Iterator[bool]:
    """Whether no other process uses the cache. If so, any that comes to it meanwhile waits."""
    with ExitStack() as held:
        try:
            fcntl.lockf(held.enter_context((cache_root() / _USERS_FILE).open("r+b")), fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_unused = True
        except OSError as error:
            is_unused = error.errno not in (errno.EACCES, errno.EAGAIN)
        yield is_unused
