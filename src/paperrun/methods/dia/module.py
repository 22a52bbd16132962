"""The Lightning module for DIA. A training step is one design step of every trial."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, cast

import torch
from pydantic import Field
from torch import Tensor, nn

from paperrun.common.errors import InputError
from paperrun.common.seeding import derive_seed, generator
from paperrun.data.base import Batch
from paperrun.methods.dia.data import Simulation
from paperrun.methods.dia.design import Credit, Designer, Problem, Step
from paperrun.methods.dia.evaluation import Design
from paperrun.methods.dia.files import RowsFile
from paperrun.methods.dia.policies import Policy, PolicyFamily
from paperrun.methods.dia.rows import Collected
from paperrun.options import Count, Natural, Positive, Share, checked

_CONDITIONAL_UNITS = 8


class AdaptiveDesign(Design):
    """Each round of `design_steps` learns the next batch's policy from scratch; the last round takes any steps beyond.

    Rows are never stored: they follow from the seed and the `deployed` policies.
    """

    # (rounds, trials, weights). Rounds that are still to come hold the latest policy.
    deployed: Tensor
    # The replicates' last fits, (trials, replicates, parameters), for an estimator that goes on from them.
    warm: Tensor

    @checked
    def __init__(
        self,
        *,
        design_steps: Count,
        replicates: Count,
        power: Annotated[Positive, Field(lt=1)],
        credit: Credit,
        lr: Positive,
        final_lr_share: Share,
        policy_hidden: Natural | None,
        floor: Share,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.automatic_optimization = False
        self.design_steps = design_steps
        self.replicates = replicates
        self.power = power
        self.credit = credit
        self.lr = lr
        self.final_lr_share = final_lr_share
        self.policy_hidden = policy_hidden
        self.floor = floor
        # {first trial of a group: (round, its problem)}
        self._problems: dict[int, tuple[int, Problem]] = {}
        # Those that the last policy has had.
        self.steps_designed = 0

    def build(self, data: Simulation | RowsFile) -> None:
        super().build(data)
        if self.floor * data.levels >= 1:
            raise InputError(
                f"method.floor={self.floor} for each of {data.levels} instrument levels leaves nothing to design. "
                f"Set it below {1 / data.levels:.3g}."
            )
        hidden = self.policy_hidden
        if hidden is None:
            hidden = _CONDITIONAL_UNITS if data.covariates and self.estimator_name != "2sls" else 0
        if hidden and not data.covariates:
            raise InputError(f"method.policy_hidden={hidden} needs covariates, and the data has none. Leave it out.")
        self.family = PolicyFamily(data.levels, data.covariates, hidden, self.floor, data.untried)
        self.designer = Designer(self.estimator, self.family, self.replicates, self.power, self.credit, self.target)
        zeros = partial(torch.zeros, dtype=torch.float64)
        self.weights = nn.Parameter(zeros(data.trials, self.family.size))
        self.register_buffer("deployed", zeros(data.rounds, *self.weights.shape))
        self.register_buffer("warm", zeros(data.trials, self.replicates, self.estimator.warm_size))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        # Adam treats each weight by itself, so one optimiser serves all trials without mixing them.
        return torch.optim.Adam([self.weights], lr=self.lr)

    def policies(self, trials: Sequence[int]) -> list[Policy]:
        return [
            partial(self.family.probabilities, torch.stack([weights[t] for t in trials])) for weights in self.deployed
        ]

    def conditional_policy(self) -> tuple[PolicyFamily, Tensor] | None:
        return (self.family, self.deployed[-1, 0].cpu()) if self.family.hidden else None

    def redesign(self, collected: Collected) -> Policy | None:
        if self.steps_designed <= 0:
            return None
        problem, start = self.designer.problem(collected), None
        weights = self._initial(0, len(collected.behavior)).to(self.device)
        optimizer = torch.optim.Adam([weights])
        random = torch.Generator(self.device).manual_seed(derive_seed(self.seed, "redesign"))
        for done in range(self.steps_designed):
            step = self.designer.step(problem, weights, start, random)
            start = step.fits[..., : self.estimator.warm_size] if self.estimator.warm_size else None
            self._descend(optimizer, step.gradient, done)
        return partial(self.family.probabilities, weights)

    def _initial(self, number: int, trials: int) -> Tensor:
        return torch.stack([self.family.initial(generator(self.seed, "policy", number, t)) for t in range(trials)])

    def _descend(self, optimizer: torch.optim.Optimizer, gradient: Tensor, done: int) -> None:
        (group,) = optimizer.param_groups
        progress = min(done / max(self.design_steps - 1, 1), 1)
        group["lr"] = self.lr * (1 - progress * (1 - self.final_lr_share))
        group["params"][0].grad = gradient
        optimizer.step()

    def _begin_round(self, number: int, optimizer: torch.optim.Optimizer) -> None:
        self.weights.data.copy_(self._initial(number, self.data.trials))
        for moment in optimizer.state.get(self.weights, {}).values():
            moment.zero_()

    def _design(self, number: int, is_first_step: bool, trials: range) -> Step:
        if self._problems.get(trials.start, (None,))[0] != number:
            collected = self.data.collect(trials, self.policies(trials)[:number], self.device)
            self._problems[trials.start] = number, self.designer.problem(collected)
        group = slice(trials.start, trials.stop)
        warm_size = self.estimator.warm_size
        random = torch.Generator(self.device).manual_seed(derive_seed(self.seed, "design", self.step, trials.start))
        start = self.warm[group] if warm_size and not is_first_step else None
        step = self.designer.step(self._problems[trials.start][1], self.weights[group], start, random)
        return Step(*(part.cpu() for part in step._replace(fits=step.fits[..., :warm_size])))

    def training_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        number = min(self.step // self.design_steps, self.data.rounds - 1)
        done = self.step - number * self.design_steps
        optimizer = cast(torch.optim.Optimizer, self.optimizers(use_pl_optimizer=False))
        if done == 0:
            self._begin_round(number, optimizer)
        trials = range(self.data.trials)
        size = self.data.batch_size
        steps = self.ranks.map(partial(self._design, number, done == 0), [trials[t : t + size] for t in trials[::size]])
        step = Step(*(torch.cat(parts).to(self.device) for parts in zip(*steps, strict=True)))

        self._descend(optimizer, step.gradient, done)
        self.steps_designed = done + 1
        self.deployed[number:] = self.weights.detach()
        self.warm.copy_(step.fits)
        # The median, because a small replicate's error has heavy tails.
        logged = {"loss": step.losses.median(), "filled": step.filled.mean()}
        return logged | {"lr": optimizer.param_groups[0]["lr"], "grad_norm": step.gradient.norm(dim=1).mean()}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["designed_for"] = self.data.signature

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.steps_designed = checkpoint["step"] - (self.data.rounds - 1) * self.design_steps
        if checkpoint.get("designed_for") != self.data.signature:
            raise InputError(
                "The stored policy was designed for other rows. With more rows, start a new run and give the last "
                "one as data.policies_path=DIR. To assign new subjects, keep data.path and set data.subjects_path."
            )
