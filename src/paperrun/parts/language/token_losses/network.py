"""A Hugging Face causal LM with the fused loss in place of its head."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import torch
from torch import Tensor, nn

from paperrun.parts.language.language_models import float32_logits, transformer_blocks
from paperrun.parts.language.token_losses.cost import TokenCost
from paperrun.parts.language.token_losses.loss import Loss, TokenScores, fused_loss, logit_loss, token_scores
from paperrun.parts.language.token_losses.objectives import Objective

log = logging.getLogger(__name__)


@torch.no_grad()
def has_plain_head(model: Any) -> bool:
    """Whether the logits are exactly a linear map of the last hidden state: not scaled, capped or projected."""
    head = model.get_output_embeddings()
    if type(head) is not nn.Linear or model.base_model is model:
        return False
    probe = torch.tensor([[1, 2, 3]], device=head.weight.device)
    with _stand_in_weights(model):
        hidden = model.base_model(input_ids=probe, use_cache=False)[0].to(head.weight.dtype)
        logits = model(input_ids=probe, use_cache=False).logits
    return hidden.shape[-1] == head.in_features and torch.equal(head(hidden).to(logits.dtype), logits)


@contextmanager
def _stand_in_weights(model: Any) -> Iterator[None]:
    """Lets a model run whose weights are mapped, in the type of their files, and reads few of them.

    Each weight of a block takes the values of the first one like it. Blocks themselves may be of several kinds.
    """
    own = {tensor: tensor.data for tensor in (*model.parameters(), *model.buffers())}
    firsts: dict[tuple[str, torch.Size], Tensor] = {}
    try:
        for block in transformer_blocks(model):
            for name, weight in block.named_parameters():
                weight.data = firsts.setdefault((name, weight.shape), weight.data)
        for buffer in filter(Tensor.is_floating_point, model.buffers()):
            buffer.data = buffer.to(model.dtype)
        yield
    finally:
        for tensor, values in own.items():
            tensor.data = values


class LossNetwork(nn.Module):
    """All use of the head's weight lies inside `forward`, which is where FSDP has gathered it.

    `cost` is a fixed TokenCost, or "adaptive" for the head as it is at each step.
    """

    def __init__(self, model: Any, objective: Objective, cost: TokenCost | Literal["adaptive"]) -> None:
        super().__init__()
        self.model = model
        self.objective = objective
        self.cost = cost
        self.is_fused = has_plain_head(model)
        if not self.is_fused:
            log.info("This model changes its logits after the head, so the loss works on whole logits.")

    def forward(self, input_ids: Tensor, labels: Tensor, temperature: float | None = None) -> Loss | TokenScores:
        """The training loss or, given a temperature, each target's scores. Both inputs are (batch, length)."""
        head = self.model.get_output_embeddings()
        cost = TokenCost(head.weight) if isinstance(self.cost, str) else self.cost
        inputs = input_ids[:, :-1]
        targets = labels[:, 1:]
        if not self.is_fused:
            if temperature is None:
                return logit_loss(self.model(input_ids=inputs, use_cache=False).logits, targets, self.objective, cost)
            with float32_logits(self.model):
                logits = self.model(input_ids=inputs, use_cache=False).logits
            return token_scores(logits, None, targets, cost, temperature=temperature)
        hidden = self.model.base_model(input_ids=inputs, use_cache=False)[0]
        if temperature is None:
            return fused_loss(hidden, head.weight, targets, self.objective, cost, bias=head.bias)
        return token_scores(hidden, head.weight, targets, cost, bias=head.bias, temperature=temperature)

    def blocks(self) -> list[nn.Module]:
        return transformer_blocks(self.model)
