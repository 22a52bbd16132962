"""The run in `from_run`, which lends its best weights."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from paperrun.common.errors import InputError
from paperrun.common.files import file_digest
from paperrun.data.splitting.holdout import Keys
from paperrun.runner.loop import checkpoints
from paperrun.store.inputs import code_digests
from paperrun.store.run import RunDirectory

log = logging.getLogger(__name__)


class Source:
    def __init__(self, directory: Path) -> None:
        self.run = RunDirectory(directory)
        self.result = self.run.read_result()
        self.provenance: dict[str, Any] = self.result.get("provenance", {})
        # {pretrained model: the revision that the weights belong to}
        self.models: dict[str, str] = self.provenance.get("models", {})
        self.fingerprint: str | None = self.provenance.get("data", {}).get("fingerprint")

    @property
    def repeats(self) -> Any:
        """The rule for identical rows that its data was split by."""
        return self.provenance.get("identical_rows", self.run.read_config()["data"]["identical_rows"])

    def read_weights(self) -> checkpoints.Checkpoint | None:
        """Those that it was evaluated with, or None if it trained nothing."""
        path = self.run.best_checkpoint
        if not path.exists():
            trains_nothing, started_from = self.provenance.get("steps") == 0, self.provenance.get("from_run")
            if trains_nothing and not started_from:
                return None
            hint = "Finish it first with resume=DIR."
            if trains_nothing and started_from:
                hint = f"Use the run that it started from, {started_from['path']}."
            raise InputError(f"from_run={self.run.path} has no {path.name}. {hint}")
        if self.result.get("status") != "finished":
            log.warning("%s has not finished; using its best weights so far.", self.run.path)
        return checkpoints.load(path)

    def check_models(self, revisions: Mapping[str, str]) -> None:
        for name, revision in self.models.items():
            if revisions.get(name, revision) != revision:
                raise InputError(f"The model {name} has changed since {self.run.path} used it. Restore it.")

    @property
    def description(self) -> dict[str, Any]:
        """For provenance."""
        path = self.run.best_checkpoint
        return {
            "path": str(self.run.path),
            "digest": file_digest(path)[:16] if path.exists() else None,
            "fingerprint": self.fingerprint,
            "code": code_digests(self.provenance, "method"),
        }

    def seen_rows(self) -> Keys | None:
        """The content keys of the rows that its weights were trained or chosen on, if it has a record of them."""
        if not self.run.seen_rows_file.exists():
            return None
        try:
            return np.load(self.run.seen_rows_file, allow_pickle=False)
        except (OSError, ValueError, EOFError) as error:
            raise InputError(f"{self.run.seen_rows_file} is damaged. Restore it from a backup.") from error
