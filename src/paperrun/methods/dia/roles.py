"""Which column of a table plays which role in an experiment, and reading each as that role needs."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from paperrun.common.errors import InputError, suggest
from paperrun.data.tables import Column, ReadOptions, find_files, read_table, stream_rows
from paperrun.data.tables.columns import canonical
from paperrun.data.tables.values import MISSING
from paperrun.methods.dia import history

# Not "none" or "-", which are likely names for the level that offers nothing.
MISSING_LEVELS = ("na", "n/a", "#n/a", "<na>", "nan", "null")


@dataclass(frozen=True)
class Roles:
    instruments: list[str]
    treatment: str
    outcome: str
    # The covariates.
    numbers: list[str]
    categories: list[str]
    # The treatment's value that counts as treated, if it holds labels.
    treated: str | None
    read: ReadOptions

    def __post_init__(self) -> None:
        names = [*self.instruments, self.treatment, self.outcome, *self.numbers, *self.categories]
        if twice := [name for name in names if [*map(canonical, names)].count(canonical(name)) > 1]:
            raise InputError(f"The column {twice[0]!r} is named for two roles. Give it one.")
        if {*map(canonical, self.instruments)} & {*map(canonical, (history.PROBABILITY, history.FIRST_ROW))}:
            raise InputError(
                "The policy's table has its own probability and first_row. Rename the instrument's column."
            )

    def table(self, path: str, numeric: dict[str, str], others: Sequence[Column]) -> pd.DataFrame:
        """The covariates, the `others`, and `numeric`, {column: its option}, each holding numbers or yes and no."""
        numeric = numeric | dict.fromkeys(self.numbers, "data.covariate_columns")
        has_digits = set()
        if numeric:
            peeked = [Column(name, "text", option=option) for name, option in numeric.items()]
            for rows in stream_rows(find_files(path, self.read), [*peeked, *others[:1]], note=lambda _: None):
                for name, option in numeric.items():
                    words = {cell.strip().lower() for cell in rows.columns[name]} - MISSING
                    if any(map(str.isdigit, "".join(words))):
                        has_digits.add(name)
                    elif max(map(len, words), default=0) > len("falsch"):
                        fix = {"data.treatment_column": "Name the treated value with data.treated=VALUE."}
                        advice = fix.get(option, "List a covariate with labels in data.category_columns.")
                        raise InputError(f"{rows.file}: the column {name!r} holds neither numbers nor yes/no. {advice}")
        columns = [Column(name, "number" if name in has_digits else "boolean") for name in numeric]
        columns += [Column(name, "label", option="data.category_columns") for name in self.categories]
        return read_table(path, [*others, *columns], self.read, rest=None if columns else "text")

    def rows(self, path: str) -> pd.DataFrame:
        labels = [Column(name, "label", option="data.instrument_columns") for name in self.instruments]
        numeric = {self.outcome: "data.outcome_column"}
        if self.treated is None:
            return self.table(path, numeric | {self.treatment: "data.treatment_column"}, labels)
        table = self.table(path, numeric, [*labels, Column(self.treatment, "label", option="data.treatment_column")])
        found = sorted(set(table[self.treatment]))
        if self.treated not in found:
            raise InputError(f"No row has data.treated={self.treated}. {suggest(self.treated, found[:30])}")
        if len(found) > 2 or any(value.lower() in MISSING_LEVELS for value in found):
            raise InputError(f"With data.treated, the treatment has two values and none missing. Found: {found[:30]}.")
        return table.assign(**{self.treatment: table[self.treatment] == self.treated})
