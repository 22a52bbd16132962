"""Content keys for files that are each one row, such as pictures and clips, and are read only when they are used."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from paperrun.data.sourcing.cache import processed
from paperrun.data.splitting.holdout import Keys, content_keys
from paperrun.data.tables import InputFile


def media_keys(files: Sequence[InputFile], digest_of: Callable[[InputFile], str]) -> Keys:
    """Cached until a file changes, as it means decoding them all."""

    def make(folder: Path) -> None:
        np.save(folder / "keys.npy", content_keys(map(digest_of, files)))

    stamps = [(file.name, file.stored_bytes, file.path.stat().st_ctime_ns) for file in files]
    return np.load(processed("media-keys", stamps, make) / "keys.npy")
