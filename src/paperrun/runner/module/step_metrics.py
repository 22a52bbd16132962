"""Turns what training steps return into curve rows, and notices a loss that is not finite."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from paperrun.common.errors import Diverged
from paperrun.runner.processes.ranks import Ranks


def diverged(what: str, step: int) -> Diverged:
    return Diverged(f"{what} not finite at step {step}. Start a new run with a lower learning rate, or check the data.")


class StepMetrics:
    """Holds scalars on their device until they are needed, so that a step never waits for the GPU."""

    def __init__(self, ranks: Ranks, micro_batches: int) -> None:
        self.ranks = ranks
        self.micro_batches = micro_batches
        self._losses: list[Tensor] = []
        self._loss_steps: list[int] = []
        self._logged: dict[str, list[Any]] = defaultdict(list)
        self._noted: dict[str, list[Any]] = defaultdict(list)

    def add(self, step: int, outputs: Mapping[str, Any] | None, *, logged: bool) -> None:
        if not outputs:
            return
        if "loss" in outputs:
            self._losses.append(torch.as_tensor(outputs["loss"]).detach().reshape(()))
            self._loss_steps.append(step)
        if logged:
            for name, value in outputs.items():
                # Lightning has already divided the loss by the number of micro-batches.
                self._logged[name].append(float(value) * (self.micro_batches if name == "loss" else 1))

    def note(self, name: str, value: float) -> None:
        """For the logged step, unless the method reports this itself."""
        self._noted[name].append(value)

    def check_losses(self) -> None:
        """Every rank must call this, and all of them raise together."""
        if self._losses:
            finite = self.ranks.mean(torch.stack(self._losses).double().cpu()).isfinite().tolist()
            if not all(finite):
                raise diverged("The loss is", self._loss_steps[finite.index(False)])
        self._losses = []
        self._loss_steps = []

    def row(self) -> dict[str, float]:
        """The logged step's means over micro-batches and ranks. Every rank must call this."""
        values = self._noted | self._logged
        names = sorted(values)
        means = torch.tensor([sum(values[name]) / len(values[name]) for name in names], dtype=torch.float64)
        self._logged.clear()
        self._noted.clear()
        return {f"train/{name}": mean for name, mean in zip(names, self.ranks.mean(means).tolist(), strict=True)}
