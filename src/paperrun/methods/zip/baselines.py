"""Discovery first: SAM on a grid of points, and CLIP to name what it found."""

import math

from torch import Tensor

from paperrun.methods.zip.data import Scenes
from paperrun.methods.zip.evaluation import Segmenter
from paperrun.methods.zip.pipeline import MOST_INSTANCES
from paperrun.methods.zip.scenes import Instance, Scene
from paperrun.options import Count, checked
from paperrun.parts.vision.clip import Clip
from paperrun.parts.vision.masks import boxes_of
from paperrun.parts.vision.sam import MaskFilters, Sam


class SegmentEverything(Segmenter):
    @checked
    def __init__(
        self,
        *,
        sam_model: str,
        points_per_side: Count,
        filters: MaskFilters,
        clip_model: str | None,
        templates: list[str],
    ) -> None:
        super().__init__()
        self.sam_model = sam_model
        self.points_per_side = points_per_side
        self.filters = filters
        self.clip_model = clip_model
        self.templates = templates
        self.names_instances = clip_model is not None

    def build(self, data: Scenes) -> None:
        super().build(data)
        self.clip = Clip(self.clip_model) if self.clip_model else None
        self.sam = Sam(self.sam_model)
        if self.clip:
            self.names = self.clip.name_vectors(data.classes, self.templates)

    def segment(self, scene: Scene, pixels: Tensor) -> list[Instance]:
        masks, qualities = self.sam.everything(pixels, self.points_per_side, self.filters)
        masks, qualities = masks[:MOST_INSTANCES], qualities[:MOST_INSTANCES]
        labels = [0] * len(masks)
        scores = qualities.clamp(0, 1).tolist()
        if self.clip and labels:
            crops = [pixels[:, top:bottom, left:right] for left, top, right, bottom in boxes_of(masks).long().tolist()]
            logits = self.clip.scale * self.clip.picture_vectors(crops) @ self.names.to(pixels.device).T
            probabilities, labels = (column.tolist() for column in logits.softmax(1).max(1))
            scores = [math.sqrt(chance * quality) for chance, quality in zip(probabilities, scores, strict=True)]
        return [Instance.from_mask(*found) for found in zip(labels, masks, scores, strict=True)]
