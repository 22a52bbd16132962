"""Allocations that are fixed beforehand. They share DIA's estimator, first batch and subjects."""

from collections.abc import Sequence
from typing import Any, Literal

import torch

from paperrun.common.errors import InputError
from paperrun.methods.dia.data import Simulation
from paperrun.methods.dia.evaluation import Design
from paperrun.methods.dia.files import RowsFile
from paperrun.methods.dia.policies import Policy, constant, uniform
from paperrun.options import checked


class FixedDesign(Design):
    @checked
    def __init__(self, *, allocation: Literal["uniform", "oracle"], **shared: Any) -> None:
        super().__init__(**shared, compare_uniform=False)
        self.allocation = allocation

    def build(self, data: Simulation | RowsFile) -> None:
        super().build(data)
        if self.allocation == "uniform":
            self.policy = uniform(data.levels)
        elif isinstance(data, Simulation):
            self.policy = constant(torch.from_numpy(data.domain.oracle(data.ends[0] / data.ends[-1])))
        else:
            raise InputError("The optimal allocation is known only for simulators. On your own rows, use method=dia.")

    def policies(self, trials: Sequence[int]) -> list[Policy]:
        return [self.policy] * self.data.rounds
