"""The oracle: a frozen language model that scores samples."""

from typing import Any

import torch
from torch import Tensor

from paperrun.common.precision import full_precision
from paperrun.parts.language import language_models
from paperrun.parts.language.features import Judge, by_length
from paperrun.parts.language.language_models import context_length, padded
from paperrun.parts.language.token_losses.chunks import IGNORED
from paperrun.parts.language.token_losses.cost import TokenCost
from paperrun.parts.language.token_losses.loss import TokenScores
from paperrun.parts.language.token_losses.network import LossNetwork
from paperrun.parts.language.token_losses.objectives import MLE


class Oracle(Judge):
    def _load(self) -> Any:
        return LossNetwork(language_models.load_causal_lm(self.name), MLE(), TokenCost(None))

    @torch.no_grad()
    def nll(self, prompts: list[str], continuations: list[str], device: torch.device) -> Tensor:
        """(texts, 2): the summed cross-entropy of each continuation after its prompt, and its number of tokens."""
        network, tokenizer = self._on(device)
        limit = context_length(network.model)
        before, after = (tokenizer(texts, add_special_tokens=False)["input_ids"] for texts in (prompts, continuations))
        rows = []
        for prompt, new in zip(before, after, strict=True):
            # An empty continuation gets a filler that is not scored, so that the network has a target.
            rows.append([*(prompt or [tokenizer.eos_token_id]), *(new or [0])][-limit:])
        totals = torch.zeros(len(rows), 2, device=device)
        with full_precision(device):
            for numbers in by_length(rows):
                ids, mask = padded([rows[number] for number in numbers], device)
                starts = torch.tensor([len(rows[number]) - len(after[number]) for number in numbers], device=device)
                is_new = (torch.arange(ids.shape[1], device=device) >= starts[:, None]) & mask.bool()
                scores: TokenScores = network(ids, ids.masked_fill(~is_new, IGNORED), 1.0)
                totals[numbers] = torch.stack([scores.nll.sum(1), is_new[:, 1:].sum(1)], 1)
        return totals
