"""The policy, its value and the discriminator. They see chain embeddings (B, N, F), and never coordinates."""

import torch
from torch import Tensor, nn
from torch_geometric.nn import DenseGCNConv

from paperrun.methods.gapn.episodes import Episodes


def _mlp(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, outputs))


def _mean(embeddings: Tensor, chosen: Tensor) -> Tensor:
    """(B, T, F), over the chains that `chosen` (B, T, N) marks."""
    return chosen.to(embeddings.dtype) @ embeddings / chosen.sum(2, keepdim=True).clamp(min=1)


class Policy(nn.Module):
    """pi(a, b) = softmax over the legal pairs of f_a(g_a . e_b), with the keys g_a = f_c([e_a, mean e]).

    The value is an MLP on the means of the placed, the unplaced and all embeddings, and the share that is placed.
    """

    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.keys = _mlp(2 * features, width, features)
        self.action = _mlp(1, width, 1)
        self.critic = _mlp(3 * features + 1, width, 1)

    def logits(self, embeddings: Tensor, present: Tensor) -> Tensor:
        """(B, N, N): f_a(g_a . e_b). The state only decides which pairs are legal."""
        keys = self.keys(torch.cat([embeddings, _mean(embeddings, present[:, None]).expand_as(embeddings)], 2))
        return self.action((keys @ embeddings.mT)[..., None])[..., 0].float()

    def forward(self, embeddings: Tensor, present: Tensor, episodes: Episodes) -> tuple[Tensor, Tensor, Tensor]:
        """Each step's log-probability, entropy and value, (B, T)."""
        logits = self.logits(embeddings, present).flatten(1)[:, None]
        logs = logits.masked_fill(~episodes.legal, -torch.inf).log_softmax(2)
        entropy = -(logs.exp() * logs.masked_fill(~episodes.legal, 0)).sum(2)
        everything = present[:, None].expand_as(episodes.placed)
        means = [_mean(embeddings, stack) for stack in (episodes.placed, everything & ~episodes.placed, everything)]
        progress = episodes.placed.sum(2, keepdim=True) / everything.sum(2, keepdim=True)
        values = self.critic(torch.cat([*means, progress], 2))[..., 0].float()
        return logs.gather(2, episodes.actions[..., None])[..., 0], entropy, values


class Discriminator(nn.Module):
    """D(G) = sigmoid(the mean over a tree's nodes of MLP(GCN(GCN(e)))), with an edge for each action."""

    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(DenseGCNConv(inputs, width) for inputs in (features, width))
        self.node = _mlp(width, width, 1)

    def forward(self, embeddings: Tensor, episodes: Episodes) -> Tensor:
        """The logit that the tree after each step is part of a correct assembly, (B, T). It is 0 at padding."""
        adjacency, nodes = (by_step[episodes.mask] for by_step in episodes.trees())
        hidden = embeddings[episodes.mask.nonzero()[:, 0]]
        for layer in self.layers:
            hidden = layer(hidden, adjacency.to(embeddings.dtype)).relu()
        logits = (self.node(hidden)[..., 0].float() * nodes).sum(1) / nodes.sum(1)
        return logits.new_zeros(episodes.mask.shape).masked_scatter(episodes.mask, logits)


class Agent(nn.Module):
    """With the mean and deviation of the features that it was trained on."""

    shift: Tensor
    scale: Tensor

    def __init__(self, training_features: Tensor, width: int) -> None:
        super().__init__()
        deviation, mean = torch.std_mean(training_features, 0, correction=0)
        self.register_buffer("shift", mean)
        self.register_buffer("scale", torch.where(deviation > 1e-6, deviation, 1))
        self.policy = Policy(len(mean), width)
        self.discriminator = Discriminator(len(mean), width)

    def standardised(self, features: Tensor) -> Tensor:
        return (features.to(self.shift) - self.shift) / self.scale
