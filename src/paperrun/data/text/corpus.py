"""Running text: rows joined with nothing between them, and cut into blocks of tokens."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain, groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.data.base import Batch, ItemSet
from paperrun.data.splitting.holdout import Holdout
from paperrun.data.splitting.splits import SPLITS, TooFewToSplit
from paperrun.data.tables import Column, Rows
from paperrun.data.text.base import RecordData
from paperrun.data.text.record_files import Layout, Loaded, load_own
from paperrun.data.text.tokens import mapped_arrays
from paperrun.options import Count, checked

log = logging.getLogger(__name__)

PASSAGE_WORDS = 120
# The paper asks for rows that are a little longer than prefix and continuation together.
_SPARE_WORDS = 10
_SHORTEST_PROMPT_ROW = 100
# With fewer long rows than this, prompts are made from consecutive rows.
_ENOUGH_PROMPTS = 20
_SENTENCE_END = re.compile(r"[.!?](?=\s)|[^\s.!?]\s*$")
# A passage's words and the rest of their sentence, if it ends soon. Without spaces, as many characters.
_PASSAGE = re.compile(
    rf"\s*(?:\S{{1,80}}\s+){{{PASSAGE_WORDS - 1}}}(?:(?:\S+\s+){{0,{PASSAGE_WORDS}}}?\S*[.!?](?=\s)|\S+)"
    rf"|.{{{8 * PASSAGE_WORDS}}}(?:.{{0,{8 * PASSAGE_WORDS}}}?[.!?\u3002])?|.+"
)
_TOKENIZED_CHARACTERS = 2**17


def passages(lines: Iterable[str]) -> Iterator[str]:
    """Consecutive lines, joined until they have PASSAGE_WORDS words. The last passage may be shorter."""
    gathered, count = [], 0
    for line in lines:
        gathered.append(line)
        count += len(line.split())
        # Text without spaces between words, such as Chinese, is measured in characters.
        if count >= PASSAGE_WORDS or (count < len(gathered) * 4 and sum(map(len, gathered)) >= 8 * PASSAGE_WORDS):
            yield "\n".join(gathered)
            gathered, count = [], 0
    if gathered:
        yield "\n".join(gathered)


def _gather_lines(stream: Iterator[Rows], cuts_lines: bool) -> Iterator[Rows]:
    """Splitting a wrapped book line by line would leave no sentence whole, and test on its own neighbours."""
    for (file, is_plain), chunks in groupby(stream, lambda rows: (rows.file, rows.is_plain_text)):
        if not is_plain:
            yield from chunks
            continue
        first = next(chunks)
        (name,) = first.columns
        lines = (line for rows in chain([first], chunks) for line in rows.columns[name])
        joined = passages(
            (piece.strip() for line in lines for piece in _PASSAGE.findall(line)) if cuts_lines else lines
        )
        for batch in _in_batches(joined):
            yield Rows(file, {name: batch}, range(len(batch)), "passage", is_plain_text=True)


def _in_batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text)
        if size >= _TOKENIZED_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class BlockData(RecordData):
    """Training and scoring on blocks of tokens. A subclass says what text a split holds."""

    def texts(self, split: str) -> Iterator[str]:
        """Each ends in a newline."""
        raise NotImplementedError

    def text_settings(self) -> Any:
        """What `texts` depends on besides the records."""

    @cached_property
    def _tokens(self) -> dict[str, np.ndarray]:
        def encode(split: str) -> np.ndarray:
            def produce() -> Iterator[tuple[list[int]]]:
                for batch in _in_batches(self.texts(split)):
                    encoded = self.tokenization.tokenizer(batch, add_special_tokens=False, return_attention_mask=False)
                    yield (list(chain.from_iterable(encoded["input_ids"])),)

            key = [self.records.fingerprint, split, self.tokenization.key, self.text_settings()]
            return mapped_arrays(key, ("ids",), produce)[0]

        if self.has_only_items:
            return {}
        splits = {"fit": ("train", "val", "test"), "test": ("val", "test"), "predict": ("val",)}[self.stage]
        tokens = {split: encode(split) for split in splits if self.records.sizes[split]}
        for split, ids in tokens.items():
            needed = self.block_size if split == "train" else 2
            if len(ids) < needed:
                raise InputError(
                    f"The data is too small: its {split} split has {len(ids)} tokens, and {needed} are needed. "
                    "Add text, or lower data.block_size."
                )
        return tokens

    def tokenize(self, tokenization: Any) -> None:
        super().tokenize(tokenization)
        self.facts.sizes = self.facts.sizes | {f"{split} tokens": len(ids) for split, ids in self._tokens.items()}

    def _blocks(self, split: str, indices: list[int]) -> Batch:
        ids = self._tokens[split]
        size = self.block_size
        blocks = torch.from_numpy(np.stack([ids[i * size : (i + 1) * size] for i in indices]).astype(np.int64))
        return {"input_ids": blocks, "labels": blocks}

    def train_size(self) -> int:
        return len(self._tokens["train"]) // self.block_size

    def fetch_train(self, indices: Tensor) -> Batch:
        return self._blocks("train", indices.tolist())

    def scored_items(self, split: str) -> dict[str, ItemSet]:
        if split not in self._tokens:
            return {}
        count = max(1, len(self._tokens[split]) // self.block_size)
        return {"blocks": ItemSet(count, self.eval_batch_size, partial(self._blocks, split), self.scored_limit)}


class TextData(BlockData):
    """Kind `text`. Its `prompts` are the first words of test rows, with the words after them as `reference`."""

    @checked
    def __init__(
        self,
        *,
        text_column: str,
        prefix_words: Count,
        continuation_words: Count,
        max_sentences: Count | None,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.text_column = text_column
        self.max_sentences = max_sentences
        self.prefix_words = prefix_words
        self.continuation_words = continuation_words

    def layout(self, cuts_lines: bool = False) -> Layout:
        def prepare(rows: Rows) -> dict[str, list[str]]:
            return {"text": [text.removesuffix("\n") for text in rows.columns[self.text_column]]}

        gather = partial(_gather_lines, cuts_lines=cuts_lines)
        return Layout([Column(self.text_column, option="data.text_column")], prepare, cuts_lines, gather)

    def load_splits(self, holdout: Holdout) -> Loaded:
        """A line is a document, and is kept whole, unless the text has too few of them to be split."""
        if self.source:
            return super().load_splits(holdout)
        with suppress(TooFewToSplit):
            loaded = super().load_splits(holdout)
            if sum(loaded.records.sizes.values()) >= len(SPLITS):
                return loaded
        return load_own(self.paths, self.layout(cuts_lines=True), self.read, self.split, holdout)

    def item_layout(self) -> Layout:
        layout = self.layout()
        return Layout(layout.columns, layout.prepare)

    def _rows(self, split: str) -> Iterator[str]:
        return (text for chunk in self.records.chunks(split) for text in chunk["text"])

    def texts(self, split: str) -> Iterator[str]:
        left = self.max_sentences if split == "train" else None
        for row in self._rows(split):
            if left is not None:
                ends = [found.end() for found in _SENTENCE_END.finditer(row + "\n")]
                if len(ends) >= left:
                    yield row[: ends[left - 1]].removesuffix("\n") + "\n"
                    return
                left -= len(ends)
            yield row + "\n"

    def text_settings(self) -> Any:
        return self.max_sentences

    def _prompts(self, rows: Iterable[str]) -> Iterator[dict[str, str]]:
        end = self.prefix_words + self.continuation_words
        for row in rows:
            words = f"{row}\n".split(" ")
            if len(words) >= end + _SPARE_WORDS and len(row) >= _SHORTEST_PROMPT_ROW:
                yield {
                    "prompt": " ".join(words[: self.prefix_words]),
                    "reference": " " + " ".join(words[self.prefix_words : end]),
                }

    def _joined_test_rows(self) -> Iterator[str]:
        joined = ""
        for row in self._rows("test"):
            joined += f"{row} "
            if any(self._prompts([joined])):
                yield joined
                joined = ""

    @cached_property
    def _prompt_set(self) -> ItemSet:
        size = self.prompt_batch_size
        if self.has_only_items:
            return self.streamed_items(lambda: ({"prompt": row} for row in self._rows("test")), size)
        prompts = self.streamed_items(lambda: self._prompts(self._rows("test")), size)
        if prompts.size < _ENOUGH_PROMPTS:
            longer = self.streamed_items(lambda: self._prompts(self._joined_test_rows()), size)
            if longer.size > prompts.size:
                log.info("Few test rows are long enough for a prompt, so consecutive rows are joined.")
                return longer
        return prompts

    def task_items(self) -> dict[str, ItemSet]:
        return {"prompts": self._prompt_set} if self._prompt_set.size else {}
