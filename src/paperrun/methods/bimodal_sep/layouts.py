"""How collections of clips are laid out on disk. Each gives its clips, and its own test pairs if it has any."""

import csv
import json
import re
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from paperrun.common.errors import InputError, first_line
from paperrun.data.splitting.holdout import Holdout
from paperrun.data.splitting.splits import UNASSIGNED, split_of_file
from paperrun.data.splitting.stated import splits_of_names
from paperrun.data.tables import Column, InputFile, ReadOptions, find_files, stream_rows
from paperrun.data.tables.columns import role_column
from paperrun.data.tables.encodings import read_lines
from paperrun.data.tables.files import FORMATS
from paperrun.data.text.record_files import stated_splits
from paperrun.methods.bimodal_sep.clips import SUFFIXES, Clip
from paperrun.methods.bimodal_sep.phrases import phrases_of, prompt

Found = tuple[list[Clip], list[tuple[str, str]]]
_TRAIN = 0
_TEST = 2


def labelled(name: str, file: InputFile | None, label: str, split: int = UNASSIGNED) -> Clip:
    return Clip(name, file, label, prompt(label), (prompt(label),), split)


def class_folders(path: Path, options: ReadOptions) -> Found:
    clips = []
    for file in find_files(path, options, SUFFIXES):
        relative = PurePosixPath(file.name.removeprefix(str(path)).lstrip("/"))
        if not relative.parent.name:
            raise InputError(f"{file.name} is in no class's folder. For captions, use data=captions_file.")
        label = re.sub(r"^\d+ - ", "", relative.parent.name).lower()
        clips.append(labelled(str(relative), file, label, split_of_file(str(relative.parent.parent))))
    return clips, []


def esc10(path: Path, options: ReadOptions) -> Found:
    """Folds 1 to 3 are for training and validation, and fold 4 for the test."""
    folds = {"1": _TRAIN, "2": _TRAIN, "3": _TRAIN, "4": _TEST}
    named = ((clip, PurePosixPath(clip.name).name.split("-")) for clip in class_folders(path, options)[0])
    return [replace(clip, split=folds[parts[0]], group=parts[1]) for clip, parts in named if parts[0] in folds], []


def _text(path: Path, options: ReadOptions) -> list[str]:
    file = find_files(path, options)[0]
    return list(read_lines(file))


def _listed(path: Path, options: ReadOptions) -> list[list[str]]:
    return [[cell.strip() for cell in row] for row in csv.reader(_text(path, options)) if any(row)]


def _audio(path: Path, options: ReadOptions) -> InputFile:
    if not path.is_file():
        raise InputError(f"{path} is listed, and does not exist. Add the file, or take it off the list.")
    return find_files(path, options, SUFFIXES)[0]


def music(path: Path, options: ReadOptions) -> Found:
    """Also VGGSound's."""
    splits = {
        row[0]: split
        for split, name in ((_TRAIN, "train"), (_TEST, "test"))
        for row in _listed(path / f"annotations/{name}.csv", options)
    }
    clips = [
        labelled(name, _audio(path / "audio" / name.lstrip("/"), options), PurePosixPath(name).parent.name, split)
        for name, split in splits.items()
    ]
    listing = path / "annotations/test_sep_2.csv"
    pairs = [(row[0], row[-1]) for row in _listed(listing, options)] if listing.exists() else []
    return clips, pairs


def audiocaps(path: Path, options: ReadOptions) -> Found:
    pairs = [(row[0], row[-1]) for row in _listed(path / "annotations/test_sep2_ids.csv", options)]
    splits = {row[0]: _TRAIN for row in _listed(path / "annotations/train_ids.csv", options)} | {
        name: _TEST for pair in pairs for name in pair
    }
    text = "".join(_text(path / "annotations/parsed_all_caps.json", options))
    clips = []
    try:
        described: dict[str, Any] = json.loads(text)
        rows: list[Any] = [
            (name, split, *(described[name][key] for key in ("file_id", "caption", "sources")))
            for name, split in splits.items()
        ]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path}: parsed_all_caps.json does not describe every listed id: {first_line(error)}"
        ) from error
    for name, split, stem, caption, sources in rows:
        file = _audio(path / f"audio/{stem}.wav", options)
        clips.append(Clip(name, file, None, caption, tuple(sources) or (caption,), split, stem))
    return clips, pairs


def captions(path: Path, options: ReadOptions, holdout: Holdout, renamed: dict[str, str | None]) -> Found:
    """`renamed` has what the table calls its path, caption and phrases, or None where it calls them that."""
    clips: list[Clip] = []
    extra = {"split": Column("split", "label", required=False)}
    paths, texts = (role_column(role, renamed[role], "label") for role in ("path", "caption"))
    phrase_lists = role_column("phrases", renamed["phrases"], required=False)
    files = find_files(path, options)
    for file, file_split in zip(files, splits_of_names([file.name for file in files], holdout).tolist(), strict=True):
        for rows in stream_rows([file], [paths, texts, phrase_lists, *extra.values()]):
            listed = rows.columns.get(phrase_lists.name, [""] * len(rows))
            for name, caption, stated, split in zip(
                rows.columns[paths.name],
                rows.columns[texts.name],
                listed,
                stated_splits(rows, extra, file_split),
                strict=True,
            ):
                phrases = tuple(filter(None, map(str.strip, (stated or "").split("|")))) or phrases_of(caption)
                audio = _audio(file.path.parent / name.replace("\\", "/"), options)
                clips.append(Clip(name, audio, None, caption, phrases, split))
    return clips, []


def recordings(path: Path, options: ReadOptions, path_column: str | None) -> list[InputFile]:
    """Sounds to separate: the files themselves, or those that a table lists, as that of `captions` does."""
    if path.suffix.lower() not in FORMATS:
        return find_files(path, options, SUFFIXES)
    column = role_column("path", path_column, "label")
    return [
        _audio(file.path.parent / name.replace("\\", "/"), options)
        for file in find_files(path, options)
        for rows in stream_rows([file], [column])
        for name in rows.columns[column.name]
    ]
