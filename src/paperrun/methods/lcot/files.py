"""Measures from files: a user's angles or histograms, and the TMY3 wind records."""

import logging
import math
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from paperrun.common.errors import InputError, first_line
from paperrun.data.base import Stage
from paperrun.data.sourcing.sources import Source
from paperrun.data.splitting.holdout import Holdout
from paperrun.data.splitting.splits import UNASSIGNED
from paperrun.data.splitting.stated import splits_of_names
from paperrun.data.tables import Column, ReadOptions, read_table
from paperrun.methods.lcot.data import AngleData, Measure
from paperrun.options import Positive, checked

log = logging.getLogger(__name__)

PERIODS = {"degrees": 360.0, "radians": 2 * math.pi, "turns": 1.0, "hours": 24.0}
_CLOCK = r"^(\d{1,2}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([AaPp][Mm])?$"
_FEWEST_WINDY_HOURS = 6
_BLOCK_DAYS = 31


def _refuse(table: pd.DataFrame, is_bad: Any, column: str, problem: str) -> None:
    if np.any(is_bad):
        row = int(np.argmax(is_bad))
        file, line = table.index[row]
        raise InputError(f"{file}, line {line}, column {column!r}: {str(table[column].iloc[row])!r} {problem}")


def _clock_hours(table: pd.DataFrame, column: str) -> np.ndarray:
    parts = table[column].str.extract(_CLOCK)
    hours = parts[0].astype(float)
    half = parts[3].fillna("").str.lower()
    _refuse(table, ~(hours <= np.where(half == "", 24, 12)), column, "is not a time such as 14:30.")
    hours = hours.where(half == "", hours % 12 + 12 * (half == "pm"))
    return (hours + parts[1].astype(float) / 60 + parts[2].astype(float).fillna(0) / 3600).to_numpy()


def _optional(default: str, name: str, kind: Any, **more: Any) -> Column:
    """A column that must be there only if the user has named it."""
    return Column(name, kind, required=name != default, option=f"data.{default}_column", **more)


class OwnMeasures(AngleData):
    is_named_set = False
    path: str

    def stated_splits(self, table: pd.DataFrame) -> np.ndarray:
        """For each row, what the name of its file states."""
        codes, files = pd.factorize(table.index.get_level_values(0))
        if self.stage == "predict":
            return np.full(len(table), UNASSIGNED)
        return splits_of_names(list(files), Holdout(self.holdout_rules.repeats))[codes]


class AnglesFile(OwnMeasures):
    """A long table with one row per angle."""

    @checked
    def __init__(
        self,
        *,
        path: str,
        read: ReadOptions,
        unit: Literal["degrees", "radians", "turns", "hours"] | Positive,
        group_column: str,
        angle_column: str,
        weight_column: str,
        label_column: str,
        block_column: str,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.path = path
        self.read = read
        self.unit = unit
        self.group = group_column
        self.angle = angle_column
        self.weight = weight_column
        self.label = label_column
        self.block = block_column

    def _table(self, angle_kind: Any) -> pd.DataFrame:
        columns = [
            Column(self.group, "label", option="data.group_column"),
            Column(self.angle, angle_kind, option="data.angle_column"),
            _optional("weight", self.weight, "number"),
            _optional("label", self.label, "label", nullable=True),
            _optional("block", self.block, "label"),
        ]
        return read_table(self.path, columns, self.read)

    def _angles(self) -> tuple[pd.DataFrame, np.ndarray]:
        if self.unit == "hours":
            table = self._table("label")
            if table[self.angle].str.contains(":").any():
                return table, _clock_hours(table, self.angle)
        table = self._table("number")
        return table, table[self.angle].to_numpy()

    def read_measures(self) -> tuple[list[Measure], str]:
        table, angles = self._angles()
        turns = angles / (PERIODS[self.unit] if isinstance(self.unit, str) else self.unit)
        if not 0.02 < np.abs(turns).max() <= 4:
            log.warning(
                "The angles reach %g, which is odd for data.unit=%s. Is it right?", np.abs(angles).max(), self.unit
            )
        weights = table[self.weight].to_numpy() if self.weight in table else np.ones(len(table))
        _refuse(table, weights < 0, self.weight, "is negative.")
        codes, names = pd.factorize(table[self.group])
        _refuse(table, np.bincount(codes, weights)[codes] == 0, self.group, "has no weight at all.")
        _refuse(table, ~np.isfinite(weights), self.weight, "is missing.")

        first = np.unique(codes, return_index=True)[1]
        shared = {}
        for column in (self.label, self.block):
            values = table[column].fillna("").to_numpy() if column in table else np.full(len(table), "")
            _refuse(table, values != values[first][codes], column, "differs from the group's first row.")
            shared[column] = values[first].tolist()
        rows = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        described = zip(names, rows, shared[self.label], shared[self.block], strict=True)
        stated = self.stated_splits(table)
        measures = [
            Measure(name, turns[at], weights[at], label, block, stated[at].max())
            for name, at, label, block in described
        ]
        return measures, self.path


class HistogramsFile(OwnMeasures):
    """One measure per row, with a column for each of equal bins from angle 0: a table, or a 2-D .npy array."""

    @checked
    def __init__(self, *, path: str, read: ReadOptions, group_column: str, label_column: str, **shared: Any) -> None:
        super().__init__(**shared)
        self.path = path
        self.read = read
        self.group = group_column
        self.label = label_column

    def _table(self) -> pd.DataFrame:
        if not self.path.endswith(".npy"):
            group = Column(self.group, "label", option="data.group_column")
            columns = [group, _optional("label", self.label, "label", nullable=True)]
            return read_table(self.path, columns, self.read, rest="number")
        try:
            counts = np.load(self.path, mmap_mode="r", allow_pickle=False).astype(float, casting="same_kind")
        except (OSError, ValueError, TypeError, EOFError, AttributeError) as error:
            raise InputError(f"{self.path} is not an array of numbers: {first_line(error)}") from error
        if counts.ndim != 2:
            raise InputError(f"{self.path} must be (measures, bins), and is {counts.shape}.")
        index = pd.MultiIndex.from_product([[self.path], range(1, len(counts) + 1)])
        table = pd.DataFrame(counts, index, [f"bin {n}" for n in range(counts.shape[1])])
        return table.assign(**{self.group: [str(n) for n in range(len(counts))]})

    def read_measures(self) -> tuple[list[Measure], str]:
        table = self._table()
        bins = [column for column in table if column not in (self.group, self.label)]
        if len(bins) < 2:
            raise InputError(f"{self.path} has {len(bins)} columns of counts, and a histogram needs at least 2.")
        log.info("The %d bins go round from %r, at angle 0, to %r", len(bins), bins[0], bins[-1])
        for column in bins:
            _refuse(table, ~table[column].between(0, math.inf, "left"), column, "is negative or missing.")
        counts = table[bins].to_numpy()
        _refuse(table, counts.sum(1) == 0, self.group, "has no weight at all.")
        _refuse(table, table[self.group].duplicated(), self.group, "is on an earlier row too.")
        labels = table[self.label].fillna("") if self.label in table else [""] * len(table)
        centers = (np.arange(len(bins)) + 0.5) / len(bins)
        rows = zip(table[self.group], counts, labels, self.stated_splits(table), strict=True)
        return [Measure(name, centers, weights, label, split=split) for name, weights, label, split in rows], self.path


class WindDays(AngleData):
    """One measure per station and day, labelled by station. Calm hours have no direction, and are left out."""

    @checked
    def __init__(self, *, source: Source, path: str | None, **shared: Any) -> None:
        super().__init__(**shared)
        self.source = source
        self.path = path

    def read_measures(self) -> tuple[list[Measure], str]:
        located = self.source.locate(Path(self.path) if self.path else None)
        day = "Date (MM/DD/YYYY)"
        direction = "Wdir (degrees)"
        speed = "Wspd (m/s)"
        measures = []
        self._hours = {}
        for station, (file,) in located.files.items():
            table = read_table(file, [Column(day, "label"), Column(direction, "number"), Column(speed, "number")])
            self._hours[station] = len(table)
            for number, (date, hours) in enumerate(table.groupby(day, sort=False)):
                turns = hours[direction][hours[speed] > 0].to_numpy() / 360
                if len(turns) >= _FEWEST_WINDY_HOURS:
                    # Neighbouring days are alike, so folds are made of whole blocks of them.
                    block = str(number // _BLOCK_DAYS)
                    measures.append(Measure(f"{station} {date}", turns, np.ones(len(turns)), station, block))
            log.info("%s: left out %d calm hours", station, (table[speed] <= 0).sum())
        log.info("Kept the %d days with at least %d windy hours", len(measures), _FEWEST_WINDY_HOURS)
        return measures, str(located.folder)

    def load(self, stage: Stage) -> None:
        super().load(stage)
        self.facts.subset = self.source.describe_subset(self._hours)
