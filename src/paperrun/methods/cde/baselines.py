"""Behaviour cloning, and implicit Q-learning (Kostrikov, Nair and Levine, 2022)."""

import copy
import math
from typing import Any

import torch
from torch import Tensor, nn

from paperrun.common.errors import InputError
from paperrun.data.base import Batch
from paperrun.methods.cde.agent import Agent
from paperrun.methods.cde.data import Experience
from paperrun.methods.cde.networks import Critic, Policy
from paperrun.options import NonNegative, Positive, Share, checked


class Cloning(Agent):
    """Behaviour cloning: the loss is -mean ln pi(a | s)."""

    @checked
    def __init__(self, *, squash: bool, only_successful: bool = False, **shared: Any) -> None:
        super().__init__(**shared)
        self.squash = squash
        self.only_successful = only_successful

    def make_networks(self, states: int, actions: int) -> None:
        self.policy = Policy(states, actions, self.width, squash=self.squash)

    @property
    def actor(self) -> Policy:
        return self.policy

    @property
    def is_cloning(self) -> bool:
        return type(self) is Cloning and not self.only_successful

    def prepare_training(self, data: Experience) -> None:
        if self.only_successful:
            data.training_rows = data.columns["is_success"].nonzero()[:, 0]
            if not len(data.training_rows):
                raise InputError("No episode ends on a positive reward, so none is successful. Use method=bc.")

    def log_likelihood(self, states: Tensor, actions: Tensor) -> Tensor:
        return self.policy.log_likelihood(self.policy(states), actions)

    def training_step(self, batch: Batch, batch_idx: int) -> Any:
        return -self.log_likelihood(self.policy.standardised(batch["observations"]), batch["actions"]).mean()


class Iql(Cloning):
    """Implicit Q-learning. With A = the lesser of two target Q(s, a), less V(s):

    value  = mean |expectile - [A < 0]| A^2
    critic = mean (Q(s, a) - r - discount (1 - terminal) V(s'))^2
    policy = -mean min(exp(beta A), max_weight) ln pi(a | s)
    """

    @checked
    def __init__(
        self,
        *,
        discount: Share,
        expectile: Share,
        beta: NonNegative,
        max_weight: Positive,
        polyak: Share,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.discount = discount
        self.expectile = expectile
        self.beta = beta
        self.max_weight = max_weight
        self.polyak = polyak

    def make_networks(self, states: int, actions: int) -> None:
        super().make_networks(states, actions)
        self.value = Critic(states, self.width)
        self.critics = nn.ModuleList(Critic(states + actions, self.width) for _ in range(2))
        self.targets = copy.deepcopy(self.critics).requires_grad_(False)

    def training_step(self, batch: Batch, batch_idx: int) -> dict[str, Tensor]:
        states = self.policy.standardised(batch["observations"])
        pairs = torch.cat([states, batch["actions"]], 1)
        with torch.no_grad():
            later = self.value(self.policy.standardised(batch["next_observations"]))
            returns = batch["rewards"] + self.discount * (1 - batch["terminals"]) * later
        advantages = torch.minimum(*(target(pairs) for target in self.targets)) - self.value(states)
        weights = (self.beta * advantages.detach()).clamp(max=math.log(self.max_weight)).exp()
        return self.summed(
            {
                "value": ((self.expectile - (advantages < 0).float()).abs() * advantages.square()).mean(),
                "critic": torch.stack([(critic(pairs) - returns).square() for critic in self.critics]).mean(),
                "policy": -(weights * self.log_likelihood(states, batch["actions"])).mean(),
            }
        )

    def optimizer_step(self, *arguments: Any, **options: Any) -> None:
        super().optimizer_step(*arguments, **options)
        for target, weight in zip(self.targets.parameters(), self.critics.parameters(), strict=True):
            target.lerp_(weight.detach(), self.polyak)
