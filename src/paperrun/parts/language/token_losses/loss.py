"""The loss through the language-model head, for the price of cross-entropy.

With q = softmax(h Wᵀ) and a one-hot target y, the transport cost is D = Σ_v q_v C[y, v], and
∂D/∂logits = q (C[y] - D). So the backward pass needs no product with the cost embedding, and C[y] is
needed once per distinct label. Tokens are sorted by label and taken a chunk at a time; each chunk's logits
are turned in place into their gradient, which is passed on to h and W at once. No (tokens, V) array exists.

`torch.compile` is kept out: the chunks' sizes follow the labels, and it cannot lower oneDNN's tensors.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from paperrun.common.precision import full_precision
from paperrun.parts.language.token_losses.chunks import ChunkedHead
from paperrun.parts.language.token_losses.cost import TokenCost
from paperrun.parts.language.token_losses.gradients import sums_and_gradients
from paperrun.parts.language.token_losses.objectives import EMO, Objective, Weighting


class TokenScores(NamedTuple):
    """Each has the shape of the labels, and is 0 where they are ignored. `cost` is 0 if none was given."""

    nll: Tensor
    cost: Tensor
    entropy: Tensor


class Loss(NamedTuple):
    """Means over the counted tokens. Only `loss` has a gradient; `cost` is 0 if the objective uses none."""

    loss: Tensor
    nll: Tensor
    cost: Tensor


def emo_loss(
    hidden: Tensor,
    weight: Tensor,
    labels: Tensor,
    cost_embedding: Tensor,
    *,
    weighting: Weighting = "balanced",
    masked: bool = False,
    bias: Tensor | None = None,
) -> Tensor:
    """EMO's loss, by default (l + sg(l / D) D) / 2, averaged over the tokens of the logits `hidden @ weight.T + bias`.

    hidden: (..., width). weight: (V, width). labels: (...), already shifted, with -100 ignored.
    cost_embedding: (V, any width), such as a copy of the pretrained head. It gets no gradient.
    """
    return fused_loss(hidden, weight, labels, EMO(weighting, masked), TokenCost(cost_embedding), bias=bias).loss


@torch.compiler.disable
def fused_loss(
    hidden: Tensor,
    weight: Tensor,
    labels: Tensor,
    objective: Objective,
    cost: TokenCost | None = None,
    *,
    bias: Tensor | None = None,
    chunk_size: int | None = None,
) -> Loss:
    """Like `emo_loss`, for any objective."""
    if objective.uses_cost and cost is None:
        raise ValueError(f"{objective} needs a TokenCost")
    head = ChunkedHead(hidden, weight, bias, labels, cost if objective.uses_cost else None, chunk_size)
    return Loss(*_FusedLoss.apply(hidden, weight, bias, head, objective, torch.is_grad_enabled()))


@torch.compiler.disable
def logit_loss(logits: Tensor, labels: Tensor, objective: Objective, cost: TokenCost | None = None) -> Loss:
    """The same from whole logits, (..., V), for models that change them after the head."""
    if objective.uses_cost and cost is None:
        raise ValueError(f"{objective} needs a TokenCost")
    head = ChunkedHead(logits, None, None, labels, cost if objective.uses_cost else None, None)
    return Loss(*_FusedLoss.apply(logits, None, None, head, objective, torch.is_grad_enabled()))


@torch.compiler.disable
@torch.no_grad()
def token_scores(
    hidden: Tensor,
    weight: Tensor | None,
    labels: Tensor,
    cost: TokenCost | None = None,
    *,
    bias: Tensor | None = None,
    temperature: float = 1.0,
) -> TokenScores:
    """Cross-entropy -ln q_y, transport cost Σ_v q_v C[y, v] and entropy -Σ_v q_v ln q_v at each position.

    q = softmax(logits / temperature), in at least float32.
    Shapes are as in `emo_loss`; with no `weight`, `hidden` is the logits.
    """
    with full_precision(hidden):
        # Logits that were rounded to 16 bits would raise the perplexity.
        hidden = hidden.to(torch.promote_types(hidden.dtype, torch.float32))
        head = ChunkedHead(hidden, weight, bias, labels, cost, None)
        scores = hidden.new_zeros((3, labels.numel()), dtype=head.dtype)
        for chunk in head.chunks(head.dtype):
            for block in head.blocks(chunk):
                log_q = torch.log_softmax(block.logits.div_(temperature), 1)
                q = log_q.exp()
                positions = head.order[block.tokens]
                scores[0, positions] = -log_q.gather(1, block.labels).squeeze(1)
                if block.cost_rows is not None:
                    scores[1, positions] = block.cost_rows.mul_(q).sum(1)
                scores[2, positions] = -log_q.clamp_(min=torch.finfo(head.dtype).min).mul_(q).sum(1)
    return TokenScores(*scores.view(3, *labels.shape))


class _FusedLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        hidden: Tensor,
        weight: Tensor | None,
        bias: Tensor | None,
        head: ChunkedHead,
        objective: Objective,
        grad_enabled: bool,
    ) -> tuple[Tensor, ...]:
        wanted = tuple(grad_enabled and needed for needed in ctx.needs_input_grad[:3])
        sums, ctx.gradients = sums_and_gradients(head, objective, wanted)
        ctx.head = head
        ctx.objective = objective
        ctx.wanted = wanted
        ctx.save_for_backward(hidden, weight, bias)
        loss, nll, cost = (total / max(head.count, 1) for total in sums)
        ctx.mark_non_differentiable(nll, cost)
        return loss, nll, cost

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, upstream: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        # The gradients are scaled in place and given away, so a second backward pass computes them again.
        gradients = ctx.gradients
        ctx.gradients = None
        if gradients is None:
            gradients = sums_and_gradients(ctx.head, ctx.objective, ctx.wanted)[1]
        scale, inputs = upstream / max(ctx.head.count, 1), ctx.saved_tensors
        of_hidden, of_weight, of_bias = (
            None if gradient is None else gradient.mul_(scale).to(like.dtype)
            for gradient, like in zip(gradients, inputs, strict=True)
        )
        # The head's must not be a view, or autograd adds a tied embedding's gradient to it in a third such array.
        if of_hidden is not None:
            of_hidden = of_hidden.view(inputs[0].shape)
        return of_hidden, of_weight, of_bias, None, None, None
