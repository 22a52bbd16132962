"""The attention layer, in the three forms that the stages need.

Features come first and the games last: (D, ..., B). The sequences here are as short as two and the heads as narrow as
eight, so with features last every sum and softmax would run over a few numbers at a time.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

_EPSILON = 1e-5
# The standard deviation of a unit normal that is cut off at two.
_TRUNCATED_STD = 0.8796


class Linear(nn.Linear):
    """On the first axis."""

    def reset_parameters(self) -> None:
        std = 1 / math.sqrt(self.in_features) / _TRUNCATED_STD
        nn.init.trunc_normal_(self.weight, std=std, a=-2 * std, b=2 * std)
        if self.bias is not None:
            nn.init.zeros_(self.bias)

    def forward(self, x: Tensor, gain: Tensor | None = None) -> Tensor:
        """Of gain * x. The gain goes into the weights, which are far smaller than x."""
        return project(self.weight if gain is None else self.weight * gain, x, self.bias)


def project(weight: Tensor, x: Tensor, bias: Tensor | None = None) -> Tensor:
    if x.ndim > 2:
        return project(weight, x.flatten(1), bias).view(-1, *x.shape[1:])
    return weight.mm(x) if bias is None else torch.addmm(bias[:, None], weight, x)


class _MeanSquare(torch.autograd.Function):
    """Over the first axis. The gradient takes one pass over x, where autograd's takes three."""

    @staticmethod
    def forward(context: Any, x: Tensor) -> Tensor:
        context.save_for_backward(x)
        return (x * x).sum(0, dtype=torch.promote_types(x.dtype, torch.float32)).div_(len(x))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        (x,) = context.saved_tensors
        return x * (gradient * (2 / len(x)))


def unit_rms(x: Tensor) -> Tensor:
    """The RMS norm without its gain."""
    return x * (_MeanSquare.apply(x) + _EPSILON).rsqrt()


class _Projected(NamedTuple):
    """A projection, (H d, ...), and the factor of each token, (...), by which its norms would scale it."""

    raw: Tensor
    factor: Tensor


def gelu(x: Tensor) -> Tensor:
    return functional.gelu(x, approximate="tanh")


def around(shape: Sequence[int], player: int) -> tuple[int, int, int]:
    """The joint actions as three axes: the earlier players', this one's, and the later ones'."""
    return math.prod(shape[:player]), shape[player], math.prod(shape[player + 1 :])


class Attention(nn.Module):
    """y = x + Linear(softmax(q k' / sqrt(d)) v), then y + Linear(GELU(Linear(RMS(y)))).

    q = RMS(RMS(x) W_q), k = RMS(RMS(c) W_k) and v = RMS(c) W_v. The norms of q and k span all heads.
    """

    def __init__(self, width: int, attention_width: int, heads: int, *, is_cross: bool = False) -> None:
        super().__init__()
        if attention_width % heads:
            raise ValueError(f"{heads} heads do not divide an attention width of {attention_width}.")
        self.heads = heads
        self.scale = math.sqrt(heads / attention_width)
        self.query, self.key, self.value = (Linear(width, attention_width, bias=False) for _ in range(3))
        self.output = Linear(attention_width, width)
        self.up = Linear(width, 4 * width)
        self.down = Linear(4 * width, width)
        self.input_gain, self.up_gain = (nn.Parameter(torch.ones(width)) for _ in range(2))
        self.query_gain, self.key_gain = (nn.Parameter(torch.ones(attention_width)) for _ in range(2))
        self.context_gain = nn.Parameter(torch.ones(width)) if is_cross else None

    def _project(self, x: Tensor, context: Tensor | None = None) -> tuple[_Projected, _Projected, _Projected]:
        """q, k and v. Their factors go onto the logits and the weights, which are far fewer numbers.

        With m = mean(x^2) + eps, RMS(W RMS(x)) is W x / sqrt(mean((W x)^2) + eps m), but for the gains.
        """

        def normed(raw: Tensor, square: Tensor) -> _Projected:
            return _Projected(raw, _MeanSquare.apply(raw).add(square, alpha=_EPSILON).rsqrt())

        square, gain = _MeanSquare.apply(x) + _EPSILON, self.input_gain
        query = normed(self.query(x, gain), square)
        if context is not None:
            assert self.context_gain is not None
            x, square, gain = context, _MeanSquare.apply(context) + _EPSILON, self.context_gain
        return query, normed(self.key(x, gain), square), _Projected(self.value(x, gain), square.rsqrt())

    def _gains(self) -> Tensor:
        """Of q_i k_i in the logits, (H d,)."""
        return self.query_gain * self.key_gain * self.scale

    def _finish(self, x: Tensor, attended: Tensor) -> Tensor:
        flat = x.flatten(1)
        flat = self.output(attended.reshape(-1, flat.shape[1])) + flat
        return (self.down(gelu(self.up(unit_rms(flat), self.up_gain))) + flat).view_as(x)

    def among_players(self, tokens: Tensor) -> Tensor:
        """Stage 1: self-attention along N in (D, N, joint actions, B)."""
        query, key, value = self._project(tokens)
        # (H, H d): one product applies the gains and sums each head.
        by_head = torch.block_diag(*self._gains().view(self.heads, 1, -1))
        # A loop over the keys keeps every tensor as small as the tokens.
        logits = torch.stack([project(by_head, query.raw * one) for one in key.raw.split(1, 1)], 1)
        # (H, key, query, ...)
        weights = (logits * (key.factor[:, None] * query.factor)).softmax(1) * value.factor[:, None]
        first, *others = zip(weights.split(1, 1), value.raw.unflatten(0, (self.heads, -1)).split(1, 2), strict=True)
        attended = torch.mul(*first)
        for pair in others:
            attended.addcmul_(*pair)
        return self._finish(tokens, attended)

    def over_plays(self, actions: Tensor, tokens: Tensor, mask: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Stage 2: each action in (D, sum T_p, B) attends to its own player's tokens in which it is played.

        `mask` is (T_1, ..., T_N, B). Also gives each player's weights, (H, before, T_p, after, B).
        """
        query, key, value = self._project(actions, tokens)
        shape, attended, all_weights = mask.shape[:-1], [], []
        all_queries = (query.raw * query.factor * self._gains()[:, None, None]).split(shape, 1)
        players = zip(all_queries, key.raw.unbind(1), key.factor, value.raw.unbind(1), value.factor, strict=True)
        for player, (queries, keys, key_factors, values, value_factors) in enumerate(players):
            axes = (*around(shape, player), mask.shape[-1])
            queries = queries.view(self.heads, -1, 1, axes[1], 1, axes[3])
            logits = (queries * keys.view(self.heads, -1, *axes)).sum(1) * key_factors.view(axes)
            logits = logits.where(mask.view(axes), torch.finfo(logits.dtype).min)
            weights = logits.transpose(1, 2).flatten(2, 3).softmax(2).unflatten(2, axes[::2]).transpose(1, 2)
            scaled = (weights * value_factors.view(axes))[:, None]
            attended.append((scaled * values.view(self.heads, -1, *axes)).sum((2, 4)))
            all_weights.append(weights)
        return self._finish(actions, torch.cat(attended, 2)), all_weights

    def among_actions(self, actions: Tensor, is_seen: Tensor) -> Tensor:
        """Stage 3: self-attention over (D, sum T_p, B), with the keys that `is_seen`, (sum T_p, B), allows."""
        query, key, value = (part.raw * part.factor for part in self._project(actions))
        query, key, value = (
            part.unflatten(0, (self.heads, -1)).permute(3, 0, 2, 1).contiguous()
            for part in (query * self._gains()[:, None, None], key, value)
        )
        attended = functional.scaled_dot_product_attention(query, key, value, is_seen.T[:, None, None], scale=1)
        return self._finish(actions, attended.permute(1, 3, 2, 0))
