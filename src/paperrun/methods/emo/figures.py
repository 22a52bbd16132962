"""Pictures of what a tuned model predicts and writes."""

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.metrics import confusion_matrix
from sklearn.preprocessing import normalize

from paperrun.common.plotting import panels

_MOST_LABELS_DRAWN = 25


def save_token_scores(blocks: dict[str, Any], path: Path) -> None:
    """How cross-entropy, transport cost and entropy vary over the test blocks."""
    means = {name: (blocks[name] / blocks["tokens"]).numpy() for name in ("nll", "cost", "entropy")}
    with panels(path, 2) as (calibration, transport):
        calibration.scatter(means["nll"], means["entropy"], s=12, alpha=0.7)
        calibration.axline((means["nll"].mean(),) * 2, slope=1, color="black", linewidth=0.8)
        calibration.set(
            title="Test blocks (below the line: overconfident)", xlabel="cross-entropy (nats)", ylabel="entropy (nats)"
        )
        transport.scatter(means["nll"], means["cost"], s=12, alpha=0.7)
        transport.set(title="Test blocks: transport cost", xlabel="cross-entropy (nats)", ylabel="transport cost")


def save_samples(prompts: dict[str, Any], path: Path) -> None:
    """Human and sampled texts as MAUVE's featuriser sees them, and how varied their words are."""
    human = prompts["reference_features"].numpy()
    sampled = prompts["sample_features"][:, 0].numpy()
    points = PCA(2, svd_solver="full").fit_transform(normalize(np.concatenate([human, sampled])))
    texts = {"human": prompts["reference"], "model": [samples[0] for samples in prompts["samples"]]}
    with panels(path, 2) as (features, variety):
        for (name, group), placed in zip(texts.items(), np.split(points, 2), strict=True):
            features.scatter(placed[:, 0], placed[:, 1], s=12, alpha=0.7, label=name)
            distinct = [len(set(words)) / len(words) for text in group if (words := text.split())]
            variety.hist(distinct, bins=np.linspace(0, 1, 21).tolist(), alpha=0.6, label=name)
        features.set(title="Features of prompt + continuation", xlabel="component 1", ylabel="component 2")
        variety.set(title="Repetition", xlabel="share of distinct words", ylabel="continuations")
        variety.legend()


def save_confusion(examples: dict[str, Any], words: dict[str, str], path: Path) -> None:
    if len(words) > _MOST_LABELS_DRAWN:
        return
    counts = confusion_matrix(examples["label"], examples["prediction"], labels=list(words))
    names = [word if len(word) <= 16 else f"{word[:15]}…" for word in words.values()]
    side = max(3.6, 1.8 + 0.4 * len(names))
    with panels(path, 1, size=(side, side)) as (axis,):
        axis.imshow(counts, cmap="Blues")
        for (row, column), count in np.ndenumerate(counts):
            axis.text(
                column,
                row,
                str(count),
                ha="center",
                va="center",
                color="white" if count > counts.max() / 2 else "black",
            )
        axis.set_xticks(range(len(names)), names, rotation=40, ha="right")
        axis.set_yticks(range(len(names)), names)
        axis.set(title="Few-shot predictions", xlabel="predicted", ylabel="true")
