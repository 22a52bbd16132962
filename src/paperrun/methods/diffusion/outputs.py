"""Samples in the data's own form."""

import numpy as np
from PIL import Image
from torch import Tensor

from paperrun.data.examples import Coding
from paperrun.runner.base import Outputs


def as_pixels(samples: Tensor, coding: Coding) -> np.ndarray:
    """(N, H, W) or (N, H, W, 3), in bytes."""
    images = coding.denormalised(samples.view(-1, *coding.shape)).nan_to_num().clamp(0, 1)
    return (255 * images).round().byte().permute(0, 2, 3, 1).squeeze(3).numpy()


def _as_columns(samples: Tensor, coding: Coding) -> dict[str, list[object]]:
    """Undoes `Coding`: a flag above a half empties its cell, and a category is the largest of its features."""
    sizes = [len(coding.numeric), len(coding.with_gaps), *map(len, coding.categories.values())]
    numbers, gaps, *one_hots = coding.denormalised(samples.double()).split(sizes, 1)
    columns = dict(zip(coding.numeric, numbers.T.tolist(), strict=True))
    for name, flags in zip(coding.with_gaps, (gaps.T > 0.5).tolist(), strict=True):
        columns[name] = [None if is_gap else value for value, is_gap in zip(columns[name], flags, strict=True)]
    for (name, values), features in zip(coding.categories.items(), one_hots, strict=True):
        columns[name] = [values[chosen] for chosen in features.argmax(1).tolist()]
    return columns


def write_samples(outputs: Outputs, name: str, samples: Tensor, coding: Coding) -> None:
    """A CSV file for a table, and a folder of PNG files for images."""
    if len(coding.shape) == 1:
        outputs.write_columns(name, _as_columns(samples, coding))
        return
    folder = outputs.artifacts / name
    folder.mkdir()
    for number, pixels in enumerate(as_pixels(samples, coding)):
        Image.fromarray(pixels).save(folder / f"{number:05d}.png")
