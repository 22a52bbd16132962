"""Finds finished jobs whose data has been edited since, before a sweep skips them or adds others beside them."""

import os
from collections.abc import Sequence
from pathlib import Path

from paperrun.common.errors import InputError
from paperrun.common.files import value_digest
from paperrun.runner.processes import workers
from paperrun.store.identity import flatten, is_path
from paperrun.store.run import RunDirectory
from paperrun.store.sweep import PlannedJob


def refuse_changed_data(directory: Path, finished: Sequence[PlannedJob]) -> None:
    """Data that is no longer on this machine cannot be checked, and does not keep a sweep from opening."""
    alike: dict[str, tuple[PlannedJob, dict[str, str]]] = {}
    for job in finished:
        facts = RunDirectory(directory / job.name).read_result()["provenance"]["data"]
        if _can_be_checked(job, facts["source"]):
            alike.setdefault(
                value_digest([job.config["data"], job.config["stage"], facts["fingerprint"]]), (job, facts)
            )
    if not alike:
        return
    workers.preload(job.config for job in finished)
    present = workers.data_fingerprints([job.config for job, _ in alike.values()])
    for (job, facts), fingerprint in zip(alike.values(), present, strict=True):
        if fingerprint not in (None, facts["fingerprint"]):
            raise InputError(
                f"The data in {facts['source']} is not what the job '{job.label}' read: its fingerprint was "
                f"{facts['fingerprint']}, and is {fingerprint}. Nothing was changed. Restore the data, or start the "
                "sweep again in another directory. `paperrun report` still shows this one."
            )


def _can_be_checked(job: PlannedJob, source: str) -> bool:
    paths = {key for key, value in flatten(job.config).items() if is_path(key) and value}
    # A stored run, a file that the method reads, or its examples for predicting can have a part in the fingerprint.
    if (
        job.config["from_run"]
        or job.config["stage"] == "predict"
        or job.takes
        or any(key.startswith("method.") for key in paths)
    ):
        return False
    return bool(paths) or os.path.exists(source)  # noqa: PTH110 - a source may be any words
