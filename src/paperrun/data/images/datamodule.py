"""The datamodule for every set of images."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import Field, WrapValidator
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.data.examples import Coding, ExampleData, Examples
from paperrun.data.examples.coding import shift_and_scale
from paperrun.data.images.formats import with_channels
from paperrun.data.images.reading import Images, read_images
from paperrun.data.images.walking import Stored, stored_files
from paperrun.data.splitting.holdout import content_keys
from paperrun.data.splitting.splits import UNASSIGNED, shuffle_keys
from paperrun.options import Count, checked

Size = tuple[int, int]
# Until a model says which size it takes, items to predict are read at one that costs nothing.
_PLACEHOLDER_SIZE = (4, 4)


def _one_message(value: object, check: Any) -> object:
    try:
        return check(value)
    except ValueError:
        raise ValueError("should be a number of pixels, [height,width] or null") from None


class ImageData(ExampleData):
    """Kind `images`. A subclass implements `read_set`. In `predict`, `path` holds the items, in any format."""

    @checked
    def __init__(
        self,
        *,
        size: Annotated[
            Count | Annotated[list[Count], Field(min_length=2, max_length=2)] | None, WrapValidator(_one_message)
        ],
        channels: Literal[1, 3] | None,
        bits: Annotated[int, Field(ge=1, le=16)] | None = None,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        if self.split.column or self.split.group_column or self.split.time_column:
            raise InputError("Images have no columns to split by. Leave out data.split.column and its like.")
        self.size = None if size is None else (size, size) if isinstance(size, int) else (size[0], size[1])
        self.channels = channels
        self.bits = bits

    def read_set(self, size: Size | None) -> Examples:
        """All images with their labels, through `examples`."""
        raise NotImplementedError

    def images_in(self, path: str | Path, size: Size | None) -> Images:
        return self.images_of(stored_files(path, self.read), str(path), size)

    def images_of(self, files: list[Stored], where: str, size: Size | None) -> Images:
        images = read_images(files, where, size, self.read, self._given_bits)
        self._found_bits |= {images.bits} if images.bits else set()
        return images

    def examples(self, parts: Sequence[Images], given: list[int], labels: list[str] | None, source: str) -> Examples:
        """Copies of one image get one key, and so stay in one split."""
        if len(sizes := {" x ".join(map(str, part.pixels.shape[2:])) for part in parts}) > 1:
            raise InputError(f"The splits have images of {' and '.join(sorted(sizes))} pixels. Set data.size.")
        channels = max(part.pixels.shape[1] for part in parts)
        return Examples(
            torch.cat([with_channels(part.pixels, channels) for part in parts]),
            [name for part in parts for name in part.ids],
            np.array(given, dtype=np.int8),
            shuffle_keys((digest for part in parts for digest in part.digests), self.split.seed),
            content_keys(digest for part in parts for digest in part.digests),
            source,
            labels,
        )

    def read_examples(self, stored: Coding | None) -> Examples:
        if stored is not None and len(stored.shape) != 3:
            raise InputError("The model was trained on a table, and cannot take images.")
        size = self.size if stored is None else (stored.shape[1], stored.shape[2])
        found = self._read(size, self.bits or (stored.bits if stored else None))
        # The splits' own folders must have one scale.
        return self._read(size, max(self._found_bits)) if len(self._found_bits) > 1 else found

    def _read(self, size: Size | None, bits: int | None) -> Examples:
        self._given_bits, self._found_bits = bits, set[int]()
        if not self.has_only_items:
            return self.read_set(size)
        items = self.images_in(self.own_path, size or _PLACEHOLDER_SIZE)
        return self.examples([items], [UNASSIGNED] * len(items.ids), None, self.own_path)

    def fit_coding(self, inputs: Tensor, rows: Tensor) -> Coding:
        pixels = with_channels(inputs[rows], self.channels or inputs.shape[1])
        # From each channel's histogram: exact, the same with any number of threads, and no copy in floats.
        counts = torch.stack([channel.flatten().bincount(minlength=256) for channel in pixels.unbind(1)]).double()
        shares, levels = counts / counts.sum(1, keepdim=True), torch.arange(256, dtype=torch.float64) / 255
        mean = (shares * levels).sum(1)
        std = (shares * (levels - mean[:, None]).square()).sum(1).sqrt()
        shift, scale = shift_and_scale(self.normalise, mean, std, torch.zeros_like(mean), torch.ones_like(mean))
        return Coding(
            shape=list(pixels.shape[1:]),
            shift=shift.tolist(),
            scale=scale.tolist(),
            bits=max(self._found_bits, default=None),
        )

    def coded(self, inputs: Tensor, rows: Tensor, coding: Coding) -> Tensor:
        return coding.normalised(with_channels(inputs[rows], coding.shape[0]) / 255).contiguous()
