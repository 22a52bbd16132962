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
    # One row of C per distinct label, and each token's row among them.
    cost_rows: Tensor | None
    row_of_token: Tensor


class Block(NamedTuple):
    tokens: slice
    labels: Tensor
    logits: Tensor
    cost_rows: Tensor | None


class ChunkedHead:
    """The counted tokens in label order, and their logits and cost rows, a chunk at a time."""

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

        # The only transfer from the device: the bookkeeping below costs less on the host than one wait per chunk.
        host_labels = labels.reshape(-1).cpu().long()
        order = (host_labels != IGNORED).nonzero().squeeze(1)
        ordered, by_label = host_labels[order].sort(stable=True)
        if len(ordered) and not 0 <= ordered[0] <= ordered[-1] < self.vocabulary:
            raise ValueError(
                f"labels must be in [0, {self.vocabulary}) or {IGNORED}, and span {ordered[0]} to {ordered[-1]}"
            )
        distinct, self._host_rows = ordered.unique_consecutive(return_inverse=True)
        self.order = order[by_label].to(hidden.device)
        self.labels = ordered.to(hidden.device)
        self.distinct = distinct.to(hidden.device)
        self.rows = self._host_rows.to(hidden.device)
        self.count = len(ordered)
        largest = chunk_size or max(1, _CHUNK_ELEMENTS.get(device, _CHUNK_ELEMENTS["cuda"]) // self.vocabulary)
        num_chunks = max(1, -(-self.count // largest))
        self.chunk_size = max(1, -(-self.count // num_chunks))
        self.block_size = max(1, _CACHED_ELEMENTS // self.vocabulary) if device == "cpu" else self.chunk_size

    def _buffer(self, rows: int) -> Tensor:
        return self.hidden.new_empty((rows, self.vocabulary), dtype=self.dtype)

    def chunks(self) -> Iterator[Chunk]:
        """Each chunk overwrites the one before it."""
        spans = [
            slice(start, min(start + self.chunk_size, self.count)) for start in range(0, self.count, self.chunk_size)
        ]
        rows = [slice(int(self._host_rows[span.start]), int(self._host_rows[span.stop - 1]) + 1) for span in spans]
        logit_buffer = self._buffer(self.chunk_size)
        cost_buffer = self._buffer(max((row.stop - row.start for row in rows), default=0) if self.cost else 0)
        for span, row in zip(spans, rows, strict=True):
            hidden = self.hidden[self.order[span]]
            logits = logit_buffer[: span.stop - span.start]
            if self.weight is None:
                logits.copy_(hidden)
            else:
                hidden = hidden.to(self.product_dtype)
                inner_products(hidden, self.weight, out=logits)
            if self.bias is not None:
                logits += self.bias
            cost_rows = None
            if self.cost is not None:
                cost_rows = cost_buffer[: row.stop - row.start]
                self.cost.rows(self.distinct[row], cost_rows, self.product_dtype)
            yield Chunk(span, hidden, logits, cost_rows, self.rows[span] - row.start)

    def blocks(self, chunk: Chunk) -> Iterator[Block]:
        """Views of the chunk's logits, each with a row of C per token that it may overwrite."""
        size = len(chunk.logits)
        buffer = self._buffer(0 if chunk.cost_rows is None else min(self.block_size, size))
        for start in range(0, size, self.block_size):
            stop = min(start + self.block_size, size)
            tokens = slice(chunk.tokens.start + start, chunk.tokens.start + stop)
            cost_rows = None
            if chunk.cost_rows is not None:
                cost_rows = torch.index_select(
                    chunk.cost_rows, 0, chunk.row_of_token[start:stop], out=buffer[: stop - start]
                )
            yield Block(tokens, self.labels[tokens, None], chunk.logits[start:stop], cost_rows)
