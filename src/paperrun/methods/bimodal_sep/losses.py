"""The losses, for B examples of N mixtures with K queries each."""

import torch
import torch.nn.functional as F
from torch import Tensor


def weighted_l1(estimates: Tensor, targets: Tensor, loudness: Tensor) -> Tensor:
    """sum_n mean[w |estimate - target|] over magnitudes (B, N, bins, frames), with w = ln(1 + loudness) in [0.001, 10].

    The reconstruction loss weighs by the network's input, and the consistency loss by the target.
    """
    return (loudness.log1p().clamp(1e-3, 10) * (estimates - targets).abs()).mean((0, 2, 3)).sum()


def contrastive_loss(audio: Tensor, text: Tensor, scale: float, *, merge: bool, symmetric: bool = False) -> Tensor:
    """For each n, the cross-entropy from each of the B K audio vectors to the B K text vectors. Both are (B, N, K, d).

    With `merge`, equal prompts count once, and are not each other's negatives.
    """
    audio, text = (own.transpose(0, 1).flatten(1, 2) for own in (audio, text))
    logits, own = scale * audio @ text.mT, torch.eye(text.shape[1], dtype=torch.bool, device=text.device)
    is_same = (text[:, :, None] == text[:, None]).all(3) if merge else own.expand_as(logits)
    # A repeated negative is shared out among its copies, and a repeated positive is dropped.
    to_text = (logits - (is_same.sum(1, keepdim=True).log() * ~is_same)).masked_fill(is_same & ~own, -torch.inf)
    directions = [to_text, logits.mT.masked_fill(is_same & ~own, -torch.inf)][: 1 + symmetric]
    return -torch.stack([F.log_softmax(each, 2).diagonal(0, 1, 2).mean(1).sum() for each in directions]).mean()
