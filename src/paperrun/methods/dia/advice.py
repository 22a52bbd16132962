"""What a real experiment gets back: the estimate so far, the next batch's policy, and what that should gain."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from scipy import stats
from torch import Tensor

from paperrun.common.files import write_json
from paperrun.common.seeding import generator
from paperrun.methods.dia import figures, history
from paperrun.methods.dia.design import effective_chance
from paperrun.methods.dia.estimators import Estimator, Target, TargetKind
from paperrun.methods.dia.files import RowsFile, name_of
from paperrun.methods.dia.least_squares import TwoStageLeastSquares
from paperrun.methods.dia.policies import Policy, PolicyFamily, draw, uniform
from paperrun.methods.dia.rows import Collected, Rows
from paperrun.runner.base import Outputs, Scores, Trivial

log = logging.getLogger(__name__)

_FORECASTS = 5
# All rows together were checked to identify the effect, so they need none of the ridge that small replicates do.
_NEGLIGIBLE_RIDGE = 1e-11
_TERMS = ("effect", "mean outcome if untreated", "mean outcome if treated")


def predicted_error(target: Target, fit: Tensor, collected: Collected, probabilities: Tensor) -> Tensor:
    """The target's mean sandwich variance, (trials,), were the rest of the N rows to follow the probabilities.

    A row in hand stands for (N / n) pi_eff / b of the final rows. Levels that were never tried count for nothing.
    """
    rows = collected.rows
    weight = collected.total / rows.size * effective_chance(collected, probabilities) / collected.behavior
    return target.variances(fit, rows._replace(weight=weight)).mean(-1)


class Advice:
    def __init__(
        self,
        data: RowsFile,
        estimator: Estimator,
        target: TargetKind,
        conditional_policy: Callable[[], tuple[PolicyFamily, Tensor] | None],
        redesign: Callable[[Collected], Policy | None],
        seed: int,
    ) -> None:
        if isinstance(estimator, TwoStageLeastSquares):
            estimator = TwoStageLeastSquares(levels=data.levels, covariates=data.covariates, ridge=_NEGLIGIBLE_RIDGE)
        self.data = data
        self.estimator = estimator
        self.target = target
        self.seed = seed
        self.conditional_policy = conditional_policy
        self.redesign = redesign
        self.samples = np.linspace(data.rows.size, data.total, _FORECASTS).round().astype(int)
        self.effect_unit = data.outcome.scale / data.treatment.scale

    def _estimates(self, fit: Tensor, rows: Rows) -> Tensor:
        """(1, terms, 2): values and standard errors in the user's units, averaged over the rows' covariates."""
        outcome = self.data.outcome
        terms = []
        asked: list[tuple[TargetKind, int, float, float]] = [("effect", 0, self.effect_unit, 0.0)]
        if self.data.is_binary:
            asked += [("outcome", a, outcome.scale, outcome.center) for a in (0, 1)]
        for kind, a, unit, origin in asked:
            target = Target(self.estimator, kind, rows.x, torch.full_like(rows.a, a))
            error = target.variances(fit, rows, averaged=True)[:, 0].sqrt()
            terms.append(torch.stack([origin + unit * target.values(fit).mean(-1), unit * error], -1))
        return torch.stack(terms, 1)

    def _variances(self, collected: Collected, fit: Tensor, policy: Policy) -> Tensor:
        """(1, forecasts): the mean over the trials, as the rows grow from those in hand to all."""
        target = Target(self.estimator, self.target, collected.point_x, collected.point_a)
        fits, probabilities = fit.expand(len(collected.behavior), -1), policy(collected.rows.x)
        totals = self.samples * collected.rows.size / self.data.rows.size
        stages = [replace(collected, total=round(total)) for total in totals]
        return torch.stack([predicted_error(target, fits, stage, probabilities) for stage in stages], 1).mean(0)[None]

    def _variance_ratios(self, collected: Collected, fit: Tensor, policy: Policy) -> Tensor:
        """(1, forecasts): the policy's variance over that of uniform sampling.

        A learned policy looks best on the rows that chose it. So one is designed on each half of the rows, and judged
        on the other half.
        """
        halves = collected.halves(generator(self.seed, "halves"))
        if designed := self.redesign(halves):
            collected, policy = halves.swapped(), designed
        ours, even = (self._variances(collected, fit, each) for each in (policy, uniform(self.data.levels)))
        return torch.where(even > 0, ours / even, 1.0)

    def run(self, trials: Sequence[int], policies: Sequence[Policy], device: torch.device) -> dict[str, Tensor]:
        (policy,) = policies
        collected = self.data.collect(trials, [], device)
        rows = collected.rows
        subjects = self.data.subject_x.to(device)
        fit = self.estimator.fit(rows)
        chosen = policy(rows.x)
        unit = self.effect_unit if self.target == "effect" else self.data.outcome.scale
        columns = {"estimates": self._estimates(fit, rows), "policy": chosen.mean(1)}
        even = self._variances(collected, fit, uniform(self.data.levels))
        columns["uniform_forecast"] = unit * even.sqrt()
        columns["forecast"] = unit * (even * self._variance_ratios(collected, fit, policy)).sqrt()
        if self.data.subject_ids:
            effects = Target(self.estimator, "effect", subjects, subjects.new_zeros(subjects.shape[:2]))
            columns["subject_policy"] = policy(subjects).expand(-1, subjects.shape[1], -1)
            both = [effects.values(fit), effects.variances(fit, rows).sqrt()]
            columns["subject_effects"] = self.effect_unit * torch.stack(both, -1)
        return columns

    def score(self, columns: dict[str, Any]) -> Scores:
        effect, error = columns["estimates"][0, 0].tolist()
        ours, even = (float(columns[name][0, -1]) for name in ("forecast", "uniform_forecast"))
        # An outcome without noise has no error under any policy.
        ratio = (ours / even) ** 2 if even else 1.0
        warnings = list(self.data.warnings)
        if ratio > 1.001:
            warnings.append(
                f"This policy is predicted to have {ratio:.3g} times the error of uniform sampling. "
                "Raise method.power or method.design_steps, or sample uniformly (method=dia_uniform)."
            )
        metrics = {"effect": effect, "effect_se": error, "first_stage_f": self.data.first_stage_f}
        metrics |= {"predicted_rmse": ours, "predicted_uniform_rmse": even, "predicted_gain": 1 - ratio}
        uniform = Trivial("uniform sampling", "predicted_rmse", even, "min")
        return Scores(metrics, notes={"target": self.target, "warnings": warnings}, trivial=uniform)

    def _write_policy(self, shares: list[float], outputs: Outputs) -> None:
        data = self.data
        first_row = data.rows.size + 1
        header = [*data.roles.instruments, history.PROBABILITY]
        rows = zip(data.labels, shares, strict=True)
        if conditional := self.conditional_policy():
            family, weights = conditional
            network = history.PolicyNetwork(
                features=data.features,
                hidden=family.hidden,
                floor=family.floor,
                untried=family.untried,
                weights=weights.tolist(),
            )
            policy = history.LoggedPolicy(first_row=first_row, levels=data.labels, network=network)
            # Under other names, so that the average cannot be read back as if it were the policy.
            header[-1] = "mean_probability"
            outputs.write_table("mean_policy", header, ([*level, share] for level, share in rows))
            if not data.subject_ids:
                log.info("The policy depends on the covariates. Give data.subjects_path for each subject's instrument.")
        else:
            policy = history.LoggedPolicy(first_row=first_row, levels=data.labels, probabilities=shares)
            table = ([*level, share, first_row] for level, share in rows)
            outputs.write_table("policy", [*header, history.FIRST_ROW], table)
        whole = history.History(instrument_columns=data.roles.instruments, policies=[*data.logged, policy])
        write_json(outputs.artifacts / history.HISTORY_FILE, whole.model_dump(exclude_none=True))

    def _write_assignments(self, columns: dict[str, Any], outputs: Outputs) -> None:
        data = self.data
        probabilities = columns["subject_policy"]
        # By the data too, or every batch of an experiment would get the same run of numbers.
        random = generator(self.seed, "assignments", data.facts.fingerprint)
        drawn = draw(probabilities, torch.rand(probabilities.shape[:2], generator=random, dtype=torch.float64))
        chances = [f"P({name_of(level)})" for level in data.labels]
        numbers = torch.cat([probabilities, columns["subject_effects"]], -1)[0].tolist()
        if not isinstance(self.estimator, TwoStageLeastSquares):
            # Their effects would be those of the first category. 2SLS has one effect for everybody.
            for subject in np.flatnonzero(data.is_unlike_rows):
                numbers[subject][-2:] = None, None
        subjects = zip(data.subject_ids, drawn[0].tolist(), numbers, strict=True)
        outputs.write_table(
            "assignments",
            [data.id_column, *data.roles.instruments, *chances, "effect", "effect_se"],
            ([name, *data.labels[level], *values] for name, level, values in subjects),
        )

    def write(self, columns: dict[str, Any], outputs: Outputs) -> None:
        data = self.data
        scores = self.score(columns)
        shares = columns["policy"][0].numpy()
        for warning in scores.notes["warnings"][len(data.warnings) :]:
            log.warning("%s", warning)
        reach = stats.norm.ppf(0.975)
        terms = zip(_TERMS, columns["estimates"][0].tolist(), strict=False)
        outputs.write_table(
            "estimates",
            ["term", "estimate", "standard_error", "low_95", "high_95"],
            ([term, value, error, value - reach * error, value + reach * error] for term, (value, error) in terms),
        )
        sizes = {"rows": data.rows.size, "remaining": data.total - data.rows.size}
        write_json(outputs.artifacts / "summary.json", {"format": 1, **sizes, **scores.metrics, **scores.notes})
        self._write_policy(shares.tolist(), outputs)
        if data.subject_ids:
            self._write_assignments(columns, outputs)
        batches = {f"rows\n{span}": past for span, past in data.past.items()} | {"next": shares}
        figures.save_policies(batches, [*map(name_of, data.labels)], "Mean policy", outputs.figures / "policy.png")
        forecasts = {"this policy": columns["forecast"][0].numpy(), "uniform": columns["uniform_forecast"][0].numpy()}
        figures.save_forecast(self.samples, forecasts, outputs.figures / "error.png")
