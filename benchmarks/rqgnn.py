"""A step of RQGNN is compared with four PyG ChebConv layers that have the same weights and cached energies."""

import copy

import torch
from torch import Tensor, nn
from torch_geometric.nn import ChebConv

from benchmarks.measure import DEVICE, aim, median_seconds, show
from paperrun.data.graphs import Graphs
from paperrun.methods.rqgnn import ChebyshevWavelets, RayleighNetwork, balanced_focal_loss, energy

# MCF-7 has 46 elements, and about 26 atoms and 28 bonds in a molecule.
FEATURES, ATOMS, RINGS = 46, 26, 3


class ChebConvWavelets(nn.Module):
    def __init__(self, ours: ChebyshevWavelets) -> None:
        super().__init__()
        filters, terms, features, _ = ours.theta.shape
        self.filters = nn.ModuleList(ChebConv(features, features, terms) for _ in range(filters))
        self.mix = copy.deepcopy(ours.mix)
        for layer, thetas, bias in zip(self.filters, ours.theta.detach(), ours.bias.detach(), strict=True):
            layer.load_state_dict({"bias": bias} | {f"lins.{k}.weight": theta for k, theta in enumerate(thetas)})

    def forward(self, z: Tensor, edge_index: Tensor) -> Tensor:
        return self.mix(torch.cat([layer(z, edge_index, lambda_max=2.0) for layer in self.filters], 1))


def molecules(count: int) -> tuple[Tensor, Tensor, Tensor, int]:
    """Random trees with a few more edges."""
    children = torch.arange(1, ATOMS).expand(count, -1)
    edges = torch.stack([children, (torch.rand(count, ATOMS - 1) * children).long()])
    edges = torch.cat([edges, torch.randint(ATOMS, (2, count, RINGS))], 2) + ATOMS * torch.arange(count)[:, None]
    graphs = Graphs.from_edges(torch.full((count,), ATOMS), edges.flatten(1))
    x = torch.eye(FEATURES)[torch.randint(FEATURES, (count * ATOMS,))]
    return x.to(DEVICE), graphs.edge_index.to(DEVICE), graphs.graph_of_node.to(DEVICE), count


def compare(count: int) -> list[list[str]]:
    graphs = molecules(count)
    r, labels, weights = energy(*graphs), torch.randint(2, (count,), device=DEVICE), torch.ones(2, device=DEVICE)
    ours = RayleighNetwork(FEATURES)
    peer = copy.deepcopy(ours)
    peer.wavelets = ChebConvWavelets(ours.wavelets)
    models = {"peer": peer.to(DEVICE), "ours": ours.to(DEVICE)}
    optimizers = {model: torch.optim.Adam(model.parameters(), 5e-3) for model in models.values()}

    def train(model: nn.Module) -> None:
        optimizers[model].zero_grad()
        balanced_focal_loss(model.train()(*graphs, r), labels, weights, 1.5).backward()
        optimizers[model].step()

    @torch.no_grad()
    def score(model: nn.Module) -> Tensor:
        return model.eval()(*graphs, r)

    torch.testing.assert_close(score(ours), score(peer), rtol=1e-4, atol=1e-4)
    rows = []
    for name, work in {"training step": train, "scoring": score}.items():
        rivals = {key: lambda work=work, model=model: work(model) for key, model in models.items()}
        median_seconds(rivals, 2)
        seconds = median_seconds(rivals, 15)
        aim("training and scoring, against ChebConv", seconds["peer"] / seconds["ours"], 2)
        times = [f"{1000 * seconds[key]:.1f}" for key in models]
        rows.append([str(count), name, *times, f"{seconds['peer'] / seconds['ours']:.1f}x"])
    return rows


if __name__ == "__main__":
    torch.manual_seed(0)
    header = ["graphs", "work", "ChebConv ms", "paperrun ms", "speed"]
    show(f"RQGNN on graphs of {ATOMS} nodes with {FEATURES} features", header, [*compare(128), *compare(512)])
