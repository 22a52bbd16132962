"""Prompt/response pairs or chats, for instruction tuning."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.data.base import Batch, ItemSet, Stage
from paperrun.data.tables import Column, Rows
from paperrun.data.tables.columns import canonical
from paperrun.data.text import chat
from paperrun.data.text.base import RecordData
from paperrun.data.text.conversations import EXTRA_COLUMNS, chat_turns, prompt_turns, without_nulls
from paperrun.data.text.record_files import Layout
from paperrun.data.text.tokens import IGNORED, Tokenization, mapped_arrays
from paperrun.options import Count, checked


def _is_same(cell: Any, text: str) -> bool:
    """Line ends are made uniform only in columns of text."""
    return isinstance(cell, str) and cell.splitlines() == text.splitlines()


class _Examples:
    """One split's token ids and labels, end to end, without the examples whose answer does not fit."""

    def __init__(self, ids: np.ndarray, labels: np.ndarray, sizes: np.ndarray) -> None:
        self.ids = ids
        self.labels = labels
        lengths, targets, cut = np.asarray(sizes, dtype=np.int64).reshape(-1, 3).T
        kept = targets > 0
        self.ends = np.cumsum(lengths)[kept]
        self.lengths = lengths[kept]
        self.targets = targets[kept]
        self.num_cut = int(cut[kept].sum())
        self.num_dropped = int((~kept).sum())

    def batch(self, indices: list[int]) -> Batch:
        ids = np.zeros((len(indices), self.lengths[indices].max()), dtype=np.int64)
        labels = np.full_like(ids, IGNORED)
        for row, index in enumerate(indices):
            length = self.lengths[index]
            span = slice(self.ends[index] - length, self.ends[index])
            ids[row, :length] = self.ids[span]
            labels[row, :length] = self.labels[span]
        return {"input_ids": torch.from_numpy(ids), "labels": torch.from_numpy(labels)}


class InstructionData(RecordData):
    """Kind `instructions`. Its `questions` end before the last answer.

    Examples are cut at `block_size` tokens. With None they stay whole, and must fit the model.
    """

    @checked
    def __init__(
        self,
        *,
        prompt_column: str,
        response_column: str,
        messages_column: str,
        answer_tokens: Count,
        block_size: Count | None,
        system_prompt: str | None = None,
        **shared: Any,
    ) -> None:
        # Without one, `tokenize` takes the model's.
        super().__init__(block_size=block_size or 2, **shared)
        self.may_cut = block_size is not None
        self.prompt_column = prompt_column
        self.response_column = response_column
        self.messages_column = messages_column
        self.answer_tokens = answer_tokens
        self.system_prompt = system_prompt

    def load(self, stage: Stage) -> None:
        if self.system_prompt and stage != "predict":
            raise InputError("data.system_prompt is for stage=predict. To train with one, add a column `system`.")
        super().load(stage)

    def _columns(self, *, has_answers: bool) -> list[Column]:
        """Under its default name, a column is also found by what the common formats call it."""
        usual = {"prompt": ("instruction",), "response": ("output", "completion"), "messages": ("conversations",)}
        names = {"prompt": self.prompt_column, "response": self.response_column, "messages": self.messages_column}
        if not has_answers:
            del names["response"]
        columns = [
            Column(
                name,
                "json" if role == "messages" else "text",
                required=False,
                nullable=role == "messages",
                option=f"data.{role}_column",
                aliases=usual[role] if name == role else (),
            )
            for role, name in names.items()
        ]
        taken = set(map(canonical, names.values()))
        return columns + [Column(name, "any", required=False) for name in EXTRA_COLUMNS if name not in taken]

    def layout(self) -> Layout:
        def prepare(rows: Rows) -> dict[str, list[str]]:
            chats = [self._turns(rows, row) for row in range(len(rows))]
            return {"prompt": [json.dumps(turns[:-1]) for turns in chats], "messages": list(map(json.dumps, chats))}

        return Layout(self._columns(has_answers=True), prepare)

    def item_layout(self) -> Layout:
        def prepare(rows: Rows) -> dict[str, list[str]]:
            chats = [self._turns(rows, row) for row in range(len(rows))]
            # A chat is an item even if its last turn is empty, as a tool's result may be.
            prompts = [turns[-1]["content"] if turns[-1]["role"] == "user" else json.dumps(turns) for turns in chats]
            return {"prompt": prompts, "messages": list(map(json.dumps, chats))}

        return Layout(self._columns(has_answers=False), prepare)

    def _turns(self, rows: Rows, row: int) -> list[chat.Message]:
        cells = {name: values[row] for name, values in rows.columns.items()}
        if rows.unit == "row":
            cells = without_nulls(cells)
        is_chat = cells.get(self.messages_column) is not None
        for name, role in ((self.prompt_column, "prompt"), (self.response_column, "response")):
            is_needed = role == "prompt" or not self.has_only_items
            is_given = name in cells if self.has_only_items else cells.get(name, "").strip()
            if is_needed and not (is_chat or is_given):
                raise rows.error(row, name, f"the {role} is missing. data.{role}_column names its column.")
        # The columns that have a role add nothing to themselves.
        extras = {
            name: cells.get(name) for name in EXTRA_COLUMNS if name not in (self.prompt_column, self.response_column)
        }
        try:
            if is_chat:
                return chat_turns(cells[self.messages_column], extras, is_asked=self.has_only_items)
            prompt = cells[self.prompt_column]
            is_alpaca = canonical(self.prompt_column) == "instruction" or _is_same(cells.get("instruction"), prompt)
            turns = prompt_turns(prompt, extras, is_alpaca=is_alpaca)
        except ValueError as error:
            raise rows.bad_value(row, self.messages_column if is_chat else self.prompt_column, str(error)) from error
        return turns if self.has_only_items else [*turns, {"role": "assistant", "content": cells[self.response_column]}]

    def _chats(self, split: str) -> Iterator[list[chat.Message]]:
        return (json.loads(text) for chunk in self.records.chunks(split) for text in chunk["messages"])

    def _encode(self, split: str) -> _Examples:
        def produce() -> Iterator[tuple[list[int], ...]]:
            for messages in self._chats(split):
                ids, labels = chat.encode(self.tokenization.tokenizer, messages)
                size = min(len(ids), self.block_size)
                targets = sum(label != IGNORED for label in labels[1:size])
                is_cut = len(ids) > size
                yield ids[:size], labels[:size], [size, targets, is_cut]

        key = [self.records.fingerprint, split, self.tokenization.key, self.block_size]
        examples = _Examples(*mapped_arrays(key, ("ids", "labels", "sizes"), produce))
        if not self.may_cut and (too_long := examples.num_cut + examples.num_dropped):
            raise InputError(
                f"{too_long:,} {split} examples are longer than the model's {self.block_size} tokens. Take a model "
                f"with a longer context, or cut their ends off with data.block_size={self.block_size}."
            )
        if not len(examples.ends):
            raise InputError(
                f"No {split} prompt leaves room for its answer in {self.block_size} tokens. Raise data.block_size."
            )
        if examples.num_cut or examples.num_dropped:
            self.holdout_rules.note(
                f"At data.block_size={self.block_size}, {examples.num_cut:,} {split} answers are cut short "
                f"and {examples.num_dropped:,} are left out."
            )
        return examples

    @cached_property
    def _examples(self) -> dict[str, _Examples]:
        if self.has_only_items:
            return {}
        return {split: self._encode(split) for split, size in self.records.sizes.items() if size}

    def tokenize(self, tokenization: Tokenization) -> None:
        if not self.may_cut:
            self.block_size = tokenization.context
        super().tokenize(tokenization)
        answers = {f"{split} answer tokens": int(examples.targets.sum()) for split, examples in self._examples.items()}
        self.facts.sizes = self.facts.sizes | answers

    def train_size(self) -> int:
        return len(self._examples["train"].ends)

    def fetch_train(self, indices: Tensor) -> Batch:
        return self._examples["train"].batch(indices.tolist())

    def train_batch(self, step: int, part: int, num_parts: int) -> Batch:
        """With `weight`, which makes the mean of the parts' losses the mean over the global batch's tokens."""
        indices = self.train_indices(step)
        targets = self._examples["train"].targets[indices.numpy()].reshape(num_parts, -1).sum(1)
        return self.fetch_train(indices.chunk(num_parts)[part]) | {"weight": float(targets[part] / targets.mean())}

    def scored_items(self, split: str) -> dict[str, ItemSet]:
        if split not in self._examples:
            return {}
        examples = self._examples[split]
        return {"blocks": ItemSet(len(examples.ends), self.eval_batch_size, examples.batch, self.scored_limit)}

    @cached_property
    def _questions(self) -> ItemSet:
        tokenizer = self.tokenization.tokenizer

        def questions() -> Iterator[dict[str, str]]:
            for messages in self._chats("test"):
                if self.system_prompt and messages[0]["role"] != "system":
                    tools = {key: messages[0].pop(key) for key in messages[0].keys() & {"tools"}}
                    messages.insert(0, {"role": "system", "content": self.system_prompt, **tools})
                chat.check_expressed(tokenizer, messages)
                reference = {} if self.has_only_items else {"reference": chat.answer_text(tokenizer, messages)}
                messages = messages if self.has_only_items else messages[:-1]
                rendered = chat.render(tokenizer, messages, ask=True)
                yield {"prompt": messages[-1]["content"], "rendered": rendered, **reference}

        return self.streamed_items(questions, self.prompt_batch_size)

    def task_items(self) -> dict[str, ItemSet]:
        return {"questions": self._questions}
