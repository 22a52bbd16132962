"""sweep.json: every job that a sweep means to run, so that it can be resumed and none goes unreported."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, ValidationError

from paperrun.common.errors import InputError
from paperrun.common.files import value_digest, write_json
from paperrun.options import Options, explain
from paperrun.store.formats import read_json
from paperrun.store.migrations import migrated
from paperrun.store.seal import is_sealed, seal_of
from paperrun.store.study import Study

MANIFEST_FILE = "sweep.json"
JobName = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{12}$")]


class PlannedJob(Options):
    name: JobName
    label: str
    config: Annotated[dict[str, Any], AfterValidator(migrated)]
    # The job whose best weights this one starts from.
    starts_from: JobName | None = None
    # {config key: (job, metric)}: values that are known only when another job has finished.
    takes: dict[str, tuple[JobName, str]] = Field(default_factory=dict)
    # Config keys that were given as ${seed}, and so differ by seed without being another setting.
    follows_seed: list[str] = Field(default_factory=list)

    @property
    def needs(self) -> set[str]:
        return {job for job, _ in self.takes.values()} | ({self.starts_from} if self.starts_from else set())


class Manifest(Options):
    format: Literal[1] = 1
    # Unique, and the name of the runs' group in W&B.
    id: str
    command: str
    overrides: list[str]
    # True if a search chooses jobs as results arrive, so that `jobs` holds only those chosen so far.
    adaptive: bool = False
    experiment: str | None = None
    study: Study | None = None
    jobs: list[PlannedJob] = Field(default_factory=list)
    # Whether this user's paperrun wrote the file as it stands. Found on reading, and never stored.
    is_sealed: bool = Field(default=False, exclude=True)

    @classmethod
    def read(cls, directory: Path) -> Self:
        path = directory / MANIFEST_FILE
        content = read_json(path)
        seal = str(content.pop("seal", ""))
        try:
            return cls.model_validate(content | {"is_sealed": is_sealed(value_digest(content).encode(), seal)})
        except ValidationError as error:
            raise InputError(f"{path} is damaged:\n{explain(error)}") from error

    def write(self, directory: Path, *, sealed: bool) -> None:
        content = self.model_dump(mode="json")
        write_json(
            directory / MANIFEST_FILE, content | {"seal": seal_of(value_digest(content).encode()) if sealed else ""}
        )


def is_sweep(directory: Path) -> bool:
    return (directory / MANIFEST_FILE).exists()
