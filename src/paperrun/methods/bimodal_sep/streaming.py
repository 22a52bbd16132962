"""Separates a recording of any length, a window at a time."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from paperrun.data.tables import InputFile
from paperrun.methods.bimodal_sep.clips import finite, opened


def separate_file(
    file: InputFile, target: Path, rate: int, window: int, separate: Callable[[NDArray], NDArray]
) -> None:
    """`separate` maps (samples, channels) at `rate` to the same. Windows overlap by a quarter, and cross-fade."""
    overlap = max(window // 4, 1)
    fade = np.linspace(0, 1, overlap, dtype=np.float32)[:, None]
    with (
        opened(file) as sound,
        soundfile.SoundFile(target, "w", rate, sound.channels, "FLOAT", format="WAV") as written,
    ):
        resampler = soxr.ResampleStream(sound.samplerate, rate, sound.channels)
        frames = math.ceil(window * sound.samplerate / rate)
        pending = np.zeros((0, sound.channels), np.float32)
        tail = None
        is_over = False
        while True:
            while len(pending) <= window and not is_over:
                block = finite(sound.read(frames, "float32", always_2d=True), file.name)
                is_over = len(block) < frames
                pending = np.concatenate([pending, resampler.resample_chunk(block, last=is_over)])
            if not len(pending):
                return
            separated = np.array(separate(pending[:window]))
            if tail is not None:
                separated[:overlap] = (1 - fade) * tail + fade * separated[:overlap]
            if len(pending) <= window:
                written.write(separated)
                return
            written.write(separated[:-overlap])
            pending = pending[window - overlap :]
            tail = separated[-overlap:]
