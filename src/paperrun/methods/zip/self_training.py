"""Trains a detector on what Zip finds, on what an earlier round finds, or on a few true labels."""

import copy
import json
import random
from pathlib import Path
from typing import Any, Literal

import torch
import torch.nn.functional as F
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.common.files import write_json
from paperrun.data.base import Batch, tensor_digest
from paperrun.data.sourcing.cache import processed
from paperrun.methods.zip.data import Scenes
from paperrun.methods.zip.detector import Detector, DetectorOptions, Example, copy_paste
from paperrun.methods.zip.evaluation import Segmenter
from paperrun.methods.zip.pipeline import MOST_INSTANCES, Pipeline, PipelineOptions
from paperrun.methods.zip.scenes import Instance, Scene, without_duplicates
from paperrun.options import NonNegative, Positive, Share, checked
from paperrun.parts.training.schedules import scheduled, warmup_cosine
from paperrun.runner.base import Exports

_WARMUP = 0.05


class SelfTraining(Segmenter):
    pipeline: Pipeline

    @checked
    def __init__(
        self,
        *,
        detector: DetectorOptions,
        labels: Literal["zip", "detector", "annotations"],
        confidence: Share,
        min_score: Share,
        copy_paste: Share,
        drop_below: Share | None,
        lr: Positive,
        weight_decay: NonNegative,
        **pipeline: Any,
    ) -> None:
        super().__init__()
        self.options = PipelineOptions(**pipeline)
        self.shape = detector
        self.labels = labels
        self.confidence = confidence
        self.min_score = min_score
        self.paste_share = copy_paste
        self.drop_below = drop_below
        self.lr = lr
        self.weight_decay = weight_decay
        # In a list, so that it is no submodule.
        self.teacher: list[Detector] = []
        self.needs_weights_for = ("fit", "test", "predict") if labels == "detector" else ("test", "predict")

    def build(self, data: Scenes) -> None:
        super().build(data)
        data.keep_test_unseen()
        self.detector = Detector(self.shape, len(data.classes))
        if self.labels == "zip" and data.stage == "fit":
            self.pipeline = Pipeline(self.options, data.classes)

    def setup(self, stage: str) -> None:
        if stage != "fit":
            return
        if self.labels == "annotations" and (self.data.trains_on_test or self.data.scenes["train"][0].truth is None):
            raise InputError(
                "method.labels=annotations needs annotated images besides those that are tested. "
                "Give data.train_path and data.train_annotations_path, or lower data.test_images."
            )
        caveats = (
            self.pipeline.clue.caveat if self.labels == "zip" else None,
            "Trained on true labels." if self.labels == "annotations" else None,
            "Trained on the test images, with pseudo-labels." if self.data.trains_on_test else None,
        )
        self.caveats += [caveat for caveat in caveats if caveat and caveat not in self.caveats]

    def on_fit_start(self) -> None:
        self.teacher = [copy.deepcopy(self.detector).eval()] if self.labels == "detector" else []

    def resume_state(self) -> dict[str, Any]:
        return {"teacher": [teacher.state_dict() for teacher in self.teacher]}

    def load_resume_state(self, state: dict[str, Any]) -> None:
        for teacher, weights in zip(self.teacher, state["teacher"], strict=True):
            teacher.load_state_dict(weights)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["categories"] = self.data.categories
        checkpoint["caveats"] = self.caveats

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if "categories" not in checkpoint:
            raise InputError("The run in from_run did not train a detector, so there is none to take up.")
        known = list(checkpoint["categories"].values())
        if known != self.data.classes:
            raise InputError(f"The detector knows other classes. Set 'data.classes=[{','.join(known)}]'.")
        self.caveats = checkpoint["caveats"]

    def configure_optimizers(self) -> Any:
        optimizer = torch.optim.AdamW(self.parameters(), self.lr, weight_decay=self.weight_decay, foreach=True)
        return scheduled(optimizer, lambda step: warmup_cosine(step, self.total_steps, _WARMUP))

    def _pseudo_labels(self, scene: Scene, pixels: Tensor) -> list[Instance]:
        """Made when a picture is first drawn, and cached, so that processes share the work and a stop loses none."""

        def make(folder: Path) -> None:
            write_json(
                folder / "instances.json", [vars(instance) for instance in self.pipeline.trace(scene, pixels).instances]
            )

        read = [vars(instance) for instance in scene.truth or []] if self.options.clue.name == "oracle" else None
        folder = processed("pseudo-labels", [self.pipeline.key, tensor_digest([pixels.cpu()]), read], make)
        return [Instance(**fields) for fields in json.loads((folder / "instances.json").read_text())]

    @torch.no_grad()
    def _detected(self, detector: Detector, pixels: Tensor, floor: float) -> list[Instance]:
        found = [Instance.from_mask(*detection) for detection in detector.detect(pixels, MOST_INSTANCES, floor)]
        return without_duplicates(found, self.options.selection.max_overlap)

    def _example(self, scene: Scene, pixels: Tensor) -> Example:
        if self.labels == "annotations":
            instances = [instance for instance in scene.truth or [] if not instance.is_crowd]
        elif self.labels == "detector":
            instances = self._detected(self.teacher[0], pixels, self.confidence)
        else:
            instances = self._pseudo_labels(scene, pixels)
        layers = torch.cat([pixels, *(instance.mask()[None].to(pixels) for instance in instances)]).float()
        layers = F.interpolate(layers[None], self.shape.side, mode="bilinear", antialias=True)[0]
        layers = layers.flip(2) if random.random() < 0.5 else layers
        labels = torch.tensor([instance.label for instance in instances], dtype=torch.long, device=self.device)
        return Example(layers[:3], layers[3:] > 0.5, labels)

    def training_step(self, batch: Batch, batch_idx: int) -> dict[str, Tensor]:
        scenes = [self.data.scenes["train"][at] for at in batch["numbers"]]
        plain = [self._example(scene, pixels) for scene, pixels in zip(scenes, batch["pixels"], strict=True)]
        examples = [
            copy_paste(example, plain[at - 1]) if random.random() < self.paste_share else example
            for at, example in enumerate(plain)
        ]
        losses = self.detector.losses(examples, None if self.labels == "annotations" else self.drop_below)
        return {"loss": torch.stack(list(losses.values())).sum()} | {
            name: loss.detach() for name, loss in losses.items()
        }

    def segment(self, scene: Scene, pixels: Tensor) -> list[Instance]:
        return self._detected(self.detector, pixels, self.min_score)

    def validation_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        return self.test_step(batch, batch_idx)

    def exports(self) -> Exports:
        return {"model": self._save_detector}

    def _save_detector(self, artifacts: Path) -> None:
        self.detector.network.config.id2label = dict(enumerate(self.data.classes))
        self.detector.network.config.label2id = {name: at for at, name in enumerate(self.data.classes)}
        self.detector.network.save_pretrained(artifacts / "model")
