"""The steps that train nothing: classify, cluster, select fragments, and refine with SAM."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from scipy import ndimage
from torch import Tensor

from paperrun.common.files import value_digest
from paperrun.data.base import tensor_digest
from paperrun.data.sourcing import pretrained
from paperrun.data.sourcing.cache import processed
from paperrun.methods.zip.backbones import Backbone, BackboneOptions
from paperrun.methods.zip.clues import ClueOptions, make_clue
from paperrun.methods.zip.clustering import evenly_spaced, k_means
from paperrun.methods.zip.fragments import Neighbours, fragments_of, instances_of
from paperrun.methods.zip.scenes import Instance, Scene, without_duplicates
from paperrun.options import Count, Options, Positive, Share
from paperrun.parts.model_loading import frozen_on
from paperrun.parts.vision.masks import boxes_of
from paperrun.parts.vision.sam import Sam

MOST_INSTANCES = 100


class ClusterOptions(Options):
    count: Count
    iterations: Count
    start: Literal["spaced", "clue"]


class SelectionOptions(Options):
    # Without fragments, instances are the pieces of the clue itself.
    fragments: bool
    clue_threshold: Positive
    min_share: Share
    max_boundary_score: Positive | None
    min_area: Share
    neighbours: Neighbours
    max_overlap: Share


class PipelineOptions(Options):
    clue: ClueOptions
    backbone: BackboneOptions
    clusters: ClusterOptions
    selection: SelectionOptions
    sam_model: str | None


@dataclass
class Trace:
    """What each step made of one picture."""

    maps: dict[int, Tensor]
    clusters: NDArray | None
    proposals: list[Instance]
    instances: list[Instance]


def two_step(sam: Sam, pixels: Tensor, boxes: Tensor) -> Iterator[tuple[Tensor, float]]:
    """Two-step SAM: for each box (N, 4), a mask (H, W) and its predicted IoU.

    SAM is prompted with the box, and then again with the box and centre of its first answer.
    """
    encoding = sam.encoding(pixels)
    refined = torch.cat([boxes_of(logits > 0) for logits, _ in sam.answers(pixels, encoding, boxes, None)])
    refined = torch.where(refined.any(1, keepdim=True), refined, boxes)
    for logits, quality in sam.answers(pixels, encoding, refined, (refined[:, :2] + refined[:, 2:]) / 2):
        yield logits[0] > 0, float(quality.clamp(0, 1))


def _nearest(cells: Tensor, size: Sequence[int]) -> Tensor:
    return F.interpolate(cells[None, None].float(), tuple(size), mode="nearest-exact")[0, 0].to(cells.dtype)


class Pipeline:
    def __init__(self, options: PipelineOptions, classes: Sequence[str]) -> None:
        self.options = options
        self.clue = make_clue(options.clue, classes)
        self.backbone = Backbone(options.backbone) if options.selection.fragments else None
        self.sam = Sam(options.sam_model) if options.sam_model else None
        models = [options.clue.model, self.backbone and options.backbone.model, options.sam_model]
        self.key = value_digest(
            [options.model_dump(), classes, [pretrained.revision(model) for model in models if model]]
        )

    def _clusters(self, pixels: Tensor, clues: list[Tensor]) -> NDArray:
        """Cached, as a sweep over the later steps would repeat the backbone's pass."""
        backbone = self.backbone
        options = self.options.clusters
        assert backbone is not None
        inside = [torch.stack(clues).any(0)] if options.start == "clue" else []

        def make(folder: Path) -> None:
            features = backbone.features(pixels)
            seeds = None
            if inside:
                cells = _nearest(inside[0], features.shape[1:]).flatten()
                if cells.any() and not cells.all() and options.count > 1:
                    sides = (cells, options.count // 2), (~cells, options.count - options.count // 2)
                    seeds = torch.cat([evenly_spaced(side.nonzero()[:, 0], count) for side, count in sides])
            np.save(folder / "clusters.npy", k_means(features, options.count, options.iterations, seeds).int().cpu())

        key = [backbone.key, options.model_dump(), tensor_digest(tensor.cpu() for tensor in (pixels, *inside))]
        return np.load(processed("clusters", key, make) / "clusters.npy")

    def _proposals(self, maps: dict[int, Tensor], clues: list[Tensor], clusters: NDArray | None) -> list[Instance]:
        """Instances are the connected pieces of a class's kept fragments. A score is the mean of S_c over one."""
        rules = self.options.selection
        found = []
        fragments = None if clusters is None else fragments_of(clusters, rules.neighbours)
        for (label, strength), clue in zip(maps.items(), clues, strict=True):
            cells = (clue if clusters is None else _nearest(clue, clusters.shape)).cpu().numpy()
            if fragments is not None:
                cells = fragments.kept(cells, rules.min_share, rules.max_boundary_score or math.inf)
            on_grid = torch.from_numpy(instances_of(cells, rules.neighbours, rules.min_area))
            pieces = _nearest(on_grid, clue.shape)
            numbers = pieces[pieces > 0].unique().tolist()
            scores = ndimage.mean(strength.cpu().numpy(), pieces.numpy(), numbers) if numbers else []
            found += [
                Instance.from_mask(label, pieces == at, float(score)) for at, score in zip(numbers, scores, strict=True)
            ]
        return sorted(found, key=lambda proposal: -proposal.score)[:MOST_INSTANCES]

    def _refined(self, pixels: Tensor, proposals: list[Instance]) -> list[Instance]:
        """A refined score is sqrt(the proposal's score times SAM's predicted IoU)."""
        if self.sam is None or not proposals:
            return proposals
        boxes = torch.tensor([proposal.box for proposal in proposals], device=pixels.device)
        boxes[:, 2:] += boxes[:, :2]
        # An empty answer leaves the proposal as it was.
        return [
            replace(
                Instance.from_mask(proposal.label, mask) if mask.any() else proposal,
                score=math.sqrt(proposal.score * quality),
            )
            for proposal, (mask, quality) in zip(proposals, two_step(self.sam, pixels, boxes), strict=True)
        ]

    def trace(self, scene: Scene, pixels: Tensor, *, refine: bool = True) -> Trace:
        """Zip on a picture (3, H, W). A class's binary clue is B_c = S_c > clue_threshold mean(S_c)."""
        rules = self.options.selection
        with frozen_on(pixels.device):
            maps = self.clue.maps(scene, pixels)
            clues = [strength > rules.clue_threshold * strength.mean() for strength in maps.values()]
            clusters = self._clusters(pixels, clues) if maps and self.backbone else None
            proposals = self._proposals(maps, clues, clusters)
            found = self._refined(pixels, proposals) if refine else proposals
        return Trace(maps, clusters, proposals, without_duplicates(found, rules.max_overlap))
