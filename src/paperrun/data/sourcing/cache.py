"""The user's cache of downloads and processed data, safe under concurrent jobs."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import platformdirs
from filelock import FileLock

from paperrun.common.files import atomic_folder, remove_partials, value_digest, writing_to


def cache_root() -> Path:
    return Path(os.environ.get("PAPERRUN_CACHE") or platformdirs.user_cache_dir("paperrun")).expanduser()


def made_once(folder: Path, make: Callable[[Path], None]) -> Path:
    """`folder`, filled by `make` unless it exists. Other jobs wait for it, and never see it half made."""
    if not folder.exists():
        with writing_to(folder):
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.with_name(f".{folder.name}.lock")):
                if not folder.exists():
                    remove_partials(folder.parent, folder.name)
                    with atomic_folder(folder) as partial:
                        make(partial)
    return folder


def processed(kind: str, key: Any, make: Callable[[Path], None]) -> Path:
    """A cached folder. `key` must hold digests of the inputs and every setting that shapes the result."""
    return made_once(cache_root() / "processed" / f"{kind}-{value_digest(key)[:24]}", make)
