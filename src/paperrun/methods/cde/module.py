"""CDE. With zeta = 1 and no success mask it is OptiDICE."""

import logging
from typing import Any

import torch
from torch import Tensor, nn

from paperrun.common.errors import InputError
from paperrun.data.base import Batch
from paperrun.methods.cde.agent import Agent
from paperrun.methods.cde.data import Experience
from paperrun.methods.cde.networks import Policy
from paperrun.methods.cde.objective import Learner, Minibatch, Settings
from paperrun.options import Natural, Positive, checked

log = logging.getLogger(__name__)

_FEW_SUCCESSES = 10


class Cde(Agent):
    @checked
    def __init__(
        self,
        *,
        objective: Settings,
        multiplier_lr: Positive,
        reward_scale: Positive,
        warmup_steps: Natural,
        separate_phases: bool,
        success_mask: bool,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        if separate_phases and not warmup_steps:
            raise InputError("With method.separate_phases, values are learned in method.warmup_steps, which is 0.")
        self.objective = objective
        self.multiplier_lr = multiplier_lr
        self.reward_scale = reward_scale
        self.warmup_steps = warmup_steps
        self.separate_phases = separate_phases
        self.success_mask = success_mask and objective.extraction == "projection"

    def make_networks(self, states: int, actions: int) -> None:
        self.learner = Learner(states, actions, self.width, self.objective)

    @property
    def actor(self) -> Policy:
        return self.learner.policy

    def prepare_training(self, data: Experience) -> None:
        self.reward_deviation, self.reward_mean = map(float, torch.std_mean(data.columns["rewards"], correction=0))
        if not self.reward_deviation:
            constant = f"Every reward is {self.reward_mean:g}, so there is nothing to maximise. Try method=bc."
            raise InputError(data.lost_rewards or constant)
        flags = data.columns["is_success"].float()
        # The mask is floor + gain * flag.
        self.mask_floor, self.mask_gain = (0.0, 1.0) if self.success_mask else (1.0, 0.0)
        if self.success_mask and flags.sum() < _FEW_SUCCESSES:
            self.mask_gain = 1 / (float(flags.mean()) + 1e-6)
            self.mask_floor = 1e-6 * self.mask_gain

    def on_fit_start(self) -> None:
        if self.success_mask and self.mask_floor:
            log.warning("Hardly any episode ends on a positive reward. Consider method.success_mask=false.")
        if self.total_steps <= self.warmup_steps:
            log.warning(
                "The budget ends within method.warmup_steps=%d, so the policy is not trained.", self.warmup_steps
            )

    def configure_optimizers(self) -> Any:
        """Adam treats each weight by itself, so this is the same as an optimiser for each network and multiplier."""
        networks = [weight for weight in self.parameters() if weight.ndim]
        multipliers = [weight for weight in self.parameters() if not weight.ndim]
        return self.adam([{"params": networks}, {"params": multipliers, "lr": self.multiplier_lr}])

    def _idle_parameters(self) -> list[nn.Parameter]:
        extraction = self.learner.extraction_parameters()
        if self.step < self.warmup_steps:
            return extraction
        active = set(extraction)
        return [weight for weight in self.parameters() if weight not in active] if self.separate_phases else []

    def training_step(self, batch: Batch, batch_idx: int) -> dict[str, Tensor]:
        standardised = self.actor.standardised
        minibatch = Minibatch(
            standardised(batch["observations"]),
            batch["actions"],
            (batch["rewards"] - self.reward_mean) * (self.reward_scale / self.reward_deviation),
            standardised(batch["next_observations"]),
            batch["terminals"],
            self.mask_floor + self.mask_gain * batch["is_success"],
            len(batch["actions"]) if self.mask_floor else batch["successes"],
            standardised(batch["initial_observations"]),
        )
        outputs = self.summed(self.learner(minibatch, extracts=self.step >= self.warmup_steps))
        if self.ranks.size > 1:
            # DDP waits for a gradient of every weight.
            outputs["loss"] = outputs["loss"] + sum(0 * weight.sum() for weight in self._idle_parameters())
        return outputs

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        for weight in self._idle_parameters():
            weight.grad = None
