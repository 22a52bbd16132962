"""Perplexity of each corpus's held-out text, and of the problems' solutions."""

from typing import Any

import torch
from torch import Tensor

from paperrun.data.text.tokens import IGNORED, Tokenization
from paperrun.methods.llemma.answering import asked, continuation
from paperrun.methods.llemma.exemplars import Problem, Style
from paperrun.parts.language.language_models import padded

# Token ids, and how many at the start are given and not scored.
Scored = tuple[list[int], int]


def solution_sequence(style: Style, problem: Problem, tokenization: Tokenization) -> Scored:
    """If both do not fit, the problem keeps at least its last half of the context, and the solution its start."""
    question = tokenization.tokenizer.encode(asked(style, problem), verbose=False)
    solution = tokenization.tokenizer.encode(continuation(style, problem), add_special_tokens=False, verbose=False)
    question = question[-max(tokenization.context // 2, tokenization.context - len(solution)) :]
    return (question + solution)[: tokenization.context], len(question)


def summed_losses(network: Any, sequences: list[Scored], device: torch.device) -> dict[str, Tensor]:
    """Each sequence's summed -ln p over its scored tokens, and their number; both (sequences,)."""
    tokens, mask = padded([ids for ids, _ in sequences], device)
    given = tokens.new_tensor([count for _, count in sequences])[:, None]
    labels = tokens.masked_fill((mask == 0) | (mask.cumsum(1) <= given), IGNORED)
    return {"nll": network(tokens, labels, 1.0).nll.double().sum(1), "tokens": (labels != IGNORED).sum(1)}


def perplexity(columns: dict[str, Tensor]) -> float:
    """exp(the mean cross-entropy over all scored tokens)"""
    return float((columns["nll"].sum() / columns["tokens"].sum()).exp())
