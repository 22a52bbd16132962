"""Reads a call's words as the command line reads its own."""

import hashlib
import shlex
from argparse import ArgumentError
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from paperrun.cli.arguments import parse, refuse_stray_flags
from paperrun.common.errors import InputError
from paperrun.configs.catalog import Catalog
from paperrun.data.sourcing.cache import cache_root, made_once
from paperrun.data.tables.frames import as_parquet
from paperrun.runner.config.compose import Composer
from paperrun.runner.config.overrides import normalize
from paperrun.runner.jobs.planning import Planner
from paperrun.runner.records.secrets import redact


@dataclass
class Call:
    planner: Planner
    overrides: list[str]
    command: str
    multirun: bool

    @classmethod
    def of(cls, words: Sequence[str | Path], data: pd.DataFrame | None) -> Self:
        typed = [*map(str, words), *([] if data is None else [f"data.path={_as_file(data)}"])]
        try:
            arguments, unknown = parse(typed, exit_on_error=False)
        except ArgumentError as error:
            raise InputError(str(error)) from None
        unknown += [
            f"--{name}" for name in ("cfg", "dry-run", "help", "version") if vars(arguments)[name.replace("-", "_")]
        ]
        if unknown:
            raise InputError(f"{' '.join(unknown)} is not taken here. See docs/python.md.")
        refuse_stray_flags(arguments, "")
        catalog = Catalog(arguments.config_dir)
        overrides = [normalize(word, catalog.roles, sweeping=arguments.multirun) for word in arguments.words]
        planner = Planner(Composer(catalog), arguments.allow_code)
        return cls(planner, overrides, redact(shlex.join(["paperrun", *typed])), arguments.multirun)


def _as_file(frame: pd.DataFrame) -> Path:
    """A run must be able to read its data again: to resume, in other processes, and for `from_run`."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"data= takes a DataFrame, not a {type(frame).__name__}. A file is a word: data.path=FILE")
    content = as_parquet(frame)

    def write(folder: Path) -> None:
        # The cache may be a lab's.
        folder.chmod(0o700)
        (folder / "frame.parquet").write_bytes(content)

    return made_once(cache_root() / "frames" / hashlib.sha256(content).hexdigest()[:24], write) / "frame.parquet"
