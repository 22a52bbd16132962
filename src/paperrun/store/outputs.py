"""Puts new outputs in place, and replaces or deletes only what paperrun wrote and nobody has edited."""

import itertools
import json
import logging
import os
from collections.abc import Iterator
from pathlib import Path

from paperrun.common.errors import first_few
from paperrun.common.files import file_digest, write_json, writing_to

log = logging.getLogger(__name__)


class Ledger:
    """The digests of the files that paperrun has written in `directory`, kept in a hidden file there."""

    def __init__(self, directory: Path, purpose: str) -> None:
        self.directory = directory
        self.file = directory / f".{purpose}-digests.json"
        try:
            self.digests: dict[str, list[str]] = dict(json.loads(self.file.read_bytes()))
        except (OSError, ValueError, TypeError):
            self.digests = {}

    def is_ours(self, name: str) -> bool:
        return name in self.digests and _digest(self.directory / name) in self.digests[name]

    def is_free(self, name: str) -> bool:
        return not os.path.lexists(self.directory / name) or self.is_ours(name)

    def publish(self, staged: Path, *, keeps_earlier: bool = False) -> None:
        """Move everything in `staged` into the directory. In the folders among it, earlier outputs go, unless kept.

        Any other file that has a needed name is moved to `kept-N/`. A folder that is new appears whole.
        """
        new = {name: file_digest(staged / name) for name in _files_below(staged, staged)}
        folders = [self.directory / top.name for top in staged.iterdir() if top.is_dir() and not keeps_earlier]
        earlier = [name for folder in folders for name in _files_below(folder, self.directory)]
        outdated = [name for name in earlier if name not in new and self.is_ours(name)]
        in_the_way = [name for name in new if not self.is_free(name) and _digest(self.directory / name) != new[name]]
        with writing_to(self.directory):
            # First, so that after a kill both the old and the new files are known as ours.
            known = self.digests | {name: sorted({*self.digests.get(name, []), new[name]}) for name in new}
            write_json(self.file, known)
            self._set_aside(in_the_way)
            for name in outdated:
                (self.directory / name).unlink()
            _move_into(staged, self.directory)
            self.digests = {name: known[name] for name in known.keys() - outdated} | {name: [new[name]] for name in new}
            write_json(self.file, dict(sorted(self.digests.items())))

    def _set_aside(self, names: list[str]) -> None:
        if not names:
            return
        kept = next(path for n in itertools.count(1) if not os.path.lexists(path := self.directory / f"kept-{n}"))
        for name in names:
            (kept / name).parent.mkdir(parents=True, exist_ok=True)
            (self.directory / name).rename(kept / name)
        log.info("Files that may hold your changes were in the way, and are now in %s: %s", kept, first_few(names))


def _digest(path: Path) -> str | None:
    return file_digest(path) if path.is_file() and not path.is_symlink() else None


def _files_below(folder: Path, root: Path) -> Iterator[str]:
    return (path.relative_to(root).as_posix() for path in sorted(folder.rglob("*")) if path.is_file())


def _move_into(source: Path, target: Path) -> None:
    for path in sorted(source.iterdir()):
        if path.is_dir() and (target / path.name).is_dir():
            _move_into(path, target / path.name)
        elif path.is_file() or any(path.iterdir()):
            path.replace(target / path.name)
