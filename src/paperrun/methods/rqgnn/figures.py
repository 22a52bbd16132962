"""Spectral energy by class, and how well the scores rank."""

from pathlib import Path

import numpy as np
from sklearn import metrics
from torch import Tensor

from paperrun.common.plotting import COLORS, panels
from paperrun.data.graphs.selection import ANOMALY_CLASSES
from paperrun.methods.rqgnn.spectra import THRESHOLDS, QuotientHistograms


def spectral_energy(path: Path, curves: list[Tensor], histograms: QuotientHistograms, note: str) -> None:
    with panels(path, 2, size=(4.4, 3.2)) as (left, right):
        width = float(histograms.edges[1] - histograms.edges[0])
        for label, (name, color) in enumerate(zip(ANOMALY_CLASSES, COLORS, strict=False)):
            if len(curves[label]):
                left.plot(THRESHOLDS, curves[label].mean(0), color=color, label=name)
                left.fill_between(
                    THRESHOLDS, *np.quantile(curves[label], [0.25, 0.75], 0), color=color, alpha=0.2, lw=0
                )
            starts = histograms.edges[:-1] + width * (0.1 + 0.4 * label)
            right.bar(starts, histograms.shares[label], 0.4 * width, align="edge", color=color, label=name)
        left.set(xlabel="eigenvalue of the Laplacian", ylabel="share of the energy up to it")
        left.set_title(f"Accumulated spectral energy\nmean and quartiles, training graphs{note}")
        right.set(xlabel="Rayleigh quotient of a feature", ylabel="share")
        halves = " and ".join(f"{distance:.3f}" for distance in histograms.within)
        right.set_title(f"The classes are {histograms.between:.3f} apart;\ntwo halves of each, {halves}")
        right.legend()


def ranking_curves(path: Path, labels: Tensor, margins: Tensor, note: str) -> None:
    """The dot is the model's own decision, at a score of 0.5."""
    false_alarms, found, _ = metrics.roc_curve(labels, margins)
    precision, recall, _ = metrics.precision_recall_curve(labels, margins)
    is_flagged = (margins > 0).double()
    is_anomaly = labels.bool()
    with panels(path, 2, size=(3.8, 3.2)) as (left, right):
        left.plot(false_alarms, found)
        left.plot([0, 1], [0, 1], ":", color="grey", label="chance")
        left.set(xlabel="share of normal graphs flagged", ylabel="share of anomalies found")
        left.set_title(f"ROC, test graphs{note}\nAUC {metrics.roc_auc_score(labels, margins):.3f}")
        right.plot(recall, precision, drawstyle="steps-post")
        right.axhline(float(labels.double().mean()), linestyle=":", color="grey")
        right.set(xlabel="recall", ylabel="precision", ylim=(-0.03, 1.03))
        right.set_title(
            f"Precision and recall\naverage precision {metrics.average_precision_score(labels, margins):.3f}"
        )
        if is_flagged.any():
            hits = is_flagged[is_anomaly]
            left.plot(is_flagged[~is_anomaly].mean(), hits.mean(), "o", color=COLORS[1], label="score of 0.5")
            right.plot(hits.mean(), hits.sum() / is_flagged.sum(), "o", color=COLORS[1])
        left.legend(loc="lower right")
