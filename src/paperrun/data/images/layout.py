"""The split and the class that an image's place states: [train|val|test/]CLASS/.../picture.png."""

import posixpath
import unicodedata
from pathlib import PurePosixPath

from paperrun.common.errors import InputError
from paperrun.data.images.reading import Images
from paperrun.data.splitting.splits import SPLITS, UNASSIGNED, split_of_file


def splits_and_classes(
    images: Images, where: str, *, labelled: bool, holds_out_strays: bool = False
) -> tuple[list[int], list[str] | None]:
    """Splits are stated if there is a training split and another.

    With `holds_out_strays`, so is test or val beside what states no split, unless it is laid out as a class.
    """
    packed = {name: name.rpartition("#")[0] for name in images.ids if name.rpartition("#")[2].isdecimal()}
    if not packed:
        return _of_folders(images.ids, where, labelled, holds_out_strays)
    if len(packed) < len(images.ids):
        picture = next(name for name in images.ids if name not in packed)
        raise InputError(f"{where} has both IDX or CIFAR files and pictures, such as {picture}. Give one of the two.")
    stated = {
        file: split_of_file(PurePosixPath(file).name.replace("t10k", "test").replace("data_batch", "train"))
        for file in set(packed.values())
    }
    if not (_are_splits(stated, where) or (holds_out_strays and min(stated.values()) == UNASSIGNED)):
        stated = dict.fromkeys(stated, UNASSIGNED)
    if labelled and None in images.labels:
        raise InputError(
            f"The IDX images {packed[images.ids[images.labels.index(None)]]}* in {where} have no file of labels. "
            "Give the folder that holds both, or set data.labelled=false."
        )
    return [stated[packed[name]] for name in images.ids], list(map(str, images.labels)) if labelled else None


def _are_splits(stated: dict[str, int], where: str) -> bool:
    """A folder called train beside bus and car is a class."""
    if 0 not in stated.values() or max(stated.values()) == 0:
        return False
    if strays := sorted(name for name, split in stated.items() if split == UNASSIGNED):
        raise InputError(
            f"What {where} holds is named after splits ({', '.join(SPLITS)}), except {strays[0]}. Move it, or give "
            "data.path, data.val_path and data.test_path apart."
        )
    return True


def _of_folders(
    names: list[str], where: str, labelled: bool, holds_out_strays: bool
) -> tuple[list[int], list[str] | None]:
    paths = [PurePosixPath(name).parts for name in names]
    # Folders that wrap everything say nothing, but the last may be the only class of a held-out set.
    wrapping = len(PurePosixPath(posixpath.commonpath([PurePosixPath(name).parent for name in names])).parts)
    wrapping = min(wrapping, max(max(map(len, paths)) - 2, 0))
    paths = [path[wrapping:] for path in paths]
    stated = {path[0]: split_of_file(path[0]) if len(path) > 1 else UNASSIGNED for path in paths}
    given = [UNASSIGNED] * len(paths)
    if _are_splits(stated, where):
        given, paths = [stated[path[0]] for path in paths], [path[1:] for path in paths]
    elif holds_out_strays and min(stated.values()) == UNASSIGNED:
        held_out = {name for name, split in stated.items() if split > 0}
        if labelled:
            # test/CLASS/picture.png is a split, and test/picture.png a class.
            held_out = {path[0] for path in paths if path[0] in held_out and len(path) > 2 and path[1] in stated}
        given = [stated[path[0]] if path[0] in held_out else UNASSIGNED for path in paths]
        paths = [path[1:] if path[0] in held_out else path for path in paths]
    if not labelled:
        return given, None
    for name, path in zip(names, paths, strict=True):
        if len(path) < 2:
            raise InputError(
                f"{name} in {where} is in no class folder. Lay the images out as CLASS/picture.png or "
                "train/CLASS/picture.png, or set data.labelled=false."
            )
    # macOS stores an accent in a folder's name as a character of its own.
    return given, [unicodedata.normalize("NFC", path[0].strip()) for path in paths]
