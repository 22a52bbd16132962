"""A head's logits and cost rows for the counted tokens, in label order and in pieces of bounded size."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from paperrun.parts.language.token_losses.cost import TokenCost, inner_products

IGNORED = -100
# Elements of one chunk's logits: enough for efficient products, and far less than the head's gradient on a GPU.
_CHUNK_ELEMENTS = {"cpu": 26_000_000, "cuda": 2**27}
# On a CPU, the passes after the product go over this many elements at a time, which stay in the cache.
_CACHED_ELEMENTS = 2**19


class Chunk(NamedTuple):
    tokens: slice
    hidden: Tensor
    logits: Tensor
    # The distinct labels, and each token's row among them.
    distinct: Tensor
    row_of_token: Tensor


class Block(NamedTuple):
    tokens: slice
    labels: Tensor
    logits: Tensor
    cost_rows: Tensor | None


def _ranks_among_distinct(ordered: Tensor) -> Tensor:
    """[3, 3, 7, 9] gives [0, 0, 1, 2]."""
    return (ordered != torch.cat([ordered[:1], ordered[:-1]])).cumsum(0)


class ChunkedHead:
    """The counted tokens in label order, and their logits, a chunk at a time."""

    def __init__(
        self,
        hidden: Tensor,
        weight: Tensor | None,
        bias: Tensor | None,
        labels: Tensor,
        cost: TokenCost | None,
        chunk_size: int | None,
    ) -> None:
        self.vocabulary = hidden.shape[-1] if weight is None else len(weight)
        if labels.shape != hidden.shape[:-1] or labels.is_floating_point():
            raise ValueError(
                f"labels must be integers of shape {tuple(hidden.shape[:-1])}, not {labels.dtype} {tuple(labels.shape)}"
            )
        if weight is not None and weight.shape[1:] != hidden.shape[-1:]:
            raise ValueError(f"weight must be (V, {hidden.shape[-1]}), not {tuple(weight.shape)}")
        if cost is not None and cost.embedding is not None and len(cost.embedding) != self.vocabulary:
            raise ValueError(f"the cost embedding has {len(cost.embedding)} rows for a vocabulary of {self.vocabulary}")
        device = hidden.device.type
        given = hidden.dtype if weight is None else torch.promote_types(hidden.dtype, weight.dtype)
        autocasts = torch.is_autocast_enabled(device) and given != torch.float64
        # Products may be in half precision. The softmax, D and their ratio never are.
        self.product_dtype = torch.get_autocast_dtype(device) if autocasts else given
        self.dtype = torch.promote_types(given, torch.float32)
        self.hidden = hidden.detach().reshape(-1, hidden.shape[-1])
        self.cost = cost
        self.weight = None if weight is None else weight.detach().to(self.product_dtype)
        self.bias = None if bias is None else bias.detach()

        ordered, order = labels.reshape(-1).to(hidden.device, torch.long).sort(stable=True)
        # The only wait for the device. The sizes of all chunks follow from it.
        counted = ordered.cpu()
        counted = counted[counted != IGNORED]
        if len(counted) and not 0 <= counted[0] <= counted[-1] < self.vocabulary:
            raise ValueError(
                f"labels must be in [0, {self.vocabulary}) or {IGNORED}, and span {counted[0]} to {counted[-1]}"
            )
        self.count = len(counted)
        self.labels, self.order = (column[len(column) - self.count :] for column in (ordered, order))
        self.rows, self._host_rows = _ranks_among_distinct(self.labels), _ranks_among_distinct(counted)
        self.distinct = torch.zeros_like(self.labels).scatter_(0, self.rows, self.labels)
        largest = chunk_size or max(1, _CHUNK_ELEMENTS.get(device, _CHUNK_ELEMENTS["cuda"]) // self.vocabulary)
        num_chunks = max(1, -(-self.count // largest))
        self.chunk_size = max(1, -(-self.count // num_chunks))
        self.block_size = max(1, _CACHED_ELEMENTS // self.vocabulary) if device == "cpu" else self.chunk_size

    def _buffer(self, rows: int) -> Tensor:
        return self.hidden.new_empty((rows, self.vocabulary), dtype=self.dtype)

    def chunks(self, dtype: torch.dtype) -> Iterator[Chunk]:
        """Their logits are in `dtype`, and lack the bias. Each chunk overwrites the one before it."""
        spans = [
            slice(start, min(start + self.chunk_size, self.count)) for start in range(0, self.count, self.chunk_size)
        ]
        logit_buffer = self.hidden.new_empty((self.chunk_size, self.vocabulary), dtype=dtype)
        for span in spans:
            row = slice(int(self._host_rows[span.start]), int(self._host_rows[span.stop - 1]) + 1)
            hidden = self.hidden[self.order[span]]
            logits = logit_buffer[: span.stop - span.start]
            if self.weight is None:
                logits.copy_(hidden)
            else:
                hidden = hidden.to(self.product_dtype)
                inner_products(hidden, self.weight, out=logits)
            yield Chunk(span, hidden, logits, self.distinct[row], self.rows[span] - row.start)

    def blocks(self, chunk: Chunk) -> Iterator[Block]:
        """Views of the chunk's logits with the bias, each with a row of C per token that it may overwrite."""
        size = len(chunk.logits)
        if self.bias is not None:
            chunk.logits.add_(self.bias)
        if self.cost is not None:
            distinct_rows = self.cost.rows(chunk.distinct, self._buffer(len(chunk.distinct)), self.product_dtype)
            buffer = self._buffer(min(self.block_size, size))
        for start in range(0, size, self.block_size):
            stop = min(start + self.block_size, size)
            tokens = slice(chunk.tokens.start + start, chunk.tokens.start + stop)
            cost_rows = None
            if self.cost is not None:
                cost_rows = torch.index_select(
                    distinct_rows, 0, chunk.row_of_token[start:stop], out=buffer[: stop - start]
                )
            yield Block(tokens, self.labels[tokens, None], chunk.logits[start:stop], cost_rows)
