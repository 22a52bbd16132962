"""The losses, for B examples of N mixtures with K queries each."""

import torch
import torch.nn.functional as F
from torch import Tensor


def weighted_l1(estimates: Tensor, targets: Tensor, loudness: Tensor) -> Tensor:
    """sum_n mean[w |estimate - target|] over magnitudes (B, N, bins, frames), with w = ln(1 + loudness) in [0.001, 10].

    The reconstruction loss (URL) weighs by the network's input, and the consistency loss (CRL) by the target.
    """
    return (loudness.log1p().clamp(1e-3, 10) * (estimates - targets).abs()).mean((0, 2, 3)).sum()


def contrastive_loss(audio: Tensor, text: Tensor, scale: float, *, merge: bool, symmetric: bool = False) -> Tensor:
    """CNT = -sum_n mean_i ln softmax_j(scale audio_i . text_j)[i], for unit vectors (B, N, K, d).

    i and j run over the B K queries of mixture n. With `merge`, equal prompts count once, and are not each other's
    negatives. With `symmetric`, the loss from text to audio is averaged in.
    """
    audio, text = (vectors.transpose(0, 1).flatten(1, 2) for vectors in (audio, text))
    logits = scale * audio @ text.mT
    is_positive = torch.eye(text.shape[1], dtype=torch.bool, device=text.device)
    is_same = (text[:, :, None] == text[:, None]).all(3) if merge else is_positive.expand_as(logits)
    # A repeated negative is shared out among its copies, and a repeated positive is dropped.
    is_repeat = is_same & ~is_positive
    log_copies = is_same.sum(1, keepdim=True).log() * ~is_same
    directions = [(logits - log_copies).masked_fill(is_repeat, -torch.inf)]
    if symmetric:
        directions.append(logits.mT.masked_fill(is_repeat, -torch.inf))
    return -torch.stack([F.log_softmax(each, 2).diagonal(0, 1, 2).mean(1).sum() for each in directions]).mean()
