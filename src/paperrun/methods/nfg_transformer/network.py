"""The encoder and its three heads. No weight depends on the number of players or of actions."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from paperrun.methods.nfg_transformer.attention import Attention, Linear, gelu, rms_norm
from paperrun.methods.nfg_transformer.games import action_masks, by_own_action, whole_mask

Task = Literal["nash", "deviation_gain", "payoff"]


def _at_joint_actions(actions: Tensor, shape: Sequence[int]) -> Tensor:
    """e_(p, a_p) for each joint action a and player p: (B, sum T_p, D) to (B, T_1, ..., T_N, N, D)."""
    count, _, width = actions.shape
    players = []
    for player, embeddings in enumerate(actions.split(list(shape), 1)):
        along_axis = [size if axis == player else 1 for axis, size in enumerate(shape)]
        players.append(embeddings.view(count, *along_axis, width).expand(count, *shape, width))
    return torch.stack(players, -2)


class Block(nn.Module):
    """One round of the three stages: action to joint action, action to play, and action to action."""

    def __init__(self, width: int, attention_width: int, heads: int, action_layers: int) -> None:
        super().__init__()
        self.embed = Linear(width + 1, width)
        self.joint = Attention(width, attention_width, heads)
        self.plays = Attention(width, attention_width, heads, is_cross=True)
        self.actions = nn.ModuleList(Attention(width, attention_width, heads) for _ in range(action_layers))

    def forward(self, actions: Tensor, payoffs: Tensor, mask: Tensor, is_seen: Tensor) -> tuple[Tensor, Tensor]:
        """The new embeddings, like `actions` (B, sum T_p, D), and stage 2's attention, (B, N, H, T_1, ..., T_N).

        An action that is in no observed joint action, and so not `is_seen` (B, sum T_p), keeps its embedding.
        """
        tokens = self._action_to_joint_action(actions, payoffs)
        updated, attention = self._action_to_play(actions, tokens, mask)
        for layer in self.actions:
            updated, _ = layer(updated, mask=is_seen)
        return updated.where(is_seen[..., None], actions), attention

    def _action_to_joint_action(self, actions: Tensor, payoffs: Tensor) -> Tensor:
        """z_(p, a) = GELU(Linear([e_(p, a_p), G_p(a)])), then self-attention over p: (B, T_1, ..., T_N, N, D)."""
        inputs = torch.cat([_at_joint_actions(actions, payoffs.shape[2:]), payoffs.movedim(1, -1)[..., None]], -1)
        tokens, _ = self.joint(gelu(self.embed(inputs)))
        return tokens

    def _action_to_play(self, actions: Tensor, tokens: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Att(e_(p, i), {z_(p, a) : a_p = i and a is observed}), for each action by itself."""
        updated = []
        attention = []
        for player, embeddings in enumerate(actions.split(mask.shape[1:], 1)):
            is_observed = by_own_action(mask, player)
            # (B, T_p, the other players' joint actions, D)
            plays = tokens.select(-2, player).movedim(1 + player, 1).reshape(*is_observed.shape, -1)
            output, weights = self.plays(embeddings[:, :, None], plays, is_observed)
            updated.append(output[:, :, 0])
            others = [size for axis, size in enumerate(mask.shape[1:]) if axis != player]
            by_head = weights.transpose(1, 2).reshape(len(mask), self.plays.heads, -1, *others)
            attention.append(by_head.movedim(2, 2 + player))
        return torch.cat(updated, 1), torch.stack(attention, 1)


class BlockState(NamedTuple):
    # For each player, (B, T_p, D).
    embeddings: list[Tensor]
    # Stage 2's weights, (B, N, H, T_1, ..., T_N). For player p they sum to 1 over the other players' axes.
    attention: Tensor


class Encoder(nn.Module):
    """K blocks on embeddings that start at zero, then an RMS norm. The defaults are the released code's.

    `activation_checkpointing` keeps only each block's input, and runs the block again in the backward pass.
    """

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
        """All players' embeddings, (B, sum T_p, D). Each block adds its state to `states`."""
        mask = whole_mask(payoffs, mask)
        is_seen = torch.cat(action_masks(mask), 1)
        # A missing payoff may be NaN, which a weight of zero would not stop.
        payoffs = payoffs.where(mask[:, None], 0).to(self.gain.dtype)
        actions = payoffs.new_zeros(*is_seen.shape, len(self.gain))
        for block in self.blocks:
            if self.activation_checkpointing and torch.is_grad_enabled():
                actions, attention = checkpoint(block, actions, payoffs, mask, is_seen, use_reentrant=False)
            else:
                actions, attention = block(actions, payoffs, mask, is_seen)
            if states is not None:
                states.append(BlockState(list(actions.split(mask.shape[1:], 1)), attention))
        return rms_norm(actions, self.gain)

    def forward(self, payoffs: Tensor, mask: Tensor | None = None) -> list[Tensor]:
        """For each player, (B, T_p, D)."""
        return list(self.encode(payoffs, mask).split(payoffs.shape[2:], 1))

    def inspect(self, payoffs: Tensor, mask: Tensor | None = None) -> list[BlockState]:
        states: list[BlockState] = []
        self.encode(payoffs, mask, states)
        return states


class NfgTransformer(nn.Module):
    """The encoder, and the head of one task.

    nash            Linear(e_(p, i)): the logits of all players' actions in turn, (B, sum T_p)
    deviation_gain  Linear(GELU(Linear(sum_p e_(p, a_p)))), (B, T_1, ..., T_N)
    payoff          Linear(self-attention over p of e_(p, a_p)), (B, N, T_1, ..., T_N)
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
        actions = self.encoder.encode(payoffs, mask)
        if self.task == "nash":
            return self.readout(actions)[..., 0]
        taken = _at_joint_actions(actions, payoffs.shape[2:])
        if self.task == "deviation_gain":
            return self.readout(gelu(self.hidden(taken.sum(-2))))[..., 0]
        tokens, _ = self.joint(taken)
        return self.readout(tokens)[..., 0].movedim(-1, 1)
