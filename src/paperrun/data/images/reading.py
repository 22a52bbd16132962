"""All images of some files, at one size. They are decoded once, and cached by the files' content."""

import hashlib
import json
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np
import torch
from torch import Tensor

from paperrun.common.errors import InputError, first_few
from paperrun.common.files import file_digest
from paperrun.data.images import formats
from paperrun.data.images.walking import Stored, entries
from paperrun.data.sourcing.cache import processed
from paperrun.data.tables import ReadOptions
from paperrun.data.tables.compression import naming_damage
from paperrun.data.tables.files import natural_order

log = logging.getLogger(__name__)

_CACHE_FORMAT = 3


@dataclass
class Images:
    # (N, C, H, W), uint8
    pixels: Tensor
    # A picture's path from the root of the data, or FILE#NUMBER for a file that holds many.
    ids: list[str]
    # Of each image at its own size.
    digests: list[str]
    # Where the format itself has labels.
    labels: list[str | None]
    passed_over: list[str] = field(default_factory=list)
    # How many are in use in the pictures that are stored with 16.
    bits: int | None = None


def pixel_digests(pixels: Tensor) -> list[str]:
    return [hashlib.blake2b(image.tobytes(), digest_size=12).hexdigest() for image in pixels.numpy()]


def read_images(
    files: list[Stored], where: str, size: tuple[int, int] | None, options: ReadOptions, bits: int | None = None
) -> Images:
    """In the natural order of their names, however an archive stores them. Without `size`, all must have one.

    Without `bits`, the brightest pixel of all decides them, so that pictures keep their differences in brightness.
    """

    def make(folder: Path) -> None:
        depths: set[int] = set()
        images = _decoded(files, where, size, options, partial(formats.decode_picture, bits=bits, depths=depths))
        if len(depths) > 1:
            images = _decoded(files, where, size, options, partial(formats.decode_picture, bits=max(depths)))
        images.bits = max(depths, default=None)
        listing = vars(images)
        np.save(folder / "pixels.npy", listing.pop("pixels").numpy())
        (folder / "listing.json").write_text(json.dumps(listing))

    with naming_damage(where):
        content = [(str(file.relative), file_digest(file.path)) for file in files]
    folder = processed("images", [_CACHE_FORMAT, content, size, bits], make)
    listing = json.loads((folder / "listing.json").read_text())
    images = Images(torch.from_numpy(np.load(folder / "pixels.npy")), **listing)
    shape = " x ".join(map(str, images.pixels.shape[1:]))
    log.info("Read %s images from %s, as %s", f"{len(images.ids):,}", where, shape)
    if images.bits:
        log.info("Pictures of 16 bits are taken to use %d of them. data.bits sets that.", images.bits)
    if passed := images.passed_over:
        log.info("Passing over %d files that are not images: %s", len(passed), ", ".join(passed[:5]))
    return images


@dataclass
class _File:
    pixels: Tensor
    digests: list[str]
    is_picture: bool


def _decoded(
    files: list[Stored],
    where: str,
    size: tuple[int, int] | None,
    options: ReadOptions,
    decode: Callable[[bytes, str], Tensor],
) -> Images:
    found: dict[str, _File] = {}
    labels: dict[str, Tensor] = {}
    classes: list[str] = []
    passed: list[str] = []
    for entry in entries(files, options):
        name, base = str(entry.relative), entry.relative.name
        is_picture = entry.file.suffix in formats.PICTURE_SUFFIXES
        if is_picture:
            pixels = decode(entry.read(), entry.file.name)
        elif base in formats.CIFAR_BATCHES:
            pixels, labels[name] = formats.decode_cifar(entry.read(), entry.file.name, formats.CIFAR_BATCHES[base])
        elif formats.IDX_NAME.fullmatch(base):
            name, pixels = _idx_pair(entry.relative), formats.decode_idx(entry.read(), entry.file.name)
            if pixels.ndim == 1:
                labels[name] = pixels
                continue
        elif base in formats.CIFAR_CLASS_LISTS:
            classes = entry.read().decode(errors="replace").split()
            continue
        else:
            passed.append(name)
            continue
        if size is None and found and pixels.shape[2:] != (first := next(iter(found.values()))).pixels.shape[2:]:
            sizes = [" x ".join(map(str, images.shape[2:])) for images in (pixels, first.pixels)]
            raise InputError(
                f"{entry.file.name} is {sizes[0]} pixels, and {next(iter(found))} is {sizes[1]}. "
                "Set data.size, as in data.size=32, to bring all images to one size."
            )
        found[name] = _File(formats.resized(pixels, size) if size else pixels, pixel_digests(pixels), is_picture)
    if not found:
        others = f" It has only {first_few(passed)}." if passed else ""
        raise InputError(
            f"{where} holds no images ({', '.join(formats.PICTURE_SUFFIXES)}), IDX files or CIFAR batches in the "
            f"binary version; pickles are never loaded.{others}"
        )
    return _joined(found, labels, classes, passed)


def _idx_pair(path: PurePosixPath) -> str:
    """What train-images-idx3-ubyte.gz and train-labels.idx1-ubyte have in common. Packed copies fall together."""
    stem = path.name.lower().rpartition("idx")[0].replace("images", "").replace("labels", "").strip("-_.")
    return str(path.with_name(stem or "idx"))


def _joined(found: dict[str, _File], labels: dict[str, Tensor], classes: list[str], passed: list[str]) -> Images:
    names = sorted(found, key=natural_order)
    channels = max(file.pixels.shape[1] for file in found.values())
    images = Images(torch.cat([formats.with_channels(found[n].pixels, channels) for n in names]), [], [], [], passed)
    for name in names:
        count = len(found[name].pixels)
        images.ids += [name] if found[name].is_picture else [f"{name}#{number}" for number in range(count)]
        images.digests += found[name].digests
        if name not in labels:
            images.labels += [None] * count
        elif len(labels[name]) != count:
            raise InputError(f"The IDX files {name}* have {count:,} images and {len(labels[name]):,} labels.")
        elif classes and labels[name].max() >= len(classes):
            raise InputError(f"{name} has the label {labels[name].max()}, and only {len(classes)} classes are named.")
        else:
            images.labels += [classes[label] if classes else str(label) for label in labels[name].tolist()]
    return images
