"""Datamodules of kind `instruments`: the base, and the simulated experiments."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import pairwise
from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.common.files import value_digest
from paperrun.common.seeding import derive_seed
from paperrun.data.base import Batch, DataFacts, DataModule, Evaluation, ItemSet, Stage
from paperrun.methods.dia.domains import DOMAINS
from paperrun.methods.dia.estimators import TargetKind
from paperrun.methods.dia.policies import Policy, chance_of, draw, uniform
from paperrun.methods.dia.rows import Collected, Rows
from paperrun.options import Count, Natural, NonNegative, checked

AtLeastTwo = Annotated[Count, Field(ge=2)]


class InstrumentData(DataModule):
    """Its items are trials, of which `batch_size` are worked on at once.

    What a trial collects depends on the policies, so the module asks for rows through `collect`, and a training
    batch is empty. An epoch is one design step for each of the `rounds`, the batches of rows that are to be designed.
    """

    trials: int
    rounds: int
    levels: int
    covariates: int
    # Levels that no row in hand has.
    untried: tuple[int, ...] = ()
    is_binary = True
    # Equal for data to which the same learned policies apply.
    signature: str

    @checked
    def __init__(self, *, batch_size: Count, eval_limit: Count | None, num_workers: Natural) -> None:
        super().__init__(batch_size=batch_size, eval_limit=eval_limit, num_workers=num_workers)

    def collect(self, trials: Sequence[int], policies: Sequence[Policy], device: torch.device) -> Collected:
        """The rows in hand at the start, and a further batch under each of the policies."""
        raise NotImplementedError

    def train_size(self) -> int:
        return self.rounds * self.batch_size

    def train_batch(self, step: int, part: int, num_parts: int) -> Batch:
        return {}

    def item_sets(self, evaluation: Evaluation) -> dict[str, ItemSet]:
        if evaluation == "val":
            return {}
        return {"trials": ItemSet(self.trials, self.batch_size, lambda trials: {}, self.eval_limit)}


class Simulation(InstrumentData):
    """A trial's subjects and luck depend on the seed alone, so methods are compared in pairs."""

    @checked
    def __init__(
        self,
        *,
        domain: Literal["iv", "conditional_iv", "tripadvisor"],
        instruments: AtLeastTwo,
        confounding: NonNegative,
        samples: Count,
        first_batch: AtLeastTwo,
        batches: AtLeastTwo,
        trials: Count,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        if samples - first_batch < batches - 1:
            raise InputError(
                f"data.samples={samples} leaves too few rows for {batches - 1} more batches after "
                f"data.first_batch={first_batch}. Raise it, or lower data.first_batch or data.batches."
            )
        if domain == "tripadvisor" and confounding > 1:
            raise InputError(f"data.confounding={confounding}: on tripadvisor it is a share, at most 1.")
        self.name = domain
        self.domain = DOMAINS[domain](instruments, confounding, samples)
        self.trials = trials
        self.rounds = batches - 1
        self.levels = instruments
        self.covariates = self.domain.covariates
        # The rows in hand after each batch.
        self.ends = [first_batch + (samples - first_batch) * done // self.rounds for done in range(batches)]

    def load(self, stage: Stage) -> None:
        super().load(stage)
        self.signature = value_digest([self.name, asdict(self.domain), self.ends, self.trials])[:16]
        sizes = {"trials": self.trials, "rows per trial": self.domain.total, "instruments": self.levels}
        self.facts = DataFacts(f"the {self.name} simulator", self.signature, sizes, synthetic=True)

    def _draws(self, trial: int) -> list[np.ndarray]:
        random = np.random.default_rng(derive_seed(self.plan.seed, "trial", trial))
        subjects = self.domain.subjects(self.domain.total, random)
        luck = random.random((2, self.domain.total))
        return [*subjects, *luck, *self.domain.evaluation_points(random)]

    def collect(self, trials: Sequence[int], policies: Sequence[Policy], device: torch.device) -> Collected:
        ends = self.ends[: len(policies) + 1]
        policies = [uniform(self.levels), *policies]
        *subjects, point_x, point_a = (
            torch.as_tensor(np.stack(parts), device=device) for parts in zip(*map(self._draws, trials), strict=True)
        )
        x, confounder, noise, z_luck, a_luck = (column[:, : ends[-1]] for column in subjects)
        batches = [(policy, slice(*span)) for policy, span in zip(policies, pairwise([0, *ends]), strict=True)]
        z = torch.cat([draw(policy(x[:, span]), z_luck[:, span]) for policy, span in batches], 1)
        a = (a_luck < self.domain.uptake(x, z, confounder)).to(x.dtype)
        y = self.domain.g(x, a) + self.domain.disturbance(a, confounder, noise)
        past = torch.stack([(span.stop - span.start) * chance_of(policy(x), z) for policy, span in batches]).sum(0)
        return Collected(Rows(x, z, a, y, torch.ones_like(y)), past / ends[-1], point_x, point_a, self.domain.total)

    def truth(self, kind: TargetKind, x: Tensor, a: Tensor) -> Tensor:
        """For scoring only."""
        g = self.domain.g
        return g(x, a) if kind == "outcome" else g(x, torch.ones_like(a)) - g(x, torch.zeros_like(a))
