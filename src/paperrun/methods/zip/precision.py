"""COCO's average precision and recall, and each image's part in them."""

import contextlib
import io
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from paperrun.methods.zip.coco_files import as_results
from paperrun.methods.zip.scenes import Instance, Scene, without_duplicates

NAMES = ("ap", "ap50", "ar100")
_MOST_GROUPS, _SAME_OBJECT = 20, 0.5


def _indexed(scenes: Sequence[Scene], found: Sequence[Sequence[Instance]], classes: int) -> Any:
    coco = COCO()
    coco.dataset = {
        # A size is looked up for every mask, and used only for polygons.
        "images": [{"id": own.id, "height": 0, "width": 0} for own in scenes],
        "categories": [{"id": own} for own in range(classes)],
        "annotations": as_results(scenes, found, range(classes)),
    }
    coco.createIndex()
    return coco


def _summary(evaluation: Any) -> NDArray:
    evaluation.accumulate()
    precision, recall = evaluation.eval["precision"], evaluation.eval["recall"]
    # -1 marks a class that has no true instance.
    return np.array([own[own > -1].mean() if (own > -1).any() else 0.0 for own in (precision, precision[0], recall)])


def image_shares(
    scenes: Sequence[Scene],
    found: Sequence[Sequence[Instance]],
    classes: int,
    kind: Literal["segm", "bbox"],
    *,
    agnostic: bool,
) -> dict[str, list[float]]:
    """For each of `NAMES`, values whose mean is the metric and whose spread is its jackknife error over images.

    AP is no mean over images, so it is computed again without each of them, or without each of 20 groups.
    With `agnostic`, classes are ignored, and an object that was found under two names counts once.
    """
    if agnostic:
        found = [without_duplicates(own, _SAME_OBJECT, across_classes=True) for own in found]
    with contextlib.redirect_stdout(io.StringIO()):
        truth = _indexed(scenes, [own.truth or [] for own in scenes], classes)
        evaluation = COCOeval(truth, _indexed(scenes, found, classes), kind)
        evaluation.params.useCats, evaluation.params.maxDets = int(not agnostic), [100]
        evaluation.params.areaRng, evaluation.params.areaRngLbl = [[0, 1e10]], ["all"]
        evaluation.evaluate()
        whole, matches, groups, without = _summary(evaluation), evaluation.evalImgs, min(len(scenes), _MOST_GROUPS), []
        for group in range(groups):
            left_out = {own.id for own in scenes[group::groups]}
            evaluation.evalImgs = [None if own is None or own["image_id"] in left_out else own for own in matches]
            without.append(_summary(evaluation))
    shares = whole + (groups - 1) * (np.mean(without, 0) - np.array(without))
    return dict(zip(NAMES, shares.T.tolist(), strict=True))
