"""Finds run directories and reads them, including those that failed or never started."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from paperrun.common.errors import InputError
from paperrun.common.files import value_digest
from paperrun.store.curves import Row, read_curves
from paperrun.store.identity import Config
from paperrun.store.inputs import code_digests
from paperrun.store.run import RunDirectory
from paperrun.store.sweep import Manifest, is_sweep

FINGERPRINT = "data.fingerprint"
CODE = "code"
BY_SEED = "by seed"


@dataclass
class Run:
    path: Path
    status: str
    config: Config = field(default_factory=dict)
    result: dict[str, Any] = field(default_factory=dict)
    error: str = ""
    # Set where the user has asked to pool runs across edits to the code.
    overlooks_code: bool = False

    @property
    def provenance(self) -> dict[str, Any]:
        return self.result.get("provenance") or {}

    @property
    def data(self) -> dict[str, Any]:
        return self.provenance.get("data") or {}

    @property
    def item_counts(self) -> dict[str, Any]:
        return (self.provenance.get("evaluation") or {}).get("items") or {}

    @property
    def source(self) -> dict[str, Any]:
        """Of the run in `from_run`."""
        return self.provenance.get("from_run") or {}

    @property
    def taken(self) -> list[str]:
        """Config keys that differ by seed without being another setting."""
        return self.provenance.get("taken", [])

    @property
    def data_follows_seed(self) -> bool:
        return any(key.startswith("data.") for key in self.taken)

    def saw_the_same(self, other: Self) -> bool:
        """Whether both read the same data, and were scored on the same items of it.

        Beside the data's own, a method may have sets of computations, whose sizes follow its options.
        """
        pairs = [
            (counts, other.item_counts[name]) for name, counts in self.item_counts.items() if name in other.item_counts
        ]
        of_data = [(ours, theirs) for ours, theirs in pairs if ours["available"] == theirs["available"]] or pairs
        same_items = all(ours == theirs for ours, theirs in of_data)
        return same_items and self.data.get("fingerprint") == other.data.get("fingerprint")

    def code(self, section: str) -> list[str]:
        return [] if self.overlooks_code else code_digests(self.provenance, section)

    @property
    def inputs(self) -> dict[str, Any]:
        """What must be equal, besides the config, for runs to be seeds of one experiment."""
        source_code = None if self.overlooks_code else self.source.get("code")
        return {
            FINGERPRINT: BY_SEED if self.data_follows_seed else self.data.get("fingerprint"),
            "from_run.fingerprint": None if "origin" in self.taken else self.source.get("fingerprint"),
            "revisions": value_digest(self.provenance.get("models") or {}),
            CODE: value_digest([self.code("method"), self.code("data"), source_code]),
        }

    @property
    def seed(self) -> Any:
        return self.result.get("seed", self.config.get("seed"))

    @property
    def arm(self) -> str | None:
        return self.result.get("arm") or self.config.get("arm")

    @cached_property
    def metrics(self) -> dict[str, float]:
        stored = self.result.get("metrics") or {}
        return {name: float(value) for name, value in stored.items() if isinstance(value, int | float)}

    @cached_property
    def curves(self) -> list[Row]:
        try:
            return read_curves(RunDirectory(self.path).curves_file)
        except InputError:
            return []

    def item_scores(self, metric: str) -> list[float | None] | None:
        return RunDirectory(self.path).read_item_scores().get(metric)


def read_run(path: Path, planned: Config | None = None) -> Run:
    directory = RunDirectory(path)
    try:
        result = directory.read_result()
        config = directory.read_config() if directory.config_file.exists() else planned or {}
    except InputError as error:
        return Run(path, "unreadable", planned or {}, error=str(error))
    return Run(path, str(result.get("status", "not started")), config, result, str(result.get("error") or ""))


def _walk(path: Path) -> Iterator[tuple[Path, Config | None]]:
    if (path / "result.json").exists() or (path / "run.log").exists():
        yield path, None
        return
    if is_sweep(path):
        yield from ((path / job.name, job.config) for job in Manifest.read(path).jobs)
    for child in sorted(path.iterdir()):
        if child.is_dir() and not child.is_symlink() and not child.name.startswith("."):
            yield from _walk(child)


def find_runs(paths: Sequence[Path]) -> list[Run]:
    """The runs in and below `paths`, each once, in the order that their sweeps planned them."""
    if not paths:
        raise InputError("Say which runs to report on, as in: paperrun report outputs/emo")
    found: dict[Path, Config | None] = {}
    for path in paths:
        if not path.is_dir():
            raise InputError(f"{path} is not a folder. Give run or sweep directories.")
        inside = list(_walk(path.resolve()))
        if not inside:
            raise InputError(f"{path} holds no runs: there is no result.json in or below it.")
        for directory, planned in inside:
            found.setdefault(directory, planned)
    runs = [read_run(directory, planned) for directory, planned in found.items()]
    if all(run.status == "unreadable" for run in runs):
        raise InputError(runs[0].error)
    return runs
