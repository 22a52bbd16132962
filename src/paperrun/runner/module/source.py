"""Trained weights, and what they were trained on: those of the run in `from_run`, of a checkpoint, or in memory."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from pydantic import BaseModel

from paperrun.common.errors import InputError
from paperrun.common.files import file_digest, value_digest
from paperrun.data.splitting.holdout import Keys
from paperrun.runner.module import checkpoints, shard_files
from paperrun.runner.processes.ranks import Ranks
from paperrun.store.identity import Config
from paperrun.store.inputs import code_digests
from paperrun.store.run import RunDirectory
from paperrun.store.seal import is_sealed, seal_of

log = logging.getLogger(__name__)

# The key of a Lightning checkpoint under which it says what it was trained on.
TRAINED_ON = "trained_on"


@dataclass
class Source:
    # For messages.
    name: str
    config: Config
    fingerprint: str | None
    # The rule for identical rows that its data was split by.
    repeats: Any
    # The content keys of the rows that its weights were trained or chosen on, if it has a record of them.
    seen: Keys | None
    # {pretrained model: the revision that the weights belong to}
    models: dict[str, str]
    # None if it trained nothing.
    weights: checkpoints.Checkpoint | None = None
    # For provenance.
    description: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of_run(cls, directory: Path, checkpoint: Path | None = None, mapped_by: Ranks | None = None) -> Self:
        run = RunDirectory(directory)
        result, config = run.read_result(), run.read_config()
        provenance, path = result.get("provenance", {}), checkpoint or run.best_checkpoint
        fingerprint = provenance.get("data", {}).get("fingerprint")
        weights = _read_weights(run, result, path, mapped_by)
        description = {
            "path": str(run.path),
            "digest": (mapped_by or Ranks()).on_first(lambda: file_digest(path)[:16]) if weights else None,
            "fingerprint": fingerprint,
            "code": code_digests(provenance, "method"),
        }
        repeats = provenance.get("identical_rows", config["data"]["identical_rows"])
        models = provenance.get("models", {})
        return cls(str(run.path), config, fingerprint, repeats, _seen_rows(run), models, weights, description)

    @classmethod
    def of_checkpoint(cls, checkpoint: checkpoints.Checkpoint, name: str) -> Self:
        stated = checkpoint[TRAINED_ON]
        seen = None if stated["seen"] is None else stated["seen"].cpu().numpy()
        return cls(name, stated["config"], stated["fingerprint"], stated["repeats"], seen, stated["models"], checkpoint)

    def for_checkpoint(self) -> dict[str, Any]:
        return {
            "config": self.config,
            "seal": seal_of(value_digest(self.config).encode()),
            "fingerprint": self.fingerprint,
            "repeats": self.repeats,
            "seen": None if self.seen is None else torch.from_numpy(self.seen),
            "models": self.models,
        }

    def check_models(self, revisions: Mapping[str, str]) -> None:
        for name, revision in self.models.items():
            if revisions.get(name, revision) != revision:
                raise InputError(f"The model {name} has changed since {self.name} used it. Restore it.")


def has_seal(checkpoint: checkpoints.Checkpoint) -> bool:
    """Whether this user's paperrun wrote the config in it."""
    stated = checkpoint[TRAINED_ON]
    return is_sealed(value_digest(stated["config"]).encode(), str(stated["seal"]))


def storable(node: Any) -> Any:
    """An object that a config cannot hold, such as a DataFrame, becomes a value that is still to be given."""
    if isinstance(node, BaseModel):
        node = node.model_dump()
    if isinstance(node, Mapping):
        return {key: storable(child) for key, child in node.items()}
    if isinstance(node, list | tuple):
        return list(map(storable, node))
    if isinstance(node, Path | np.generic):
        return str(node) if isinstance(node, Path) else node.item()
    return node if isinstance(node, str | int | float | None) else "???"


def _read_weights(
    run: RunDirectory, result: dict[str, Any], path: Path, mapped_by: Ranks | None
) -> checkpoints.Checkpoint | None:
    provenance = result.get("provenance", {})
    if not path.exists():
        trains_nothing, started_from = provenance.get("steps") == 0, provenance.get("from_run")
        if trains_nothing and not started_from:
            return None
        hint = "Finish it first with resume=DIR."
        if trains_nothing and started_from:
            hint = f"Use the run that it started from, {started_from['path']}."
        raise InputError(f"from_run={run.path} has no {path.name}. {hint}")
    if result.get("status") != "finished":
        log.warning("%s has not finished; using its best weights so far.", run.path)
    return shard_files.read(checkpoints.load(path, mapped_by=mapped_by), run)


def _seen_rows(run: RunDirectory) -> Keys | None:
    if not run.seen_rows_file.exists():
        return None
    try:
        return np.load(run.seen_rows_file, allow_pickle=False)
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{run.seen_rows_file} is damaged. Restore it from a backup.") from error
