"""Turns each chunk's logits into their gradient and passes it on: in plain torch, or on CUDA with a Triton kernel."""

import logging

import torch
from torch import Tensor

from paperrun.common.errors import first_line
from paperrun.common.precision import full_precision
from paperrun.parts.language.token_losses.chunks import Block, ChunkedHead
from paperrun.parts.language.token_losses.objectives import EMO, MLE, MixCE, Objective, TaiLr

log = logging.getLogger(__name__)

# The summed (loss, l, D), (3,), and that loss's gradients for those of (hidden, weight, bias) that are wanted.
Sums = tuple[Tensor, list[Tensor | None]]

WITHOUT_KERNEL = "The loss runs in plain torch, which is slower, as its Triton kernel"
# Hidden states are scaled down by this inside a float16 product, whose sum over a chunk could overflow.
_FLOAT16_HEADROOM = 256.0
_KERNEL_DEVICE = "cuda"
_KERNEL_OBJECTIVES = (EMO, MLE, MixCE, TaiLr)
# Of the relative error, by the type of the products.
_TOLERANCE = {torch.float32: 1e-3, torch.bfloat16: 2e-2, torch.float16: 2e-2}
# {what a kernel is compiled for: whether it agreed with the plain path on its first batch}
_kernel_agrees: dict[tuple[object, ...], bool] = {}


def sums_and_gradients(head: ChunkedHead, objective: Objective, wanted: tuple[bool, ...]) -> Sums:
    is_covered = type(objective) in _KERNEL_OBJECTIVES and head.product_dtype in _TOLERANCE
    if head.hidden.device.type != _KERNEL_DEVICE or not is_covered or not head.count:
        return _over_chunks(head, objective, wanted, with_kernel=False)
    has_embedding = head.cost is not None and head.cost.embedding is not None
    parts = head.weight is None, head.bias is None, has_embedding
    variant = objective, wanted, head.product_dtype, head.vocabulary, parts
    if variant not in _kernel_agrees:
        if objection := _objection_to_kernel(head, objective, wanted):
            log.warning("%s %s", WITHOUT_KERNEL, objection)
        _kernel_agrees[variant] = not objection
    return _over_chunks(head, objective, wanted, with_kernel=_kernel_agrees[variant])


def _objection_to_kernel(head: ChunkedHead, objective: Objective, wanted: tuple[bool, ...]) -> str | None:
    sums, gradients = _over_chunks(head, objective, wanted, with_kernel=False)
    try:
        kernel_sums, kernel_gradients = _over_chunks(head, objective, wanted, with_kernel=True)
    except Exception as error:
        # Triton may be missing, or lack a C compiler, and raises many kinds of error.
        return f"cannot run: {first_line(error)}"
    for plain, found in zip([*sums, *gradients], [*kernel_sums, *kernel_gradients], strict=True):
        if plain is not None and found is not None:
            if not found.sub_(plain).norm() <= _TOLERANCE[head.product_dtype] * plain.norm():
                return "disagrees with it on this batch."
    return None


def _into_gradient(block: Block, objective: Objective, wanted: bool) -> Tensor:
    """The block's summed (loss, l, D), (3,).

    If `wanted`, its logits (tokens, V) become the gradient of that loss, a (q - onehot y) + b q (C[y] - D).
    """
    q = torch.log_softmax(block.logits, 1, out=block.logits)
    log_p = q.gather(1, block.labels).squeeze(1)
    p = log_p.exp()
    # 1 - p as the sum of the other probabilities: near p = 1 the ratios of l and D amplify any rounding.
    rest = q.exp_().scatter_(1, block.labels, 0.0).sum(1)
    nll = torch.where(p > 0.5, -torch.log1p(-rest), -log_p)
    cost = torch.zeros_like(nll) if block.cost_rows is None else block.cost_rows.mul_(q).sum(1)
    loss, a, b = objective.terms(nll, cost)
    if wanted:
        if b is None or block.cost_rows is None:
            q.mul_(a[:, None])
            at_label = -a * rest
        else:
            q.mul_((a - b * cost)[:, None]).addcmul_(block.cost_rows, b[:, None])
            at_label = -a * rest - b * p * cost
        q.scatter_(1, block.labels, at_label[:, None])
    return torch.stack([loss, nll, cost]).sum(1)


def _over_chunks(head: ChunkedHead, objective: Objective, wanted: tuple[bool, ...], *, with_kernel: bool) -> Sums:
    wants_hidden, wants_weight, wants_bias = wanted
    sums = head.hidden.new_zeros(3, dtype=head.dtype)
    grad_hidden = torch.zeros_like(head.hidden, dtype=head.dtype) if wants_hidden else None
    grad_bias = head.hidden.new_zeros(head.vocabulary, dtype=head.dtype) if wants_bias else None
    grad_weight = None
    if wants_weight:
        # The first chunk's product overwrites it, which saves a pass over the largest array.
        make = head.hidden.new_empty if head.count and head.product_dtype == head.dtype else head.hidden.new_zeros
        grad_weight = make((head.vocabulary, head.hidden.shape[1]), dtype=head.dtype)
    headroom = _FLOAT16_HEADROOM if head.product_dtype == torch.float16 else 1.0
    with full_precision(head.hidden):
        # The kernel widens each logit as it reads it.
        for chunk in head.chunks(head.product_dtype if with_kernel and head.weight is not None else head.dtype):
            if with_kernel:
                from paperrun.parts.language.token_losses import kernel

                sums += kernel.into_gradient(head, chunk, objective, any(wanted))
            else:
                for block in head.blocks(chunk):
                    sums += _into_gradient(block, objective, any(wanted))
            if not any(wanted):
                continue
            gradient = chunk.logits if head.weight is None else chunk.logits.to(head.product_dtype)
            if grad_hidden is not None:
                passed = gradient if head.weight is None else (gradient @ head.weight).to(head.dtype)
                grad_hidden.index_copy_(0, head.order[chunk.tokens], passed)
            if grad_weight is not None and gradient.dtype == head.dtype:
                grad_weight.addmm_(gradient.T, chunk.hidden, beta=int(chunk.tokens.start > 0))
            elif grad_weight is not None:
                grad_weight.add_(gradient.T @ (chunk.hidden / headroom), alpha=headroom)
            if grad_bias is not None:
                grad_bias += chunk.logits.sum(0, dtype=head.dtype)
    return sums, [grad_hidden, grad_weight, grad_bias]
