"""The server rules that CA2FL is compared with."""

from typing import Any

from torch import Tensor

from paperrun.methods.ca2fl.server import Server, Update


class FedBuffServer(Server):
    """FedBuff: x += lr mean((1 + staleness)^-staleness_exponent delta), over the buffer."""

    def __init__(self, weights: Tensor, *, staleness_exponent: float = 0.0, **shared: Any) -> None:
        super().__init__(weights, **shared)
        self.staleness_exponent = staleness_exponent

    def _accumulate(self, update: Update) -> None:
        self._sum.add_(update.delta, alpha=(1 + update.staleness) ** -self.staleness_exponent)


class FedAvgServer(Server):
    """FedAvg: x += lr mean(delta), uniform or by the clients' sizes. The schedule is what makes it synchronous."""

    def __init__(self, weights: Tensor, *, by_size: bool = False, **shared: Any) -> None:
        super().__init__(weights, **shared)
        self.by_size = by_size

    def _share(self, update: Update) -> int:
        return update.num_rows if self.by_size else 1


class FedAsyncServer(Server):
    """FedAsync: on every arrival x = (1 - w) x + w x_client, with w = mixing (1 + staleness)^-staleness_exponent."""

    def __init__(
        self, weights: Tensor, *, mixing: float = 0.6, staleness_exponent: float = 0.0, statistics: Tensor | None = None
    ) -> None:
        super().__init__(weights, buffer=1, statistics=statistics)
        self.mixing = mixing
        self.staleness_exponent = staleness_exponent

    def receive(self, update: Update) -> None:
        if update.received is None:
            raise ValueError("FedAsync mixes whole models, so an update needs the weights that were `received`.")
        share = self.mixing * (1 + update.staleness) ** -self.staleness_exponent
        self.weights = self.weights.lerp(update.received + update.delta, share)
        if update.statistics is not None:
            self.statistics = self.statistics.lerp(update.statistics, share)
        self.arrivals += 1
