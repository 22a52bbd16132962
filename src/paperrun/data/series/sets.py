"""Time series from files: the user's own, a named public set, or several of either at once."""

from dataclasses import replace
from itertools import compress
from pathlib import Path, PurePath
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from paperrun.common.errors import InputError
from paperrun.data.base import Stage
from paperrun.data.series.base import SeriesData
from paperrun.data.series.clock import Times
from paperrun.data.series.reading import Duplicates, SeriesReader
from paperrun.data.series.series import DataSet, Layout, TimeUnit
from paperrun.data.series.tabular import TabularSeries
from paperrun.data.sourcing.sources import Source
from paperrun.data.splitting.holdout import TEST, VAL
from paperrun.data.splitting.splits import UNASSIGNED
from paperrun.data.splitting.stated import splits_of_names
from paperrun.data.tables import InputFile, ReadOptions, find_files
from paperrun.data.tables.frames import TablePath, path_name, time_index
from paperrun.options import checked


def _as_names(given: Any) -> Any:
    """One name or a list. A column may be called 7, which arrives as a number."""
    return [str(name) for name in (given if isinstance(given, list) else [given])]


Names = Annotated[list[str], BeforeValidator(_as_names), Field(min_length=1)]


class SeriesFile(TabularSeries):
    is_named_set = False

    @checked
    def __init__(
        self,
        *,
        path: TablePath,
        read: ReadOptions,
        time_column: Names | None,
        time_unit: TimeUnit | None,
        id_column: str | None,
        value_columns: Names | None,
        duplicates: Duplicates,
        times_path: TablePath,
        per_file: bool = False,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.path = path_name(path)
        self.table = path
        self.read = read
        self.times_path = times_path
        self.per_file = per_file
        if time_column is None and (index := time_index(path)):
            time_column = [index]
        self.reader = SeriesReader(time_column, time_unit, id_column, value_columns, duplicates)

    def listed_times(self, layout: Layout) -> dict[str | None, Times] | None:
        if self.times_path is None:
            return None
        # The options that describe the data file's shape say nothing of this one.
        read = self.read.model_copy(update=dict.fromkeys(("format", "header_line", "sheet", "separator")))
        return self.reader.read_times(find_files(self.times_path, read), layout)

    def _first_times(self, files: list[InputFile]) -> dict[str, int]:
        table = self.reader.read(files, "the held-out files")[0]
        return {group: int(times[0]) for group, (times, _) in table.groups.items()}

    def read_sets(self, stage: Stage) -> list[DataSet]:
        if self.table is None:
            raise InputError("data.path needs a value. Add data.path=...")
        files = find_files(self.table, self.read)
        stated = np.full(len(files), UNASSIGNED)
        if stage != "predict":
            stated = splits_of_names([file.name for file in files], self.holdout_rules)
        held_out = {split: list(compress(files, stated == split)) for split in (VAL, TEST) if split in stated}
        if held_out and self.per_file:
            raise InputError(
                f"With data.per_file, {files[stated.argmax()].name} would be trained on. Set data.per_file=false if it "
                "continues the other files, or move it, and test on it with from_run=DIR stage=test."
            )
        parts = {"your data": files}
        if self.per_file:
            stems = [PurePath(file.name).name.partition(".")[0] for file in files]
            parts = {
                stem if stems.count(stem) == 1 else f"{stem}_{stems[: at + 1].count(stem)}": [file]
                for at, (stem, file) in enumerate(zip(stems, files, strict=True))
            }
        starts = {split: self._first_times(members) for split, members in held_out.items()}
        tables = (replace(self.reader.read(part, name)[0], held_out=starts) for name, part in parts.items())
        sets = self.aligned([self.data_set(table, stage) for table in tables], stage)
        self.describe(sets, str(self.path))
        return sets


class NamedSeries(SeriesFile):
    """The source has one part, whose name is the data set's."""

    is_named_set = True

    @checked
    def __init__(self, *, source: Source, **shared: Any) -> None:
        super().__init__(**shared)
        self.source = source

    def read_sets(self, stage: Stage) -> list[DataSet]:
        ((name, (file, *_)),) = self.source.locate(Path(self.path) if self.path else None).files.items()
        read = self.read.model_copy(update={"encoding": self.read.encoding or self.source.encoding})
        table, rows = self.reader.read(find_files(file, read), name)
        sets = [self.data_set(table, stage)]
        self.describe(sets, str(file), subset=self.source.describe_subset({name: rows}))
        return sets


class SeriesMix(SeriesData):
    """Whole data configs, each with its own split and horizons. The batch sizes and limits are the mixture's."""

    @checked
    def __init__(self, *, sets: Annotated[dict[str, TabularSeries], Field(min_length=1)], **shared: Any) -> None:
        super().__init__(**shared)
        self.members = sets
        self.is_named_set = all(member.is_named_set for member in sets.values())

    def read_sets(self, stage: Stage) -> list[DataSet]:
        sets = []
        for name, member in self.members.items():
            member.holdout_rules = self.holdout_rules
            found = member.read_sets(stage)
            sets += [replace(one, name=name if len(found) == 1 else f"{name}_{one.name}") for one in found]
        sets = self.aligned(sets, stage)
        facts = [member.facts for member in self.members.values()]
        self.describe(
            sets,
            ", ".join(fact.source for fact in facts),
            synthetic=any(fact.synthetic for fact in facts),
            subset=" ".join(fact.subset for fact in facts if fact.subset) or None,
        )
        return sets
