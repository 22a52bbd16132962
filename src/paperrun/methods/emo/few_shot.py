"""Few-shot classification: show labelled examples, and pick the label whose whole prompt has the lowest loss."""

from itertools import islice, takewhile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import Cache

from paperrun.common.errors import InputError
from paperrun.common.files import value_digest
from paperrun.common.precision import full_precision
from paperrun.data.base import Batch
from paperrun.data.sourcing.cache import processed
from paperrun.data.text.labelled import LabelledTextData
from paperrun.parts.language.features import Featurizer
from paperrun.parts.language.language_models import cache_argument, context_length, float32_logits, padded


@torch.no_grad()
def mean_losses(model: Any, prompts: list[list[int]], temperature: float = 1.0) -> Tensor:
    """The few-shot criterion, (prompts,): each prompt's mean of -ln p(token | the tokens before it).

    What the prompts share goes through the model once.
    """
    columns = zip(*(prompt[:-1] for prompt in prompts), strict=False)
    shared = len(list(takewhile(lambda tokens: len(set(tokens)) == 1, columns)))
    # The last shared token is read again with each ending, whose first token it predicts.
    cached = max(shared - 1, 0)
    total = torch.zeros((), device=model.device)
    cache = None
    if cached:
        start = torch.tensor([prompts[0][:shared]], device=model.device)
        output = model(input_ids=start[:, :-1], use_cache=True)
        total = functional.cross_entropy(output.logits[0].float() / temperature, start[0, 1:], reduction="sum")
        cache = next(value for value in output.values() if isinstance(value, Cache))
        cache.reorder_cache(torch.zeros(len(prompts), dtype=torch.long, device=model.device))
    ends, mask = padded([prompt[cached:] for prompt in prompts], model.device)
    logits = model(input_ids=ends[:, :-1], use_cache=cache is not None, **{cache_argument(model): cache}).logits
    losses = functional.cross_entropy(
        logits.float().flatten(0, 1) / temperature, ends[:, 1:].flatten(), reduction="none"
    )
    return (total + (losses.view(len(prompts), -1) * mask[:, 1:]).sum(1)) / (cached + mask[:, 1:].sum(1))


class FewShotTest:
    def __init__(self, data: LabelledTextData, retriever_name: str) -> None:
        self.data = data
        self.retriever = Featurizer(retriever_name) if data.selection == "nearest" and data.shots else None
        self._pool_embeddings: Tensor | None = None

    def _embed(self, texts: list[str], device: torch.device) -> Tensor:
        assert self.retriever is not None
        return functional.normalize(self.retriever.features(texts, device, mean=True), dim=1)

    def examples(self, batch: Batch, device: torch.device) -> list[list[int]]:
        """For each text, its examples' places in the pool: the nearest first, or the first of its group."""
        pool = self.data.pool
        if self.retriever is None:
            ranked = [
                [i for i, pooled in enumerate(pool["group"]) if group in ("", pooled)] for group in batch["group"]
            ]
        else:
            ranked = self._by_similarity(batch["text"], device)
        return [
            list(islice((i for i in places if self.data.may_show(text, i)), self.data.shots))
            for text, places in zip(batch["text"], ranked, strict=True)
        ]

    def _by_similarity(self, texts: list[str], device: torch.device) -> list[list[int]]:
        assert self.retriever is not None
        pool = self.data.pool
        if self._pool_embeddings is None:

            def make(folder: Path) -> None:
                np.save(folder / "pool.npy", self._embed(pool["text"], device).cpu().numpy())

            folder = processed("embeddings", [value_digest(pool["text"]), self.retriever.revision, device.type], make)
            self._pool_embeddings = torch.from_numpy(np.load(folder / "pool.npy")).to(device)
        with full_precision(device):
            similarity = self._embed(texts, device) @ self._pool_embeddings.T
        return similarity.argsort(dim=1, descending=True, stable=True).tolist()

    def prompts(self, text: str, examples: list[int], tokenizer: Any, context: int) -> list[list[int]]:
        """One per label. The farthest examples are left out until all fit."""
        pool = self.data.pool
        lines = [self.data.fill(pool["text"][i], pool["label"][i]) + "\n" for i in examples]
        for kept in range(len(lines), -1, -1):
            shown = "".join(lines[:kept])
            prompts = tokenizer([shown + self.data.fill(text, label) for label in self.data.words])["input_ids"]
            if max(map(len, prompts)) <= context:
                return prompts
        raise InputError(f"The text {text[:60]!r} does not fit the model's {context} tokens. Shorten it.")

    def predictions(
        self, batch: Batch, examples: list[list[int]], model: Any, tokenizer: Any, temperature: float
    ) -> list[str]:
        """The label of each text, which is shown its `examples`."""
        labels, chosen = list(self.data.words), []
        for text, shown in zip(batch["text"], examples, strict=True):
            with float32_logits(model):
                losses = mean_losses(model, self.prompts(text, shown, tokenizer, context_length(model)), temperature)
            chosen.append(labels[int(losses.argmin())])
        return chosen
