"""Keeps a run directory's config.yaml and result.json true as the run goes. Rank 0 only."""

import math
import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from paperrun.common.errors import InputError
from paperrun.common.files import remove_partials, writing_to
from paperrun.runner.jobs.job import Job
from paperrun.runner.records import provenance
from paperrun.runner.records.code import code_facts
from paperrun.runner.records.secrets import redact
from paperrun.store.identity import describe_differences, differences
from paperrun.store.lock import LOCK_FILE
from paperrun.store.run import RunDirectory, new_result
from paperrun.store.sweep import is_sweep

_ELSEWHERE = "Nothing was changed. Start into another directory, or use from_run=DIR to build on this run."


class RunRecord:
    def __init__(self, job: Job, run: RunDirectory) -> None:
        """Start a record, or take up the stored one if it is the same experiment. Hold the lock first."""
        self.job = job
        self.run = run
        self.is_new = not run.config_file.exists()
        self.has_begun = False
        self._started = time.monotonic()
        if self.is_new and (run.written() or is_sweep(run.path)):
            raise InputError(f"{run.path} holds other results, which a run would overwrite. {_ELSEWHERE}")
        self.result = run.read_result()
        if self.is_new:
            run.write_config(job.config)
        else:
            self._refuse_other_experiment()
        if not self.result:
            first: dict[str, Any] = {"run_id": secrets.token_hex(6), "started": provenance.now()}
            first["command"] = redact(job.command)
            first |= {key: value for key, value in (("name", job.name), ("taken", job.taken)) if value}
            self.result = new_result(job.config, first)
            run.write_result(self.result)
        self.provenance: dict[str, Any] = self.result["provenance"]
        self._earlier_seconds = self.provenance.get("wall_time_s", 0.0)

    def _refuse_other_experiment(self) -> None:
        changed = differences(self.run.read_config(), self.job.config)
        if self.job.may_extend:
            changed.pop("trainer.max_steps", None)
        if changed:
            extend = " To train longer, use resume=DIR trainer.max_steps=N." if "trainer.max_steps" in changed else ""
            raise InputError(
                f"{self.run.path} holds a different experiment:\n{describe_differences(changed)}\n{_ELSEWHERE}{extend}"
            )

    @property
    def had_begun(self) -> bool:
        """Whether an attempt got past reading its inputs, so that there may be work to protect."""
        return "data" in self.provenance

    def check_inputs(self, inputs: Mapping[str, Any]) -> None:
        """Refuse to go on with other data, pretrained models or starting weights than the run began with."""
        if not self.had_begun:
            return

        def digests(facts: Mapping[str, Any]) -> dict[str, Any]:
            return {
                "data fingerprint": facts["data"]["fingerprint"],
                "model revisions": sorted(set(facts["models"].values())),
                "from_run weights": (facts["from_run"] or {}).get("digest"),
            }

        old, new = digests(self.provenance), digests(inputs)
        # A run may do without a model that an earlier release loaded for it.
        if set(new["model revisions"]) <= set(old["model revisions"]):
            del old["model revisions"]
        if changed := {key: (old[key], new[key]) for key in old if old[key] != new[key]}:
            raise InputError(
                f"{self.run.path} was made from other inputs:\n{describe_differences(changed)}\n{_ELSEWHERE}"
            )
        if inputs["steps"] < self.provenance["steps"]:
            raise InputError(
                f"trainer.max_steps={inputs['steps']} is below this run's {self.provenance['steps']} steps. "
                "A run can only be extended."
            )

    def is_complete(self, steps: int) -> bool:
        return self.result["status"] == "finished" and steps == self.provenance["steps"]

    def begin(self, inputs: Mapping[str, Any], machine: Mapping[str, Any], from_step: int) -> None:
        code = {
            "versions": provenance.versions(),
            "git": provenance.paperrun_git_state(),
            "code": code_facts(self.job.config),
            "hardware": machine,
        }
        if self.had_begun:
            # Before the config changes, so that no kill leaves a larger budget marked as finished.
            self.save("running")
            attempt = {"time": provenance.now(), "from_step": from_step, "command": redact(self.job.command)}
            self.provenance.setdefault("resumes", []).append(attempt | code)
            if inputs["steps"] > self.provenance["steps"]:
                extension = {"from_steps": self.provenance["steps"], "to_steps": inputs["steps"]}
                self.provenance.setdefault("extensions", []).append(extension)
        else:
            self.provenance.update(code)
        self.provenance.update(inputs, sweep=self.job.sweep or self.provenance.get("sweep"))
        self.has_begun = True
        with writing_to(self.run.path):
            for folder in (self.run.path, self.run.checkpoints):
                remove_partials(folder)
        self.run.write_config(self.job.config)
        self.result["metrics"] = {}
        self.result.pop("diverged", None)
        if (departures := self.job.config.get("departures")) is not None:
            self.result["departures"] = [*departures, *filter(None, [inputs["data"]["subset"]])]
        self.save("running")

    def save(self, status: str, error: str | None = None) -> None:
        self.result["status"] = status
        self.result.pop("error", None)
        if error:
            self.result["error"] = redact(error)
        self.provenance["wall_time_s"] = round(self._earlier_seconds + time.monotonic() - self._started, 2)
        for name, peak in provenance.peak_memory().items():
            self.provenance[name] = max(peak, self.provenance.get(name, 0))
        self.run.write_result(self.result)

    def finish(self, metrics: Mapping[str, float], evaluation: Mapping[str, Any]) -> None:
        self.result["metrics"] = {name: finite_or_none(value) for name, value in metrics.items()}
        self.provenance.update(evaluation=evaluation, finished=provenance.now())
        self.save("finished")

    def discard(self) -> None:
        """Remove a directory whose command turned out to be a mistake, so that the corrected one can use it."""
        with suppress(OSError):
            for file in (self.run.result_file, self.run.log_file, self.run.config_file, self.run.path / LOCK_FILE):
                file.unlink(missing_ok=True)
            self.run.path.rmdir()


def finite_or_none(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
