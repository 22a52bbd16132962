"""Token ids written once to a file and memory-mapped from then on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paperrun.data.sourcing.cache import processed

IGNORED = -100


@dataclass(frozen=True)
class Tokenization:
    tokenizer: Any
    # Stands for the tokenizer in cache keys.
    key: str
    # The most tokens that the model takes.
    context: int


def mapped_arrays(
    key: Any, names: tuple[str, ...], produce: Callable[[], Iterable[tuple[ArrayLike, ...]]]
) -> list[NDArray[np.int32]]:
    """One int32 array per name, joined from the pieces that `produce` yields."""

    def make(folder: Path) -> None:
        for name in names:
            (folder / name).touch()
        for pieces in produce():
            for name, piece in zip(names, pieces, strict=True):
                with (folder / name).open("ab") as file:
                    file.write(np.asarray(piece, dtype="<i4").tobytes())

    folder = processed("tokens", [names, key], make)
    files = [folder / name for name in names]
    return [np.memmap(file, dtype="<i4", mode="r") if file.stat().st_size else np.empty(0, np.int32) for file in files]
