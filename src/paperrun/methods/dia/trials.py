"""Simulated trials, played out and scored against the truth."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from paperrun.methods.dia import figures
from paperrun.methods.dia.data import Simulation
from paperrun.methods.dia.domains import Unconditional
from paperrun.methods.dia.estimators import Estimator, Target, TargetKind
from paperrun.methods.dia.least_squares import TwoStageLeastSquares
from paperrun.methods.dia.policies import Policy, uniform
from paperrun.methods.dia.rows import Collected
from paperrun.runner.base import Outputs, Scores, Trivial


class Trials:
    def __init__(self, data: Simulation, estimator: Estimator, target: TargetKind, compare_uniform: bool) -> None:
        self.data = data
        self.estimator = estimator
        self.target = target
        self.compare_uniform = compare_uniform

    def _errors(self, collected: Collected) -> Tensor:
        """The true MSE after each batch, (trials, batches)."""
        points = collected.point_x, collected.point_a
        target = Target(self.estimator, self.target, *points)
        truth = self.data.truth(self.target, *points)
        fits = (self.estimator.fit(collected.rows.first(end)) for end in self.data.ends)
        return torch.stack([target.loss(fit, truth) for fit in fits], 1)

    def run(self, trials: Sequence[int], policies: Sequence[Policy], device: torch.device) -> dict[str, Tensor]:
        data = self.data
        even = uniform(data.levels)
        collected = data.collect(trials, policies, device)
        batches = zip([even, *policies], pairwise([0, *data.ends]), strict=True)
        allocation = [policy(collected.rows.x[:, start:end]).mean(1) for policy, (start, end) in batches]
        columns = {"mse": self._errors(collected), "allocation": torch.stack(allocation, 1)}
        if self.compare_uniform:
            columns["uniform_mse"] = self._errors(data.collect(trials, [even] * data.rounds, device))
        return columns

    def score(self, columns: dict[str, Any]) -> Scores:
        data = self.data
        final = columns["mse"][:, -1].numpy()
        scores = Scores({"median_mse": float(np.median(final))}, {"mse": final.tolist()}, {"target": self.target})
        scores.per_item["log10_mse"] = np.log10(final).tolist()
        if self.compare_uniform:
            scores.trivial = Trivial("uniform sampling", "mse", float(columns["uniform_mse"][:, -1].mean()), "min")
            scores.metrics["mse_ratio"] = final.mean() / scores.trivial.value
        has_closed_form = isinstance(self.estimator, TwoStageLeastSquares) and self.target == "outcome"
        if has_closed_form and isinstance(data.domain, Unconditional):
            pooled = np.diff([0, *data.ends]) @ columns["allocation"].numpy() / data.ends[-1]
            even = data.domain.variance(np.full(data.levels, 1 / data.levels))
            scores.per_item["variance_ratio"] = (data.domain.variance(pooled) / even).tolist()
        return scores

    def write(self, columns: dict[str, Any], outputs: Outputs) -> None:
        ends = self.data.ends
        allocation = columns["allocation"].numpy()
        errors = {name: columns[name].numpy() for name in ("mse", "uniform_mse") if name in columns}
        keys = [(row, trial, batch) for row, trial in enumerate(columns["index"]) for batch in range(len(ends))]
        outputs.write_table(
            "errors",
            ["trial", "batch", "samples", *errors],
            ([trial, b + 1, ends[b], *(error[row, b] for error in errors.values())] for row, trial, b in keys),
        )
        outputs.write_table(
            "allocations",
            ["trial", "batch", *(f"instrument {level + 1}" for level in range(self.data.levels))],
            ([trial, b + 1, *allocation[row, b]] for row, trial, b in keys),
        )
        named = dict(zip(("this design", "uniform"), errors.values(), strict=False))
        figures.save_errors(ends, named, outputs.figures / "error.png")
        labels = [str(level + 1) for level in range(self.data.levels)]
        batches = {str(batch + 1): shares for batch, shares in enumerate(allocation.mean(0))}
        figures.save_policies(batches, labels, "Mean policy (synthetic)", outputs.figures / "policy.png")
