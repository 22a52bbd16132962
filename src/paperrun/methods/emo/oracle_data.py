"""A corpus sampled from a known language model, whose true distribution can then judge a student's samples."""

import json
import logging
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from paperrun.common.errors import InputError
from paperrun.common.seeding import generator
from paperrun.data.sourcing import pretrained
from paperrun.data.sourcing.cache import processed
from paperrun.data.splitting.holdout import Holdout
from paperrun.data.splitting.splits import SPLITS
from paperrun.data.text.corpus import TextData
from paperrun.data.text.record_files import Loaded
from paperrun.data.text.records import Chunk, cached_records
from paperrun.data.text.row_splits import named_splits
from paperrun.methods.emo.sampling import sample
from paperrun.options import Count, checked
from paperrun.parts.language import language_models
from paperrun.parts.language.sampling import Decoding

log = logging.getLogger(__name__)

# Sampled and cached at a time, so that a stop loses little and a larger corpus reuses a smaller one.
_SHARD_TEXTS = 64


class OracleData(TextData):
    """Pure samples of `text_tokens` tokens each, drawn from the start of a text with `split.seed`."""

    @checked
    def __init__(
        self,
        *,
        oracle_model: str,
        text_tokens: Count,
        train_texts: Count,
        val_texts: Count,
        test_texts: Count,
        **shared: Any,
    ) -> None:
        super().__init__(synthetic=True, **shared)
        self.oracle_model = oracle_model
        self.text_tokens = text_tokens
        self.counts = dict(zip(SPLITS, (train_texts, val_texts, test_texts), strict=True))

    @cached_property
    def _oracle(self) -> tuple[Any, Any]:
        log.info("Sampling from %s. The texts are cached for later runs.", self.oracle_model)
        model = language_models.load_causal_lm(self.oracle_model)
        if self.text_tokens >= language_models.context_length(model):
            raise InputError(f"data.text_tokens={self.text_tokens} does not fit the positions of {self.oracle_model}.")
        return model.to(self.plan.device), language_models.load_tokenizer(self.oracle_model)

    def _shard(self, key: list[Any], split: str, start: int, stop: int) -> list[str]:
        def make(folder: Path) -> None:
            model, tokenizer = self._oracle
            draws = [generator(self.split.seed, "oracle", split, text) for text in range(start, stop)]
            uniforms = torch.stack(
                [torch.rand(self.text_tokens, generator=draw, dtype=torch.float64) for draw in draws]
            )
            begin = tokenizer.bos_token_id if tokenizer.bos_token_id is not None else tokenizer.eos_token_id
            rows = sample(model, tokenizer, [[begin]] * len(draws), uniforms, Decoding(), may_end=False)
            (folder / "texts.json").write_text(
                json.dumps(tokenizer.batch_decode(rows, clean_up_tokenization_spaces=False))
            )
            log.info("Sampled %d of %d %s texts", stop, self.counts[split], split)

        return json.loads((processed("oracle", [key, split, start, stop], make) / "texts.json").read_text())

    def load_splits(self, holdout: Holdout) -> Loaded:
        key = [pretrained.revision(self.oracle_model), self.text_tokens, self.split.seed]

        def read(_note: Callable[[str], None]) -> Iterator[Chunk]:
            for given, (split, count) in enumerate(self.counts.items()):
                for start in range(0, count, _SHARD_TEXTS):
                    texts = self._shard(key, split, start, min(start + _SHARD_TEXTS, count))
                    yield Chunk.of({"text": texts}, np.arange(start, start + len(texts)), given)

        records = cached_records(
            ["oracle", key, self.counts], read, partial(named_splits, options=self.split, holdout=holdout)
        )
        self.__dict__.pop("_oracle", None)
        return Loaded(records, f"samples from {self.oracle_model}")
