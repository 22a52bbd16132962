import itertools
import json
import random
import tracemalloc
from collections import Counter
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st
from torch_geometric.data import Batch, Data

from paperrun.common.errors import InputError
from paperrun.methods.laser import Fosr, Laser, Sdrf, diagnose, orbits, rewiring
from paperrun.methods.laser.adjacency import undirected
from paperrun.methods.laser.diagnostics import resistances
from paperrun.methods.laser.fosr import _best_non_edge, fosr_pairs
from paperrun.methods.laser.sdrf import curvature, sdrf_pairs, supported_curvatures

CASES = {case["name"]: case for case in json.loads((Path(__file__).parent / "reference.json").read_text())["cases"]}
NO_EDGES = np.empty((2, 0), np.int64)
graphs = st.builds(nx.gnm_random_graph, st.integers(1, 24), st.integers(0, 36), st.integers(0, 999))


def graph_of(case):
    graph = nx.empty_graph(case["num_nodes"])
    graph.add_edges_from(case["edges"])
    return graph


def edges_of(graph):
    return np.array(list(graph.edges), np.int64).reshape(-1, 2).T


def adjacency_of(graph):
    return undirected(edges_of(graph), len(graph))


def data_of(graph):
    return Data(edge_index=torch.from_numpy(edges_of(graph.to_directed())), num_nodes=len(graph))


def added(transform, graph):
    """[(source, target, type)]"""
    data = transform(data_of(graph))
    return [edge for edge in zip(*data.edge_index.tolist(), data.edge_type.tolist(), strict=True) if edge[2]]


def neighbors_of(graph):
    return [set(graph[node]) for node in range(len(graph))]


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_picks_and_walk_counts_match_the_reference(case):
    graph = graph_of(case)
    edges = added(Laser(snapshots=case["num_snapshots"], rho=case["rho"]), graph)
    for distance, choices in case["snapshots"].items():
        for node, choice in enumerate(choices):
            picks = [u for u, v, kind in edges if (v, kind) == (node, int(distance) - 1)]
            assert len(set(picks)) == len(picks) == choice["k"]
            assert set(choice["must"]) <= set(picks) <= {*choice["must"], *choice["tied"]}
    lazy = nx.to_scipy_sparse_array(nx.compose(graph, nx.Graph((v, v) for v in graph)), dtype=float)
    _, members, _, counts = orbits._orbits(lazy, slice(0, 1), case["num_snapshots"], 8)
    assert len(members)
    assert counts.tolist() == [case["walks_from_node_0"][u] for u in members]


@given(graphs, st.integers(1, 6), st.sampled_from([0.1, 0.25, 0.5, 1.0]), st.integers(1, 11))
@example(nx.barabasi_albert_graph(220, 2, seed=0), 2, 0.1, 8)
def test_each_node_takes_the_least_connected_share_of_each_orbit(graph, snapshots, rho, walk_length):
    edges = added(Laser(snapshots=snapshots, rho=rho, walk_length=walk_length), graph)
    walks = np.linalg.matrix_power(nx.to_numpy_array(graph) + np.eye(len(graph)), walk_length)
    hops = dict(nx.all_pairs_shortest_path_length(graph))
    assert len(set(edges)) == len(edges)
    assert all(hops[v][u] == kind + 1 <= snapshots for u, v, kind in edges)
    for node, distance in itertools.product(graph, range(2, snapshots + 1)):
        counts = sorted(walks[node, u] for u, found in hops[node].items() if found == distance)
        taken = sorted(walks[node, u] for u, v, kind in edges if (v, kind) == (node, distance - 1))
        assert taken == counts[: max(1, round(rho * len(counts)))]


def test_ties_fall_evenly_whatever_the_node_numbers():
    edges = [edge for seed in range(100) for edge in added(Laser(snapshots=2, rho=0.1, seed=seed), nx.star_graph(5))]
    counts = Counter(edges)
    assert len(counts) == 5 * 4
    assert 12 <= min(counts.values()) <= max(counts.values()) <= 40


def test_relabelling_the_nodes_relabels_every_untied_pick():
    case = CASES["random_b"]
    new = np.random.default_rng(0).permutation(case["num_nodes"]).tolist()
    graph = graph_of(case | {"edges": [[new[u], new[v]] for u, v in case["edges"]]})
    edges = set(added(Laser(snapshots=case["num_snapshots"], rho=case["rho"]), graph))
    certain = {
        (new[u], new[v], int(distance) - 1)
        for distance, choices in case["snapshots"].items()
        for v, choice in enumerate(choices)
        for u in choice["must"]
    }
    assert len(certain) > len(edges) / 2
    assert certain <= edges


def test_random_choice_takes_as_many_without_looking_at_walks():
    graph = graph_of(CASES["random_a"])
    draws = [added(Laser(choice="random", seed=seed), graph) for seed in range(25)]
    assert Counter(edge[1:] for edge in set(draws[0])) == Counter(edge[1:] for edge in added(Laser(), graph))
    assert set().union(*draws) == set(added(Laser(rho=1), graph))


@given(graphs)
def test_symmetric_adds_each_reverse_edge_once(graph):
    one_way = added(Laser(), graph)
    assert sorted(added(Laser(symmetric=True), graph)) == sorted({*one_way, *((v, u, k) for u, v, k in one_way)})


@pytest.mark.parametrize("transform", [Laser(), Laser(symmetric=True), Fosr(edges=3), Sdrf(edges=3)], ids=repr)
def test_a_graph_is_rewired_the_same_in_any_company_and_block_size(transform, monkeypatch):
    many = [nx.empty_graph(1), nx.cycle_graph(9), nx.empty_graph(0), nx.empty_graph(3), *map(graph_of, CASES.values())]
    batch = Batch.from_data_list([data_of(graph) for graph in many])
    starts = batch.ptr[:-1].tolist()
    alone = [(u + s, v + s, k) for graph, s in zip(many, starts, strict=True) for u, v, k in added(transform, graph)]
    monkeypatch.setattr(orbits, "BLOCK_ENTRIES", 40)
    monkeypatch.setattr(rewiring, "_CHUNK_NODES", 30)
    index, kind = transform.added_edges(batch.edge_index, batch.ptr)
    assert sorted(zip(*index.tolist(), kind.tolist(), strict=True)) == sorted(alone)
    assert transform(batch).num_edges == batch.num_edges + len(alone)


def test_rows_that_fill_in_are_worked_in_blocks(monkeypatch):
    size = 1000
    hub = data_of(nx.disjoint_union(nx.star_graph(size // 2), nx.path_graph(size // 2 - 1)))
    monkeypatch.setattr(orbits, "BLOCK_ENTRIES", 10_000)
    tracemalloc.start()
    rewired = Laser(snapshots=2, rho=0.001)(hub)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rewired.num_edges == hub.num_edges + size - 1
    assert peak < size**2 * 8 / 4


def test_transform_keeps_its_input_and_pads_edge_features():
    data = data_of(nx.path_graph(3))
    data.edge_attr, data.edge_weight = torch.full((4, 2), 7), torch.full((4,), 0.5)
    rewired = Laser()(data)
    assert data.num_edges == 4
    assert torch.equal(rewired.edge_index[:, :4], data.edge_index)
    assert rewired.edge_type.tolist() == [0, 0, 0, 0, 1, 1]
    assert rewired.edge_attr[:, 0].tolist() == [7, 7, 7, 7, 0, 0]
    assert rewired.edge_weight.tolist() == [0.5, 0.5, 0.5, 0.5, 1, 1]
    # PyG compares this text to notice a stale processed/ folder.
    assert repr(Laser(rho=0.25)) != repr(Laser())


def test_loops_repeats_and_direction_do_not_change_the_added_edges():
    untidy = Data(edge_index=torch.tensor([[0, 0, 2, 2, 3, 3], [1, 1, 1, 2, 2, 4]]), num_nodes=5)
    assert torch.equal(Laser()(untidy).edge_index[:, 6:], Laser()(data_of(nx.path_graph(5))).edge_index[:, 8:])


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="already has an edge_type"):
        Laser()(Laser()(data_of(nx.path_graph(4))))
    with pytest.raises(InputError, match="nodes 0 to 5, but there are 3"):
        Laser()(Data(edge_index=torch.tensor([[0], [5]]), num_nodes=3))
    for wrong in ({"rho": 0}, {"rho": 1.5}, {"snapshots": 0}, {"density": 0.5}):
        with pytest.raises(ValueError, match=next(iter(wrong))):
            Laser(**wrong)


@pytest.mark.parametrize("name", ["random_a", "random_b"])
def test_fosr_matches_the_reference(name):
    expected = CASES[name]["fosr"]
    pairs = fosr_pairs(adjacency_of(graph_of(CASES[name])), 5, np.array(expected["x0"]))
    assert [list(pair) for pair in pairs] == expected["added"]


@given(graphs, st.sampled_from([-2, 0, 2]))
def test_fosr_finds_the_smallest_product_of_all_non_edges(graph, shift):
    values = np.random.default_rng(len(graph)).uniform(-1, 1, len(graph)) + shift
    best = min(map(sorted, nx.non_edges(graph)), key=lambda pair: values[pair].prod(), default=None)
    assert _best_non_edge(values, neighbors_of(graph)) == (best and tuple(best))


@pytest.mark.filterwarnings("error")
def test_greedy_rewirings_stop_at_the_complete_graph_and_survive_isolated_nodes():
    assert len(set(added(Fosr(), nx.empty_graph(4)))) == 12
    assert len(set(added(Fosr(), nx.path_graph(5)))) == len(set(added(Sdrf(), nx.path_graph(5)))) == 12
    assert added(Sdrf(), nx.empty_graph(4)) == added(Fosr(), nx.empty_graph(1)) == []


@pytest.mark.parametrize(
    ("graph", "edge", "expected"),
    [
        (nx.cycle_graph(3), (0, 1), 3 / 2),
        (nx.cycle_graph(4), (0, 1), 1),
        (nx.cycle_graph(7), (0, 1), 0),
        (nx.complete_graph(6), (0, 1), 6 / 5),
        (nx.convert_node_labels_to_integers(nx.grid_2d_graph(6, 6)), (14, 15), 0),
        (nx.balanced_tree(3, 3), (1, 4), 4 / 4 - 2),
        (nx.complete_bipartite_graph(3, 3), (0, 3), 4 / 3 - 2 + 4 / (2 * 3)),
        (nx.star_graph(4), (0, 1), 0),
    ],
)
def test_curvature_of_known_graphs(graph, edge, expected):
    assert curvature(neighbors_of(graph), *edge) == pytest.approx(expected)


@given(graphs)
def test_sdrf_weighs_every_candidate_by_its_true_curvature(graph):
    for i, j in list(graph.edges)[:2]:
        candidates = {tuple(sorted(pair)) for pair in itertools.product([i, *graph[i]], [j, *graph[j]])}
        expected = {
            (a, b): curvature(neighbors_of(nx.compose(graph, nx.Graph([(a, b)]))), i, j)
            for a, b in candidates
            if a != b and not graph.has_edge(a, b)
        }
        assert supported_curvatures(neighbors_of(graph), i, j) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(4))
def test_greedy_sdrf_always_supports_a_lowest_edge_best(seed):
    graph = nx.connected_watts_strogatz_graph(24, 4, 0.5, seed=seed)
    pairs = sdrf_pairs(adjacency_of(graph), 20, 1e9, random.Random(seed))
    assert len(pairs) == 20
    for pair in pairs:
        neighbors = neighbors_of(graph)
        values = {edge: curvature(neighbors, *edge) for edge in graph.edges}
        lowest = [supported_curvatures(neighbors, *e) for e in values if values[e] < min(values.values()) + 1e-9]
        assert any(after.get(pair, -9) > max(after.values()) - 1e-9 for after in lowest)
        graph.add_edge(*pair)


def test_resistance_matches_closed_forms_networkx_and_the_reference():
    tangled = nx.connected_watts_strogatz_graph(15, 4, 0.4, seed=0)
    for graph, total in [
        (nx.path_graph(9), (9**3 - 9) / 6),
        (nx.cycle_graph(9), (9**3 - 9) / 12),
        (nx.complete_graph(9), 8),
        (nx.disjoint_union_all([nx.path_graph(9), nx.empty_graph(1), nx.complete_graph(9)]), 120 + 8),
        (tangled, nx.effective_graph_resistance(tangled)),
        *((graph_of(case), case["total_resistance"]) for case in CASES.values() if "total_resistance" in case),
    ]:
        assert diagnose(edges_of(graph), NO_EDGES, len(graph))["resistance"] == pytest.approx(total, abs=1e-5)
    lollipop = CASES["lollipop"]
    assert resistances(adjacency_of(graph_of(lollipop)))[0] == pytest.approx(lollipop["resistance_from_node_0"])


def test_diagnostics_of_closing_a_path_into_a_cycle():
    assert diagnose(edges_of(nx.path_graph(5)), np.array([[0], [4]]), 5) == pytest.approx(
        {
            "resistance": 10,
            "resistance_ratio": 1 / 2,
            "distance_change": (2 * (3**2 + 1 + 1)) ** 0.5,
            "distance_change_ratio": (22 / 100) ** 0.5,
            "added_distance_mean": 4,
            "added_distance_max": 4,
            "added_per_node": 1 / 5,
        }
    )


def test_diagnostics_stay_finite_when_components_are_joined_or_there_are_no_edges():
    joined = diagnose(np.array([[0, 2], [1, 3]]), np.array([[1], [2]]), 4)
    assert (joined["resistance_ratio"], joined["added_per_node"]) == pytest.approx((1, 1 / 4))
    assert "added_distance_mean" not in joined
    assert diagnose(NO_EDGES, NO_EDGES, 1)["resistance_ratio"] == 1
