"""Names for the stretches of a spectrum: the nearest template's, or a user's."""

import itertools
from collections.abc import Iterator, Sequence

from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.data.tables import Column, read_table
from paperrun.methods.dog_kernels.directions import nearest
from paperrun.methods.dog_kernels.templates import templates

OTHER = "Other"
UNCLASSIFIED = "unclassified"
CONSTANT = "constant"
# (size, start, end, name)
Interval = tuple[int, float, float, str]


def by_templates(vectors: Tensor, size: int, threshold: float) -> list[str]:
    shapes, names = templates(size)
    distances, numbers = nearest(vectors.cpu().float(), shapes)
    return [
        names[at] if distance < threshold else OTHER
        for distance, at in zip(distances.tolist(), numbers.tolist(), strict=True)
    ]


def by_intervals(intervals: Sequence[Interval], size: int, count: int) -> list[str]:
    of_size = [interval for interval in intervals if interval[0] == size]
    return [
        next((name for _, start, end, name in of_size if start <= at / (count - 1) <= end), OTHER)
        for at in range(count)
    ]


def as_intervals(names: Sequence[str], size: int) -> Iterator[Interval]:
    """With their ends halfway between two codes, so that rounding in a spreadsheet moves no code."""
    start = 0
    last = len(names) - 1
    for name, run in itertools.groupby(names):
        end = start + len(list(run))
        if name != OTHER:
            yield size, max((start - 0.5) / last, 0), min((end - 0.5) / last, 1), name
        start = end


def read_intervals(path: str) -> list[Interval]:
    table = read_table(
        path, [Column("size", "integer"), Column("start", "number"), Column("end", "number"), Column("name", "label")]
    )
    intervals = sorted((int(size), start, end, name) for size, start, end, name in table.itertuples(index=False))
    for before, (size, start, end, name) in zip([None, *intervals], intervals, strict=False):
        if not 0 <= start < end <= 1 or (before and before[0] == size and before[2] > start):
            raise InputError(
                f"{path}: {name!r} from {start:g} to {end:g} overlaps another interval, or is not within 0 and 1."
            )
    return intervals
