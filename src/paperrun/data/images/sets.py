"""The named sets of images, and a user's own."""

import os
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import torch

from paperrun.common.errors import InputError
from paperrun.data.examples import Examples
from paperrun.data.images.datamodule import ImageData, Size
from paperrun.data.images.formats import resized
from paperrun.data.images.layout import splits_and_classes
from paperrun.data.images.reading import Images, pixel_digests
from paperrun.data.images.walking import Stored, stored_files
from paperrun.data.sourcing.sources import Located, Source
from paperrun.data.splitting.splits import SPLITS, UNASSIGNED
from paperrun.data.tables import Column, read_table
from paperrun.options import Count, checked


class Digits(ImageData):
    """The copy that comes with scikit-learn, whose pixels count from 0 to 16."""

    def read_set(self, size: Size | None) -> Examples:
        from sklearn.datasets import load_digits

        digits = load_digits()
        pixels = (torch.from_numpy(digits.images)[:, None] * 255 / 16).round().byte()
        ids, labels = [f"digits#{number}" for number in range(len(pixels))], list(map(str, digits.target))
        images = Images(resized(pixels, size) if size else pixels, ids, pixel_digests(pixels), list(labels))
        return self.examples([images], [UNASSIGNED] * len(ids), labels, "scikit-learn's load_digits")


class NamedImages(ImageData):
    """A set with a public source, whose official release has `official_size` images in all."""

    @checked
    def __init__(self, *, source: Source, official_size: Count, **shared: Any) -> None:
        super().__init__(**shared)
        self.source = source
        self.official_size = official_size

    def read_located(self, located: Located, size: Size | None) -> Examples:
        paths = dict.fromkeys(path for found in located.files.values() for path in found)
        files = [file for path in paths for file in stored_files(path, self.read)]
        images = self.images_of(files, str(located.folder), size)
        given, labels = splits_and_classes(images, str(located.folder), labelled=True)
        return self.examples([images], given, labels, str(located.folder))

    def read_set(self, size: Size | None) -> Examples:
        located = self.source.locate(Path(self.path) if self.path else None)
        found = self.read_located(located, size)
        if located.is_download:
            return replace(found, source=str(next(iter(self.source.parts.values())).url))
        if len(found.ids) == self.official_size:
            return found
        note = f"Local copy, not the official release: it has {len(found.ids):,} of {self.official_size:,} images"
        return replace(found, subset=note + (", split at random." if found.given.max() <= 0 else "."))


class Gtsrb(NamedImages):
    """Training images lie in class folders, and the classes of the test images are in a table."""

    def read_located(self, located: Located, size: Size | None) -> Examples:
        train, test = (self.images_in(located.files[role][0], size) for role in ("train", "test"))
        path = located.files["test_labels"][0]
        table = read_table(path, [Column("Filename", "label"), Column("ClassId", "integer")], self.read)
        stated = dict(zip(table["Filename"], table["ClassId"], strict=True))
        folders = [PurePosixPath(name).parent.name for name in train.ids]
        files = [PurePosixPath(name).name for name in test.ids]
        if unknown := [name for name in folders if not name.isdecimal()] + [n for n in files if n not in stated]:
            raise InputError(f"{located.folder} is not laid out as GTSRB is: {unknown[0]!r} has no class number.")
        labels = [str(int(label)) for label in (*folders, *(stated[name] for name in files))]
        given = [SPLITS.index("train")] * len(folders) + [SPLITS.index("test")] * len(files)
        return self.examples([train, test], given, labels, str(located.folder))


class ImageFolder(ImageData):
    is_named_set = False

    @checked
    def __init__(self, *, val_path: str | None, test_path: str | None, labelled: bool, **shared: Any) -> None:
        super().__init__(**shared)
        self.held_out = {split: path for split, path in (("val", val_path), ("test", test_path)) if path}
        self.labelled = labelled

    def read_set(self, size: Size | None) -> Examples:
        held_out = {split: stored_files(path, self.read) for split, path in self.held_out.items()}
        # A held-out folder may lie in the training folder.
        taken = {os.path.normpath(file.path) for files in held_out.values() for file in files}
        main = [file for file in stored_files(self.own_path, self.read) if os.path.normpath(file.path) not in taken]
        files: dict[str, list[Stored]] = {"train": main, **held_out}
        parts, given, labels = [], list[int](), list[str]()
        for split, path in {"train": self.own_path, **self.held_out}.items():
            images = self.images_of(files[split], path, size)
            is_checked = self.holdout_rules.repeats != "unchecked"
            stated, classes = splits_and_classes(images, path, labelled=self.labelled, holds_out_strays=is_checked)
            if split != "train":
                stated, images.ids = [SPLITS.index(split)] * len(stated), [f"{split}:{name}" for name in images.ids]
            parts.append(images)
            given += stated
            labels += classes or []
        return self.examples(parts, given, labels if self.labelled else None, self.own_path)
