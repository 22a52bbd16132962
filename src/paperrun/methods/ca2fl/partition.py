"""Shares the training rows out among clients."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.common.seeding import derive_seed
from paperrun.options import Count, Options, Positive

# {client's name: its row numbers}. No shard is empty.
Shards = dict[str, Tensor]


class PartitionOptions(Options):
    # `auto` is `column` where the data names its clients, and otherwise `dirichlet`.
    kind: Literal["auto", "dirichlet", "iid", "column"]
    clients: Count
    alpha: Positive
    max_rows: Count | None = None


def partition(labels: Tensor, owners: Sequence[str] | None, options: PartitionOptions, seed: int) -> Shards:
    """`labels` (rows,) are class numbers, and `owners` the client column. Clients without a row are left out."""
    rng = np.random.default_rng(derive_seed(seed, "partition"))
    rows = rng.permutation(len(labels))[: options.max_rows]
    if options.kind == "column" or (options.kind == "auto" and owners is not None):
        names, holders = _by_column(owners)
        holders = holders[rows]
    else:
        names = [str(number) for number in range(options.clients)]
        if options.kind == "iid":
            holders = np.arange(len(rows)) % options.clients
        else:
            holders = _dirichlet(labels.numpy()[rows], options.clients, options.alpha, rng)
    in_order = torch.from_numpy(rows[np.lexsort((rows, holders))])
    shards = in_order.split(np.bincount(holders, minlength=len(names)).tolist())
    return {name: shard for name, shard in zip(names, shards, strict=True) if len(shard)}


def _by_column(owners: Sequence[str] | None) -> tuple[list[str], np.ndarray]:
    if owners is None:
        raise InputError("method.partition.kind=column needs a table that names its clients. Set data.client_column.")
    if missing := sum(not owner for owner in owners):
        raise InputError(
            f"{missing:,} of the {len(owners):,} training rows name no client. "
            "Check that data.client_column is a column of the file, and fill it in."
        )
    numbers = {name: number for number, name in enumerate(sorted(set(owners)))}
    return list(numbers), np.array([numbers[owner] for owner in owners])


def _dirichlet(labels: np.ndarray, clients: int, alpha: float, rng: np.random.Generator) -> np.ndarray:
    """Each row's client. A class's rows, already shuffled, are cut at the running sum of Dirichlet shares."""
    holders = np.empty(len(labels), dtype=np.int64)
    for label in np.unique(labels):
        (members,) = np.nonzero(labels == label)
        # Rounded to the nearest row: rounding down would hand the last client a row of every class.
        cuts = (rng.dirichlet(np.full(clients, alpha)).cumsum() * len(members)).round()[:-1]
        holders[members] = np.searchsorted(cuts, np.arange(len(members)), side="right")
    return holders
