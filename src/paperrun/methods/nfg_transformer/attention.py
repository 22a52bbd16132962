"""The attention layer. All three stages of a block have this form, each with weights of its own."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

_EPSILON = 1e-5
# The standard deviation of a unit normal that is cut off at two.
_TRUNCATED_STD = 0.8796
# Up to here, all pairs of a query and a key take little more memory than the layer's own hidden units.
_FEW_QUERIES = 4


class Linear(nn.Linear):
    """Starts from a truncated normal of variance 1 / inputs, and biases of 0."""

    def reset_parameters(self) -> None:
        std = 1 / math.sqrt(self.in_features) / _TRUNCATED_STD
        nn.init.trunc_normal_(self.weight, std=std, a=-2 * std, b=2 * std)
        if self.bias is not None:
            nn.init.zeros_(self.bias)


def rms_norm(x: Tensor, gain: Tensor) -> Tensor:
    """RMS(x) = g x / sqrt(mean(x^2) + 1e-5), over the last axis, in the precision of the gain."""
    return functional.rms_norm(x.to(gain.dtype), gain.shape, gain, _EPSILON)


def gelu(x: Tensor) -> Tensor:
    return functional.gelu(x, approximate="tanh")


def _masked(logits: Tensor, mask: Tensor | None) -> Tensor:
    # Finite, as a row that is all hidden would otherwise give NaN.
    return logits if mask is None else logits.where(mask, torch.finfo(logits.dtype).min)


class Attention(nn.Module):
    """Att(x, c) = y + Linear(GELU(Linear(RMS(y)))), with y = x + Linear(softmax(q k' / sqrt(d)) v).

    q = RMS(RMS(x) W_q), k = RMS(RMS(c) W_k) and v = RMS(c) W_v. The norms of q and k come before the split into H
    heads of width d. Unless the layer `is_cross`, c is x.
    """

    def __init__(self, width: int, attention_width: int, heads: int, *, is_cross: bool = False) -> None:
        super().__init__()
        if attention_width % heads:
            raise ValueError(f"{heads} heads do not divide an attention width of {attention_width}.")
        self.heads = heads
        self.query = Linear(width, attention_width, bias=False)
        self.key = Linear(width, attention_width, bias=False)
        self.value = Linear(width, attention_width, bias=False)
        self.output = Linear(attention_width, width)
        self.up = Linear(width, 4 * width)
        self.down = Linear(4 * width, width)
        self.input_gain = nn.Parameter(torch.ones(width))
        self.up_gain = nn.Parameter(torch.ones(width))
        self.query_gain = nn.Parameter(torch.ones(attention_width))
        self.key_gain = nn.Parameter(torch.ones(attention_width))
        self.context_gain = nn.Parameter(torch.ones(width)) if is_cross else None

    def _attend(self, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor]:
        """The heads' results side by side, (..., Q, H d), and their weights, (..., H, Q, K)."""
        q, k, v = (x.unflatten(-1, (self.heads, -1)).transpose(-2, -3) for x in (q, k, v))
        logits = q @ k.mT / math.sqrt(q.shape[-1])
        weights = _masked(logits, None if mask is None else mask[..., None, None, :]).softmax(-1)
        return (weights @ v).transpose(-2, -3).flatten(-2), weights

    def _attend_few(self, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor]:
        """The same without a tiny matrix product for each head and joint action, which would double a step's time."""
        head_width = q.shape[-1] // self.heads
        # (H, H d): which features belong to which head.
        in_head = torch.eye(self.heads, dtype=q.dtype, device=q.device).repeat_interleave(head_width, 1)
        logits = (q[..., :, None, :] * k[..., None, :, :]) @ (in_head.T / math.sqrt(head_width))
        weights = _masked(logits, None if mask is None else mask[..., None, :, None]).softmax(-2)
        return (weights @ in_head * v[..., None, :, :]).sum(-2), weights.movedim(-1, -3)

    def forward(self, x: Tensor, context: Tensor | None = None, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """x (..., Q, D) attends to those rows of the context (..., K, D) that the mask (..., K) allows.

        Returns the output, (..., Q, D), and the attention weights, (..., H, Q, K).
        """
        normed = rms_norm(x, self.input_gain)
        if self.context_gain is None:
            context = normed
        else:
            assert context is not None
            context = rms_norm(context, self.context_gain)
        q = rms_norm(self.query(normed), self.query_gain)
        k = rms_norm(self.key(context), self.key_gain)
        attend = self._attend_few if x.shape[-2] <= _FEW_QUERIES else self._attend
        gathered, weights = attend(q, k, self.value(context), mask)
        y = x + self.output(gathered)
        return y + self.down(gelu(self.up(rms_norm(y, self.up_gain)))), weights
