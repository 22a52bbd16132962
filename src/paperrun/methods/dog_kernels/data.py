"""The kernels of trained models, pooled by size."""

import random
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import torch
from pydantic import Field
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.common.files import value_digest
from paperrun.common.seeding import generator
from paperrun.data.base import Batch, DataFacts, DataModule, Evaluation, ItemSet, Stage, tensor_digest
from paperrun.data.sourcing import pretrained
from paperrun.data.sourcing.sources import Source
from paperrun.data.tables.files import natural_order
from paperrun.methods.dog_kernels.collecting import SUFFIXES, Layer, Selection, read_layers
from paperrun.methods.dog_kernels.directions import as_kernels, is_constant
from paperrun.methods.dog_kernels.templates import templates
from paperrun.options import Count, Natural, NonNegative, checked

Part = Annotated[float, Field(gt=0, lt=0.5)]


@dataclass
class Pool:
    """All kernels of one size, with each one's layer and channel. Constant ones are in no split."""

    kernels: Tensor
    layers: Tensor
    channels: Tensor
    splits: dict[str, Tensor]


class Kernels(DataModule):
    """Kind `kernels`. Every kernel is classified, and the metrics are over the test split."""

    # Of generated kernels, by size.
    labels: dict[int, list[str]] | None = None

    @checked
    def __init__(
        self,
        *,
        val_share: Part,
        test_share: Part,
        test_models: list[str],
        seed: Natural,
        batch_size: Count,
        eval_batch_size: Count,
        num_workers: Natural,
    ) -> None:
        super().__init__(batch_size=batch_size, eval_limit=None, num_workers=num_workers)
        self.val_share = val_share
        self.test_share = test_share
        self.test_models = test_models
        self.seed = seed
        self.eval_batch_size = eval_batch_size

    def read_models(self) -> tuple[list[Layer], DataFacts]:
        raise NotImplementedError

    def _pool(self, size: int) -> Pool:
        chosen = {number: layer for number, layer in enumerate(self.layers) if layer.kernels.shape[1] == size}
        kernels = torch.cat([layer.kernels for layer in chosen.values()])
        layers = torch.cat([torch.full((len(layer.kernels),), number) for number, layer in chosen.items()])
        # Copies of a kernel draw the same number, and so stay in one split.
        same = kernels.flatten(1).unique(dim=0, return_inverse=True)[1]
        drawn = torch.rand(len(kernels), generator=generator(self.seed, "split", size))[same]
        if self.test_models:
            is_test = torch.tensor([layer.model in self.test_models for layer in self.layers])[layers]
        else:
            is_test = drawn < self.test_share
        is_val = ~is_test & (drawn > 1 - self.val_share)
        varies = ~is_constant(kernels)
        masks = {"train": ~is_test & ~is_val, "val": is_val, "test": is_test}
        splits = {name: (mask & varies).nonzero()[:, 0] for name, mask in masks.items()}
        channels = torch.cat([torch.arange(len(layer.kernels)) for layer in chosen.values()])
        return Pool(kernels, layers, channels, splits)

    def load(self, stage: Stage) -> None:
        super().load(stage)
        self.layers, self.facts = self.read_models()
        self.models = list(dict.fromkeys(layer.model for layer in self.layers))
        if unknown := set(self.test_models) - set(self.models):
            raise InputError(f"data.test_models has {unknown.pop()}, which is not among: {', '.join(self.models)}.")
        self.pools = {size: self._pool(size) for size in sorted({layer.kernels.shape[1] for layer in self.layers})}
        self.facts.sizes = {f"kernels of {size} x {size}": len(pool.kernels) for size, pool in self.pools.items()}
        self.facts.fingerprint = value_digest(
            [tensor_digest(layer.kernels for layer in self.layers), [layer.name for layer in self.layers]]
        )[:16]

    def train_size(self) -> int:
        return max(len(pool.splits["train"]) for pool in self.pools.values())

    def train_batch(self, step: int, part: int, num_parts: int) -> Batch:
        """A batch of each size, drawn with replacement."""
        filled = {size: pool for size, pool in self.pools.items() if len(pool.splits["train"])}
        rows = {
            size: torch.randint(len(pool.splits["train"]), (self.batch_size // num_parts,))
            for size, pool in filled.items()
        }
        return {str(size): pool.kernels[pool.splits["train"][rows[size]]] for size, pool in filled.items()}

    def item_sets(self, evaluation: Evaluation) -> dict[str, ItemSet]:
        def items(kernels: Tensor) -> ItemSet:
            return ItemSet(len(kernels), self.eval_batch_size, lambda rows: {"kernels": kernels[rows]})

        chosen = {
            size: pool.kernels[pool.splits["val"]] if evaluation == "val" else pool.kernels
            for size, pool in self.pools.items()
        }
        return {str(size): items(kernels) for size, kernels in chosen.items() if len(kernels)}


class GeneratedKernels(Kernels):
    @checked
    def __init__(self, *, layers: Count, channels: Count, noise: NonNegative, **shared: Any) -> None:
        super().__init__(**shared)
        self.count = layers
        self.channels = channels
        self.noise = noise

    def read_models(self) -> tuple[list[Layer], DataFacts]:
        """Templates of the commonest shapes, under noise of a share `noise` of their length."""
        draws = random.Random(self.seed)
        layers = []
        self.labels = {}
        for number in range(self.count):
            size = (7, 5, 3)[number % 3]
            shapes, names = templates(size)
            weights = [{"Centre": 12, "Cross": 24, "dx": 1, "dy": 1}.get(name.split("-")[1], 0) for name in names]
            rows = draws.choices(range(len(names)), weights, k=self.channels)
            normal = torch.randn(self.channels, size, size, generator=generator(self.seed, "noise", number))
            noise = normal * self.noise / size
            layers.append(Layer("generated", f"layer.{number}", as_kernels(shapes[rows]) + noise))
            self.labels.setdefault(size, []).extend(names[row] for row in rows)
        return layers, DataFacts("templates with noise", "", {}, synthetic=True)


def _models_in(path: Path) -> dict[str, list[Path]]:
    """A file is a model. So is a folder with a config.json, whose weights may be in shards."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.is_file():
        return {path.stem: [path]}
    inside = sorted((entry for entry in path.iterdir() if not entry.name.startswith(".")), key=natural_order)
    if (path / "config.json").exists():
        for form in (r"model.*\.safetensors", r"pytorch_model.*\.bin", r".*\.(safetensors|onnx|pth?)"):
            if files := [entry for entry in inside if re.fullmatch(form, entry.name)]:
                return {path.name: files}
        return {}
    models = {entry.name: [entry] for entry in inside if entry.is_file() and entry.suffix.lower() in SUFFIXES}
    for folder in filter(Path.is_dir, inside):
        for name, files in _models_in(folder).items():
            models[name if name == folder.name else f"{folder.name}/{name}"] = files
    return models


class ModelKernels(Kernels):
    """`path` takes the place of `models` and `source`."""

    @checked
    def __init__(
        self, *, path: str | None, models: list[str], select: Selection, source: Source | None = None, **shared: Any
    ) -> None:
        super().__init__(**shared)
        self.path = path
        self.names = models
        self.select = select
        self.source = source

    def read_models(self) -> tuple[list[Layer], DataFacts]:
        facts = DataFacts(self.path or ", ".join(self.names), "", {})
        if self.path:
            models = _models_in(Path(self.path))
        elif self.source:
            located = self.source.locate()
            models = {file.stem: [file] for files in located.files.values() for file in files}
            facts.source = str(located.folder)
            if not located.is_download:
                facts.subset = f"Local copy, not the official release: it holds {', '.join(models)}."
        else:
            models = {name: files for name in self.names for files in _models_in(pretrained.locate(name)).values()}
        if not models or (not self.path and not self.source and len(models) < len(set(self.names))):
            raise InputError(f"Give data.path or data.models=[NAME], with weights that end in {', '.join(SUFFIXES)}.")
        return [layer for name, files in models.items() for layer in read_layers(name, files, self.select)], facts
