"""One layer of DAM's backbone. Every block is residual, and normalises its input."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from paperrun.methods.dam.basis import PERIODS
from paperrun.methods.dam.merging import merge_tokens

Block = Literal[
    "self_attention", "merging", "tv_feed_forward", "cross_attention", "basis_feed_forward", "cross_basis", "affine"
]


@dataclass
class Tokens:
    # (S, n, d), in order of `times` (S, n), with padding last and at time NaN.
    time_value: Tensor
    times: Tensor
    # (S, 1, d)
    affine: Tensor
    # (S, 437, d)
    basis: Tensor
    is_padded: bool

    @property
    def mask(self) -> Tensor | None:
        return ~self.times.isnan() if self.is_padded else None


@dataclass(frozen=True)
class AttentionPaid:
    """The attention that each time-value token got, summed over the queries."""

    kind: Literal["self", "cross"]
    # (S, n) days; a merged token is at the mean of its group.
    times: Tensor
    # (S, heads, n)
    totals: Tensor


class Attention(nn.Module):
    """x + Linear(softmax(q k' / sqrt(d)) v), for queries x (S, Q, width), keys (S, K, width) and a mask (S, K)."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.query_norm = nn.LayerNorm(width)
        self.key_norm = nn.LayerNorm(width)
        # A bias on the keys would cancel in the softmax.
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width, bias=False)
        self.value = nn.Linear(width, width)
        self.output = nn.Sequential(nn.Linear(width, width), nn.Dropout(dropout))

    def _heads(self, queries: Tensor, keys: Tensor) -> list[Tensor]:
        keys = self.key_norm(keys)
        projected = (self.query(self.query_norm(queries)), self.key(keys), self.value(keys))
        return [part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in projected]

    def forward(self, queries: Tensor, keys: Tensor, mask: Tensor | None) -> Tensor:
        query, key, value = self._heads(queries, keys)
        mixed = functional.scaled_dot_product_attention(
            query, key, value, None if mask is None else mask[:, None, None]
        )
        return queries + self.output(mixed.transpose(1, 2).flatten(2))

    def weights(self, queries: Tensor, keys: Tensor, mask: Tensor | None) -> Tensor:
        """(S, heads, queries, keys): what the fused kernel of `forward` never writes out."""
        query, key, _ = self._heads(queries, keys)
        logits = query @ key.mT / math.sqrt(query.shape[-1])
        return (logits if mask is None else logits.masked_fill(~mask[:, None, None], -math.inf)).softmax(-1)


class FeedForward(nn.Module):
    """x + Linear(GELU(Linear(LayerNorm(x)))): on each token, or `across` the basis tokens on each feature."""

    def __init__(self, width: int, hidden: int, dropout: float, *, across: bool = False) -> None:
        super().__init__()
        size = len(PERIODS) if across else width
        self.across = across
        self.norm = nn.LayerNorm(width)
        # Across tokens, a last bias would shift all of a token's features alike, which every later norm undoes.
        self.body = nn.Sequential(
            nn.Linear(size, hidden), nn.GELU(), nn.Linear(hidden, size, bias=not across), nn.Dropout(dropout)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        normed = self.norm(tokens)
        return tokens + (self.body(normed.mT.contiguous()).mT if self.across else self.body(normed))


class Layer(nn.Module):
    """Time-value tokens attend to each other, merge and pass a feed-forward block; basis tokens then attend to them.

    Each basis token passes a feed-forward block too, and a last one runs across all 437.
    """

    def __init__(self, width: int, heads: int, hidden: int, cross_basis_hidden: int, dropout: float) -> None:
        super().__init__()
        self.self_attention = Attention(width, heads, dropout)
        self.cross_attention = Attention(width, heads, dropout)
        self.tv_feed_forward = FeedForward(width, hidden, dropout)
        self.affine_feed_forward = FeedForward(width, hidden, dropout)
        self.basis_feed_forward = FeedForward(width, hidden, dropout)
        self.cross_basis = FeedForward(width, cross_basis_hidden, dropout, across=True)

    def forward(
        self, tokens: Tokens, merges: Tensor, size: int, skip: Collection[Block], paid: list[AttentionPaid] | None
    ) -> None:
        """Updates `tokens`. `merges` and `size` are those of `merge_tokens`."""
        if "self_attention" not in skip:
            self._attend_to_self(tokens, "affine" not in skip, paid)
        if "merging" not in skip:
            tokens.time_value, tokens.times = merge_tokens(tokens.time_value, tokens.times, merges, size)
        if "tv_feed_forward" not in skip:
            tokens.time_value = self.tv_feed_forward(tokens.time_value)
        tokens.affine = self.affine_feed_forward(tokens.affine)
        if "cross_attention" not in skip:
            inputs = (tokens.basis, tokens.time_value, tokens.mask)
            if paid is not None:
                paid.append(AttentionPaid("cross", tokens.times, self.cross_attention.weights(*inputs).sum(2)))
            tokens.basis = self.cross_attention(*inputs)
        if "basis_feed_forward" not in skip:
            tokens.basis = self.basis_feed_forward(tokens.basis)
        if "cross_basis" not in skip:
            tokens.basis = self.cross_basis(tokens.basis)

    def _attend_to_self(self, tokens: Tokens, with_affine: bool, paid: list[AttentionPaid] | None) -> None:
        extra = int(with_affine)
        mask = tokens.mask
        joined = torch.cat([tokens.affine[:, :extra], tokens.time_value], 1)
        mask = None if mask is None else functional.pad(mask, (extra, 0), value=True)
        if paid is not None:
            weights = self.self_attention.weights(joined, joined, mask)
            weights = weights if mask is None else weights * mask[:, None, :, None]
            paid.append(AttentionPaid("self", tokens.times, weights.sum(2)[..., extra:]))
        joined = self.self_attention(joined, joined, mask)
        tokens.time_value = joined[:, extra:]
        if with_affine:
            tokens.affine = joined[:, :1]
