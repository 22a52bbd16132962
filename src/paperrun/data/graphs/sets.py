"""The datamodules for TU sets and for a user's tables."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field

from paperrun.common.errors import InputError
from paperrun.data.graphs.collection import Collection
from paperrun.data.graphs.datamodule import GraphData
from paperrun.data.graphs.edge_lists import read_edge_lists
from paperrun.data.graphs.tables import Targets
from paperrun.data.graphs.tu import read_tu
from paperrun.data.sourcing.sources import Located, Part, Source
from paperrun.data.splitting.splits import UNASSIGNED
from paperrun.data.tables import InputFile, find_files
from paperrun.data.tables.frames import TablePath, path_name
from paperrun.data.text.record_files import own_files
from paperrun.options import checked

TU_SITE = "https://www.chrsmrrs.com/graphkerneldatasets"


class NamedGraphs(GraphData):
    """A set with a public source."""

    @checked
    def __init__(self, *, source: Source, **shared: Any) -> None:
        super().__init__(**shared)
        self.source = source

    def locate(self) -> Located:
        return self.source.locate(Path(self.path) if self.path else None)

    def files_of(self, located: Located, role: str) -> list[InputFile]:
        return [file for path in located.files[role] for file in find_files(path, self.read)]

    def described(self, found: Collection, located: Located, size: int) -> Collection:
        """With its origin, and a note if a local copy of `size` graphs is not the official release."""
        if located.is_download:
            return replace(found, source=str(self.source.parts["graphs"].url))
        first, *others = located.files["graphs"]
        origin = first.parent if others else first
        return replace(found, source=str(origin), subset=self.source.describe_subset({"graphs": size}))


class TuSet(NamedGraphs):
    def read_graphs(self) -> Collection:
        located = self.locate()
        found = read_tu(self.files_of(located, "graphs"), str(located.folder), labelled=True)
        return self.described(found, located, len(found.graphs))


class AnyTuSet(TuSet):
    @checked
    def __init__(self, *, tu_name: Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w\-]*$")], **shared: Any) -> None:
        names = [f"{tu_name}.zip", f"{tu_name}/raw/*.txt", f"{tu_name}/*.txt"]
        part = Part(url=f"{TU_SITE}/{tu_name}.zip", names=names)
        super().__init__(source=Source(folder="tudataset", cached_as=f"tu-{tu_name}", parts={"graphs": part}), **shared)


class OwnGraphs(GraphData):
    is_named_set = False

    @property
    def own_path(self) -> str:
        if not self.path:
            raise InputError("data.path needs a value: a file, a glob or a folder.")
        return self.path


class TuFolder(OwnGraphs):
    def read_graphs(self) -> Collection:
        return read_tu(find_files(self.own_path, self.read), self.own_path, labelled=True)


class OwnTables(OwnGraphs):
    @checked
    def __init__(
        self,
        *,
        task: Literal["classification", "multilabel", "regression"],
        label_column: str | Annotated[list[str], Field(min_length=1)],
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        names = [label_column] if isinstance(label_column, str) else list(dict.fromkeys(label_column))
        if task == "classification" and len(names) > 1:
            raise InputError("Several label columns need data.task=multilabel or data.task=regression.")
        self.targets = Targets(task, names, self.split)


class EdgesFolder(OwnTables):
    def read_graphs(self) -> Collection:
        files = find_files(self.own_path, self.read)
        return read_edge_lists(files, self.own_path, self.columns, self.targets, self.holdout_rules)


class SmilesFile(OwnTables):
    @checked
    def __init__(self, *, path: TablePath, val_path: TablePath, test_path: TablePath, **shared: Any) -> None:
        super().__init__(path=path_name(path), **shared)
        self.table = path
        self.held_out = {"val": val_path, "test": test_path}

    def read_items(self, path: str) -> Collection:
        if isinstance(self.table, pd.DataFrame):
            return self.read_molecules([(file, UNASSIGNED) for file in find_files(self.table, self.read)], None)
        return super().read_items(path)

    def read_graphs(self) -> Collection:
        paths = {"train": self.table if self.path else self.own_path, **self.held_out}
        files = own_files(paths, self.read, has_splits=True, holdout=self.holdout_rules)
        return self.read_molecules(files, self.targets)
