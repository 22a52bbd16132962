"""The paper's two distributions of games. Tensors are made on the generator's device."""

from collections.abc import Sequence

import torch
from torch import Tensor

from paperrun.methods.nfg_transformer.games import normalised


def invariant_games(count: int, shape: Sequence[int], generator: torch.Generator) -> Tensor:
    """L2-invariant games, (count, N, *shape): normal payoffs, `normalised`."""
    return normalised(torch.randn(count, len(shape), *shape, generator=generator, device=generator.device))


def disc_games(count: int, agents: int, latent: int, generator: torch.Generator) -> Tensor:
    """DISC games (P, 1 - P), (count, 2, agents, agents): P = sigmoid(u v' - v u'), u and v (agents, latent)."""
    shifts = 2 * torch.rand(2, count, 1, 1, generator=generator, device=generator.device) - 1
    u, v = shifts + torch.randn(2, count, agents, latent, generator=generator, device=generator.device)
    advantage = u @ v.mT
    wins = (advantage - advantage.mT).sigmoid()
    return torch.stack([wins, 1 - wins], 1)


def observed_pairs(count: int, agents: int, share: float | None, generator: torch.Generator) -> Tensor:
    """Symmetric (count, agents, agents) masks that keep (0, 0). With no `share`, each draws its own from U(0, 1)."""
    chance = torch.rand(count, 1, 1, generator=generator, device=generator.device) if share is None else share
    lower = (torch.rand(count, agents, agents, generator=generator, device=generator.device) < chance).tril()
    lower[:, 0, 0] = True
    return lower | lower.mT
