"""EMO's semantic transport cost of predicting one token for another: C[i, j] = 1 - cos(e_i, e_j), in [0, 2]."""

import torch
from torch import Tensor

_TABLE_TILE = 4096


class TokenCost:
    """Rows of C on demand. Neither C (V x V) nor a normalised copy of the embedding is ever made.

    `embedding` is (V, width), need not be normalised, and gets no gradient. With None, every wrong token
    costs 1, so that D = 1 - p.
    """

    def __init__(self, embedding: Tensor | None) -> None:
        self.embedding = None if embedding is None else embedding.detach()
        # Only the latest form, as each may be a whole copy of the embedding.
        self._cached: dict[tuple[object, ...], tuple[Tensor, Tensor]] = {}

    def rows(self, tokens: Tensor, out: Tensor, product_dtype: torch.dtype | None = None) -> Tensor:
        """C[tokens], written to `out`, (len(tokens), V). The diagonal is exactly 0."""
        if self.embedding is None:
            out.fill_(1)
        else:
            inverse_norms = self.products(tokens, out, product_dtype or out.dtype)
            torch.addcmul(out.new_ones(()), out, inverse_norms, value=-1, out=out).clamp_(min=0)
        return out.scatter_(1, tokens[:, None], 0.0)

    def products(self, tokens: Tensor, out: Tensor, dtype: torch.dtype) -> Tensor:
        """Writes e_y · e_v / |e_y| to `out`, (len(tokens), V), and returns 1 / |e_v|, (V,), which makes cosines."""
        embedding, inverse_norms = self._prepared(out.device, dtype, torch.promote_types(out.dtype, torch.float32))
        inner_products((embedding[tokens] * inverse_norms[tokens, None]).to(dtype), embedding, out=out)
        return inverse_norms

    def _prepared(self, device: torch.device, dtype: torch.dtype, norm_dtype: torch.dtype) -> tuple[Tensor, Tensor]:
        """The embedding (V, width) in `dtype`, and its rows' inverse norms (V,)."""
        assert self.embedding is not None
        wanted = (dtype, device, norm_dtype)
        if wanted not in self._cached:
            embedding = self.embedding.to(device, dtype)
            lengths = torch.linalg.vector_norm(embedding, dim=1, dtype=norm_dtype)
            # Vocabularies are often padded with zero rows, which are at right angles to everything.
            self._cached = {wanted: (embedding, torch.where(lengths > 0, 1 / lengths, 0))}
        return self._cached[wanted]


def inner_products(vectors: Tensor, table: Tensor, out: Tensor) -> Tensor:
    """vectors @ table.T, at their precision, into `out`, which may be more precise."""
    if vectors.dtype != out.dtype:
        return out.copy_(vectors @ table.T)
    has_onednn = torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled
    if has_onednn and out.is_cpu and out.dtype == torch.float32 and len(table) > _TABLE_TILE:
        # MKL, which torch.mm uses, runs this very wide product at about half of oneDNN's speed on AMD CPUs.
        packed = vectors.to_mkldnn()
        for tile, columns in zip(table.split(_TABLE_TILE), out.split(_TABLE_TILE, 1), strict=True):
            columns.copy_(torch.nn.functional.linear(packed, tile.contiguous()).to_dense())
        return out
    return torch.mm(vectors, table.T, out=out)
