"""The rows that an audit's models train on, and training and asking those models."""

from functools import cached_property
from typing import Literal

import torch
from torch import Tensor, nn

from paperrun.common.errors import InputError
from paperrun.common.precision import full_precision
from paperrun.common.seeding import derive_seed, generator
from paperrun.data.examples import Coding, ExampleData
from paperrun.methods.chameleon import attack
from paperrun.methods.chameleon.augmentation import Columns
from paperrun.methods.chameleon.recipe import Recipe
from paperrun.methods.chameleon.records import Records, first_twins
from paperrun.methods.chameleon.training import Member, Training

Role = Literal["shadows", "targets"]


class Pool:
    """The training rows, on the device. Each model trains on its own half of them, and on all poison."""

    def __init__(
        self, data: ExampleData, coding: Coding, recipe: Recipe, counts: dict[Role, int], seed: int, like: Tensor
    ) -> None:
        """`counts` is the number of models in each role, and `like` has their device and dtype."""
        self.data = data
        self.recipe = recipe
        self.counts = counts
        self.seed = seed
        x, self.y = data.tensors("train")
        self.x = x.to(like)
        self.columns = Columns.of(x, coding) if x.ndim == 2 else None

    @cached_property
    def _first_twin(self) -> Tensor:
        return first_twins(self.data)

    def subsets(self, role: Role, records: Records) -> Tensor:
        draws = generator(self.seed, role)
        if records.twins.any() and self.data.holdout_rules.repeats in (None, "together"):
            return attack.half_subsets_with_twins(self._first_twin, self.counts[role], records.rows, draws)
        return attack.half_subsets(len(self.x), self.counts[role], records.rows, draws)

    def membership(self, role: Role, records: Records) -> Tensor:
        return attack.membership(self.subsets(role, records), records.rows)

    def train(self, role: Role, numbers: list[int], records: Records, copies: Tensor, *key: int) -> list[nn.Module]:
        """Models `numbers` of `role`, with so many mislabelled `copies` of each record."""
        kind = self.x.device.type
        classes = self.data.num_classes
        is_mixed = torch.is_autocast_enabled(kind)
        if is_mixed and torch.get_autocast_dtype(kind) != torch.bfloat16:
            raise InputError("The audit's models train without loss scaling. Use trainer.precision=bf16-mixed.")
        copied, wrong = attack.poison_rows(copies, records.labels, classes)
        members = [
            Member(
                torch.cat([rows, records.rows[copied]]),
                torch.cat([self.y[rows], wrong]),
                derive_seed(self.seed, role, number, *key),
            )
            for number, rows in zip(numbers, self.subsets(role, records)[numbers], strict=True)
        ]
        with full_precision(self.x):
            return Training(self.recipe, self.x, classes, self.data.batch_size, self.columns, is_mixed).train(members)

    def logits(self, network: nn.Module, x: Tensor) -> Tensor:
        """In full precision, on the device of `x`."""
        with full_precision(self.x):
            pieces = [network(some.to(self.x)) for some in x.split(self.data.eval_batch_size)]
        return torch.cat(pieces).to(x.device)

    def confidences(self, network: nn.Module, x: Tensor, labels: Tensor) -> Tensor:
        """(records, K, ...) to the probability of each record's label, (records, K). 1 - p needs float64."""
        probabilities = self.logits(network, x.flatten(0, 1)).double().softmax(1).unflatten(0, x.shape[:2])
        return probabilities.take_along_dim(labels[:, None, None], 2)[..., 0]
