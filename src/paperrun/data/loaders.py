"""Loaders of whole batches, which are sliced from tensors rather than collated item by item."""

import os
from collections.abc import Callable, Iterator
from typing import Any

from torch.utils.data import DataLoader


def _leave_process_group(_worker: int) -> None:
    # Ctrl-C and `timeout` signal the whole group. A worker that died of it would fail the run before it saves.
    os.setpgid(0, 0)


class Batches:
    """Yields load(0), ..., load(length - 1). Not a DataLoader, which Lightning would share out a second time."""

    def __init__(self, load: Callable[[int], Any], length: int, num_workers: int) -> None:
        self.load = load
        self.length = length
        self.num_workers = num_workers

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, position: int) -> Any:
        return self.load(position)

    def __iter__(self) -> Iterator[Any]:
        if not self.num_workers:
            return map(self.load, range(self.length))
        loader: DataLoader = DataLoader(
            self,  # type: ignore[arg-type]
            batch_size=None,
            collate_fn=lambda batch: batch,
            num_workers=self.num_workers,
            worker_init_fn=_leave_process_group,
            multiprocessing_context="fork",
        )
        return iter(loader)


class Epochs:
    """Each pass is a new one from `start`, which takes up where the last has stopped."""

    def __init__(self, start: Callable[[], Iterator[Any]], length: int) -> None:
        self.start = start
        self.length = length

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[Any]:
        return self.start()

    # With these Lightning knows that it may resume within an epoch. The step, which it stores, is all the state.
    def state_dict(self) -> dict[str, Any]:
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        pass
