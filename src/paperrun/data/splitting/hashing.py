"""Content keys for rows that are arrays, made for many rows at once."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paperrun.data.splitting.holdout import Keys

# pandas scrambles zero into zero, which a sum would not notice.
_OFFSET = np.int64(0x2545F4914F6CDD1D)


def hashed(*parts: NDArray) -> Keys:
    """A hash of each tuple of the broadcast `parts`. A sum of such hashes stands for their multiset.

    Fractions count to single precision, so that a file which is saved again gives the same.
    """
    state = np.zeros(1, np.int64)
    for part in parts:
        if part.dtype.kind == "f":
            with np.errstate(over="ignore"):
                part = np.where(np.isnan(part), np.inf, part + 0.0).astype(np.float32).view(np.int32)
        joined = state + part + _OFFSET
        state = pd.util.hash_array(joined.ravel()).view(np.int64).reshape(joined.shape)
    return state
