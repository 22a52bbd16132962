"""Batches of episodes. Complexes are padded to N chains, and `present` (B, N) marks the real ones."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from paperrun.common.devices import sent
from paperrun.methods.gapn.complexes import Action

# Enough to break ties between copies of a protein, which would otherwise follow their order.
TIE_BREAKING = 1e-4


class Episodes(NamedTuple):
    """Over T = N - 1 steps, of which `mask` marks the real ones. Action (a, b) has the number a N + b."""

    actions: Tensor
    mask: Tensor
    # (B, T, N): the chains that are placed before each step.
    placed: Tensor
    # (B, T, N N)
    legal: Tensor

    def trees(self) -> tuple[Tensor, Tensor]:
        """The adjacency matrix (B, T, N, N) and the placed chains (B, T, N) after each step."""
        size = self.placed.shape[2]
        edges = (F.one_hot(self.actions, size * size) * self.mask[..., None]).cumsum(1).unflatten(2, (size, size))
        return (edges + edges.mT).float(), (edges + edges.mT).any(3)

    def listed(self, row: int) -> list[Action]:
        return [divmod(action, self.placed.shape[2]) for action in self.actions[row][self.mask[row]].tolist()]


def stacked(tensors: Sequence[Tensor], chain_axes: int = 1) -> Tensor:
    """Padded with zeros along the first `chain_axes`."""
    size = max(map(len, tensors))

    def padded(tensor: Tensor) -> Tensor:
        return F.pad(tensor, (0, 0) * (tensor.ndim - chain_axes) + (0, size - len(tensor)) * chain_axes)

    return torch.stack([tensor if len(tensor) == size else padded(tensor) for tensor in tensors])


def play(logits: Tensor, present: Tensor, temperature: float = 1.0) -> Episodes:
    """Draws from softmax(logits / temperature) over the legal pairs of (B, N, N), which at first are all pairs."""
    size = present.shape[1]
    placed = torch.zeros_like(present)
    steps = []
    is_other = ~torch.eye(size, dtype=torch.bool, device=present.device)
    for step in range(size - 1):
        legal = ((placed if step else present)[:, :, None] & (present & ~placed)[:, None] & is_other).flatten(1)
        is_live = legal.any(1)
        # A finished episode keeps one choice, so that its softmax is defined.
        legal[:, 0] = ~is_live
        # From the CPU's generator, so that ties are broken alike on any device.
        noise = sent(torch.empty_like(legal, dtype=logits.dtype, device="cpu").exponential_(), logits.device)
        noisy = logits.flatten(1) - temperature * noise.log()
        action = noisy.masked_fill(~legal, -torch.inf).argmax(1)
        steps.append((action, is_live, placed, legal))
        placed = placed | (F.one_hot(torch.stack([action // size, action % size]), size).any(0) & is_live[:, None])
    return Episodes(*(torch.stack(column, 1) for column in zip(*steps, strict=True)))


def poses_after(actions: Tensor, mask: Tensor, relative: Tensor) -> Tensor:
    """(B, N, 4, 4), from each ordered pair's transform (B, N, N, 4, 4). A step is one matrix product."""
    count, size = relative.shape[:2]
    poses = torch.eye(4, dtype=relative.dtype, device=relative.device).repeat(count, size, 1, 1)
    rows = torch.arange(count, device=mask.device)
    for action, is_live in zip(actions.T, mask.T, strict=True):
        a, b = action // size, action % size
        poses[rows, b] = torch.where(is_live[:, None, None], poses[rows, a] @ relative[rows, a, b], poses[rows, b])
    return poses


def native_trees(contacts: Tensor, present: Tensor) -> Episodes:
    """Random spanning trees of the native contacts, as far as those hold together."""
    episodes = play(1e3 * contacts.float(), present)
    return episodes._replace(mask=episodes.mask & contacts.flatten(1).gather(1, episodes.actions).cumprod(1).bool())
