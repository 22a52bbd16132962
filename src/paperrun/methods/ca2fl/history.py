"""What a simulation has done so far, for its metrics and figures."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from torch import Tensor

from paperrun.methods.ca2fl.partition import Shards
from paperrun.methods.ca2fl.simulation import Arrival


@dataclass
class History:
    """Plain values only, so that it goes into a checkpoint as it is."""

    # One entry for each client.
    names: list[str] = field(default_factory=list)
    class_counts: list[list[int]] = field(default_factory=list)
    updates: list[int] = field(default_factory=list)
    busy_time: list[float] = field(default_factory=list)
    # {staleness: updates}
    staleness: dict[int, int] = field(default_factory=dict)
    clock: float = 0.0
    cache_bytes: int = 0
    # One row for each validation: step, virtual_time, client_updates and accuracy.
    curve: list[dict[str, float]] = field(default_factory=list)

    @classmethod
    def of(cls, shards: Shards, labels: Tensor, num_classes: int) -> Self:
        """Before the first arrival."""
        counts = [labels[shard].bincount(minlength=num_classes).tolist() for shard in shards.values()]
        return cls(list(shards), counts, [0] * len(shards), [0.0] * len(shards))

    def add(self, arrivals: Iterable[Arrival]) -> None:
        for job, staleness, *_ in arrivals:
            self.updates[job.client] += 1
            self.busy_time[job.client] += job.finish - job.start
            self.staleness[staleness] = self.staleness.get(staleness, 0) + 1
            self.clock = job.finish

    @property
    def client_updates(self) -> int:
        return sum(self.staleness.values())

    def add_validation(self, step: int, accuracy: float) -> None:
        row = {"step": step, "virtual_time": self.clock, "client_updates": self.client_updates, "accuracy": accuracy}
        self.curve.append(row)

    def cost_of(self, accuracy: float) -> dict[str, float]:
        """At the first validation that reached `accuracy`; {} if none has."""
        for row in self.curve:
            if row["accuracy"] >= accuracy:
                return {"time_to_target": row["virtual_time"], "updates_to_target": row["client_updates"]}
        return {}

    def metrics(self) -> dict[str, float]:
        if not self.staleness:
            return {}
        return {
            "clients": len(self.names),
            "client_updates": self.client_updates,
            "virtual_time": self.clock,
            "mean_staleness": sum(age * count for age, count in self.staleness.items()) / self.client_updates,
            "max_staleness": max(self.staleness),
            "cache_bytes": self.cache_bytes,
        }
