"""How long clients take, in virtual time."""

import math
from collections.abc import Collection, Sequence
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from paperrun.common.errors import InputError
from paperrun.common.seeding import derive_seed
from paperrun.data.tables import Column, ReadOptions, read_table
from paperrun.methods.ca2fl.schedule import Duration
from paperrun.options import Options

_TIER_RANGES = {"tiers": ((1, 2), (3, 5), (5, 8)), "large": ((1, 2), (3, 5), (50, 80))}
# Normal, mildly and severely delayed clients.
_PAPER_FACTORS = ((0.5, 1), (1, 2), (2, 3))
_PAPER_DELAYED_SHARE = 0.1


class DelayOptions(Options):
    kind: Literal["tiers", "large", "paper", "half_normal", "constant", "trace"]
    trace_path: str | None = None

    @model_validator(mode="after")
    def _has_its_file(self) -> Self:
        if (self.kind == "trace") != bool(self.trace_path):
            raise ValueError("method.delay.kind=trace and method.delay.trace_path=FILE go together")
        return self


def modelled_delays(kind: str, local_steps: Sequence[int], seed: int) -> Duration:
    """`local_steps` has the length of each client's job, on which only the `paper` model depends."""
    if kind == "constant":
        return lambda client, turn, random: 1.0
    if kind == "half_normal":
        # Scaled to a mean of 1.
        return lambda client, turn, random: abs(random.gauss(0, math.sqrt(math.pi / 2)))
    rng = np.random.default_rng(derive_seed(seed, "delays"))
    count = len(local_steps)
    if kind == "paper":
        delayed = round(_PAPER_DELAYED_SHARE * count)
        groups = rng.permutation(np.repeat([0, 1, 2], [count - 2 * delayed, delayed, delayed]))
        ranges = (np.array(_PAPER_FACTORS)[groups] * np.array(local_steps)[:, None]).tolist()
    else:
        ranges = np.array(_TIER_RANGES[kind])[rng.dirichlet([3, 2, 1], count).argmax(1)].tolist()
    return lambda client, turn, random: random.uniform(*ranges[client])


def read_trace(path: str, names: Collection[str], options: ReadOptions | None = None) -> dict[str, list[float]]:
    """Each client's durations, in the file's order. All of `names` must be there."""
    table = read_table(path, [Column("client", "label"), Column("duration", "number")], options)
    durations: dict[str, list[float]] = {}
    for (file, line), client, duration in zip(table.index, table["client"], table["duration"], strict=True):
        if not 0 < duration < math.inf:
            raise InputError(f"{file}, line {line}, column 'duration': {duration} is not a time above zero.")
        durations.setdefault(client, []).append(float(duration))
    if missing := [name for name in names if name not in durations]:
        raise InputError(
            f"{path} has no duration for {len(missing)} of the {len(names)} clients, such as {missing[0]!r}. "
            "Give each a row. Clients are named by the data's client column, or else numbered from 0."
        )
    return durations


def replayed_delays(durations: Sequence[Sequence[float]]) -> Duration:
    """Each client goes through its own durations, and then starts them again."""
    return lambda client, turn, random: durations[client][turn % len(durations[client])]
