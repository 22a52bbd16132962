"""Pictures of any size with class names, and COCO annotations where there are some."""

import functools
import logging
import math
import posixpath
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from torch import Tensor

from paperrun.common.errors import InputError, suggest
from paperrun.common.files import value_digest
from paperrun.common.seeding import derive_seed
from paperrun.data.base import Batch, DataFacts, DataModule, Evaluation, ItemSet, Stage, tensor_digest
from paperrun.data.images.formats import PICTURE_SUFFIXES, decode_picture
from paperrun.data.sourcing.sources import Source
from paperrun.data.splitting.holdout import TEST, TRAIN, VAL, Keys, Splits, content_keys
from paperrun.data.splitting.media_keys import media_keys
from paperrun.data.splitting.splits import SPLITS
from paperrun.data.splitting.stated import kept_as_stated, splits_of_names
from paperrun.data.tables import InputFile, ReadOptions, find_files
from paperrun.methods.zip import discs
from paperrun.methods.zip.coco_files import read_annotations
from paperrun.methods.zip.scenes import Scene
from paperrun.options import Count, Natural, Share, checked

log = logging.getLogger(__name__)

_DRAWN_FOR_TRAINING = 400


def _pixels(file: InputFile, listed: tuple[int, int] | None) -> Tensor:
    with file.open() as stream:
        pixels = decode_picture(stream.read(), file.name)[0].expand(3, -1, -1)
    if listed and pixels.shape[1:] != listed:
        raise InputError(
            f"{file.name} is {pixels.shape[1]} x {pixels.shape[2]} pixels when upright, "
            f"and its annotations are for {listed[0]} x {listed[1]}."
        )
    return pixels


def _picture_digest(file: InputFile) -> str:
    return tensor_digest([_pixels(file, None)])


def _by_name(files: list[InputFile]) -> dict[str, InputFile]:
    """By their paths from the folder that holds them all."""
    paths = [Path(file.name) for file in files]
    root = next(folder for folder in paths[0].parents if all(path.is_relative_to(folder) for path in paths))
    return {path.relative_to(root).as_posix(): file for path, file in zip(paths, files, strict=True)}


def _unannotated(files: dict[str, InputFile], first_id: int) -> list[Scene]:
    numbered = enumerate(files.items(), first_id)
    return [Scene(name, at, functools.partial(_pixels, file, None), None, file) for at, (name, file) in numbered]


class Scenes(DataModule):
    """Kind `scenes`. The first `test_images` are segmented and scored; a detector trains on others."""

    @checked
    def __init__(
        self,
        *,
        layout: Literal["discs", "coco", "folder"],
        path: str | None,
        classes: list[str] | str | None,
        annotations_path: str | None,
        train_path: str | None,
        train_annotations_path: str | None,
        test_images: Count | None,
        val_images: Natural,
        train_share: Share,
        read: ReadOptions,
        batch_size: Count,
        eval_limit: Count | None,
        num_workers: Natural,
        source: Source | None = None,
    ) -> None:
        super().__init__(batch_size=batch_size, eval_limit=eval_limit, num_workers=num_workers)
        names = [name.strip() for name in (classes.split(",") if isinstance(classes, str) else classes or [])]
        if not all(names) or len(set(names)) < len(names):
            raise InputError(f"data.classes={classes} has an empty name, or one twice.")
        if layout == "discs" and (names or not test_images):
            raise InputError("The drawn scenes have classes of their own, and need data.test_images.")
        if layout == "discs" and path:
            raise InputError("The drawn scenes read no data.path. Add data=scenes_folder.")
        self.layout = layout
        self.path = path
        self.source = source
        self.read = read
        self.names = names
        self.annotations_path = annotations_path
        self.train_paths = (train_path, train_annotations_path)
        self.test_images = test_images
        self.val_images = val_images
        self.train_share = train_share
        self.categories: dict[int, str] = {}

    @property
    def classes(self) -> list[str]:
        return list(self.categories.values())

    @property
    def _predicts_folder(self) -> bool:
        """Every picture is then an item, as the annotations may be those of a stored run's folder."""
        return self.has_only_items and self.layout == "folder"

    def _annotation_file(self, path: Path, split: str) -> InputFile:
        files = find_files(path, self.read, (".json",))
        files = files if len(files) == 1 else [file for file in files if f"instances_{split}" in Path(file.name).name]
        if len(files) != 1:
            raise InputError(f"{path} has several JSON files. Name the one with the instances.")
        return files[0]

    def _read(self, images: Path, annotations: Path | None, split: str) -> list[Scene]:
        files = _by_name(find_files(images, self.read, PICTURE_SUFFIXES))
        # By size and not by content, as 100,000 files would be read whole before each run.
        self._seen.append([(name, file.stored_bytes) for name, file in files.items()])
        if annotations is None:
            self.categories = self.categories or dict(enumerate(self.names, 1))
            return _unannotated(files, first_id=1)
        file = self._annotation_file(annotations, split)
        listed = read_annotations(file)
        ids = {name: category_id for category_id, name in listed.categories.items()}
        for name in self.classes or self.names:
            if name not in ids:
                raise InputError(f"{file.name} has no category {name!r}. {suggest(name, ids)}")
        self.categories = self.categories or {ids[name]: name for name in self.names or ids}
        labels = {at: self.classes.index(name) for at, name in enumerate(ids) if name in self.classes}
        scenes = []
        for image in listed.images:
            parts = image.file_name.replace("\\", "/").split("/")
            # Labelling tools write the folder into the name, or leave it out.
            endings = ("/".join(parts[at:]) for at in range(len(parts)))
            found = next((files[ending] for ending in endings if ending in files), None)
            if found is None and self._predicts_folder:
                continue
            if found is None:
                raise InputError(f"{file.name} lists {image.file_name}, which is not in {images}.")
            truth = [
                replace(instance, label=labels[instance.label])
                for instance in listed.instances[image.id]
                if instance.label in labels
            ]
            pixels = functools.partial(_pixels, found, None if self._predicts_folder else (image.height, image.width))
            scenes.append(Scene(image.file_name, image.id, pixels, truth, found))
        if self._predicts_folder:
            taken = {scene.file.name for scene in scenes if scene.file}
            unlisted = {name: picture for name, picture in files.items() if picture.name not in taken}
            scenes += _unannotated(unlisted, first_id=max((scene.id for scene in scenes), default=0) + 1)
        if not scenes:
            raise InputError(f"{file.name} lists no image.")
        if len(scenes) < len(files):
            log.warning("Passing over %d images that %s does not list.", len(files) - len(scenes), file.name)
        self._seen.append([[vars(instance) for instance in scene.truth or []] for scene in scenes])
        return scenes

    def _found(self) -> tuple[list[Scene], list[Scene]]:
        """The scenes to test on, and those of a separate training set."""
        if self.layout == "discs":
            self.facts = DataFacts("drawn scenes of touching discs", "", {}, synthetic=True)
            self.categories = dict(enumerate(discs.CLASSES, 1))
            test = [discs.scene("test", at) for at in range(self.test_images or 0)]
            return test, [discs.scene("train", at) for at in range(_DRAWN_FOR_TRAINING)]
        given = (self.path, self.annotations_path, *self.train_paths)
        paths = [Path(path) if path else None for path in given]
        self.facts = DataFacts(str(self.path), "", {})
        if self.source:
            located = self.source.locate(paths[0])
            roles = ("images", "annotations", "train_images", "train_annotations")
            paths = [located.files[role][0] if role in located.files else None for role in roles]
            self.facts.source = str(located.folder)
            self.facts.subset = None if located.is_download else "Local copy, not the official release."
        assert paths[0] is not None
        test = self._read(paths[0], paths[1], "val")
        train = self._read(paths[2], paths[3], "train") if paths[2] else []
        return test, train

    def load(self, stage: Stage) -> None:
        super().load(stage)
        self._seen: list[object] = []
        self._named, self._others = self._found()
        if not self.categories:
            raise InputError("Say what to look for, as in 'data.classes=[cat,dog]'.")
        if self.layout == "folder" and self.holdout_rules.repeats != "unchecked":
            # An edit can leave a file's size as it is.
            self._seen.append(self._content([*self._named, *self._others]).tolist())
        takes_all = self._predicts_folder or (self.layout == "folder" and self.holdout_rules.tests_whole)
        tested = len(self._named) if takes_all else self.test_images or len(self._named)
        self._divide(self._named[:tested], self._others or self._named[tested:])
        if self.holdout_rules.repeats == "unchecked" and self.layout == "folder" and stage == "fit":
            # For a later run that asks what this one has seen.
            self.holdout_rules.note_seen(self._content(self.scenes["train"] + self.scenes["val"]))

    def _divide(self, test: list[Scene], others: list[Scene]) -> None:
        held = self.val_images if len(others) > self.val_images and others[0].truth is not None else 0
        train = sorted(others[held:], key=lambda scene: derive_seed("share", scene.name))
        self.trains_on_test = not train
        train = train or test
        self.scenes = {
            "train": train[: max(math.ceil(self.train_share * len(train)), 1)],
            "val": others[:held],
            "test": test,
        }
        self.facts.sizes = {"test": len(test)} | ({} if self.trains_on_test else {"other": len(others)})
        self.facts.fingerprint = value_digest([self.layout == "discs", self._seen, self.classes, len(test)])[:16]

    def _content(self, scenes: list[Scene]) -> Keys:
        """A named set's scenes go by their names."""
        if self.layout != "folder":
            return content_keys(f"{self.layout} {scene.name}" for scene in scenes)
        return media_keys([scene.file for scene in scenes if scene.file], _picture_digest)

    def _by_folder(self, scenes: list[Scene]) -> list[list[Scene]]:
        """Training, validation and test scenes. A picture's own name states nothing: it may show a train."""
        folders = [posixpath.dirname("/" + scene.name.replace("\\", "/")) for scene in scenes]
        stated = np.maximum(splits_of_names(folders, self.holdout_rules), TRAIN)
        return [[scenes[at] for at in np.flatnonzero(stated == split)] for split in (TRAIN, VAL, TEST)]

    def keep_test_unseen(self) -> None:
        """For a method that trains, which tests or predicts all of the pictures that its weights are given later."""
        if self._predicts_folder:
            self._divide(self._named, [])
            return
        if self.layout == "folder":
            self._follow_folders()
        is_scored = self.scenes["test"][0].truth is not None
        if self.trains_on_test and self.stage == "fit":
            if is_scored and self.holdout_rules.repeats != "unchecked":
                raise InputError(
                    "The detector would be scored on the images that it trains on. Give it others in data.train_path, "
                    "or set data.test_images to test only the first so many."
                )
            self.holdout_rules.note_seen(self._content(self.scenes["train"]))
        elif is_scored or self.stage == "fit":
            self._leave_out_seen()

    def _follow_folders(self) -> None:
        train, val, test = self._by_folder(self._named)
        if not self._others and (val or test):
            self._divide(test or val, train)
        elif self.holdout_rules.tests_whole:
            self._divide(self._named, [])
        elif self._others:
            self._divide(self.scenes["test"], self._by_folder(self._others)[TRAIN])

    def _leave_out_seen(self) -> None:
        names = ["test"] if self.trains_on_test else SPLITS
        scenes = [scene for name in names for scene in self.scenes[name]]
        given: Splits = np.array([SPLITS.index(name) for name in names for _ in self.scenes[name]], np.int8)
        content = self._content(scenes)
        if self.layout == "folder":
            splits = self.holdout_rules.split(given, content, content, lambda _: given)
        else:
            splits = kept_as_stated(self.holdout_rules, given, content)
        if (splits != given).any():
            self.scenes |= {name: [scenes[at] for at in np.flatnonzero(splits == SPLITS.index(name))] for name in names}
            self.facts.sizes["test"] = len(self.scenes["test"])
            self.facts.fingerprint = value_digest([self.facts.fingerprint, splits.tolist()])[:16]

    def train_size(self) -> int:
        return len(self.scenes["train"])

    def fetch_train(self, indices: Tensor) -> Batch:
        numbers = indices.tolist()
        return {"numbers": numbers, "pixels": [self.scenes["train"][at].pixels() for at in numbers]}

    def item_sets(self, evaluation: Evaluation) -> dict[str, ItemSet]:
        split = "val" if evaluation == "val" else "test"
        scenes = self.scenes[split]
        items = ItemSet(
            len(scenes), 1, lambda numbers: {"pixels": scenes[numbers[0]].pixels(), "split": split}, self.item_limit
        )
        return {"images": items} if scenes else {}
