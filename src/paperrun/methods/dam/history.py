"""The history sampling regime: a long-tailed draw of observations around the origin."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field
from torch import Tensor

from paperrun.common.seeding import derive_seed
from paperrun.data.series.clock import DAY
from paperrun.data.series.series import Values
from paperrun.data.series.windows import Window, padded
from paperrun.options import Count, Options, Positive

# Evaluation windows that share their random numbers, and so, on a regular grid, one factorisation.
_WINDOWS_PER_DRAW = 256


def draw(steps: Values, points: int, sigma: float, gumbel: Values) -> NDArray[np.intp]:
    """The history sampling regime: `points` of the `steps` x, (n,), drawn with weights 1 / (1 + (x/sigma)²).

    The draw is without replacement, by Gumbel top-k: `gumbel` holds a standard Gumbel number for each step. Returns
    sorted indices. With too few steps, all are taken.
    """
    if len(steps) <= points:
        return np.arange(len(steps))
    keys = gumbel - np.log1p(np.square(steps / sigma))
    return np.sort(np.argpartition(keys, -points)[-points:])


@lru_cache(maxsize=32)
def _gumbel_table(key: tuple[int | str, ...], size: int) -> Values:
    return np.random.default_rng(derive_seed(*key)).gumbel(size=size)


def _gumbel(size: int, *key: int | str) -> Values:
    """The first numbers of the key's endless sequence."""
    return _gumbel_table(key, max(4096, 1 << size.bit_length()))[:size]


def in_days(windows: Sequence[Window], steps: Values) -> Tensor:
    """Steps from each window's origin (S, n), as days."""
    return torch.from_numpy(steps * np.array([[window.series.step / DAY] for window in windows]))


class History(Options):
    """`method.history.*`.

    An observation's random number goes by how many others lie between it and the origin. So a draw cannot depend
    on the future or on the calendar, and windows with equally spaced pasts get the same one.
    """

    points: Count
    sigma: Positive
    # Only observations within this many sigmas are candidates, unless that leaves too few.
    reach: Positive | None = None
    sampling: Literal["long_tail", "latest"] = "long_tail"
    # The share of past observations to treat as missing.
    drop: Annotated[float, Field(ge=0, lt=1)] = 0.0

    def _first_row(self, window: Window) -> int:
        if self.reach is None:
            return 0
        return max(0, min(window.row_at(-self.reach * self.sigma), window.row - self.points))

    def _context(self, window: Window, *key: int | str) -> tuple[Values, Values]:
        first = self._first_row(window)
        steps = window.steps(first, window.row)
        values = window.series.values[first : window.row]
        noise = _gumbel(len(steps), "context", *key)[::-1]
        if self.drop:
            # The Gumbel distribution function turns these into uniform numbers.
            uniform = np.exp(-np.exp(-_gumbel(len(steps), "drop", *key)[::-1]))
            is_kept = uniform >= min(self.drop, uniform.max())
            steps = steps[is_kept]
            values = values[is_kept]
            noise = noise[is_kept]
        is_latest = self.sampling == "latest"
        chosen = slice(-self.points, None) if is_latest else draw(steps, self.points, self.sigma, noise)
        return steps[chosen], values[chosen]

    def contexts(self, windows: Sequence[Window], seed: int, *, training: bool = False) -> tuple[Tensor, Tensor]:
        """(days, values), each (S, up to points), from strictly before the origins."""
        share = 1 if training else _WINDOWS_PER_DRAW
        steps, values = zip(*(self._context(w, seed, training, w.number // share) for w in windows), strict=True)
        return in_days(windows, padded(steps)), torch.from_numpy(padded(values))

    def targets(self, windows: Sequence[Window], seed: int) -> tuple[Values, Values]:
        """(steps, values), each (S, up to points), from both sides of the origins and inside their splits."""
        all_steps = []
        all_values = []
        for window in windows:
            first = self._first_row(window)
            end = window.end if self.reach is None else min(window.end, window.row_at(self.reach * self.sigma))
            before = _gumbel(window.row - first, "past", seed, window.number)[::-1]
            after = _gumbel(end - window.row, "future", seed, window.number)
            steps = window.steps(first, end)
            chosen = draw(steps, self.points, self.sigma, np.concatenate([before, after]))
            all_steps.append(steps[chosen])
            all_values.append(window.series.values[first + chosen])
        return padded(all_steps), padded(all_values)
