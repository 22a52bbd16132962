"""Every file of a folder, glob or archive, in one pass: a tar archive cannot be read out of order."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from paperrun.common.errors import InputError
from paperrun.data.tables import InputFile, ReadOptions
from paperrun.data.tables.files import (
    ARCHIVES,
    check_count,
    is_clutter,
    matching_files,
    members,
    natural_order,
    stored_file,
)


@dataclass(frozen=True)
class Stored:
    """A file on disk, and its name from the root of the data."""

    path: Path
    relative: PurePosixPath


@dataclass(frozen=True)
class Entry:
    """A file, or a member of an archive. It can be read only until the next one is asked for."""

    relative: PurePosixPath
    file: InputFile

    def read(self) -> bytes:
        with self.file.open() as stream:
            return stream.read()


def stored_files(path: str | Path, options: ReadOptions) -> list[Stored]:
    path = Path(path).expanduser()
    if path.is_dir():
        root, paths = path, sorted(_files_under(path, options), key=natural_order)
    elif path.exists():
        root, paths = path.parent, [path]
    else:
        paths = matching_files(path, options)
        root = Path(os.path.commonpath([found.parent for found in paths]))
    for found in paths:
        if not found.is_file():
            raise InputError(f"{found} is not a regular file, or is a link to nothing.")
    return [Stored(found, PurePosixPath(found.relative_to(root).as_posix())) for found in paths]


def _files_under(root: Path, options: ReadOptions) -> list[Path]:
    """Follows links to folders, which is how people put a subset of classes together."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}.")

    files: list[Path] = []
    for name, folders, names in os.walk(root, onerror=refuse, followlinks=True):
        folder = Path(name)
        above = {parent.resolve() for parent in (folder, *folder.parents)}
        folders[:] = [f for f in folders if not is_clutter(Path(f)) and (folder / f).resolve() not in above]
        files += [folder / file for file in names if not is_clutter(Path(file))]
        check_count(len(files), root, options)
    return files


def entries(files: list[Stored], options: ReadOptions) -> Iterator[Entry]:
    """An archive among other files counts as a folder of its name, so train.zip states a split."""
    for stored in files:
        whole = stored_file(stored.path, options)
        if whole.suffix not in ARCHIVES:
            yield Entry(stored.relative, whole)
            continue
        folder = stored.relative.with_name(stored.relative.name.split(".")[0]) if len(files) > 1 else None
        for name, member in members(whole):
            relative = PurePosixPath(name.replace("\\", "/").lstrip("/"))
            if folder is not None:
                relative = (folder.parent if relative.parts[0] == folder.name else folder) / relative
            yield Entry(relative, member)
