"""Token merging by bipartite matching, after the description in Bolya et al. (2023)."""

import math

import torch
from torch import Tensor
from torch.nn import functional


def merge_tokens(tokens: Tensor, times: Tensor, merges: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """Takes tokens (S, n, d) in order of `times` (S, n), with padding last and at time NaN.

    Each token at an even place links to the most similar one at an odd place. A series' `merges` (S,) strongest
    links, at most half its tokens, are kept, and each linked group becomes its mean. Returns the first `size`
    tokens and their mean times, ordered as before.
    """
    if tokens.shape[1] < 2:
        return tokens, times
    sources = tokens[:, ::2]
    sinks = tokens[:, 1::2]
    source_times = times[:, ::2]
    sink_times = times[:, 1::2]
    with torch.no_grad():
        directions = functional.normalize(tokens, dim=-1)
        similarity = directions[:, ::2] @ directions[:, 1::2].mT
        strength, partner = similarity.masked_fill_(sink_times.isnan()[:, None], -math.inf).max(-1)
        strength.masked_fill_(source_times.isnan(), -math.inf)
        rank = strength.argsort(dim=1, descending=True, stable=True).argsort(dim=1)
        is_merged = rank < merges.minimum((~times.isnan()).sum(1) // 2)[:, None]
        counts = torch.ones_like(sink_times).scatter_add(1, partner, is_merged.to(times.dtype))
        sink_times = sink_times.scatter_add(1, partner, source_times.where(is_merged, 0.0)) / counts
        times, order = torch.cat([source_times.where(~is_merged, math.nan), sink_times], 1).sort(dim=1, stable=True)

    sums = sinks.scatter_add(1, partner[..., None].expand_as(sources), sources * is_merged[..., None])
    tokens = torch.cat([sources, sums / counts[..., None].to(sums.dtype)], 1)
    return tokens.gather(1, order[:, :size, None].expand(-1, -1, tokens.shape[-1])), times[:, :size]
