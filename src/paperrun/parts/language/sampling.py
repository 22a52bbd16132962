"""Draws the next token of each sequence: greedily, from the whole distribution, or from its likeliest part."""

from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor

from paperrun.options import Count, NonNegative, Options

_USUAL_NUCLEUS = 1024
# A CPU draws from this many logits at a time, whose probabilities and their sums then stay in its cache.
_CACHED_LOGITS = 2**17


class Decoding(Options):
    """The defaults sample from the model as it is."""

    # 0 takes the likeliest token.
    temperature: NonNegative = 1.0
    top_k: Count | None = None
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    typical_p: Annotated[float, Field(gt=0, lt=1)] | None = None


def nucleus(temperature: float, top_p: float) -> Decoding:
    """As endpoints take the two, where a `top_p` of 0 leaves the likeliest token."""
    return Decoding(temperature=temperature, top_p=top_p) if top_p else Decoding(temperature=0)


def draw_tokens(logits: Tensor, uniforms: Tensor, decoding: Decoding) -> Tensor:
    """(B,), from logits (B, V) and a number in [0, 1) for each row, by inverting the cumulative distribution.

    The distribution is softmax(logits / temperature), cut by top-k, top-p and typical-p in that order. As the
    numbers are given, a text depends on neither its batch nor its device, and compared methods share their luck.
    """
    if not decoding.temperature:
        return logits.argmax(1)
    rows = max(1, _CACHED_LOGITS // logits.shape[1] if logits.is_cpu else len(logits))
    parts = zip(logits.split(rows), uniforms.split(rows), strict=True)
    return torch.cat([_draw(*part, decoding) for part in parts])


def _draw(logits: Tensor, uniforms: Tensor, decoding: Decoding) -> Tensor:
    probabilities = (logits.float() / decoding.temperature).softmax(1)
    tokens = torch.arange(logits.shape[1], device=logits.device).expand_as(logits)
    if decoding.top_k is not None:
        probabilities, tokens = probabilities.topk(min(decoding.top_k, logits.shape[1]))
        probabilities = probabilities / probabilities.sum(1, keepdim=True)
    if decoding.top_p is not None and decoding.top_p < 1:
        probabilities, order = _likeliest_first(probabilities, decoding.top_p)
        probabilities, tokens = _until(probabilities, decoding.top_p), tokens.gather(1, order)
    if decoding.typical_p is not None:
        probabilities = probabilities / probabilities.sum(1, keepdim=True)
        entropy = torch.special.entr(probabilities).sum(1, keepdim=True)
        order = (probabilities.log() + entropy).abs().argsort(1)
        probabilities, tokens = _until(probabilities.gather(1, order), decoding.typical_p), tokens.gather(1, order)
    cumulative = probabilities.cumsum(1, dtype=uniforms.dtype)
    total = cumulative[:, -1:]
    # A product that rounds up to the total would reach tokens that were cut.
    drawn = (uniforms[:, None] * total).minimum(total.nextafter(torch.zeros_like(total)))
    # The NaNs of a diverged model sort beyond the last token.
    chosen = torch.searchsorted(cumulative, drawn, right=True).clamp(max=tokens.shape[1] - 1)
    return tokens.gather(1, chosen)[:, 0]


def _likeliest_first(probabilities: Tensor, mass: float) -> tuple[Tensor, Tensor]:
    """Sorted values and their columns: enough of them to hold `mass` in every row."""
    if probabilities.is_cpu:
        # There, sorting a vocabulary costs as much as a small model's step. On a GPU, asking would cost more.
        values, columns = probabilities.topk(min(_USUAL_NUCLEUS, probabilities.shape[1]))
        if values.sum(1).min() >= mass:
            return values, columns
    values, columns = probabilities.sort(1, descending=True)
    return values, columns


def _until(probabilities: Tensor, mass: float) -> Tensor:
    """The first columns, up to and including the one that reaches `mass`; the others become 0."""
    return probabilities * (probabilities.cumsum(1) - probabilities < mass)
