"""A real experiment: the rows collected so far, their past policies, and the subjects to come."""

import hashlib
import logging
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import torch
from pydantic import BeforeValidator, Field

from paperrun.common.errors import InputError
from paperrun.common.files import value_digest
from paperrun.data.base import DataFacts, Stage
from paperrun.data.sourcing.sources import Source
from paperrun.data.tables import Column, ReadOptions
from paperrun.methods.dia import diagnostics, history
from paperrun.methods.dia.data import InstrumentData
from paperrun.methods.dia.encoding import Feature, covariate_features, encode, standardized
from paperrun.methods.dia.history import Level
from paperrun.methods.dia.policies import Policy, chance_of
from paperrun.methods.dia.roles import MISSING_LEVELS, Roles
from paperrun.methods.dia.rows import Collected, Rows
from paperrun.options import Count, checked

log = logging.getLogger(__name__)

# The command line turns 7 and true into other types, and a lone name need not be put in brackets.
Name = Annotated[str, BeforeValidator(lambda name: str(name).lower() if isinstance(name, bool) else str(name))]
Names = Annotated[list[Name], BeforeValidator(lambda names: names if isinstance(names, list | tuple) else [names])]
_WEAK_F = 10
_FEW_ROWS = 10
_MOST_POINTS = 200


def name_of(level: Level) -> str:
    return " / ".join(level)


def _in_order(level: Level) -> tuple[list[list[tuple[int, str]]], Level]:
    """So that level 2 comes before level 10."""
    parts = [[(len(part) if part.isdigit() else 0, part) for part in re.split(r"(\d+)", label)] for label in level]
    return parts, level


class RowsFile(InstrumentData):
    """One trial, with one batch to design. The outcome, the covariates and a real treatment are standardised."""

    trials = rounds = 1

    @checked
    def __init__(
        self,
        *,
        path: str | None,
        read: ReadOptions,
        instrument_columns: Annotated[Names, Field(min_length=1)],
        treatment_column: Name,
        outcome_column: Name,
        covariate_columns: Names,
        category_columns: Names,
        id_column: Name,
        treated: Name | None,
        levels: list[Names],
        remaining: Count | None,
        policies_path: str | None,
        subjects_path: str | None,
        source: Source | None = None,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.path = path
        self.source = source
        self.read = read
        self.roles = Roles(
            instrument_columns, treatment_column, outcome_column, covariate_columns, category_columns, treated, read
        )
        self.id_column = id_column
        self.declared = set(map(tuple, levels))
        self.remaining = remaining
        self.policies_path = policies_path
        self.subjects_path = subjects_path
        self.subject_ids: list[str] = []
        if path is None and source is None:
            raise InputError("data.path needs a value. Add data.path=...")
        if any(len(level) != len(instrument_columns) for level in self.declared):
            raise InputError(f"Each of data.levels needs one label for each of {instrument_columns}.")

    def _warn(self, message: str) -> None:
        self.warnings.append(message)
        log.warning("%s", message)

    def _read_levels(self, table: pd.DataFrame) -> np.ndarray:
        """Each row's level. The levels are the rows', the declared ones and those of the past policies."""
        row_levels = list(table[self.roles.instruments].itertuples(index=False, name=None))
        for level in dict.fromkeys(row_levels):
            if level not in self.declared and any(label.lower() in MISSING_LEVELS for label in level):
                file, line = table.index[row_levels.index(level)]
                raise InputError(
                    f"{file}, line {line}: the instrument {name_of(level)!r} looks like a missing value. "
                    "Fill it in or, if it is a level, list it in data.levels."
                )
        tried = set(row_levels)
        if len(tried) < 2:
            raise InputError(
                f"Every row has the instrument {name_of(row_levels[0])!r}. An effect needs at least two levels."
            )
        if len(tried) > max(len(row_levels) // 2, 2):
            raise InputError(
                f"The instrument has {len(tried):,} levels in {len(row_levels):,} rows. "
                "It must be a choice among a few: check data.instrument_columns, or group the values."
            )
        self.logged = []
        if self.policies_path is not None:
            known = {label for level in tried | self.declared for label in level}
            self.logged = history.read_history(Path(self.policies_path), self.roles.instruments, known, self.read)
        self.labels = sorted(tried.union(self.declared, *(policy.levels for policy in self.logged)), key=_in_order)
        self.levels = len(self.labels)
        codes = {level: code for code, level in enumerate(self.labels)}
        z = np.array([codes[level] for level in row_levels])
        counts = np.bincount(z, minlength=self.levels)
        self.untried = tuple(np.flatnonzero(counts == 0).tolist())
        if self.untried:
            names = ", ".join(name_of(self.labels[level]) for level in self.untried)
            self._warn(f"Never tried: {names}. The rows say nothing of these levels, so each keeps its uniform share.")
        if rare := [name_of(level) for level, count in zip(self.labels, counts, strict=True) if 0 < count < _FEW_ROWS]:
            self._warn(f"Tried fewer than {_FEW_ROWS} times: {', '.join(rare)}. Their probabilities are unreliable.")
        return z

    def _check_logged(self, size: int) -> None:
        for policy in self.logged:
            if policy.first_row > size + 1:
                raise InputError(
                    f"A past policy starts at row {policy.first_row:,}, and there are {size:,} rows. "
                    "data.path must hold all the rows so far, with the new ones at the end."
                )
            for feature in policy.network.features if policy.network else []:
                if feature.category is None:
                    key, columns = "covariate", self.roles.numbers
                else:
                    key, columns = "category", self.roles.categories
                if feature.column not in columns:
                    raise InputError(f"A past policy depends on {feature.column!r}. Keep it in data.{key}_columns.")
        if self.logged and self.logged[-1].first_row > size:
            self.logged.pop()
            self._warn("No row has been collected under the last past policy, so the new one takes its place.")

    def _behavior(self, table: pd.DataFrame, rows: Rows) -> torch.Tensor:
        """The behaviour policy b(z_i | x_i), (1, n): the past policies, averaged by batch size.

        Also notes each past batch's mean policy.
        """
        self._check_logged(rows.size)
        starts = [policy.first_row - 1 for policy in self.logged]
        tables = [policy.at(table, self.labels) for policy in self.logged]
        if unlogged := min(starts, default=rows.size):
            log.info("No policy is logged for the first %d rows, so theirs is estimated from them", unlogged)
            early = rows.first(unlogged)
            starts = [0, *starts]
            tables = [history.estimate_policy(early.x, early.z, self.levels)(rows.x), *tables]
        behavior = torch.zeros_like(rows.y)
        self.past = {}
        for probabilities, (start, end) in zip(tables, pairwise([*starts, rows.size]), strict=True):
            chance = chance_of(probabilities, rows.z)
            if impossible := (chance[0, start:end] == 0).nonzero().flatten().tolist():
                row = start + impossible[0]
                file, line = table.index[row]
                level = name_of(self.labels[int(rows.z[0, row])])
                raise InputError(f"{file}, line {line}: the past policy gives the instrument {level!r} no chance.")
            behavior += (end - start) / rows.size * chance
            shares = probabilities[0].expand(rows.size, -1)[start:end].mean(0).numpy()
            self.past[f"{start + 1}-{end}"] = shares
            if start >= unlogged and diagnostics.is_surprising(rows.z[0, start:end].numpy(), shares):
                self._warn(
                    f"Rows {start + 1} to {end} do not look drawn from their logged policy. Keep the rows in the "
                    "order of collection or, if the policy was not followed, leave out data.policies_path."
                )
        return behavior

    def _read_subjects(self, path: str, table: pd.DataFrame) -> None:
        name = Column(self.id_column, "label", required=self.id_column != "id", option="data.id_column")
        subjects = self.roles.table(path, {}, [name])
        # For each subject: whether it is in a category that no row has.
        self.is_unlike_rows = np.zeros(len(subjects), bool)
        for column in self.roles.categories:
            if unknown := sorted(set(subjects[column]) - set(table[column])):
                self.is_unlike_rows |= subjects[column].isin(unknown).to_numpy()
                self._warn(f"No row so far has the {column} {unknown[0]!r}, so nothing is known of such subjects.")
        self.subject_x = encode(subjects, self.features)
        numbers = [str(number + 1) for number in range(len(subjects))]
        self.subject_ids = subjects[self.id_column].tolist() if self.id_column in subjects else numbers
        if self.remaining is not None and self.remaining < len(subjects):
            raise InputError(f"data.remaining={self.remaining} is fewer than the {len(subjects):,} subjects to come.")

    def load(self, stage: Stage) -> None:
        super().load(stage)
        path = self.path or ""
        if self.source is not None:
            path = str(self.source.locate(Path(path) if path else None).files["rows"][0])
        self.warnings: list[str] = []
        table = self.roles.rows(path)
        z = self._read_levels(table)
        self.outcome = standardized(table, self.roles.outcome)
        self.treatment = standardized(table, self.roles.treatment)
        self.is_binary = set(table[self.roles.treatment].to_numpy(dtype=float)) == {0, 1}
        if self.is_binary:
            self.treatment = Feature(column=self.roles.treatment)
        self.features = covariate_features(table, self.roles.numbers, self.roles.categories)
        self.covariates = len(self.features)
        x = encode(table, self.features)
        a = self.treatment.values(table)
        y = self.outcome.values(table)
        self.first_stage_f = diagnostics.first_stage_f(x[0].numpy(), z, a)
        if self.first_stage_f < _WEAK_F:
            self._warn(
                f"The instrument is weak: the first stage has F = {self.first_stage_f:.2g}, below {_WEAK_F}. "
                "The estimate may be biased, its standard error too small, and the policy little better than chance."
            )
        self.rows = Rows.of(x=x, z=z[None], a=a[None], y=y[None])
        self.behavior = self._behavior(table, self.rows)
        self.subject_x = x[:, :0]
        if self.subjects_path is not None:
            self._read_subjects(self.subjects_path, table)
        self.total = len(table) + (self.remaining or len(self.subject_ids) or len(table))
        if self.remaining is None:
            log.info("data.remaining is not set, so the design is for %d more rows", self.total - len(table))
        self._describe(path, np.column_stack([x[0].numpy(), z, a, y]))

    def _describe(self, path: str, content: np.ndarray) -> None:
        def digest(values: np.ndarray) -> str:
            # Adding zero turns -0 into 0.
            return hashlib.sha256((values.round(9) + 0.0).tobytes()).hexdigest()

        units = [f"{f.center:.9g} {f.scale:.9g}" for f in (self.outcome, self.treatment, *self.features)]
        self.signature = value_digest([digest(content), self.labels, units])[:16]
        logged = [policy.model_dump() for policy in self.logged]
        fingerprint = value_digest([self.signature, logged, self.subject_ids, digest(self.subject_x.numpy())])[:16]
        sizes = {"rows": len(content), "instruments": self.levels, "rows to come": self.total - len(content)}
        subset = self.source.describe_subset({"rows": len(content)}) if self.source else None
        self.facts = DataFacts(path, fingerprint, sizes, subset=subset)

    def collect(self, trials: Sequence[int], policies: Sequence[Policy], device: torch.device) -> Collected:
        """Only the user can collect more. The estimate is judged at evenly spaced rows."""
        rows = self.rows.to(device)
        points = slice(None, None, -(-rows.size // _MOST_POINTS))
        return Collected(rows, self.behavior.to(device), rows.x[:, points], rows.a[:, points], self.total)
