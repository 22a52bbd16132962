"""Frozen models that look at text, and the vectors that they make of it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from paperrun.common.precision import full_precision
from paperrun.data.sourcing import pretrained
from paperrun.data.sourcing.cache import processed
from paperrun.parts.language import language_models
from paperrun.parts.language.language_models import context_length, padded

_FEATURE_TOKENS = 256
_TOKENS_PER_BATCH = 4096


def by_length(rows: list[list[int]]) -> Iterator[list[int]]:
    """Row numbers, grouped by length so that little is padding."""
    batch: list[int] = []
    for number in sorted(range(len(rows)), key=lambda number: len(rows[number])):
        if batch and (len(batch) + 1) * len(rows[number]) > _TOKENS_PER_BATCH:
            yield batch
            batch = []
        batch.append(number)
    if batch:
        yield batch


class Judge:
    """Located at once and loaded on first use. Runs in float32, so that scores compare across hardware."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.revision = pretrained.revision(name)
        self._loaded: Any = None

    def _load(self) -> Any:
        return language_models.load_encoder(self.name)

    def _on(self, device: torch.device) -> tuple[Any, Any]:
        if self._loaded is None:
            self._loaded = self._load(), language_models.load_tokenizer(self.name)
        return self._loaded[0].to(device), self._loaded[1]


class Featurizer(Judge):
    @torch.no_grad()
    def features(self, texts: list[str], device: torch.device, *, mean: bool = False) -> Tensor:
        """(texts, width): the last layer at the last token, or its mean over the tokens."""
        model, tokenizer = self._on(device)
        limit = min(_FEATURE_TOKENS, context_length(model))
        rows = [row or [0] for row in tokenizer(texts, truncation=True, max_length=limit)["input_ids"]]
        features: dict[int, Tensor] = {}
        with full_precision(device):
            for numbers in by_length(rows):
                ids, mask = padded([rows[number] for number in numbers], device)
                states = model(input_ids=ids, attention_mask=mask)[0]
                lengths = mask.sum(1)
                if mean:
                    pooled = (states * mask[..., None]).sum(1) / lengths[:, None]
                else:
                    pooled = states[torch.arange(len(ids), device=device), lengths - 1]
                features.update(zip(numbers, pooled, strict=True))
        return torch.stack([features[number] for number in range(len(rows))])

    def cached_features(self, texts: list[str], device: torch.device) -> Tensor:
        """`features` of texts that every run of a study meets, computed by the first to ask."""

        def make(folder: Path) -> None:
            np.save(folder / "features.npy", self.features(texts, device).cpu().numpy())

        # Devices round differently, and clusters of features are sensitive to that.
        folder = processed("features", [self.revision, _FEATURE_TOKENS, device.type, texts], make)
        return torch.from_numpy(np.load(folder / "features.npy")).to(device)
