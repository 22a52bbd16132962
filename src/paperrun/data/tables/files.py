"""From a path, glob or folder to streams of bytes. Archives are read in place and never extracted."""

import glob
import io
import logging
import os
import re
import tarfile
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd
import webencodings

from paperrun.common.errors import InputError, first_few, suggest
from paperrun.data.tables.compression import Limited, check_size, decompressed, naming_damage
from paperrun.data.tables.frames import FRAME_NAME, as_parquet
from paperrun.data.tables.options import Format, ReadOptions

log = logging.getLogger(__name__)

FORMATS: dict[str, Format] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv"), "csv"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm"), "xlsx"),
    **dict.fromkeys((".txt", ".text", ".md", ".rst", ".tex", ".raw"), "text"),
}
MOLECULE_FILES = (".sdf", ".sd", ".mol")
ARCHIVES = (".zip", ".tar", ".tgz")
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_PICKLES = (".pkl", ".pickle", ".pt", ".pth", ".joblib", ".ckpt")
# Spark leaves the output of unfinished tasks in _temporary.
_CLUTTER = re.compile(r"^(\.|~\$|__MACOSX$|_temporary$|Thumbs\.db$|desktop\.ini$)")
_ABOUT_THE_DATA = re.compile(r"(readme|licen[sc]e|source|citation)(\.(md|txt|rst))?", re.IGNORECASE)


@dataclass(frozen=True)
class InputFile:
    # As shown in messages: a path, or archive.zip/member.csv.
    name: str
    # The file on disk.
    path: Path
    stored_bytes: int
    options: ReadOptions
    open_stored: Callable[[], AbstractContextManager[Any]]
    # Those between the path that was given and the file.
    folders: tuple[str, ...] = ()

    @property
    def suffix(self) -> str:
        return suffix_of(self.name)

    @cached_property
    def encoding(self) -> str:
        """`data.read.encoding`, or what a byte-order mark says, or UTF-8."""
        with self.open() as stream:
            return self.options.encoding or webencodings.decode(stream.read(4), webencodings.UTF8)[1].name

    @contextmanager
    def open(self) -> Iterator[Any]:
        """The decompressed bytes, in a stream that can `peek`."""
        with naming_damage(self.name), self.open_stored() as stored:
            yield decompressed(stored, self.name, self.stored_bytes, self.options)


def suffix_of(name: str) -> str:
    path = PurePosixPath(name.lower())
    return path.with_suffix("").suffix if path.suffix in COMPRESSED else path.suffix


def natural_order(name: object) -> list[Any]:
    """part-2 before part-10."""
    return [int(piece) if i % 2 else piece for i, piece in enumerate(re.split(r"([0-9]+)", str(name)))]


def is_clutter(relative: PurePosixPath | Path) -> bool:
    return any(_CLUTTER.match(part) for part in relative.parts if part != "..")


def _data_among(names: list[Any], where: str, options: ReadOptions, suffixes: Collection[str]) -> list[Any]:
    def is_data(name: Any) -> bool:
        known = options.format or suffix_of(str(name)) in (*suffixes, *ARCHIVES)
        return bool(known) and not _ABOUT_THE_DATA.fullmatch(PurePosixPath(name).name)

    if any("_delta_log" in PurePosixPath(name).parts for name in names):
        raise InputError(f"{where} holds a Delta table, whose files include deleted rows. Export it as Parquet.")
    # Beside a table, an SDF file is most often the same molecules again.
    if ".csv" in suffixes and not any(map(is_data, names)) and any(suffix_of(str(n)) in MOLECULE_FILES for n in names):
        suffixes = MOLECULE_FILES
    kept = sorted(filter(is_data, names), key=natural_order)
    passed = sorted(PurePosixPath(name).name for name in names if not is_data(name))
    listed = first_few(passed)
    if not kept:
        others = f" It has only {listed}; data.read.format=text or csv reads those." if passed else ""
        raise InputError(f"{where} holds no data files ({', '.join(suffixes)}).{others}")
    if passed:
        log.info("Passing over %d files in %s that are not data: %s", len(passed), where, listed)
    return kept


def check_count(count: int, where: object, options: ReadOptions) -> None:
    if count > options.max_files:
        raise InputError(f"{where} has more than {options.max_files:,} files. If so, raise data.read.max_files.")


def _listed(found: Iterator[Path], base: Path | None, where: Path, options: ReadOptions) -> list[Path]:
    files = []
    for path in found:
        if not path.is_dir() and not is_clutter(path.relative_to(base) if base else Path(path.name)):
            files.append(path)
            check_count(len(files), where, options)
    return files


def matching_files(path: Path, options: ReadOptions) -> list[Path]:
    """The files that the glob `path` matches, of which there must be one."""
    # Only the pattern's own folders are patterns: the working directory may have brackets in its name.
    root = next(parent for parent in path.absolute().parents if parent.is_dir())
    matches = glob.iglob(str(path.absolute().relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    paths = sorted(_listed((root / match for match in matches), None, path, options), key=natural_order)
    if not paths:
        near = [file.name for file in root.iterdir() if not is_clutter(Path(file.name))]
        hint = suggest(path.name, near) if near and root == path.absolute().parent else ""
        raise InputError(f"There is no file {path}. {hint if hint.startswith('Did') else 'Check the path.'}")
    return paths


def find_files(
    path: str | Path | pd.DataFrame, options: ReadOptions, suffixes: Collection[str] = tuple(FORMATS)
) -> list[InputFile]:
    """The data files that `path` stands for, in natural order. In folders and archives, those with `suffixes`."""
    if isinstance(path, pd.DataFrame):
        saved, options = as_parquet(path), options.model_copy(update={"format": "parquet"})
        # Only this object stands for the frame, so two frames are two files.
        return [InputFile(FRAME_NAME, Path(str(id(path))), len(saved), options, partial(_open_bytes, saved))]
    path = Path(path).expanduser()
    if path.is_dir():
        paths = _data_among(_listed(path.rglob("*"), path, path, options), str(path), options, suffixes)
    elif path.exists():
        paths = [path]
    else:
        paths = matching_files(path, options)
    # A glob's folders count from where its pattern begins.
    root = next(folder for folder in (path, *path.parents) if folder.is_dir()).absolute()
    return [file for found in paths for file in _files_in(found, found.absolute().relative_to(root), options, suffixes)]


def _open_bytes(content: bytes) -> io.BufferedReader:
    return io.BufferedReader(io.BytesIO(content))


def stored_file(path: Path, options: ReadOptions) -> InputFile:
    with naming_damage(str(path)):
        file = InputFile(str(path), path, path.stat().st_size, options, partial(path.open, "rb"))
    check_size(file.name, file.stored_bytes, file.stored_bytes, options)
    return file


def _files_in(path: Path, relative: Path, options: ReadOptions, suffixes: Collection[str]) -> list[InputFile]:
    if suffix_of(str(path)) in _PICKLES:
        raise InputError(f"{path} is a pickle, which can run code, so it is never loaded. Save it as Parquet or CSV.")
    if not path.is_file():
        raise InputError(f"{path} is not a regular file. Data is read more than once, so save it to a file first.")
    whole = stored_file(path, options)
    if whole.suffix not in ARCHIVES:
        return [replace(whole, folders=relative.parent.parts)]
    found = dict(members(whole))
    names = _data_among(list(found), whole.name, options, suffixes)
    if pickles := [name for name in names if suffix_of(name) in _PICKLES]:
        raise InputError(f"{path} holds {pickles[0]}, a pickle, which can run code and is never loaded.")
    if whole.suffix == ".zip":
        return [found[name] for name in names]
    return [replace(found[name], open_stored=partial(_open_tar_member, whole, name)) for name in names]


def members(archive: InputFile) -> Iterator[tuple[str, InputFile]]:
    """An archive's files, by their names in it. One of a tar archive can be read only until the next is asked for."""
    total = 0
    with naming_damage(archive.name):
        for count, (name, size, opener) in enumerate(_listing(archive), 1):
            total += size
            check_count(count, archive.name, archive.options)
            check_size(archive.name, total, archive.stored_bytes, archive.options)
            if is_clutter(relative := PurePosixPath(name.replace("\\", "/"))):
                continue
            if suffix_of(name) in ARCHIVES:
                raise InputError(f"{archive.name} holds {name}, an archive inside an archive. Unpack it first.")
            whole_name, stored = f"{archive.name}/{name}", min(size, archive.stored_bytes)
            yield name, InputFile(whole_name, archive.path, stored, archive.options, opener, relative.parent.parts)


def _listing(archive: InputFile) -> Iterator[tuple[str, int, Callable[[], Any]]]:
    if archive.suffix != ".zip":
        with archive.open() as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
            yield from ((entry.name, entry.size, partial(tar.extractfile, entry)) for entry in tar if entry.isfile())
        return
    with zipfile.ZipFile(archive.path) as zipped:
        for entry in zipped.infolist():
            if entry.flag_bits & 1:
                raise InputError(f"{archive.name} is encrypted. Unpack it first.")
            if not entry.is_dir():
                yield entry.filename, entry.file_size, partial(_open_zip_member, archive, entry.filename)


@lru_cache(maxsize=4)
def _opened_zip(path: Path, version: tuple[int, ...], process: int) -> zipfile.ZipFile:
    """Listing a large archive costs more than reading a member. Forked processes must not share a position."""
    return zipfile.ZipFile(path)


@contextmanager
def _open_zip_member(archive: InputFile, member: str) -> Iterator[Any]:
    state = archive.path.stat()
    zipped = _opened_zip(archive.path, (state.st_ino, state.st_size, state.st_mtime_ns), os.getpid())
    with zipped.open(member) as stream:
        yield io.BufferedReader(Limited(stream, lambda _: None))


@contextmanager
def _open_tar_member(archive: InputFile, member: str) -> Iterator[Any]:
    for name, _, opener in _listing(archive):
        if name == member:
            yield io.BufferedReader(Limited(opener(), lambda _: None))
            return
