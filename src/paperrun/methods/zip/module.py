"""Zip without training: a test step is one picture through the pipeline."""

from dataclasses import replace

from torch import Tensor

from paperrun.data.base import Evaluation
from paperrun.methods.zip.backbones import BackboneOptions
from paperrun.methods.zip.clues import ClueOptions
from paperrun.methods.zip.data import Scenes
from paperrun.methods.zip.evaluation import Segmenter
from paperrun.methods.zip.figures import draw_steps
from paperrun.methods.zip.pipeline import ClusterOptions, Pipeline, PipelineOptions, SelectionOptions
from paperrun.methods.zip.scenes import Instance, Scene
from paperrun.options import checked
from paperrun.runner.base import Items, Outputs

_PICTURES_DRAWN = 3


class Zip(Segmenter):
    @checked
    def __init__(
        self,
        *,
        clue: ClueOptions,
        backbone: BackboneOptions,
        clusters: ClusterOptions,
        selection: SelectionOptions,
        sam_model: str | None,
    ) -> None:
        super().__init__()
        self.options = PipelineOptions(
            clue=clue, backbone=backbone, clusters=clusters, selection=selection, sam_model=sam_model
        )

    def build(self, data: Scenes) -> None:
        super().build(data)
        self.pipeline = Pipeline(self.options, data.classes)
        self.caveats = [self.pipeline.clue.caveat] if self.pipeline.clue.caveat else []

    def segment(self, scene: Scene, pixels: Tensor) -> list[Instance]:
        return self.pipeline.trace(scene, pixels).instances

    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        super().write_outputs(evaluation, items, outputs)
        pairs = sorted(zip(*self.gathered(evaluation, items), strict=True), key=lambda pair: not pair[1])
        rows = []
        for scene, found in pairs[:_PICTURES_DRAWN]:
            pixels = scene.pixels()
            rows.append((pixels, replace(self.pipeline.trace(scene, pixels, refine=False), instances=found)))
        draw_steps(outputs.figures / "steps.png", rows, self.data.classes)
