"""Similarity between embeddings (N, d) of unit length."""

import torch
from torch import Tensor


class CosineArchive:
    """The mean cosine to all that came before is a product with their sum."""

    def __init__(self) -> None:
        self.total: Tensor | None = None
        self.count = 0

    def similarity(self, embeddings: Tensor) -> Tensor:
        """The paper's embedding novelty term, (N,): Cos(x) = mean over the archive of phi(x) . phi(x'); 0 if empty."""
        if self.total is None:
            return embeddings.new_zeros(len(embeddings))
        return embeddings.double() @ self.total / self.count

    def extend(self, embeddings: Tensor) -> None:
        self.total = embeddings.double().sum(0) + (0 if self.total is None else self.total)
        self.count += len(embeddings)


def mean_pairwise_cosine(embeddings: Tensor) -> float:
    """Over pairs of different rows: (|sum|^2 - sum |row|^2) / (N (N - 1))."""
    rows = embeddings.double()
    return float(rows.sum(0).square().sum() - rows.square().sum()) / (len(rows) * (len(rows) - 1))


def target_diversity(responses: Tensor) -> Tensor:
    """The reward of the baseline RL+TDiv, (N,): -5 mean_j exp(-|phi(y_i) - phi(y_j)|_1 / 100).

    `responses` are one batch's embeddings phi(y), (N, d). It has no memory of earlier batches.
    """
    return -5 * (-torch.cdist(responses, responses, p=1) / 100).exp().mean(1)
