"""Texts with class labels: put into words for few-shot tests of a language model, or as they are for a classifier."""

import re
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any, Literal

from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.common.files import value_digest
from paperrun.data.base import Batch, Evaluation, ItemSet, Stage
from paperrun.data.splitting.holdout import Holdout
from paperrun.data.tables import Column, Rows
from paperrun.data.text.corpus import BlockData
from paperrun.data.text.record_files import Layout
from paperrun.data.text.records import Columns, Records
from paperrun.data.text.tokens import Tokenization
from paperrun.options import Count, Natural, checked

_MOST_LABELS = 200


class LabelledTextData(BlockData):
    """Kind `labelled_text`. Training sees the filled templates as running text; `examples` are to classify.

    In `predict`, `path` holds the texts, and examples to show come from the named set or `examples_path`. When
    all of a new file is tested, they come from `examples_path`, or else from the file's other texts.

    A method that trains a classifier calls `classify` in place of `tokenize`. Every batch then holds lists of
    strings: `text`, `label` if known, `client` if there is such a column, and for pairs `first` and `second`.
    A pair's `text` is the two, each on its own line.
    """

    @checked
    def __init__(
        self,
        *,
        text_column: str,
        label_column: str,
        template: str,
        labels: dict[Any, Any] | None,
        shots: Natural,
        selection: Literal["nearest", "fixed"],
        pool_limit: Count | None,
        examples_path: str | None = None,
        pair_column: str | None = None,
        client_column: str | None = None,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        if "{text}" not in template or "{label}" not in template:
            raise InputError("data.template needs both {text} and {label}, as in: {text} It is {label}.")
        self.text_column = text_column
        self.label_column = label_column
        self.template = template
        self.given_words = labels and {str(label): str(word) for label, word in labels.items()}
        self.shots = shots
        self.selection = selection
        self.pool_limit = pool_limit
        self.examples_path = examples_path
        self.pair_column = pair_column
        self.client_column = client_column
        # {split: its columns}, once `classify` has been called.
        self._rows: dict[str, Columns] = {}
        # {label: how the template spells it}
        self.words: dict[str, str] = {}
        # The labelled examples that a prompt may show.
        self.pool: Columns = {}

    def _text_columns(self) -> list[Column]:
        pair = [Column(self.pair_column, option="data.pair_column")] if self.pair_column else []
        return [Column(self.text_column, option="data.text_column"), *pair]

    def _paired(self, rows: Rows) -> Columns:
        if not self.pair_column:
            return {}
        first, second = ([text.strip() for text in rows.columns[name]] for name in (self.text_column, self.pair_column))
        return {"text": [f"{a}\n{b}" for a, b in zip(first, second, strict=True)], "first": first, "second": second}

    def layout(self) -> Layout:
        columns = [*self._text_columns(), Column(self.label_column, "label", option="data.label_column")]
        if self.client_column:
            # Held-out rows belong to no client, and their files need not have the column.
            columns.append(Column(self.client_column, "label", required=False, nullable=True))

        def prepare(rows: Rows) -> Columns:
            prepared = self.checked_rows(rows, rows.columns[self.text_column], rows.columns[self.label_column])
            if self.client_column:
                prepared["client"] = rows.columns.get(self.client_column, [""] * len(rows))
            return prepared | self._paired(rows)

        return Layout(columns, prepare, self.given_words)

    def item_layout(self) -> Layout:
        def prepare(rows: Rows) -> Columns:
            texts = [text.strip() for text in rows.columns[self.text_column]]
            return {"text": texts, "group": [""] * len(rows)} | self._paired(rows)

        return Layout(self._text_columns(), prepare, "unlabelled")

    def checked_rows(self, rows: Rows, texts: list[str], labels: list[str], groups: list[str] | None = None) -> Columns:
        for row, label in enumerate(labels):
            if self.given_words and label not in self.given_words:
                known = ", ".join(self.given_words)
                raise rows.error(row, self.label_column, f"{label[:60]!r} is not in data.labels, which has {known}.")
        return {"text": [text.strip() for text in texts], "label": labels, "group": groups or [""] * len(rows)}

    def load(self, stage: Stage) -> None:
        super().load(stage)
        if not self.has_only_items:
            self._take_examples(self.records)

    def fitted_state(self) -> dict[str, Any]:
        return {"label_words": self.words}

    def restore_fitted(self, checkpoint: dict[str, Any]) -> None:
        """A new file may lack some of the labels, among which the model must still choose."""
        stored = checkpoint.get("label_words", {})
        if self.is_all_test and not self.given_words and self.words.keys() <= stored.keys():
            self.words = dict(stored)
        if self.has_only_items and self.source is None and not self.examples_path:
            self.pool = checkpoint.get("examples", {})
            self.words = self.given_words or self.words

    def tokenize(self, tokenization: Tokenization) -> None:
        if self.has_only_items and self.source is None and not self.examples_path:
            if not self.pool:
                raise InputError("To predict, add data.examples_path=FILE: the labelled texts to take examples from.")
        elif self.has_only_items or (self.is_all_test and self.examples_path):
            self._take_other_examples()
        elif self.is_all_test and self.shots and (self.split.group_column or self.split.time_column):
            raise InputError(
                "Examples from the tested file itself would ignore its groups or times. "
                "Add data.examples_path=FILE: the labelled texts to take examples from."
            )
        if len(self.words) < 2:
            raise InputError(
                "The file has one label. Name those to choose among with data.labels or data.examples_path."
            )
        super().tokenize(tokenization)

    def _take_other_examples(self) -> None:
        tested = set() if self.has_only_items else set(self.records.read("test")["label"])
        self.paths["train"] = self.examples_path if self.source is None else None
        labelled = self.load_splits(Holdout(self.holdout_rules.repeats)).records
        self.facts.fingerprint = value_digest([self.records.fingerprint, labelled.fingerprint])[:16]
        self._take_examples(labelled)
        if unknown := sorted(tested - self.words.keys()):
            raise InputError(f"{self.path} has the label {unknown[0]!r}, which no row of data.examples_path has.")

    def may_show(self, text: str, example: int) -> bool:
        """Unless they were split from the tested texts, the examples may hold the text itself, with its label."""
        return self.has_only_items or not self.is_all_test or self.pool["text"][example] != text

    def classify(self) -> None:
        self._rows = {split: self.records.read(split) for split, size in self.records.sizes.items() if size}

    def rows(self, split: str, indices: list[int]) -> Batch:
        """After `classify`."""
        return {name: [values[index] for index in indices] for name, values in self._rows[split].items()}

    def train_size(self) -> int:
        return self.records.sizes["train"] if self._rows else super().train_size()

    def fetch_train(self, indices: Tensor) -> Batch:
        return self.rows("train", indices.tolist()) if self._rows else super().fetch_train(indices)

    def item_sets(self, evaluation: Evaluation) -> dict[str, ItemSet]:
        if not self._rows:
            return super().item_sets(evaluation)
        split = "val" if evaluation == "val" else "test"
        items = ItemSet(self.records.sizes[split], self.eval_batch_size, partial(self.rows, split), self.item_limit)
        return {"examples": items} if items.size else {}

    def _take_examples(self, labelled: Records) -> None:
        train = labelled.read("train" if labelled.sizes["train"] else "test")
        size = len(train["text"])
        kept = min(size, self.pool_limit or size)
        self.pool = {name: [values[i * size // kept] for i in range(kept)] for name, values in train.items()}
        found = {label for split in labelled.sizes for chunk in labelled.chunks(split) for label in chunk["label"]}
        self.words = self.given_words or {label: label for label in sorted(found)}
        if len(self.words) > _MOST_LABELS or (len(self.words) < 2 and labelled.sizes["train"]):
            raise InputError(
                f"Column {self.label_column!r} has {len(self.words)} distinct labels, and 2 to {_MOST_LABELS} "
                "are needed. Is data.label_column right?"
            )
        if len({word.casefold() for word in self.words.values()}) < len(self.words):
            raise InputError(
                f"Some labels differ only in case, or not at all: {', '.join(self.words.values())}. Spell each one way."
            )

    def fill(self, text: str, label: str) -> str:
        # In one pass, so that a text which contains "{label}" stays as it is.
        return re.sub(r"\{(text|label)\}", lambda slot: text if slot[1] == "text" else self.words[label], self.template)

    def texts(self, split: str) -> Iterator[str]:
        for chunk in self.records.chunks(split):
            for text, label in zip(chunk["text"], chunk["label"], strict=True):
                yield self.fill(text, label) + "\n"

    def text_settings(self) -> Any:
        return [self.template, self.words]

    @cached_property
    def _examples(self) -> ItemSet:
        def examples() -> Iterator[dict[str, str]]:
            for chunk in self.records.chunks("test"):
                yield from (dict(zip(chunk, row, strict=True)) for row in zip(*chunk.values(), strict=True))

        return self.streamed_items(examples, self.eval_batch_size)

    def task_items(self) -> dict[str, ItemSet]:
        return {"examples": self._examples}


class TrecData(LabelledTextData):
    """Each line is `COARSE:fine question`."""

    def layout(self) -> Layout:
        def prepare(rows: Rows) -> Columns:
            lines = rows.columns["line"]
            return self.checked_rows(
                rows, [line.partition(" ")[2] for line in lines], [line.partition(":")[0] for line in lines]
            )

        return Layout([Column("line")], prepare, self.given_words)


class MultipleChoiceData(LabelledTextData):
    """MMLU's layout: a question, a list of `choices`, the answer's index, and a `subject` to take examples from."""

    def layout(self) -> Layout:
        def prepare(rows: Rows) -> Columns:
            texts = [
                "\n".join([question.strip(), *(f"{chr(ord('A') + i)}. {choice}" for i, choice in enumerate(choices))])
                for question, choices in zip(rows.columns[self.text_column], rows.columns["choices"], strict=True)
            ]
            return self.checked_rows(rows, texts, rows.columns[self.label_column], rows.columns["subject"])

        columns = [*super().layout().columns, Column("choices", "json"), Column("subject", "label")]
        return Layout(columns, prepare, self.given_words)
