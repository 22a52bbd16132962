"""What an audit found, as metrics and tables."""

import logging
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from paperrun.methods.chameleon import figures
from paperrun.methods.chameleon.baselines import lira_scores
from paperrun.methods.chameleon.records import Records
from paperrun.methods.chameleon.roc import RATES, Roc
from paperrun.runner.base import Outputs, Scores, Trivial

log = logging.getLogger(__name__)

_MOST_ROWS_UPLOADED = 100
_ATTACK_NAMES = {
    "neighbourhood": "neighbourhood",
    "candidates": "all candidates",
    "point": "gap",
    "boundary": "decision boundary",
    "white_box": "white-box boundary",
    "lira": "LiRA",
}


@dataclass
class Findings:
    attack: str
    records: Records
    classes: list[str]
    # (records,): copies of poison, and neighbours besides the record itself.
    counts: Tensor
    neighbours: Tensor
    # (records, targets)
    member: Tensor
    score: Tensor
    # The test steps' columns, with a row for each target. Without poison, the two are the same.
    targets: dict[str, Any]
    clean_targets: dict[str, Any] | None

    @cached_property
    def roc(self) -> Roc:
        return Roc(self.score, self.member)

    def curves(self) -> dict[str, Roc]:
        """The attack's, then those that the same targets give for free."""
        state = "poisoned" if self.counts.any() else "no poison"
        curves = {f"{_ATTACK_NAMES[self.attack]}, {state}": self.roc}
        curves[f"LiRA, {state}"] = Roc(lira_scores(self.targets["phi"].T, self.member), self.member)
        clean = self.clean_targets
        if clean is not None:
            curves["LiRA, no poison"] = Roc(lira_scores(clean["phi"].T, self.member), self.member)
            curves["gap, no poison"] = Roc(clean["is_correct"].T, self.member)
        return curves

    def scores(self, rows_per_model: int, generator: torch.Generator) -> Scores:
        roc = self.roc
        accuracy = self.targets["accuracy"].mean()
        # The control: each record's memberships, dealt to the targets afresh.
        shuffled = self.member.gather(1, torch.rand(self.member.shape, generator=generator).argsort(1))
        metrics = {name: roc.at(rate).tpr for name, rate in RATES.items() if roc.resolves(rate)} | {
            "negatives": roc.negatives,
            "auc": roc.auc,
            "shuffled_auc": Roc(self.score, shuffled).auc,
            "balanced_accuracy": roc.balanced_accuracy,
            "copies_per_record": float(self.counts.double().mean()),
            "accuracy": float(accuracy),
        }
        if "queries" in self.targets:
            metrics["queries_per_record"] = float(self.targets["queries"].mean())
        if self.clean_targets is not None:
            metrics["accuracy_lost"] = float(self.clean_targets["accuracy"].mean() - accuracy)

        log.info("Each model had %s rows and %s of poison", f"{rows_per_model:,}", f"{int(self.counts.sum()):,}")
        if self.attack == "neighbourhood":
            sizes = self.neighbours
            log.info("The median record has %d neighbours, and %d have none", sizes.median(), (sizes == 0).sum())
        remedy = f"and there are {roc.negatives:,}. Raise method.targets or method.points."
        unresolved = {
            name: f"It needs {1 / rate:,.0f} negatives, {remedy}" for name, rate in RATES.items() if name not in metrics
        }
        trivial = Trivial("guessing", "auc", 0.5, "max")
        if self.clean_targets is not None:
            gap = Roc(self.clean_targets["is_correct"].T, self.member)
            trivial = Trivial("the gap attack", "auc", gap.auc, "max")
        notes = {"negatives": roc.negatives, "too_few_negatives_for": list(unresolved)}
        return Scores(metrics, notes=notes, left_out=unresolved, trivial=trivial)


def write_findings(findings: Findings, outputs: Outputs) -> None:
    curves = findings.curves()
    points = [
        {"attack": name, "fpr_limit": rate, **vars(roc.at(rate)), "negatives": roc.negatives}
        | {"positives": roc.positives, "note": "" if roc.resolves(rate) else "too few negatives"}
        for name, roc in curves.items()
        for rate in RATES.values()
    ]
    for name, rows in {"tpr": points, "records": _record_rows(findings)}.items():
        outputs.write_records(name, rows)
        # A threshold that flags nothing is infinite, which is not JSON.
        outputs.tables[name] = [
            {key: None if value == torch.inf else value for key, value in row.items()}
            for row in rows[:_MOST_ROWS_UPLOADED]
        ]
    outputs.write_table(
        "roc",
        ["attack", "threshold", "fpr", "tpr"],
        ((name, *row) for name, roc in curves.items() for row in zip(roc.thresholds, roc.fpr, roc.tpr, strict=True)),
    )
    figures.audit(outputs.figures / "roc.png", curves, findings.counts)


def _record_rows(findings: Findings) -> list[dict[str, Any]]:
    """From the most exposed down. Every record is IN for half of the targets."""
    records = findings.records
    member = findings.member
    inside, outside = (findings.score[side].view(len(member), -1) for side in (member, ~member))
    threshold = findings.roc.at(RATES["tpr_at_1pct_fpr"]).threshold
    # The chance that an IN model scores the record above an OUT model, with ties counting half.
    wins = (inside[..., None] > outside[:, None]).double() + (inside[..., None] >= outside[:, None]).double()
    columns = {
        "id": records.ids,
        "label": [findings.classes[label] for label in records.labels.tolist()],
        "copies": findings.counts.tolist(),
        "neighbours": findings.neighbours.tolist(),
        "mean_in_score": inside.mean(1).tolist(),
        "mean_out_score": outside.mean(1).tolist(),
        "auc": (wins.mean((1, 2)) / 2).tolist(),
        "caught_at_1pct_fpr": (inside >= threshold).double().mean(1).tolist(),
        "twins": records.twins.tolist(),
    }
    rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    return sorted(rows, key=lambda row: (-row["caught_at_1pct_fpr"], -row["auc"]))
