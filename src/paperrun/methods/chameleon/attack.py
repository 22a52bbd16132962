"""Adaptive poisoning (stage 1) and the distinguishing test (stage 3). `member` is (points, models), True for IN."""

from collections.abc import Callable

import torch
from torch import Tensor

from paperrun.common.errors import InputError

# Inputs (Q, ...) to class indices (Q,): all that a label-only attacker can ask of a model.
Predict = Callable[[Tensor], Tensor]


def half_subsets(pool: int, models: int, points: Tensor, generator: torch.Generator) -> Tensor:
    """(models, pool // 2) rows of the pool. Two by two, the models cut it in halves.

    So all train on equally many rows, as a batched ensemble must, and each of `points` is in exactly half of them.
    """
    halves: list[Tensor] = []
    for _ in range(models // 2):
        order = torch.randperm(pool, generator=generator, device=generator.device)
        if pool % 2:
            order = order[order != order[~torch.isin(order, points)][0]]
        halves += order.chunk(2)
    return torch.stack(halves)


def half_subsets_with_twins(first_twin: Tensor, models: int, points: Tensor, generator: torch.Generator) -> Tensor:
    """As `half_subsets`, with all rows that equal a point on its side: a model that has seen a twin is not OUT.

    `first_twin` (pool,) is the first row that equals each row.
    """
    half = len(first_twin) // 2
    is_tied = torch.isin(first_twin, first_twin[points])
    tied, free = is_tied.nonzero()[:, 0], (~is_tied).nonzero()[:, 0]
    if len(tied) > half:
        raise InputError(
            f"The audited records and their copies are {len(tied):,} of the {len(first_twin):,} training rows, too "
            "many to keep on one side. Lower method.points, or set data.identical_rows=independent if they are "
            "separate records."
        )
    halves: list[Tensor] = []
    for _ in range(models // 2):
        coins = torch.randint(2, first_twin.shape, generator=generator, device=generator.device).bool()
        is_first = coins[first_twin[tied]]
        order = free[torch.randperm(len(free), generator=generator, device=generator.device)]
        halves += torch.cat([tied[is_first], order[: 2 * half - len(tied)], tied[~is_first]]).chunk(2)
    return torch.stack(halves)


def membership(subsets: Tensor, points: Tensor) -> Tensor:
    """(points, models): whether each point is IN, that is, among a model's row of `subsets` (models, rows)."""
    return torch.stack([torch.isin(points, rows) for rows in subsets], 1)


def out_mean(values: Tensor, member: Tensor) -> Tensor:
    """(points,): the mean of (points, models) over each point's OUT models."""
    return (values * ~member).sum(1) / (~member).sum(1)


def next_counts(counts: Tensor, finished: Tensor, out_confidence: Tensor, threshold: float) -> tuple[Tensor, Tensor]:
    """One round of adaptive poisoning. All are (points,), and it returns the new (counts, finished).

    A point is finished for good once mu_i <= t_p, where mu_i is its OUT models' mean confidence in its label and t_p
    the `threshold`. Every other point gets k_i += 1.
    """
    finished = finished | (out_confidence <= threshold)
    return counts + ~finished, finished


def poison_rows(counts: Tensor, labels: Tensor, num_classes: int) -> tuple[Tensor, Tensor]:
    """(the point that each poison row copies, its label): counts[i] times (i, labels[i] + 1 mod C)."""
    copied = torch.repeat_interleave(counts)
    return copied, (labels[copied] + 1) % num_classes


def ask(predict: Predict, inputs: Tensor) -> Tensor:
    """The attacker's only access to a model: its classes, (N,), for `inputs` (N, ...)."""
    answers = predict(inputs)
    if answers.is_floating_point() or answers.shape != inputs.shape[:1]:
        raise TypeError("A label-only attack takes one class index for each input, and no logits or probabilities.")
    return answers


def share_correct(answers: Tensor, owners: Tensor, labels: Tensor) -> Tensor:
    """(points,): the share of each point's queries that got its label. `owners` (Q,) are the queries' points."""
    correct = owners[answers == labels[owners]].bincount(minlength=len(labels))
    return correct.double() / owners.bincount(minlength=len(labels))


def membership_scores(predict: Predict, queries: Tensor, owners: Tensor, labels: Tensor) -> Tensor:
    """The distinguishing test, (points,): the share of a point's `queries` (Q, ...) that are given its label.

    That is one minus the paper's misclassification score, so that higher means member.
    """
    return share_correct(ask(predict, queries), owners, labels)
