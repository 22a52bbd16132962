"""A user's episodes, from .npz or HDF5 files."""

import hashlib
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.data.splitting.holdout import Keys, content_keys
from paperrun.data.tables import InputFile
from paperrun.data.tables.arrays import read_arrays

SUFFIXES = (".npz", ".h5", ".hdf5")
_NAMES = ("frames", "actions", "masks")


def _whole_numbers(array: NDArray, name: str, limit: int, advice: str) -> NDArray:
    if (
        array.dtype.kind not in "biuf"
        or not ((array >= 0) & (array < limit) & (array == array.astype(float).round())).all()
    ):
        raise ValueError(f"`{name}` must be whole numbers from 0 to {limit - 1}. {advice}")
    return array.astype(np.int64 if name == "actions" else np.uint8)


def _pixels(array: NDArray) -> NDArray:
    if array.ndim != 5 or array.shape[4] != 3 or not array.size:
        raise ValueError(f"`frames` must be (episodes, steps + 1, height, width, 3), and is {array.shape}.")
    if array.dtype.kind == "f" and array.min() >= 0 and array.max() <= 1:
        array = (255 * array).round()
    return _whole_numbers(array, "frames", 256, "Fractions from 0 to 1 are read too.")


def _resized(array: NDArray, size: int) -> Tensor:
    pixels = torch.from_numpy(array).movedim(4, 2)
    return torch.stack(
        [F.interpolate(episode.float(), size, mode="bilinear", antialias=True).round().byte() for episode in pixels]
    )


def _masks(array: NDArray, shape: tuple[int, ...], size: int, objects: int) -> Tensor:
    if array.ndim == 5 and array.shape[:2] + array.shape[3:] == shape and array.shape[2]:
        layers = _whole_numbers(array, "masks", 2, "With a layer for each object, they say where it is.")
        array = (layers.argmax(2) + 1) * layers.any(2)
    if array.shape != shape:
        raise ValueError(f"`masks` must be {shape}, or have an axis of objects after the steps, and is {array.shape}.")
    numbers = torch.from_numpy(_whole_numbers(array, "masks", objects + 1, "0 is the background; see data.objects."))
    return F.interpolate(numbers, size, mode="nearest-exact")


def _lengths(episodes: dict[str, Tensor]) -> dict[str, int]:
    return {name: array.shape[1] for name, array in episodes.items()}


def _digest(pixels: NDArray, actions: Tensor) -> str:
    return hashlib.blake2b(pixels.tobytes() + actions.numpy().tobytes()).hexdigest()


def read_episodes(
    files: Sequence[InputFile], size: int, objects: int, choices: int, *, is_whole: bool
) -> tuple[dict[str, Tensor], list[Keys]]:
    """frames (E, T + 1, 3, size, size) uint8, actions (E, T), and perhaps masks (E, T + 1, size, size); and for each
    file its episodes' content keys, which do not depend on `size`.

    Unless `is_whole`, frames after the first may be missing.
    """
    found: list[dict[str, Tensor]] = []
    contents = []
    for file in files:
        arrays = read_arrays(file, _NAMES.__contains__)
        try:
            if missing := [name for name in _NAMES[:2] if name not in arrays]:
                raise ValueError(
                    f"there is no array `{missing[0]}`. Save it with numpy.savez(frames=..., actions=...)."
                )
            pixels = _pixels(arrays["frames"])
            frames = _resized(pixels, size)
            actions = arrays["actions"]
            count = len(frames)
            steps = frames.shape[1] - 1
            fits = actions.ndim == 2 and len(actions) == count and actions.shape[1] >= max(steps, 1)
            if not fits or (is_whole and actions.shape[1] != steps):
                raise ValueError(
                    f"`actions` is {actions.shape}, and must be ({count}, {steps}): one between each two frames."
                )
            advice = "An action is 4 * the object's id + the direction; see data.ids."
            episodes = {
                "frames": frames,
                "actions": torch.from_numpy(_whole_numbers(actions, "actions", choices, advice)),
            }
            if "masks" in arrays:
                episodes["masks"] = _masks(arrays["masks"], arrays["frames"].shape[:4], size, objects)
            if found and _lengths(episodes) != _lengths(found[0]):
                raise ValueError("its arrays, or the length of its episodes, differ from those of the file before.")
        except ValueError as error:
            raise InputError(f"{file.name}: {error}") from error
        found.append(episodes)
        contents.append(content_keys(map(_digest, pixels, episodes["actions"])))
    return {key: torch.cat([episodes[key] for episodes in found]) for key in found[0]}, contents
