"""A user's table of numeric and categorical features."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from paperrun.common.errors import InputError, suggest
from paperrun.data.examples.coding import Coding, shift_and_scale
from paperrun.data.examples.columns import feature_kinds
from paperrun.data.examples.datamodule import ExampleData, Examples
from paperrun.data.splitting.holdout import content_keys
from paperrun.data.tables import Column, InputFile
from paperrun.data.tables.columns import canonical
from paperrun.data.tables.frames import TablePath, may_be_reset_index, path_name
from paperrun.data.tables.labels import encode, label_order, plain_names, stray_class
from paperrun.data.tables.values import MISSING
from paperrun.data.tables.whole import Table
from paperrun.data.text.record_files import own_files, split_columns, split_keys, stated_splits
from paperrun.options import Count, checked

log = logging.getLogger(__name__)

# Below this many rows, a column whose values all differ may still be categories.
_FEW_ROWS = 20
# Until a stored model says which features it takes.
_PLACEHOLDER_SHAPE = [0]


@dataclass
class Features:
    numeric: list[str]
    # (N, len(numeric)), float64, NaN where a value is missing.
    numbers: Tensor
    # {column: (N,) strings}, "" where a value is missing.
    words: dict[str, np.ndarray]


class FeatureTable(ExampleData):
    """Kind `table`. Every column that has no other role is a feature."""

    is_named_set = False

    @checked
    def __init__(
        self,
        *,
        path: TablePath,
        val_path: TablePath,
        test_path: TablePath,
        label_column: str | None,
        id_column: str | None,
        client_column: str | None,
        categorical: list[str],
        ignore: list[str],
        max_categories: Count,
        **shared: Any,
    ) -> None:
        super().__init__(path=path_name(path), **shared)
        self.table = path
        self.held_out = {"val": val_path, "test": test_path}
        self.label_column = label_column
        self.id_column = id_column
        self.client_column = client_column
        self.categorical = categorical
        self.ignore = ignore
        self.max_categories = max_categories

    def _roles(self) -> dict[str, Column]:
        """The columns that are not features. `id` and `client` may be absent unless they were renamed."""
        roles = {}
        for role, name in (("label", self.label_column), ("id", self.id_column), ("client", self.client_column)):
            if name is not None and (role == "id" or not self.has_only_items):
                required = not self.has_only_items and (role == "label" or name != role)
                roles[role] = Column(name, "label", required, nullable=role == "id", option=f"data.{role}_column")
        return roles if self.has_only_items else roles | split_columns(self.split)

    def _feature_names(self, files: list[InputFile], others: list[Column]) -> tuple[list[str], list[str]]:
        """(numeric, categorical)"""
        ignored = [Column(name, required=not self.has_only_items, option="data.ignore") for name in self.ignore]
        kinds = feature_kinds(files, others + ignored)
        if not kinds:
            raise InputError(f"{self.path} has no column of features, only: {', '.join(c.name for c in others)}.")
        if self.has_only_items:
            return [], list(kinds)
        spelled = {canonical(name): name for name in kinds}
        for name in self.categorical:
            if canonical(name) not in spelled:
                raise InputError(f"data.categorical has {name!r}, which is no feature. {suggest(name, kinds)}")
            kinds[spelled[canonical(name)]] = False
        return [name for name in kinds if kinds[name]], [name for name in kinds if not kinds[name]]

    def read_examples(self, stored: Coding | None) -> Examples:
        paths = {"train": self.table if self.path else self.own_path, **({} if self.has_only_items else self.held_out)}
        files = own_files(paths, self.read, has_splits=not self.has_only_items, holdout=self.holdout_rules)
        roles = self._roles()
        others = list({column.name: column for column in roles.values()}.values())
        if stored is None:
            numeric, categorical = self._feature_names([file for file, _ in files], others)
        elif len(stored.shape) > 1:
            raise InputError("The model was trained on images, and cannot take a table.")
        else:
            numeric, categorical = stored.numeric, list(stored.categories)
        columns = [Column(name, "number", nullable=True) for name in numeric]
        table = Table(files, [*others, *columns, *(Column(name, "label", nullable=True) for name in categorical)])
        if stored is None and len(numeric) + len(categorical) > 1:
            numeric = [name for name in numeric if not _numbers_the_rows(table, name)]
        features = Features(numeric, _numbers(table, numeric), {name: _words(table[name]) for name in categorical})

        named = table[roles["id"].name] if "id" in roles else [None] * len(features.numbers)
        identities = [name or content for name, content in zip(named, _identities(features), strict=True)]
        extra = {} if self.has_only_items else split_columns(self.split)
        keys, given = [], list[int]()
        for rows, stated in table.chunks:
            keys.append(split_keys(rows, extra, identities[len(given) : len(given) + len(rows)], self.split.seed))
            given += stated_splits(rows, extra, stated)
        return Examples(
            features,
            [name or str(number) for number, name in enumerate(named, 1)],
            np.array(given, dtype=np.int8),
            np.concatenate(keys),
            content_keys(_contents(features, by_name=True)),
            self.own_path,
            labels=_labels(table, roles["label"].name) if "label" in roles else None,
            clients=_clients(table, roles["client"].name) if "client" in roles else None,
        )

    def fit_coding(self, inputs: Features, rows: Tensor) -> Coding:
        if self.has_only_items or (self.is_all_test and self.holdout_rules.seen_before):
            return Coding(shape=_PLACEHOLDER_SHAPE, shift=[], scale=[])
        numbers = inputs.numbers[rows]
        means = numbers.nanmean(0).nan_to_num()
        filled = torch.where(numbers.isnan(), means, numbers)
        deviations = (filled - means).square().mean(0).sqrt()
        shift, scale = shift_and_scale(self.normalise, means, deviations, filled.amin(0), filled.amax(0))
        with_gaps = [name for name, has in zip(inputs.numeric, numbers.isnan().any(0).tolist(), strict=True) if has]
        categories = {name: sorted(set(words[rows.numpy()]), key=label_order) for name, words in inputs.words.items()}
        for name, values in categories.items():
            if len(values) > self.max_categories or len(values) == len(rows) > _FEW_ROWS:
                raise InputError(
                    f"The column {name!r} is not numbers, and has {len(values):,} distinct values in {len(rows):,} "
                    f"training rows, such as {values[-1][:40]!r}. If it names the rows, set data.id_column. Otherwise "
                    "add it to data.ignore=[...], or raise data.max_categories."
                )
        log.info("Numeric features: %s. Categorical: %s.", _listed(inputs.numeric), _listed(categories))
        flags = len(with_gaps) + sum(map(len, categories.values()))
        return Coding(
            shape=[len(inputs.numeric) + flags],
            shift=shift.tolist() + [0.0] * flags,
            scale=scale.tolist() + [1.0] * flags,
            numeric=inputs.numeric,
            means=means.tolist(),
            with_gaps=with_gaps,
            categories=categories,
        )

    def coded(self, inputs: Features, rows: Tensor, coding: Coding) -> Tensor:
        if coding.shape == _PLACEHOLDER_SHAPE:
            return torch.empty(len(rows), 0)
        numbers = inputs.numbers[rows]
        is_missing = numbers.isnan()
        pieces = [
            torch.where(is_missing, numbers.new_tensor(coding.means), numbers),
            is_missing[:, [coding.numeric.index(name) for name in coding.with_gaps]],
        ]
        if is_missing.any():
            log.info("%s missing numbers are filled with their column's training mean", f"{int(is_missing.sum()):,}")
        for name, values in coding.categories.items():
            words = inputs.words[name][rows.numpy()]
            codes = pd.Index(values).get_indexer(words)
            if unknown := sorted(set(words[codes < 0])):
                log.warning(
                    "%s rows have a value of %r that training has not seen, and that sets no feature: %s",
                    *(f"{(codes < 0).sum():,}", name, _listed(map(repr, unknown))),
                )
            pieces.append(torch.tensor(codes)[:, None] == torch.arange(len(values)))
        # In float64 up to here, so that a large offset, as in a timestamp, does not swallow the differences.
        return coding.normalised(torch.cat(pieces, 1)).float()


def _numbers_the_rows(table: Table, name: str) -> bool:
    """As a feature, a saved index would give away the labels of a sorted table, and hide copies of a row."""
    if not all(name in rows.columns and may_be_reset_index(name, rows.columns[name]) for rows, _ in table.chunks):
        return False
    log.info("Left out the column %r, a saved index. To keep it as a feature, rename it.", name)
    return True


def _numbers(table: Table, names: list[str]) -> Tensor:
    numbers = np.empty((sum(len(rows) for rows, _ in table.chunks), len(names)))
    for position, name in enumerate(names):
        numbers[:, position] = np.concatenate([rows.columns[name].to_numpy(float) for rows, _ in table.chunks])
        table.refuse(np.abs(numbers[:, position]) > np.finfo(np.float32).max, name, "is too large.")
    return torch.from_numpy(numbers)


def _words(cells: list[str]) -> np.ndarray:
    # `none` and `nil` are often a category of their own, as for a treatment.
    gaps = MISSING - {"none", "nil"}
    return plain_names(["" if word in gaps else word for word in map(str.casefold, cells)])


def _contents(features: Features, *, by_name: bool = False) -> Iterator[str]:
    """Each row's features as one text. `by_name`, it does not depend on the order of the columns."""
    numbers, words = features.numbers.numpy().astype(np.float32), features.words
    if by_name:
        # Adding zero makes -0.0 into 0.0.
        numbers = numbers[:, np.argsort(list(map(canonical, features.numeric)), kind="stable")] + np.float32(0)
        words = {name: words[name] for name in sorted(words, key=canonical)}
    for row_numbers, *row_words in zip(numbers, *words.values(), strict=True):
        yield "\t".join([row_numbers.tobytes().hex(), *row_words])


def _identities(features: Features) -> list[str]:
    """One for each row, also where features are equal. The holdout decides whether such rows stay together."""
    seen: Counter[str] = Counter()
    identities = []
    for content in _contents(features):
        seen[content] += 1
        identities.append(f"{content}\t{seen[content]}")
    return identities


def _labels(table: Table, column: str) -> list[str]:
    if stray := stray_class(*encode(table[column])):
        raise table.bad_value(stray[0], column, f"{stray[1]} Correct it, or name another with data.label_column.")
    return table[column]


def _clients(table: Table, column: str) -> list[str] | None:
    # A file of held-out rows need not say whose they are.
    return [name or "" for name in table[column]] if column in table.names else None


def _listed(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(names[:12]) + (f" and {len(names) - 12:,} more" if len(names) > 12 else "") or "none"
