"""What the cache adds to a round of FedBuff, which has none. [jobs](#jobs) compares a whole simulation with Flower.

A whole server step, with its queue and 10 arriving updates, is also timed alone.
"""

import copy
from collections.abc import Callable

import torch
from torch import Tensor, nn

from benchmarks.measure import DEVICE, median_seconds, show
from paperrun.methods.ca2fl import CalibratedServer, FedBuffServer, Schedule, Simulation, Trained
from paperrun.methods.ca2fl.clients import Clients, LocalOptions
from paperrun.methods.ca2fl.delays import modelled_delays
from paperrun.methods.ca2fl.partition import PartitionOptions, partition
from paperrun.parts.vision.classifiers import build_classifier

CONCURRENCY = 20
BUFFER = 10
BATCH = 50
LR = 0.01
RECIPE = LocalOptions(epochs=2, momentum=0.9, weight_decay=1e-4)


def schedule(num_clients: int) -> Schedule:
    return Schedule(num_clients, CONCURRENCY, modelled_delays("tiers", [1] * num_clients, 0))


def simulator(network: nn.Module, x: Tensor, y: Tensor, shards: list[Tensor], batch_size: int, rule: str) -> Simulation:
    def fetch(rows: Tensor) -> tuple[Tensor, Tensor]:
        return x.index_select(0, rows).to(DEVICE), y.index_select(0, rows).to(DEVICE)

    clients = Clients(network, shards, fetch, RECIPE, lr=LR, batch_size=batch_size)
    weights = clients.weights.clone()
    if rule == "fedbuff":
        server = FedBuffServer(weights, buffer=BUFFER)
    else:
        bits = 4 if rule == "4 bits" else None
        server = CalibratedServer(weights, num_clients=len(shards), buffer=BUFFER, bits=bits, sizes=clients.sizes)
    return Simulation(schedule(len(shards)), server, clients.train)


def problem(model: str, rows: int, shape: tuple[int, ...]) -> tuple[nn.Module, Tensor, Tensor, list[Tensor]]:
    x, y = torch.randn(rows, *shape), torch.randint(10, (rows,))
    shards = partition(y, None, PartitionOptions(kind="dirichlet", clients=100, alpha=0.1), 0)
    return build_classifier(model, shape, 10).to(DEVICE), x, y, list(shards.values())


def compare_rounds(model: str, rows: int, shape: tuple[int, ...], rounds: int, repeats: int) -> list[str]:
    """Every rival runs the same jobs in each turn."""
    network, *data = problem(model, rows, shape)
    rivals: dict[str, Callable[[], object]] = {}
    for rule in ("ca2fl", "4 bits", "fedbuff"):
        ours = simulator(copy.deepcopy(network), *data, BATCH, rule)
        rivals[rule] = lambda ours=ours: [ours.advance(BUFFER) for _ in range(rounds)]
    median_seconds(rivals, 1)
    seconds = median_seconds(rivals, repeats)
    ratios = [f"{seconds[name] / seconds['fedbuff']:.2f}x" for name in ("ca2fl", "4 bits")]
    return [
        f"{model}, {rows:,} rows of {'x'.join(map(str, shape))}",
        f"{1000 * seconds['ca2fl'] / rounds:.1f}",
        *ratios,
    ]


def compare_server_steps(size: int = 100_000) -> list[list[str]]:
    """The queue, the arrivals and the step, with clients that do no work."""
    result = Trained(torch.randn(size, device=DEVICE))
    rivals = {}
    for count in (100, 1000):
        for bits in (None, 4):
            server = CalibratedServer(torch.zeros(size, device=DEVICE), num_clients=count, buffer=BUFFER, bits=bits)
            ours = Simulation(schedule(count), server, lambda *_: result)
            rivals[count, bits] = lambda ours=ours: ours.advance(BUFFER)
            for client in range(count):
                server.cache.write(client, result.weights, 0)
    median_seconds(rivals, 2)
    seconds = median_seconds(rivals, 15)
    return [[f"{n:,}", *(f"{1000 * seconds[n, bits]:.2f}" for bits in (None, 4))] for n in (100, 1000)]


if __name__ == "__main__":
    torch.manual_seed(0)
    header = ["model and data", "CA2FL, ms", "time over FedBuff's", "the same at 4 bits"]
    rows = [
        compare_rounds("mlp", 9000, (3, 8, 8), 5, 11),
        compare_rounds("mlp", 1439, (1, 8, 8), 5, 11),
        compare_rounds("cnn", 2000, (3, 32, 32), 1, 3),
    ]
    show(f"A round of {BUFFER} updates from 100 clients", header, rows)
    header = ["clients", "in float32, ms", "at 4 bits, ms"]
    show("A server step on 100,000 weights", header, compare_server_steps())
