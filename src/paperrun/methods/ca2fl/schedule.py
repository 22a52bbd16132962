"""Who trains when: a queue of events on a virtual clock. It never sees the weights."""

import heapq
from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple

from paperrun.common.seeding import derive_seed

# (client, how many jobs it has had before, the job's own generator) -> how long the job lasts
Duration = Callable[[int, int, Random], float]


class Job(NamedTuple):
    # The first two order the queue: jobs that end together arrive in the order of their dispatch.
    finish: float
    number: int
    client: int
    start: float
    # How many updates had arrived when the job was dispatched, which decides the weights that it received.
    dispatched_after: int


class Schedule:
    """After every `refill_every` arrivals, clients drawn uniformly from the idle ones make up `concurrency`."""

    def __init__(
        self, num_clients: int, concurrency: int, duration: Duration, *, refill_every: int = 1, seed: int = 0
    ) -> None:
        if not 1 <= refill_every <= concurrency <= num_clients:
            raise ValueError("A schedule needs 1 <= refill_every <= concurrency <= num_clients.")
        self.concurrency = concurrency
        self.duration = duration
        self.refill_every = refill_every
        self.seed = seed
        self.clock = 0.0
        self.arrivals = 0
        self.in_flight: list[Job] = []
        self._idle = list(range(num_clients))
        self._turns = [0] * num_clients
        self._refill()

    def next_arrival(self) -> Job:
        job = heapq.heappop(self.in_flight)
        self.clock = job.finish
        self.arrivals += 1
        self._idle.append(job.client)
        if self.arrivals % self.refill_every == 0:
            self._refill()
        return job

    def _refill(self) -> None:
        idle = self._idle
        while len(self.in_flight) < self.concurrency:
            number = self.arrivals + len(self.in_flight)
            random = Random(derive_seed(self.seed, "dispatch", number))
            # Swapped to the end, so that taking it out costs the same however many are idle.
            place = random.randrange(len(idle))
            idle[place], idle[-1] = idle[-1], idle[place]
            client = idle.pop()
            finish = self.clock + self.duration(client, self._turns[client], random)
            self._turns[client] += 1
            heapq.heappush(self.in_flight, Job(finish, number, client, self.clock, self.arrivals))

    def state_dict(self) -> dict[str, Any]:
        return {
            "clock": self.clock,
            "arrivals": self.arrivals,
            "in_flight": [list(job) for job in self.in_flight],
            "idle": list(self._idle),
            "turns": list(self._turns),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.clock = state["clock"]
        self.arrivals = state["arrivals"]
        self.in_flight = [Job(*job) for job in state["in_flight"]]
        self._idle = list(state["idle"])
        self._turns = list(state["turns"])
