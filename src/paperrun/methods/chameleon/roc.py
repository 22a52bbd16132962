"""The ROC curve over all (record, target) pairs, read without interpolation."""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import roc_curve
from torch import Tensor

# {metric: the false-positive rate that it allows}
RATES = {"tpr_at_0_1pct_fpr": 0.001, "tpr_at_1pct_fpr": 0.01, "tpr_at_5pct_fpr": 0.05, "tpr_at_10pct_fpr": 0.1}


@dataclass(frozen=True)
class OperatingPoint:
    """Calls a pair a member if its score is at least `threshold`."""

    tpr: float
    threshold: float
    false_positives: int


class Roc:
    def __init__(self, scores: Tensor, member: Tensor) -> None:
        """Higher scores mean member."""
        is_member = member.flatten().cpu().numpy().astype(bool)
        self.positives = int(is_member.sum())
        self.negatives = int((~is_member).sum())
        finite = scores.flatten().cpu().double().clamp(-1e300, 1e300).numpy()
        self.fpr, self.tpr, self.thresholds = roc_curve(is_member, finite, drop_intermediate=False)

    @property
    def auc(self) -> float:
        return float(np.trapezoid(self.tpr, self.fpr))

    @property
    def balanced_accuracy(self) -> float:
        """At the best threshold."""
        return float((1 + self.tpr - self.fpr).max() / 2)

    def at(self, rate: float) -> OperatingPoint:
        """The largest TPR among the thresholds whose FPR is at most `rate`. Tied scores are never taken apart."""
        best = np.argmax(np.where(self.fpr <= rate, self.tpr, -1))
        return OperatingPoint(
            float(self.tpr[best]), float(self.thresholds[best]), round(float(self.fpr[best]) * self.negatives)
        )

    def resolves(self, rate: float) -> bool:
        """Below 1 / negatives, a rate allows no false positive at all, and the TPR only says that."""
        return rate >= 1 / self.negatives
