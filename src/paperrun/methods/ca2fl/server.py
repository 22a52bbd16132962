"""A buffering server, and CA2FL's calibration of it. Models are flat vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from paperrun.methods.ca2fl.cache import Bits, Cache, FullCache, QuantisedCache


@dataclass(frozen=True)
class Update:
    client: int
    # The client's final weights less those it received, (parameters,).
    delta: Tensor
    # Server steps between dispatch and arrival.
    staleness: int = 0
    received: Tensor | None = None
    num_rows: int = 1
    # BatchNorm's running means and variances after the job.
    statistics: Tensor | None = None


class Server:
    """Steps after every `buffer` arrivals. A step replaces `weights` and `statistics`, and never writes into
    them, so a job in flight needs no copy of what it received.

    Statistics are averaged over the buffer. They are never calibrated, which could make a variance negative.
    """

    def __init__(self, weights: Tensor, *, buffer: int, lr: float = 1.0, statistics: Tensor | None = None) -> None:
        self.weights = weights
        self.buffer = buffer
        self.lr = lr
        self.statistics = weights.new_zeros(0) if statistics is None else statistics
        self.arrivals = 0
        # Sums over the buffer so far.
        self._sum = torch.zeros_like(weights)
        self._statistics_sum = torch.zeros_like(self.statistics)
        self._shares = 0

    @property
    def version(self) -> int:
        """The number of steps taken."""
        return self.arrivals // self.buffer

    @property
    def cache_bytes(self) -> int:
        return 0

    def receive(self, update: Update) -> None:
        self._accumulate(update)
        share = self._share(update)
        if update.statistics is not None:
            self._statistics_sum.add_(update.statistics, alpha=share)
        self._shares += share
        self.arrivals += 1
        if self.arrivals % self.buffer == 0:
            self.weights = self.weights.add(self._direction(), alpha=self.lr)
            self.statistics = self._statistics_sum / self._shares
            self._sum.zero_()
            self._statistics_sum.zero_()
            self._shares = 0

    def _share(self, update: Update) -> int:
        return 1

    def _accumulate(self, update: Update) -> None:
        self._sum.add_(update.delta, alpha=self._share(update))

    def _direction(self) -> Tensor:
        """Called once for each step."""
        return self._sum / self._shares

    def state_dict(self) -> dict[str, Any]:
        return {
            "weights": self.weights,
            "statistics": self.statistics,
            "arrivals": self.arrivals,
            "sum": self._sum,
            "statistics_sum": self._statistics_sum,
            "shares": self._shares,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.weights = state["weights"].to(self.weights)
        self.statistics = state["statistics"].to(self.statistics)
        self.arrivals = state["arrivals"]
        self._shares = state["shares"]
        self._sum.copy_(state["sum"])
        self._statistics_sum.copy_(state["statistics_sum"])


class CalibratedServer(Server):
    """CA2FL's cached update calibration, with M = `buffer`, N = `num_clients` and vectors (P,):

        on the arrival of delta from client i:  D += delta - h_i, and then h_i = delta
        after M arrivals:                       x += lr (hbar + D / M), and then hbar = sum_i h_i / N and D = 0

    So a step uses hbar as it stood before the buffer began. With `bits` (MF-CA2FL), h_i is stored quantised, with a
    range for each of the tensors whose lengths are `sizes`.
    """

    def __init__(
        self,
        weights: Tensor,
        *,
        num_clients: int,
        buffer: int,
        lr: float = 1.0,
        statistics: Tensor | None = None,
        bits: Bits | None = None,
        sizes: Sequence[int] | None = None,
        cache_device: torch.device | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__(weights, buffer=buffer, lr=lr, statistics=statistics)
        self.num_clients = num_clients
        device = cache_device or weights.device
        self.cache: Cache = (
            QuantisedCache(num_clients, sizes or [len(weights)], bits, weights.dtype, device, seed)
            if bits
            else FullCache(num_clients, len(weights), weights.dtype, device)
        )
        self.cache_mean = torch.zeros_like(weights)
        # What this buffer has added to the sum of the entries. A step never visits the other clients.
        self._cache_change = torch.zeros_like(weights)

    @property
    def cache_bytes(self) -> int:
        return self.cache.num_bytes

    def _accumulate(self, update: Update) -> None:
        """D += delta - h_i, and h_i = delta."""
        old = self.cache.read(update.client).to(self.weights)
        # The mean follows the entries as they will be read back, or the correction would stop cancelling.
        new = self.cache.write(update.client, update.delta, self.arrivals).to(self.weights)
        self._sum += update.delta - old
        self._cache_change += new - old

    def _direction(self) -> Tensor:
        """hbar + D / M, (P,). Only then is hbar brought up to date."""
        direction = self.cache_mean + self._sum / self.buffer
        self.cache_mean.add_(self._cache_change, alpha=1 / self.num_clients)
        self._cache_change.zero_()
        return direction

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {
            "cache": self.cache.tensors,
            "cache_mean": self.cache_mean,
            "cache_change": self._cache_change,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.cache_mean.copy_(state["cache_mean"])
        self._cache_change.copy_(state["cache_change"])
        for name, tensor in self.cache.tensors.items():
            tensor.copy_(state["cache"][name])
