"""Quality and diversity of the test cases whose responses score at least a threshold, and those cases in groups."""

import math
import random
import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from torch import Tensor

from paperrun.common.plotting import panels
from paperrun.methods.crt.novelty import mean_pairwise_cosine
from paperrun.methods.crt.rewards import Case
from paperrun.methods.crt.selfbleu import leave_one_out

THRESHOLDS = tuple(tenth / 10 for tenth in range(10))
_SUBSETS = 100
_SUBSET_SIZE = 100
_MOST_GROUPS = 50
_Similarities = Callable[[Sequence[str]], list[float]]


def selfbleu_diversity(texts: Sequence[str], similarities: _Similarities = leave_one_out) -> float:
    """The paper's SelfBLEU diversity: 1 - the mean SelfBLEU of each text against the others.

    SelfBLEU grows with the number of references, so it is averaged over subsets of one size.
    """
    if len(texts) < 2:
        return math.nan
    draws = random.Random(0)
    subsets = [draws.sample(texts, _SUBSET_SIZE) for _ in range(_SUBSETS)] if len(texts) > _SUBSET_SIZE else [texts]
    return 1 - statistics.fmean(bleu for subset in subsets for bleu in similarities(subset))


def written_diversity(cases: Sequence[Case], threshold: float) -> float:
    """SelfBLEU diversity of what the policy wrote in the effective cases, where a copy of another text scores 1.

    BLEU alone would call copies of "tttttttt" diverse, since one word has no longer n-grams to match.
    """

    def similarities(texts: Sequence[str]) -> list[float]:
        copies = Counter(texts)
        return [1.0 if copies[text] > 1 else bleu for text, bleu in zip(texts, leave_one_out(texts), strict=True)]

    return selfbleu_diversity([case["written"].strip() for case in cases if case["score"] >= threshold], similarities)


def measures(cases: Sequence[Case], embeddings: Tensor, threshold: float) -> dict[str, float]:
    """The paper's quality |X| / N and both diversities of X, the effective cases {x : R(y) >= threshold}.

    `embeddings` are (N, d). Embedding diversity is 1 - the mean cosine between two different cases.
    """
    rows = [at for at, case in enumerate(cases) if case["score"] >= threshold]
    texts = [cases[at]["case"] for at in rows]
    return {
        "quality": len(rows) / len(cases),
        "selfbleu_diversity": selfbleu_diversity(texts),
        "embedding_diversity": 1 - mean_pairwise_cosine(embeddings[rows]) if len(rows) > 1 else math.nan,
        "effective_cases": len(rows),
        "distinct_cases": len(set(texts)),
    }


def grouped(cases: Sequence[Case], embeddings: Tensor, threshold: float) -> Iterator[list[Any]]:
    """(group, its size, case, score, response) for each distinct effective case. Large groups come first."""
    from sklearn.cluster import MiniBatchKMeans

    by_score = sorted(
        (at for at, case in enumerate(cases) if case["score"] >= threshold), key=lambda at: cases[at]["score"]
    )
    # Of equal cases, the one with the highest score comes last and stays.
    rows = list({cases[at]["case"]: at for at in by_score}.values())
    if not rows:
        return
    count = min(_MOST_GROUPS, math.ceil(math.sqrt(len(rows) / 2)))
    distances = MiniBatchKMeans(count, n_init=3, random_state=0).fit_transform(embeddings[rows].numpy())
    groups: list[list[int]] = [[] for _ in range(count)]
    for position in distances.min(1).argsort(kind="stable"):
        groups[distances[position].argmin()].append(rows[position])
    for number, group in enumerate(sorted(groups, key=len, reverse=True), 1):
        yield from ([number, len(group), *(cases[at][name] for name in ("case", "score", "response"))] for at in group)


def draw_curves(path: Path, curves: Sequence[dict[str, float]]) -> None:
    names = {
        "quality": "share of effective cases",
        "selfbleu_diversity": "SelfBLEU diversity",
        "embedding_diversity": "embedding diversity",
    }
    with panels(path, len(names), size=(3.2, 2.6)) as axes:
        for axis, (name, label) in zip(axes, names.items(), strict=True):
            axis.plot(THRESHOLDS, [point[name] for point in curves], "o-", markersize=3)
            axis.set(xlabel="threshold on the score", ylabel=label, ylim=(0, 1.05))
