"""Runs jobs through a Hydra launcher plugin, which is how they reach SLURM."""

import os
import re
import signal
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from paperrun.common.errors import PaperrunError, first_line
from paperrun.runner.config import overrides as grammar
from paperrun.runner.config.compose import Composer
from paperrun.runner.jobs.job import Job, Outcome
from paperrun.runner.processes import workers
from paperrun.runner.processes.cluster import fate_of_this_job
from paperrun.runner.records import logs
from paperrun.store.identity import differences
from paperrun.store.run import RunDirectory


def launcher_overrides(overrides: Sequence[str], config: Mapping) -> list[str]:
    """What the launcher's own settings depend on: its options, and the shape of a job."""
    trainer = config["trainer"]
    options = grammar.without(
        grammar.only(overrides, "hydra"), "hydra.run", "hydra.sweep", "hydra.sweeper", "hydra/sweeper"
    )
    shape = [f"trainer.{key}={trainer[key]}" for key in ("devices", "num_nodes")]
    # sbatch refuses two ways of asking for one resource, so the user's takes the place of ours.
    replaced = [
        f"hydra.launcher.{ours}=null"
        for ours, theirs in (("mem_gb", "mem.per.[cg]pu"), ("cpus_per_task", "cpus.per.gpu"))
        if any(re.search(theirs, option) for option in options)
    ]
    return [f"hardware={config['hardware']['name']}", *shape, *replaced, *options]


def uses_plugin(overrides: Sequence[str], config: Mapping) -> bool:
    chosen = grammar.value_of(overrides, "hydra/launcher") not in (None, "basic")
    return chosen or config["hardware"]["launched_by"] == "slurm"


@dataclass
class _Task:
    """Pickled by the launcher, and called where the job runs."""

    jobs: dict[str, Job]

    def __call__(self, _config: DictConfig) -> Outcome:
        logs.quiet_libraries()
        # torch would otherwise count the whole node's cores, or share out those of this task again.
        if cpus := os.environ.get("SLURM_CPUS_PER_TASK"):
            os.environ.setdefault("OMP_NUM_THREADS", cpus)
        from paperrun.runner.loop.execute import execute

        outcome = execute(self.jobs[HydraConfig.get().sweep.subdir])
        fate = fate_of_this_job() if outcome.exit_status == 128 + signal.SIGTERM else None
        if fate == "requeued":
            # A result would tell the waiting command that the job is over.
            raise SystemExit(outcome.exit_status)
        if fate == "preempted" or outcome.exit_status == 128 + signal.SIGUSR2:
            # The run is saved. submitit's own handler, now back in place, requeues the job.
            signal.raise_signal(signal.SIGUSR2)
        return outcome


def run_with_plugin(
    jobs: Sequence[Job], on_outcome: Callable[[Job, Outcome], None], overrides: Sequence[str], composer: Composer
) -> None:
    """The jobs' directories must share a parent. Returns when all have ended."""
    by_shape: dict[tuple[str, ...], list[Job]] = {}
    for job in jobs:
        by_shape.setdefault(tuple(launcher_overrides(overrides, job.config)), []).append(job)
    for shape, alike in by_shape.items():
        shared = [*shape, grammar.literal("hydra.sweep.dir", str(alike[0].directory.parent))]
        config = composer.hydra_config(shared, sweeping=True)
        # From SLURM 22.05, srun does not take this from the job that it runs in.
        if cpus := config.hydra.launcher.get("cpus_per_task"):
            os.environ["SRUN_CPUS_PER_TASK"] = str(cpus)
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=HydraContext(composer.loader, Callbacks()),
            task_function=_Task({job.directory.name: job for job in alike}),
            config=config,
        )
        per_job = [
            [*grammar.without(shared, "hydra"), grammar.literal("hydra.sweep.subdir", job.directory.name)]
            for job in alike
        ]
        try:
            outcomes = [returned.return_value for returned in launcher.launch(per_job, initial_job_idx=0)]
        except Exception as error:
            _wait_for_submitted(alike[0].directory.parent)
            outcomes = [_stored_outcome(job, first_line(error)) for job in alike]
        for job, outcome in zip(alike, outcomes, strict=True):
            on_outcome(job, outcome)


def _wait_for_submitted(directory: Path) -> None:
    """submitit's launcher raises at the first job that SLURM kills, while the others still run."""
    for submitted in sorted(directory.glob(".submitit/*/*_submitted.pkl")):
        if not (submitted.parent / submitted.name.replace("_submitted.pkl", "_0_result.pkl")).exists():
            import submitit

            job_id = submitted.name.removesuffix("_submitted.pkl")
            if list(directory.glob(".submitit/*/*_submission.sh")):
                submitit.SlurmJob(directory / ".submitit" / "%j", job_id).wait()


def _stored_outcome(job: Job, launcher_error: str) -> Outcome:
    run = RunDirectory(job.directory)
    result = run.read_result()
    # A run that was to be extended is still finished at its old length if the job never started.
    if result.get("status") == "finished" and not differences(run.read_config(), job.config):
        return Outcome("finished", 0, job.directory)
    status = "interrupted" if result.get("status") == "interrupted" else "failed"
    outcome = Outcome(status, PaperrunError.exit_status, job.directory, result.get("error") or launcher_error)
    workers.correct_result(outcome)
    return outcome
