"""The log-log ROC curve, which shows the low false-positive rates that matter, and the poison's histogram."""

from pathlib import Path

from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter
from torch import Tensor

from paperrun.common.plotting import panels
from paperrun.methods.chameleon.roc import Roc


def audit(path: Path, curves: dict[str, Roc], counts: Tensor) -> None:
    negatives = next(iter(curves.values())).negatives
    least = 1 / negatives
    with panels(path, 2 if counts.any() else 1, size=(4.6, 3.9)) as (roc_axis, *others):
        for name, roc in curves.items():
            # In steps, since nothing lies between two thresholds. Zero is drawn just outside the axes.
            fpr, tpr = roc.fpr.clip(least / 2), roc.tpr.clip(least / 2)
            roc_axis.step(fpr, tpr, where="post", label=f"{name} (AUC {roc.auc:.2f})")
        roc_axis.plot([least, 1], [least, 1], ":", color="grey", label="chance")
        roc_axis.set(xscale="log", yscale="log", xlim=(least, 1.1), ylim=(least, 1.1), ylabel="true-positive rate")
        roc_axis.set_xlabel(f"false-positive rate, of {negatives:,} negatives")
        for side in (roc_axis.xaxis, roc_axis.yaxis):
            side.set_major_formatter(FuncFormatter(lambda rate, _: f"{100 * rate:g}%"))
            side.set_minor_formatter(NullFormatter())
        roc_axis.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2, fontsize=7.5, columnspacing=1)
        for axis in others:
            axis.bar(range(int(counts.max()) + 1), counts.bincount().tolist())
            axis.set(xlabel="mislabelled copies", ylabel="records")
            for side in (axis.xaxis, axis.yaxis):
                side.set_major_locator(MaxNLocator(integer=True))
