"""Labelled or captioned audio, read a crop at a time."""

import functools
import hashlib
import io
import math
import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from paperrun.common.errors import InputError, first_line
from paperrun.data.splitting.splits import UNASSIGNED
from paperrun.data.tables import InputFile

SUFFIXES = (".wav", ".flac", ".ogg", ".mp3", ".aif", ".aiff", ".opus")
SYNTHETIC = (
    "a low hum",
    "a high whistle",
    "a rising chirp",
    "a falling chirp",
    "a hiss",
    "a rumble",
    "a buzz",
    "a warble",
    "beeps",
    "clicks",
)
_WHOLE_SECONDS = 15
_CANDIDATES = 4


@contextmanager
def opened(file: InputFile) -> Iterator[Any]:
    try:
        if file.name == str(file.path) and file.path.suffix.lower() in SUFFIXES:
            source: Any = file.path
        else:
            with file.open() as stream:
                source = io.BytesIO(stream.read())
        with soundfile.SoundFile(source) as sound:
            if not sound.frames:
                raise InputError(f"{file.name} holds no sound.")
            yield sound
    except soundfile.SoundFileError as error:
        raise InputError(f"{file.name} cannot be read as audio: {first_line(error)}") from error


def sound_digest(file: InputFile) -> str:
    """Of the samples, so that tags and a lossless change of format make no difference."""
    digest = hashlib.blake2b()
    with opened(file) as sound:
        while len(block := sound.read(2**20, "float32")):
            digest.update(block)
    return digest.hexdigest()


def finite(samples: NDArray, name: str) -> NDArray:
    if not np.isfinite(samples).all():
        raise InputError(f"{name} has samples that are not finite.")
    return samples


@dataclass(frozen=True, eq=False)
class Clip:
    """Of one class, or a natural mixture with a caption. Without a file it is synthesised from its name."""

    name: str
    file: InputFile | None
    label: str | None
    caption: str
    phrases: tuple[str, ...]
    split: int = UNASSIGNED
    # Clips cut from one recording stay in one split.
    group: str | None = None

    def crop(self, length: int, rate: int, draws: Any = random) -> NDArray:
        """The loudest of a few random stretches, as short events are followed by silence. Short clips repeat."""
        whole = _whole(self, rate)
        if whole is None:
            assert self.file is not None
            with opened(self.file) as sound:
                frames = math.ceil(2 * length * sound.samplerate / rate)
                sound.seek(draws.randrange(max(sound.frames - frames, 0) + 1))
                whole = _mono(sound, frames, rate, self.name)
        whole = np.resize(whole, length) if len(whole) < length else whole
        energy = np.concatenate([[0], np.square(whole, dtype=float).cumsum()])
        stretches = energy[length:] - energy[:-length]
        loud = np.flatnonzero(stretches >= stretches.max() / 10)
        start = max((loud[draws.randrange(len(loud))] for _ in range(_CANDIDATES)), key=stretches.__getitem__)
        return whole[start : start + length]


def _mono(sound: Any, frames: int, rate: int, name: str) -> NDArray:
    return soxr.resample(finite(sound.read(frames, "float32", always_2d=True), name).mean(1), sound.samplerate, rate)


@functools.lru_cache(maxsize=1024)
def _whole(clip: Clip, rate: int) -> NDArray | None:
    """None for a clip that is too long to keep."""
    if clip.file is None:
        return _synthesised(SYNTHETIC.index(str(clip.label)), int(clip.name), rate)
    with opened(clip.file) as sound:
        return _mono(sound, -1, rate, clip.name) if sound.frames <= _WHOLE_SECONDS * sound.samplerate else None


def _synthesised(kind: int, seed: int, rate: int) -> NDArray:
    draws = np.random.default_rng(seed)
    t = np.arange(2 * rate) / rate
    pitch = draws.uniform(0.85, 1.15)
    cycle = t * draws.uniform(3, 5) % 1
    noise = draws.normal(size=len(t))

    def tone(hertz: Any) -> NDArray:
        return np.sin(2 * np.pi * np.cumsum(pitch * hertz + 0 * t) / rate)

    def band(low: float, high: float) -> NDArray:
        frequencies = np.fft.rfftfreq(len(t), 1 / rate) / pitch
        return np.fft.irfft(np.fft.rfft(noise) * ((low < frequencies) & (frequencies < high)), len(t))

    makers = (
        lambda: tone(150), lambda: tone(3000), lambda: tone(500 + 1000 * cycle), lambda: tone(2500 - 1000 * cycle),
        lambda: band(2400, 3400), lambda: band(20, 400), lambda: np.sign(tone(220)),
        lambda: tone(1800 + 200 * np.sin(60 * t)), lambda: tone(1000) * (cycle < 0.5),
        lambda: noise * (4 * cycle % 1 < 0.1),
    )  # fmt: skip
    return (0.2 * makers[kind]()).astype(np.float32)
