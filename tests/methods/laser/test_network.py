from functools import partial

import pytest
import torch
from torch import nn
from torch_geometric.data import Data
from torch_geometric.nn import GATConv, GCNConv, GINConv, SAGEConv
from torch_geometric.utils import erdos_renyi_graph, to_undirected

from paperrun.methods.laser import Laser, SnapshotNetwork
from paperrun.methods.laser.layers import LAYERS, Snapshots
from paperrun.methods.laser.network import count_parameters, matched_width

WIDTH = 6


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def in_pyg(name, layer, kind):
    """PyG's convolution with the weights that `layer` has for one snapshot, and no output bias."""
    if name == "gat":
        conv = GATConv(WIDTH, WIDTH, bias=False)
        conv.load_state_dict(layer.convolutions[kind].state_dict(), strict=False)
        return conv
    part = nn.Linear(WIDTH, WIDTH, bias=False)
    part.weight.data = (layer.outer if name == "gin" else layer.linear).weight.data.split(WIDTH, dim=1)[kind].clone()
    if name == "gin":
        conv = GINConv(nn.Identity())
        conv.nn = nn.Sequential(layer.inner[kind], nn.ReLU(), part)
    elif name == "gcn":
        conv = GCNConv(WIDTH, WIDTH, bias=False)
        conv.lin = part
    else:
        conv = SAGEConv(WIDTH, WIDTH, root_weight=kind == 0)
        conv.lin_l, conv.lin_r = part, layer.own
    return conv


@pytest.mark.parametrize("snapshots", [1, 3, 12])
@pytest.mark.parametrize("name", LAYERS)
def test_layer_is_the_sum_of_one_pyg_convolution_per_snapshot(name, snapshots):
    """With isolated nodes, one-way added edges and, at 12, empty snapshots."""
    data = Laser(snapshots=snapshots)(Data(edge_index=erdos_renyi_graph(12, 0.25), num_nodes=14))
    layer, x = LAYERS[name](WIDTH, snapshots), torch.randn(14, WIDTH, requires_grad=True)
    ours = layer(x, Snapshots(data.edge_index, data.edge_type, 14, snapshots))
    theirs = sum(in_pyg(name, layer, k)(x, data.edge_index[:, data.edge_type == k]) for k in range(snapshots))
    theirs = theirs + {"gin": lambda: layer.outer.bias, "gat": lambda: 0}.get(name, lambda: layer.linear.bias)()
    torch.testing.assert_close(ours, theirs)
    direction = torch.randn_like(ours)
    torch.testing.assert_close(*(torch.autograd.grad(output, x, direction) for output in (ours, theirs)))


@pytest.mark.parametrize(("layers", "snapshots"), [(3, 1), (2, 3), (3, 2)])
@pytest.mark.parametrize("name", LAYERS)
def test_a_node_sees_exactly_layers_times_snapshots_hops(name, layers, snapshots):
    path = to_undirected(torch.stack([torch.arange(9), torch.arange(1, 10)]))
    data = Laser(snapshots=snapshots, rho=1)(Data(edge_index=path, num_nodes=10))
    network = SnapshotNetwork(features=3, outputs=1, width=24, layers=layers, snapshots=snapshots, convolution=name)
    x = torch.randn(10, 3, requires_grad=True)
    network.eval()(x, data.edge_index, data.edge_type)[0].sum().backward()
    assert x.grad.any(1).tolist() == [hops <= layers * snapshots for hops in range(10)]


@pytest.mark.parametrize("name", LAYERS)
def test_parameter_counts_are_matched(name):
    make = partial(SnapshotNetwork, features=174, outputs=10, layers=5, convolution=name)
    plain = count_parameters(make(width=100, snapshots=1))
    assert matched_width(make, 100, 1) == 100
    for snapshots in (2, 5):
        matched = make(width=matched_width(make, 100, snapshots), snapshots=snapshots)
        assert count_parameters(matched) == pytest.approx(plain, rel=0.025)


def test_options_change_the_layer_as_named():
    x, edges = torch.randn(4, 3), torch.tensor([[0, 1], [1, 0]])
    network = SnapshotNetwork(features=3, outputs=2, width=16, layers=1, snapshots=1, head_layers=3).eval()
    plain = network(x, edges, torch.zeros(2, dtype=torch.long))
    network.residual = network.l2_normalise = True
    expected = network.encoder(x) + plain / plain.norm(dim=1, keepdim=True)
    torch.testing.assert_close(network(x, edges, torch.zeros(2, dtype=torch.long)), expected)
    assert count_parameters(network.head) == 2 * 17 * 16 + 17 * 2


@pytest.mark.parametrize("name", LAYERS)
def test_trains_on_a_single_node(name):
    network = SnapshotNetwork(features=3, outputs=1, width=8, layers=2, snapshots=2, convolution=name)
    none = torch.empty(2, 0, dtype=torch.long)
    network.head(network(torch.ones(1, 3), none, none[0])).sum().backward()
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())
