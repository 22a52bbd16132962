"""What every segmenter shares: COCO's metrics, its files, and overlays."""

import statistics
from pathlib import PurePosixPath
from typing import Any, Literal

import torch
from torch import Tensor

from paperrun.common.files import write_json
from paperrun.data.base import Batch, Evaluation
from paperrun.methods.zip.coco_files import as_instances, as_results
from paperrun.methods.zip.data import Scenes
from paperrun.methods.zip.figures import draw_overlays, overlay
from paperrun.methods.zip.precision import image_shares
from paperrun.methods.zip.scenes import Instance, Scene
from paperrun.runner.base import Items, Method, Outputs, Scores, Trivial

_SHAPES: dict[str, Literal["segm", "bbox"]] = {"mask": "segm", "box": "bbox"}
_MOST_OVERLAYS = 500
_IN_THE_FIGURE = 6
_LONGEST_STEM = 50


class Segmenter(Method):
    names_instances = True

    def build(self, data: Scenes) -> None:
        self.data = data
        self.caveats = list[str]()

    @property
    def categories(self) -> dict[int, str]:
        return self.data.categories if self.names_instances else {1: "object"}

    def segment(self, scene: Scene, pixels: Tensor) -> list[Instance]:
        raise NotImplementedError

    def test_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        found = self.segment(self.data.scenes[batch["split"]][batch["index"][0]], batch["pixels"])
        return {"instances": [[vars(instance) for instance in found]], "size": [list(batch["pixels"].shape[1:])]}

    def predict_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        return self.test_step(batch, batch_idx)

    def gathered(self, evaluation: Evaluation, items: Items) -> tuple[list[Scene], list[list[Instance]]]:
        scenes = self.data.scenes["val" if evaluation == "val" else "test"]
        columns = items["images"]
        found = [[Instance(**fields) for fields in some] for some in columns["instances"]]
        return [scenes[at] for at in columns["index"]], found

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        scenes, found = self.gathered(evaluation, items)
        scores = Scores(per_item={"instances": [float(len(instances)) for instances in found]}, caveats=self.caveats)
        if not any(scene.truth for scene in scenes):
            return scores
        for prefix in ("", "agnostic_") if self.names_instances else ("agnostic_",):
            for shape, kind in _SHAPES.items():
                shares = image_shares(scenes, found, len(self.data.classes), kind, agnostic=bool(prefix))
                scores.per_item |= {f"{prefix}{shape}_{name}": values for name, values in shares.items()}
        if evaluation == "test":
            whole = [[Instance.from_mask(0, torch.ones(size, dtype=torch.bool))] for size in items["images"]["size"]]
            shares = image_shares(scenes, whole, len(self.data.classes), "bbox", agnostic=True)
            scores.trivial = Trivial("the whole picture", "agnostic_box_ap", statistics.fmean(shares["ap"]), "max")
        return scores

    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        scenes, found = self.gathered(evaluation, items)
        write_json(outputs.artifacts / "results.json", as_results(scenes, found, list(self.categories)))
        labels = as_instances(scenes, items["images"]["size"], found, self.categories)
        write_json(outputs.artifacts / "pseudo_labels.json", labels)
        (outputs.artifacts / "overlays").mkdir()
        shown: list[Any] = []
        for scene, instances in zip(scenes[:_MOST_OVERLAYS], found, strict=False):
            picture = overlay(scene.pixels(), instances, list(self.categories.values()))
            stem = PurePosixPath(scene.name.replace("\\", "/")).stem[:_LONGEST_STEM]
            picture.save(outputs.artifacts / "overlays" / f"{scene.id}-{stem}.jpg", quality=90)
            shown = [*shown, picture][:_IN_THE_FIGURE]
        draw_overlays(outputs.figures / "instances.png", shown)
