"""Lets a Hydra sweeper choose a sweep's jobs: a grid by default, or a search such as Optuna's."""

import itertools
import logging
from collections.abc import Sequence

from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf, open_dict, read_write

from paperrun.common.errors import InputError, PaperrunError, first_line
from paperrun.runner.config import overrides as grammar
from paperrun.runner.config.compose import select
from paperrun.runner.jobs.planning import Planner
from paperrun.runner.jobs.sweep import Sweep
from paperrun.store.run import RunDirectory
from paperrun.store.sweep import PlannedJob

log = logging.getLogger(__name__)


def is_grid(composed: DictConfig) -> bool:
    return composed.hydra.sweeper._target_.endswith(".BasicSweeper")


def preset_overrides(composed: DictConfig) -> list[str]:
    """The sweep that an experiment file sets in `hydra.sweeper.params`."""
    return [f"{key}={values}" for key, values in (select(composed, "hydra.sweeper.params") or {}).items()]


def swept_keys(overrides: Sequence[str]) -> list[str]:
    last = {grammar.key_of(override): override for override in overrides}
    return [key for key, override in last.items() if grammar.parse(override).is_sweep_override()]


def grid(overrides: Sequence[str]) -> list[list[str]]:
    """Every combination of the swept values."""
    axes = []
    for override in {grammar.key_of(override): override for override in overrides}.values():
        parsed = grammar.parse(override)
        if not parsed.is_sweep_override():
            axes.append([override])
        elif parsed.is_discrete_sweep():
            axes.append([f"{parsed.get_key_element()}={value}" for value in parsed.sweep_string_iterator()])
        else:
            raise InputError(f"{override} is a range to search. Add hydra/sweeper=optuna, or list the values.")
    return [list(combination) for combination in itertools.product(*axes)]


def search(sweep: Sweep, planner: Planner, composed: DictConfig, overrides: Sequence[str]) -> None:
    """Run the configured sweeper, which gets each job's `sweep.objective` back."""
    overrides = grammar.without(overrides, "hydra")
    swept = swept_keys([*preset_overrides(composed), *overrides])
    searched = [override for override in overrides if grammar.key_of(override) in swept]
    # A sweeper rewrites the fixed overrides that it is given, and loses their quoting.
    fixed = [override for override in overrides if override not in searched]
    asked_direction = grammar.value_of(sweep.manifest.overrides, "hydra.sweeper.direction")

    def run_batch(batch: list[list[str]]) -> list[JobReturn]:
        trials = [planner.batch([[*fixed, *chosen]], swept)[0] for chosen in batch]
        signs = [_sign(trial) if asked_direction is None else 1 for trial in trials]
        sweep.run(list({trial.name: trial for trial in trials}.values()))
        return [_job_return(sweep, trial, sign) for trial, sign in zip(trials, signs, strict=True)]

    with read_write(composed.hydra), open_dict(composed.hydra):
        composed.hydra.sweep.dir = str(sweep.directory).replace("${", r"\${")
        del composed.hydra["launcher"]
        composed.hydra.launcher = OmegaConf.create({"_target_": "hydra_plugins.paperrun_launcher.BatchLauncher"})
        options = composed.hydra.sweeper
        if OmegaConf.select(options, "sampler.seed", default=0) is None:
            # The same trials again, which is how a resumed search finds its finished jobs.
            options.sampler.seed = 0
        if "max_failure_rate" in options and not grammar.only(
            sweep.manifest.overrides, "hydra.sweeper.max_failure_rate"
        ):
            options.max_failure_rate = 1.0
        if "n_jobs" in options and not grammar.only(sweep.manifest.overrides, "hydra.sweeper.n_jobs"):
            options.n_jobs = len(composed.sweep.gpus or []) or composed.sweep.workers
    context = HydraContext(planner.composer.loader, Callbacks())
    sweeper = Plugins.instance().instantiate_sweeper(hydra_context=context, task_function=run_batch, config=composed)
    try:
        sweeper.sweep(searched)
    except ValueError as error:
        if isinstance(error, PaperrunError):
            raise
        raise (PaperrunError if sweep.is_open else InputError)(f"The search stopped: {first_line(error)}") from error
    scored = [(value, job) for job in sweep.manifest.jobs if (value := _objective_value(sweep, job)) is not None]
    if scored:
        maximize = asked_direction == "maximize" if asked_direction else _sign(scored[0][1]) < 0
        value, best = (max if maximize else min)(scored, key=lambda pair: pair[0])
        log.info(
            "Best trial: %s, with %s %.5g, in %s", best.label, _objective(best), value, sweep.directory / best.name
        )


def _objective(job: PlannedJob) -> str:
    if objective := job.config["sweep"]["objective"] or job.config["monitor"]:
        return objective
    raise InputError("A search needs a validation metric to aim at. Set sweep.objective=val/NAME.")


def _sign(job: PlannedJob) -> int:
    """Sweepers minimise unless told otherwise, so a metric that should be large is handed over negated."""
    better = job.config["method"]["about"].get("better", {}).get(_objective(job).removeprefix("val/"))
    if better is None:
        raise InputError(f"{_objective(job)} has no known direction. Set hydra.sweeper.direction.")
    return 1 if better == "min" else -1


def _objective_value(sweep: Sweep, job: PlannedJob) -> float | None:
    return RunDirectory(sweep.directory / job.name).read_result().get("metrics", {}).get(_objective(job))


def _job_return(sweep: Sweep, job: PlannedJob, sign: int) -> JobReturn:
    returned = JobReturn(overrides=job.label.split())
    value = _objective_value(sweep, job) if sweep.outcomes[job.name].status == "finished" else None
    returned.status = JobStatus.FAILED if value is None else JobStatus.COMPLETED
    failure = PaperrunError(sweep.outcomes[job.name].error or f"The run has no {_objective(job)}.")
    returned.return_value = failure if value is None else sign * value
    return returned
