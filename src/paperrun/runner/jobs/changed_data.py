"""Finds finished jobs whose data has been edited since, before a sweep skips them or adds others beside them."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path

from paperrun.common.errors import InputError
from paperrun.common.files import value_digest
from paperrun.runner.processes import workers
from paperrun.store.identity import Config, flatten, is_path
from paperrun.store.run import RunDirectory
from paperrun.store.sweep import PlannedJob


def refuse_changed_data(directory: Path, finished: Sequence[PlannedJob]) -> None:
    """Data that is no longer on this machine cannot be checked, and does not keep a sweep from opening."""
    alike: dict[str, tuple[PlannedJob, dict[str, str]]] = {}
    for job in finished:
        facts = RunDirectory(directory / job.name).read_result()["provenance"]["data"]
        if _data_alone_tells(job) and (_paths(job.config) or os.path.exists(facts["source"])):  # noqa: PTH110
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


def reads_data_of(run: RunDirectory, config: Config) -> bool:
    """Whether `config` names what `run` read, in another place. Only the content tells that from new data."""
    # Here and not in a worker, as a single run goes on to import torch in this process anyway.
    from paperrun.runner.config import preflight

    provenance = run.read_result().get("provenance", {})
    rule = provenance.get("identical_rows", run.read_config()["data"]["identical_rows"])
    fingerprint = preflight.data_fingerprint(config | {"data": config["data"] | {"identical_rows": rule}})
    return fingerprint is not None and fingerprint == provenance.get("data", {}).get("fingerprint")


def must_check_itself(job: PlannedJob) -> bool:
    """Whether a finished job is started again, only to compare its inputs as any resumed run does."""
    config = job.config | {"from_run": None} if job.starts_from else job.config
    return not _data_alone_tells(job) and has_files_here(config)


def has_files_here(config: Config) -> bool:
    """Whether the run reads files of the user's, and all that it needs is still in place."""
    paths = list(_paths(config).values())
    needed = [*paths, *filter(None, [config["from_run"]])]
    return bool(paths) and all(Path(path).exists() or glob.glob(path) for path in needed)  # noqa: PTH207


def _data_alone_tells(job: PlannedJob) -> bool:
    """A stored run, a file that the method reads, or its examples for predicting can have a part in the fingerprint."""
    reads_files = any(key.startswith("method.") for key in _paths(job.config))
    return not (job.config["from_run"] or job.config["stage"] == "predict" or job.takes or reads_files)


def _paths(config: Config) -> dict[str, str]:
    return {key: str(value) for key, value in flatten(config).items() if is_path(key) and value}
