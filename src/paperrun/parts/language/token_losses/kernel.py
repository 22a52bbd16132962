"""The passes over a chunk's logits as one Triton kernel: a program for each token, which reads its row twice."""

# Triton compiles the annotations, and takes no others than its own.
# mypy: allow-untyped-defs, allow-incomplete-defs

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from paperrun.parts.language.token_losses import objectives
from paperrun.parts.language.token_losses.chunks import Chunk, ChunkedHead
from paperrun.parts.language.token_losses.objectives import EMO, MixCE, Objective, TaiLr

_COLUMNS_AT_ONCE = 4096
_WARPS = 8
_EPS = tl.constexpr(objectives.EPS)
_CAP = tl.constexpr(objectives.CAP)
_TAILR_FLOOR = tl.constexpr(objectives.TAILR_FLOOR)
_TINY = tl.constexpr(torch.finfo(torch.float32).tiny)


@triton.jit
def _logits_at(logits, bias, columns, wanted):
    values = tl.load(logits + columns, wanted, float("-inf")).to(tl.float32)
    if bias is not None:
        values += tl.load(bias + columns, wanted, 0.0).to(tl.float32)
    return values


@triton.jit
def _costs_at(products, inverse_norms, row_start, columns, wanted):
    """C[y, v] for v other than y. Without products, it is 1."""
    costs = 1.0
    if products is not None:
        cosines = tl.load(products + row_start + columns, wanted, 0.0).to(tl.float32)
        costs = tl.maximum(1 - cosines * tl.load(inverse_norms + columns, wanted, 0.0), 0.0)
    return costs


@triton.jit
def _terms(nll, cost, first, second, kind: tl.constexpr, masked: tl.constexpr):
    """(loss, a, b), as in objectives.py. `first` and `second` are the objective's settings."""
    p = tl.exp(-nll)
    a, b = 1.0, 0.0
    if masked:
        cost += p
    if kind == "mixce":
        a = first + (1 - first) * p
    elif kind == "tailr":
        p = tl.maximum(p, _TINY)
        a = second + (1 - second) * tl.minimum(tl.maximum(p / (first + (1 - first) * p), _TAILR_FLOOR), 1.0)
    elif kind == "emo_weighted":
        a, b = cost / (nll + _EPS), 1.0
    elif kind == "capped":
        a, b = 0.5, tl.minimum(nll / (cost + _EPS), _CAP) / 2
    elif kind == "balanced":
        a, b = 0.5, nll / (cost + _EPS) / 2
    return a * nll + b * cost, a, b


@triton.jit
def token_rows(
    logits,
    bias,
    labels,
    products,
    inverse_norms,
    row_of_token,
    terms,
    vocabulary,
    first,
    second,
    kind: tl.constexpr,
    masked: tl.constexpr,
    uses_cost: tl.constexpr,
    wants_gradient: tl.constexpr,
    width: tl.constexpr,
):
    token = tl.program_id(0).to(tl.int64)
    logits += token * vocabulary
    row_start = tl.load(row_of_token + token) * vocabulary
    label = tl.load(labels + token)
    gold = _logits_at(logits, bias, label, label >= 0)

    # Σ exp(z - top) and Σ exp(z - top) C over the other tokens, rescaled whenever `top` rises.
    top, others, moved = gold, 0.0, 0.0
    for start in range(0, vocabulary, width):
        columns = start + tl.arange(0, width)
        is_other = (columns < vocabulary) & (columns != label)
        z = _logits_at(logits, bias, columns, is_other)
        new_top = tl.maximum(top, tl.max(z))
        weights, shrink = tl.exp(z - new_top), tl.exp(top - new_top)
        others = others * shrink + tl.sum(weights)
        if uses_cost:
            moved = moved * shrink + tl.sum(weights * _costs_at(products, inverse_norms, row_start, columns, is_other))
        top = new_top
    total = others + tl.exp(gold - top)
    p, rest, cost = tl.exp(gold - top) / total, others / total, moved / total
    # Near p = 1 the logarithm has lost its digits, and the series of -ln(1 - rest) has not.
    series = rest * (1 + rest * (1 / 2 + rest * (1 / 3 + rest / 4)))
    nll = tl.where(rest < 0.03, series, tl.log(total) + (top - gold))
    loss, a, b = _terms(nll, cost, first, second, kind, masked)
    tl.store(terms + 3 * token, loss)
    tl.store(terms + 3 * token + 1, nll)
    tl.store(terms + 3 * token + 2, cost)

    if wants_gradient:
        # Every warp has read the gold logit before any overwrites it.
        tl.debug_barrier()
        for start in range(0, vocabulary, width):
            columns = start + tl.arange(0, width)
            exists = columns < vocabulary
            q = tl.exp(_logits_at(logits, bias, columns, exists) - top) / total
            gradient = q * (a + b * (_costs_at(products, inverse_norms, row_start, columns, exists) - cost))
            tl.store(logits + columns, tl.where(columns == label, -a * rest - b * p * cost, gradient), exists)


def settings_of(objective: Objective) -> dict[str, Any]:
    """The kernel's arguments that say which objective it is."""
    settings = {"kind": "mle", "first": 0.0, "second": 0.0, "masked": False, "uses_cost": objective.uses_cost}
    match objective:
        case EMO(weighting, masked):
            return settings | {"kind": weighting, "masked": masked}
        case MixCE(eta):
            return settings | {"kind": "mixce", "first": float(eta)}
        case TaiLr(gamma, mle_share):
            return settings | {"kind": "tailr", "first": float(gamma), "second": float(mle_share)}
    return settings


def into_gradient(head: ChunkedHead, chunk: Chunk, objective: Objective, wanted: bool) -> Tensor:
    """The chunk's summed (loss, l, D), (3,). If `wanted`, its logits become the gradient of that loss."""
    products = inverse_norms = None
    if head.cost is not None and head.cost.embedding is not None:
        products = chunk.logits.new_empty((len(chunk.distinct), head.vocabulary), dtype=head.product_dtype)
        inverse_norms = head.cost.products(chunk.distinct, products, head.product_dtype)
    terms = chunk.logits.new_empty((len(chunk.logits), 3), dtype=torch.float32)
    bias = None if head.bias is None else head.bias.contiguous()
    arrays = chunk.logits, bias, head.labels[chunk.tokens], products, inverse_norms, chunk.row_of_token, terms
    # Triton launches on the current device.
    with torch.cuda.device_of(terms):
        token_rows[len(terms),](
            *arrays,
            head.vocabulary,
            **settings_of(objective),
            wants_gradient=wanted,
            width=_COLUMNS_AT_ONCE,
            num_warps=_WARPS,
        )
    return terms.sum(0)
