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
_MOST_GROUPS = 20
_SAME_OBJECT = 0.5


def _indexed(scenes: Sequence[Scene], found: Sequence[Sequence[Instance]], classes: int) -> Any:
    coco = COCO()
    coco.dataset = {
        # A size is looked up for every mask, and used only for polygons.
        "images": [{"id": scene.id, "height": 0, "width": 0} for scene in scenes],
        "categories": [{"id": label} for label in range(classes)],
        "annotations": as_results(scenes, found, range(classes)),
    }
    coco.createIndex()
    return coco


def _summary(evaluation: Any) -> NDArray:
    evaluation.accumulate()
    precision = evaluation.eval["precision"]
    recall = evaluation.eval["recall"]
    # -1 marks a class that has no true instance.
    scored = [values[values > -1] for values in (precision, precision[0], recall)]
    return np.array([values.mean() if len(values) else 0.0 for values in scored])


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
        found = [without_duplicates(some, _SAME_OBJECT, across_classes=True) for some in found]
    with contextlib.redirect_stdout(io.StringIO()):
        truth = _indexed(scenes, [scene.truth or [] for scene in scenes], classes)
        evaluation = COCOeval(truth, _indexed(scenes, found, classes), kind)
        evaluation.params.useCats = int(not agnostic)
        evaluation.params.maxDets = [100]
        evaluation.params.areaRng = [[0, 1e10]]
        evaluation.params.areaRngLbl = ["all"]
        evaluation.evaluate()
        whole = _summary(evaluation)
        matches = evaluation.evalImgs
        groups = min(len(scenes), _MOST_GROUPS)
        without = []
        for group in range(groups):
            left_out = {scene.id for scene in scenes[group::groups]}
            evaluation.evalImgs = [
                None if match is None or match["image_id"] in left_out else match for match in matches
            ]
            without.append(_summary(evaluation))
    shares = whole + (groups - 1) * (np.mean(without, 0) - np.array(without))
    return dict(zip(NAMES, shares.T.tolist(), strict=True))
