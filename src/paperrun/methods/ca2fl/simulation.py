"""Joins a schedule, a server and the clients' training."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from torch import Tensor

from paperrun.methods.ca2fl.schedule import Job, Schedule
from paperrun.methods.ca2fl.server import Server, Update


class Trained(NamedTuple):
    """What a job ends with."""

    weights: Tensor
    statistics: Tensor | None = None
    num_rows: int = 1
    loss: float = 0.0
    # Of its last step.
    grad_norm: float = 0.0


class Arrival(NamedTuple):
    job: Job
    staleness: int
    loss: float
    grad_norm: float = 0.0


# (job, the weights and statistics that it received, which it may not write into) -> its result
Train = Callable[[Job, Tensor, Tensor], Trained]
# Like `map`, and free to run the jobs anywhere and in any order.
Spread = Callable[[Callable[[Job], Trained], Sequence[Job]], Sequence[Trained]]


class Simulation:
    """A job is computed when it arrives, from the global model as it was at the job's dispatch.

    So a job in flight costs nothing but a reference to that model, and one that never arrives is never computed.
    """

    def __init__(self, schedule: Schedule, server: Server, train: Train, spread: Spread | None = None) -> None:
        self.schedule = schedule
        self.server = server
        self.train = train
        self.spread = spread or (lambda work, jobs: list(map(work, jobs)))
        # {version: (weights, statistics)}, of the server and of every job in flight.
        self._models = {server.version: (server.weights, server.statistics)}

    def advance(self, count: int) -> list[Arrival]:
        """Let the next `count` updates arrive.

        Each is delta = final - received, and its staleness is the number of server steps since its dispatch.
        """
        server = self.server
        jobs = [self.schedule.next_arrival() for _ in range(count)]
        trained: dict[Job, Trained] = {}
        arrivals = []
        for place, job in enumerate(jobs):
            if job not in trained:
                # All whose weights exist by now. Only a server that steps within `jobs` leaves some for later.
                waiting = [other for other in jobs[place:] if other not in trained]
                ready = [other for other in waiting if self._version(other) <= server.version]
                trained.update(zip(ready, self.spread(self._run, ready), strict=True))
            result = trained.pop(job)
            received = self._models[self._version(job)][0]
            staleness = server.version - self._version(job)
            statistics = None if result.statistics is None else result.statistics.to(received)
            delta = result.weights.to(received) - received
            server.receive(Update(job.client, delta, staleness, received, result.num_rows, statistics))
            self._models[server.version] = server.weights, server.statistics
            arrivals.append(Arrival(job, staleness, result.loss, result.grad_norm))
        needed = {server.version, *map(self._version, self.schedule.in_flight)}
        self._models = {version: model for version, model in self._models.items() if version in needed}
        return arrivals

    def _version(self, job: Job) -> int:
        return job.dispatched_after // self.server.buffer

    def _run(self, job: Job) -> Trained:
        return self.train(job, *self._models[self._version(job)])

    def state_dict(self) -> dict[str, Any]:
        """Refers to the live tensors, as a module's does."""
        return {"schedule": self.schedule.state_dict(), "server": self.server.state_dict(), "models": self._models}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.schedule.load_state_dict(state["schedule"])
        self.server.load_state_dict(state["server"])
        like = self.server.weights
        self._models = {
            version: (weights.to(like), statistics.to(like))
            for version, (weights, statistics) in state["models"].items()
        }
