"""The kernels of trained models, pooled by size."""

import random
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.common.files import value_digest
from paperrun.common.seeding import generator
from paperrun.data.base import Batch, DataFacts, DataModule, Evaluation, ItemSet, Stage, tensor_digest
from paperrun.data.sourcing import pretrained
from paperrun.data.sourcing.sources import Source
from paperrun.data.splitting.hashing import hashed
from paperrun.data.splitting.holdout import TEST, TRAIN, VAL, Splits
from paperrun.data.splitting.splits import SPLIT_NAMES, SPLITS, UNASSIGNED
from paperrun.data.splitting.stated import kept_as_stated, splits_of_names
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
    # A named set is split as it always is, so that its results compare with published ones.
    is_named_set = True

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

    def _stated(self) -> dict[str, int]:
        """Each model's split, where that is given."""
        if unknown := set(self.test_models) - set(self.models):
            raise InputError(f"data.test_models has {unknown.pop()}, which is not among: {', '.join(self.models)}.")
        stated = dict.fromkeys(self.models, UNASSIGNED)
        if self.path and not self.has_only_items:
            # A checkpoint may be called best-val-loss, so only a folder or a whole name states a split.
            names = [name if Path(name).stem.lower() in SPLIT_NAMES else str(Path(name).parent) for name in self.models]
            stated = dict(zip(self.models, splits_of_names(names, self.holdout_rules).tolist(), strict=True))
        return stated | dict.fromkeys(self.test_models, TEST)

    def _pool(self, size: int) -> Pool:
        chosen = {number: layer for number, layer in enumerate(self.layers) if layer.kernels.shape[1] == size}
        kernels = torch.cat([layer.kernels for layer in chosen.values()])
        layers = torch.cat([torch.full((len(layer.kernels),), number) for number, layer in chosen.items()])
        channels = torch.cat([torch.arange(len(layer.kernels)) for layer in chosen.values()])
        return Pool(kernels, layers, channels, {})

    def _drawn(self, size: int, given: Splits, stated: set[int]) -> Splits:
        """Shares of the kernels for the splits that no model is given to."""
        # Copies of a kernel draw the same number, and so stay in one split.
        same = self.pools[size].kernels.flatten(1).unique(dim=0, return_inverse=True)[1]
        drawn = torch.rand(len(same), generator=generator(self.seed, "split", size))[same]
        splits = np.maximum(given, TRAIN)
        for split, is_drawn in ((VAL, drawn > 1 - self.val_share), (TEST, drawn < self.test_share)):
            if split not in stated:
                splits[(given <= TRAIN) & is_drawn.numpy()] = split
        return splits

    def _split(self) -> Splits | None:
        """Fills in the pools' splits. Returns those of all kernels that vary, unless the options alone say them."""
        stated = self._stated()
        of_layer = np.array([stated[layer.model] for layer in self.layers], np.int8)
        columns = []
        varying = {}
        for size, pool in self.pools.items():
            rows = varying[size] = np.flatnonzero(~is_constant(pool.kernels))
            given = of_layer[pool.layers.numpy()]
            content = hashed(*pool.kernels.flatten(1).T.numpy())
            columns.append((given[rows], self._drawn(size, given, set(stated.values()))[rows], content[rows]))
        given, drawn, content = map(np.concatenate, zip(*columns, strict=True))
        if self.is_named_set or self.stage == "predict":
            splits = kept_as_stated(self.holdout_rules, drawn, content)
        else:
            splits = self.holdout_rules.split(given, content, content, lambda _: drawn, by_column=True)
        ends = np.cumsum([len(rows) for rows in varying.values()])
        for (size, rows), part in zip(varying.items(), np.split(splits, ends[:-1]), strict=True):
            self.pools[size].splits = {name: torch.from_numpy(rows[part == at]) for at, name in enumerate(SPLITS)}
        is_plain = all(split == UNASSIGNED or model in self.test_models for model, split in stated.items())
        return None if is_plain and np.array_equal(splits, drawn) else splits

    def load(self, stage: Stage) -> None:
        super().load(stage)
        self.layers, self.facts = self.read_models()
        self.models = list(dict.fromkeys(layer.model for layer in self.layers))
        self.pools = {size: self._pool(size) for size in sorted({layer.kernels.shape[1] for layer in self.layers})}
        splits = self._split()
        self.facts.sizes = {f"kernels of {size} x {size}": len(pool.kernels) for size, pool in self.pools.items()}
        content = [tensor_digest(layer.kernels for layer in self.layers), [layer.name for layer in self.layers]]
        if splits is not None:
            content.append(tensor_digest([torch.from_numpy(splits)]))
        self.facts.fingerprint = value_digest(content)[:16]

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
        self.is_named_set = source is not None and not path

    def prefetch(self) -> list[Path]:
        if self.path:
            return []
        return [self.source.locate().folder] if self.source else list(map(pretrained.locate, self.names))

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
