"""The encoder and its three heads. No weight depends on the number of players or of actions."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from paperrun.methods.nfg_transformer.attention import Attention, Linear, around, gelu, project, unit_rms
from paperrun.methods.nfg_transformer.games import action_masks, whole_mask

Task = Literal["nash", "deviation_gain", "payoff"]


def _at_joint_actions(actions: Tensor, shape: Sequence[int]) -> Tensor:
    """(D, sum T_p, B) to (D, N, joint actions, B): for each player, the action that it takes."""
    players = [
        own[:, None, :, None].expand(-1, *around(shape, player), -1).flatten(1, 3)
        for player, own in enumerate(actions.split(list(shape), 1))
    ]
    return torch.stack(players, 1)


class Block(nn.Module):
    def __init__(self, width: int, attention_width: int, heads: int, action_layers: int) -> None:
        super().__init__()
        self.embed = Linear(width + 1, width)
        self.joint = Attention(width, attention_width, heads)
        self.plays = Attention(width, attention_width, heads, is_cross=True)
        self.actions = nn.ModuleList(Attention(width, attention_width, heads) for _ in range(action_layers))

    def forward(self, actions: Tensor, payoffs: Tensor, mask: Tensor, is_seen: Tensor) -> tuple[Tensor, list[Tensor]]:
        # Linear([e, G]), with the part of e computed once for each action.
        own = project(self.embed.weight[:, :-1], actions, self.embed.bias).to(payoffs.dtype)
        tokens = _at_joint_actions(own, mask.shape[:-1]).addcmul(self.embed.weight[:, -1, None, None, None], payoffs)
        updated, weights = self.plays.over_plays(actions, self.joint.among_players(gelu(tokens)), mask)
        for layer in self.actions:
            assert isinstance(layer, Attention)
            updated = layer.among_actions(updated, is_seen)
        return updated.where(is_seen, actions), weights


class BlockState(NamedTuple):
    # For each player, (B, T_p, D).
    embeddings: list[Tensor]
    # Stage 2's weights, (B, N, H, T_1, ..., T_N). For player p they sum to 1 over the other players' axes.
    attention: Tensor


def _by_player(actions: Tensor, shape: Sequence[int]) -> list[Tensor]:
    return list(actions.permute(2, 1, 0).split(list(shape), 1))


class Encoder(nn.Module):
    """`activation_checkpointing` keeps only each block's input, and runs the block again in the backward pass."""

    def __init__(
        self,
        *,
        width: int = 64,
        attention_width: int = 64,
        heads: int = 8,
        blocks: int = 8,
        action_layers: int = 2,
        activation_checkpointing: bool = False,
    ) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(Block(width, attention_width, heads, action_layers) for _ in range(blocks))
        self.gain = nn.Parameter(torch.ones(width))
        self.activation_checkpointing = activation_checkpointing

    def encode(self, payoffs: Tensor, mask: Tensor | None = None, states: list[BlockState] | None = None) -> Tensor:
        """All players' embeddings, (D, sum T_p, B). Each block adds its state to `states`."""
        mask, shape = whole_mask(payoffs, mask), payoffs.shape[2:]
        is_seen = torch.cat(action_masks(mask), 1).T.contiguous()
        # A missing payoff may be NaN, which a weight of zero would not stop.
        payoffs = payoffs.where(mask[:, None], 0).to(self.gain.dtype).flatten(2).movedim(0, -1).contiguous()
        actions, mask = payoffs.new_zeros(len(self.gain), *is_seen.shape), mask.movedim(0, -1).contiguous()
        for block in self.blocks:
            if self.activation_checkpointing and torch.is_grad_enabled():
                actions, weights = checkpoint(block, actions, payoffs, mask, is_seen, use_reentrant=False)
            else:
                actions, weights = block(actions, payoffs, mask, is_seen)
            if states is not None:
                attention = torch.stack([own.reshape(len(own), *mask.shape) for own in weights]).movedim(-1, 0)
                states.append(BlockState(_by_player(actions, shape), attention))
        return unit_rms(actions) * self.gain[:, None, None]

    def forward(self, payoffs: Tensor, mask: Tensor | None = None) -> list[Tensor]:
        """For each player, (B, T_p, D)."""
        return _by_player(self.encode(payoffs, mask), payoffs.shape[2:])

    def inspect(self, payoffs: Tensor, mask: Tensor | None = None) -> list[BlockState]:
        states: list[BlockState] = []
        self.encode(payoffs, mask, states)
        return states


class NfgTransformer(nn.Module):
    """The output depends on the task.

    nash: the logits of all players' actions in turn, (B, sum T_p). deviation_gain: (B, T_1, ..., T_N).
    payoff: (B, N, T_1, ..., T_N).
    """

    def __init__(self, task: Task, encoder: Encoder) -> None:
        super().__init__()
        self.task = task
        self.encoder = encoder
        width = len(encoder.gain)
        if task == "deviation_gain":
            self.hidden = Linear(width, 4 * width)
        elif task == "payoff":
            first = encoder.blocks[0].get_submodule("joint")
            assert isinstance(first, Attention)
            self.joint = Attention(width, first.query.out_features, first.heads)
        self.readout = Linear(4 * width if task == "deviation_gain" else width, 1)

    def forward(self, payoffs: Tensor, mask: Tensor | None = None) -> Tensor:
        actions, shape = self.encoder.encode(payoffs, mask), payoffs.shape[2:]
        if self.task == "nash":
            return self.readout(actions)[0].T
        tokens = _at_joint_actions(actions, shape)
        hidden = self.joint.among_players(tokens) if self.task == "payoff" else gelu(self.hidden(tokens.sum(1)))
        return self.readout(hidden)[0].movedim(-1, 0).unflatten(-1, shape)
