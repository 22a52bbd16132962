import copy
from collections import Counter
from pathlib import Path
from random import Random
from statistics import fmean

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn.utils import parameters_to_vector

from paperrun.common.errors import InputError
from paperrun.methods.ca2fl import (
    CalibratedServer,
    FedAsyncServer,
    FedAvgServer,
    FedBuffServer,
    Job,
    Schedule,
    Simulation,
    Trained,
)
from paperrun.methods.ca2fl.clients import Clients, LocalOptions
from paperrun.methods.ca2fl.delays import modelled_delays, read_trace, replayed_delays
from paperrun.methods.ca2fl.partition import PartitionOptions, partition
from paperrun.parts.vision.classifiers import build_classifier

CENTRES = torch.randn(20, 3, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
CENTRES[:10] += 2
ORIGIN = torch.zeros(3, dtype=torch.float64)
SERVERS = {
    "ca2fl": lambda: CalibratedServer(ORIGIN, num_clients=20, buffer=5),
    "4 bits": lambda: CalibratedServer(ORIGIN, num_clients=20, buffer=5, bits=4),
    "fedbuff": lambda: FedBuffServer(ORIGIN, buffer=5),
    "fedasync": lambda: FedAsyncServer(ORIGIN, staleness_exponent=0.5),
}


def towards_centre(job, weights, statistics):
    return Trained(weights + 0.05 * (CENTRES[job.client] - weights))


def quadratic(rule, train=towards_centre, spread=None):
    schedule = Schedule(20, 10, lambda client, turn, random: random.uniform(1, 2) * (1 if client < 10 else 5))
    return Simulation(schedule, SERVERS[rule](), train, spread)


def test_ca2fl_reaches_the_optimum_where_fedbuff_leans_to_the_fast_clients():
    errors = {}
    for rule in ("ca2fl", "fedbuff"):
        simulation = quadratic(rule)
        for _ in range(1000):
            simulation.advance(5)
        errors[rule] = float((simulation.server.weights - CENTRES.mean(0)).norm())
    assert errors["ca2fl"] < 1e-6
    assert errors["fedbuff"] > 0.1


def test_with_every_client_in_every_round_the_three_rules_agree():
    servers = [CalibratedServer(ORIGIN, num_clients=20, buffer=20), FedBuffServer(ORIGIN, buffer=20)]
    for server in [*servers, FedAvgServer(ORIGIN, buffer=20)]:
        schedule = Schedule(20, 20, modelled_delays("constant", [1] * 20, 0), refill_every=20)
        simulation = Simulation(schedule, server, towards_centre)
        for rounds in range(1, 9):
            assert {arrival.staleness for arrival in simulation.advance(20)} == {0}
            torch.testing.assert_close(server.weights, (1 - 0.95**rounds) * CENTRES.mean(0), rtol=0, atol=1e-14)


@pytest.mark.parametrize("rule", ["ca2fl", "fedasync"])
def test_a_job_starts_from_the_weights_at_its_dispatch_however_jobs_are_grouped(rule):
    received = {}

    def train(job, weights, statistics):
        assert received.setdefault(job, weights) is weights
        return towards_centre(job, weights, statistics)

    single, steps = quadratic(rule), []
    timeline = [(0.0, 0, ORIGIN)]
    for _ in range(84):
        steps += single.advance(1)
        timeline.append((single.schedule.clock, single.server.version, single.server.weights))
    grouped = quadratic(rule, train, lambda work, jobs: [work(job) for job in reversed(jobs)][::-1])
    assert [arrival for _ in range(12) for arrival in grouped.advance(7)] == steps
    assert torch.equal(grouped.server.weights, single.server.weights)
    for (job, staleness, *_), (_, version_at_arrival, _) in zip(steps, timeline, strict=False):
        _, version, weights = max((entry for entry in timeline if entry[0] <= job.start), key=lambda entry: entry[0])
        assert torch.equal(received[job], weights)
        assert staleness == version_at_arrival - version
    assert max(arrival.staleness for arrival in steps) > 2
    assert len(grouped.state_dict()["models"]) <= 11


@pytest.mark.parametrize("rule", SERVERS)
def test_a_stored_simulation_goes_on_exactly_even_from_half_a_buffer(rule):
    first, second = quadratic(rule), quadratic(rule)
    first.advance(23)
    torch.save(first.state_dict(), "state.pt")
    second.load_state_dict(torch.load("state.pt", weights_only=True))
    assert first.advance(40) == second.advance(40)
    assert torch.equal(first.server.weights, second.server.weights)


@given(counts=st.lists(st.integers(1, 9), min_size=3, max_size=3), kind=st.sampled_from(["constant", "large"]))
def test_no_client_has_two_jobs_and_time_runs_forwards(counts, kind):
    refill_every, concurrency, clients = sorted(counts)
    schedule = Schedule(clients, concurrency, modelled_delays(kind, [1] * clients, 0), refill_every=refill_every)
    jobs = []
    for arrivals in range(1, 30):
        jobs.append(schedule.next_arrival())
        busy = [job.client for job in schedule.in_flight]
        assert len(set(busy)) == len(busy) == concurrency - arrivals % refill_every
    assert jobs == sorted(jobs)
    assert sorted(job.number for job in jobs + schedule.in_flight) == list(range(len(jobs) + len(busy)))


def test_idle_clients_are_drawn_uniformly_and_a_synchronous_round_waits_for_its_slowest():
    schedule, chosen = Schedule(10, 3, lambda client, turn, random: client + 1.0, refill_every=3), Counter()
    for _ in range(1000):
        start, clients = schedule.clock, [schedule.next_arrival().client for _ in range(3)]
        assert schedule.clock == start + max(clients) + 1
        chosen.update(clients)
    assert all(250 < chosen[client] < 350 for client in range(10))


def test_delay_models_have_their_ranges_and_shares():
    random = Random(0)

    def draws(kind, steps=1):
        duration = modelled_delays(kind, [steps] * 2000, 0)
        return [duration(client, 0, random) for client in range(2000)]

    def counts(times, *ranges):
        return [sum(low <= time < high for time in times) for low, high in ranges]

    assert counts(draws("paper", 4), (2, 4), (4, 8), (8, 12)) == [1600, 200, 200]
    tiers = counts(draws("tiers"), (1, 2), (3, 5), (5, 8))
    assert counts(draws("large"), (1, 2), (3, 5), (50, 80)) == tiers
    largest = torch.distributions.Dirichlet(torch.tensor([3.0, 2, 1])).sample((50_000,)).argmax(1)
    assert tiers == pytest.approx((largest.bincount() / 25).tolist(), abs=90)
    assert sum(tiers) == 2000
    assert min(half_normal := draws("half_normal")) >= 0
    assert fmean(half_normal) == pytest.approx(1, abs=0.06)


def test_a_trace_is_replayed_for_each_client_in_its_order():
    Path("trace.csv").write_text("Client;Duration\n01;1,5\nb;4\n01;2,5\nunused;9\n")
    trace = read_trace("trace.csv", ["01", "b"])
    schedule = Schedule(2, 2, replayed_delays([trace["01"], trace["b"]]))
    arrivals = [(job.client, job.finish) for job in (schedule.next_arrival() for _ in range(4))]
    assert arrivals == [(0, 1.5), (1, 4), (0, 4), (0, 5.5)]
    with pytest.raises(InputError, match="1 of the 2 clients, such as 'c'"):
        read_trace("trace.csv", ["b", "c"])
    Path("trace.csv").write_text("client,duration\na,1\na,0\n")
    with pytest.raises(InputError, match="line 3"):
        read_trace("trace.csv", ["a"])


def shards_of(labels, owners=None, seed=0, **options):
    return partition(labels, owners, PartitionOptions(**{"kind": "auto", "clients": 10, "alpha": 1} | options), seed)


@given(
    kind=st.sampled_from(["dirichlet", "iid"]),
    clients=st.integers(1, 80),
    alpha=st.sampled_from([1e-6, 0.01, 1, 1e4]),
    seed=st.integers(0, 9),
)
def test_shards_are_disjoint_never_empty_and_cover_the_data(kind, clients, alpha, seed):
    shards = shards_of(torch.arange(53) % 4, seed=seed, kind=kind, clients=clients, alpha=alpha).values()
    assert sorted(torch.cat(list(shards)).tolist()) == list(range(53))
    assert min(map(len, shards)) > 0
    assert kind != "iid" or max(map(len, shards)) - min(map(len, shards)) <= 1


@pytest.mark.parametrize("alpha", [0.1, 10])
def test_class_shares_have_the_dirichlet_variance(alpha):
    labels = torch.arange(100_000) % 200
    shares = torch.stack([labels[shard].bincount(minlength=200) for shard in shards_of(labels, alpha=alpha).values()])
    assert float((shares / 500).var()) == pytest.approx(0.1 * 0.9 / (10 * alpha + 1), rel=0.15)


def test_a_client_column_is_followed_unless_another_partition_is_asked_for():
    labels, owners = torch.zeros(5, dtype=torch.long), ["b", "a", "b", "c", "b"]
    assert {name: rows.tolist() for name, rows in shards_of(labels, owners).items()} == {
        "a": [1],
        "b": [0, 2, 4],
        "c": [3],
    }
    assert sorted(map(len, shards_of(labels, owners, kind="iid", clients=2, max_rows=3).values())) == [1, 2]
    with pytest.raises(InputError, match="1 of the 5 training rows"):
        shards_of(labels, [*owners[:4], ""])


def local_training(model, options, rows=8, batch_size=8, dtype=torch.float64):
    """(the clients, a copy of their network, and the batches that they go on to read)"""
    torch.manual_seed(0)
    network = build_classifier(model, (1, 6, 6), 3, hidden=[5, 4], width=2).to(dtype)
    x, y, batches = torch.randn(rows, 1, 6, 6, dtype=dtype), torch.arange(rows) % 3, []

    def fetch(chosen):
        batches.append((x[chosen], y[chosen]))
        return batches[-1]

    twin = copy.deepcopy(network)
    return Clients(network, [torch.arange(rows)], fetch, options, lr=0.05, batch_size=batch_size), twin, batches


def run_job(clients, times=1):
    start = clients.weights.clone(), clients.statistics.clone()
    return [clients.train(Job(1.0, 0, 0, 0.0, 0), *start) for _ in range(times)]


@pytest.mark.parametrize(
    ("model", "optimizer"), [("mlp", "sgd"), ("mlp", "adamw"), ("cnn", "sgd"), ("resnet18", "sgd")]
)
def test_local_training_is_torchs_own_and_leaves_no_trace_on_the_next_job(model, optimizer):
    options = LocalOptions(optimizer=optimizer, epochs=2, momentum=0.9, weight_decay=0.1, proximal=0.3)
    clients, twin, batches = local_training(model, options, rows=14)
    trained, again = run_job(clients, 2)
    assert [len(y) for _, y in batches] == [8, 6] * 4
    assert not torch.equal(batches[0][0], batches[2][0])
    assert torch.equal(trained.weights, again.weights)

    start, losses = parameters_to_vector(twin.parameters()).detach(), []
    kind, extra = (torch.optim.SGD, {"momentum": 0.9}) if optimizer == "sgd" else (torch.optim.AdamW, {})
    stepper = kind(twin.parameters(), 0.05, weight_decay=0.1, **extra)
    for x, y in batches[:4]:
        stepper.zero_grad()
        losses.append(nn.functional.cross_entropy(twin(x), y))
        (losses[-1] + 0.15 * (parameters_to_vector(twin.parameters()) - start).square().sum()).backward()
        stepper.step()
    torch.testing.assert_close(trained.weights, parameters_to_vector(twin.parameters()), rtol=1e-5, atol=1e-6)
    statistics = [buffer for buffer in twin.buffers() if buffer.is_floating_point()]
    torch.testing.assert_close(trained.statistics, torch.cat([start[:0], *statistics]), rtol=1e-5, atol=1e-6)
    assert trained.loss == pytest.approx(torch.stack(losses).mean().item())


def test_a_batch_of_one_row_trains_and_leaves_the_statistics_alone():
    clients, _, batches = local_training("resnet18", LocalOptions(steps=3), rows=1)
    weights, statistics = clients.weights.clone(), clients.statistics.clone()
    (trained,) = run_job(clients)
    assert len(batches) == 3
    assert torch.equal(trained.statistics, statistics)
    assert 0 < (trained.weights - weights).norm() < float("inf")


def test_mixed_precision_sees_each_step_of_a_job():
    (full,) = run_job(local_training("mlp", LocalOptions(steps=30, momentum=0.9), dtype=torch.float32)[0])
    clients = local_training("mlp", LocalOptions(steps=30, momentum=0.9), dtype=torch.float32)[0]
    with torch.autocast("cpu", torch.bfloat16):
        (mixed,) = run_job(clients)
    assert mixed.loss != full.loss
    assert mixed.loss == pytest.approx(full.loss, rel=0.02)
