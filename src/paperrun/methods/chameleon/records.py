"""The records under audit, and what the shadow models have shown about them. This is what a checkpoint holds."""

import hashlib
from dataclasses import dataclass

import torch
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.common.seeding import generator
from paperrun.data.examples import ExampleData
from paperrun.data.tables import Column, read_table
from paperrun.data.tables.columns import canonical
from paperrun.data.tables.labels import plain_name


@dataclass
class Records:
    """Everything is on the CPU, and has one entry for each record."""

    ids: list[str]
    # Positions in the pool, which is the training split.
    rows: Tensor
    x: Tensor
    labels: Tensor
    # How many other rows of the pool have the same input and label.
    twins: Tensor
    # Of adaptive poisoning.
    counts: Tensor
    finished: Tensor
    # After the first round: candidates (records, candidates, ...), and under the unpoisoned shadow models
    # phi (records, 1 + candidates, shadows), the record first, and member (records, shadows).
    candidates: Tensor | None = None
    phi: Tensor | None = None
    member: Tensor | None = None


def first_twins(data: ExampleData) -> Tensor:
    """(pool,): the first position in the pool with each row's input and label."""
    x, labels = data.x.numpy(), data.require_labels().tolist()
    contents = [(hashlib.blake2b(x[row].tobytes()).digest(), labels[row]) for row in data.splits["train"].tolist()]
    first: dict[tuple[bytes, int], int] = {}
    return torch.tensor([first.setdefault(content, position) for position, content in enumerate(contents)])


def choose_records(data: ExampleData, count: int, path: str | None, seed: int) -> Records:
    """The training rows whose ids `path` lists, or else `count` at random."""
    pool = data.splits["train"]
    y = data.require_labels()
    if path is None:
        rows = torch.randperm(len(pool), generator=generator(seed, "records"))[:count].sort().values
    else:
        rows = _listed_rows(data, path)
        count = len(rows)
    if count > len(pool) - len(pool) % 2 or len(pool) < 4:
        raise InputError(
            f"The training split has {len(pool):,} rows, too few to audit {count:,}. "
            "Lower method.points: a few in a hundred keep the poison from becoming label noise."
        )
    first_twin = first_twins(data)
    twins = first_twin.bincount()[first_twin[rows]] - 1
    ids = [data.ids[row] for row in pool[rows].tolist()]
    chosen = pool[rows]
    return Records(ids, rows, data.x[chosen], y[chosen], twins, torch.zeros_like(rows), torch.zeros_like(rows).bool())


def _listed_rows(data: ExampleData, path: str) -> Tensor:
    positions: dict[str, list[int]] = {}
    for position, row in enumerate(data.splits["train"].tolist()):
        positions.setdefault(plain_name(data.ids[row]), []).append(position)
    rows = set()
    names = read_table(path, [Column("id")])["id"].str.strip()
    # A plain text file has no header as far as the reader knows.
    if canonical(names.iloc[0]) == "id" and plain_name(names.iloc[0]) not in positions:
        names = names.iloc[1:]
    for (file, line), name in names.items():
        if name and plain_name(name) not in positions:
            problem = (
                "is in a held-out split. To put it into training, see data.split"
                if plain_name(name) in set(map(plain_name, data.ids))
                else "is not in the data, is beyond data.limit.train, or is left out as a copy of a held-out row. "
                f"Ids look like {data.ids[0]!r}"
            )
            raise InputError(f"{file}, line {line}: the record {name!r} {problem}.")
        rows.update(positions.get(plain_name(name), []))
    if not rows:
        raise InputError(f"{path} lists no ids.")
    return torch.tensor(sorted(rows))
