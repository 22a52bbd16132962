"""Lets a Hydra sweeper such as Optuna's choose a sweep's jobs as results arrive. A trial is one job for each seed."""

import logging
import shutil
import statistics
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass

from hydra._internal.callbacks import Callbacks
from hydra.core.override_parser.types import IntervalSweep
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf, open_dict, read_write

from paperrun.common.errors import InputError, PaperrunError, first_line
from paperrun.common.files import staging_folder
from paperrun.runner.config import overrides as grammar
from paperrun.runner.jobs import grid
from paperrun.runner.jobs.planning import Planner
from paperrun.runner.jobs.sweep import Sweep
from paperrun.store.identity import Config
from paperrun.store.outputs import Ledger
from paperrun.store.run import RunDirectory
from paperrun.store.sweep import PlannedJob

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Trial:
    overrides: list[str]
    jobs: list[PlannedJob]


class Search:
    def __init__(self, sweep: Sweep, planner: Planner, composed: DictConfig, overrides: Sequence[str]) -> None:
        self.sweep = sweep
        self.planner = planner
        self.composed = composed
        self.typed_options = {grammar.key_of(override) for override in grammar.only(overrides, "hydra.sweeper")}
        self.asked_direction = grammar.value_of(overrides, "hydra.sweeper.direction")
        words = grid.last_of_each([*grid.preset_overrides(composed), *grammar.without(overrides, "hydra")])
        self.swept = grid.swept_keys(words)
        self.searched = [word for word in grammar.without(words, "seed") if grammar.key_of(word) in self.swept]
        # A sweeper rewrites the fixed overrides that it is given, and loses their quoting.
        self.fixed = [word for word in grammar.without(words, "seed") if word not in self.searched]
        self.seeds = grid.combinations(grammar.only(words, "seed"))
        if not self.searched:
            raise InputError("A search needs an option to search, such as 'method.lr=interval(1e-4,1e-2)'.")
        self.example = self._jobs(list(map(_any_value, self.searched)))
        self.direction = self._direction(self.example[0].config)
        self.scored: list[tuple[float, _Trial]] = []

    @property
    def trials(self) -> int:
        return self.composed.hydra.sweeper.get("n_trials", 1)

    def run(self) -> None:
        # The sweeper writes its summary without looking at what is there.
        with tempfile.TemporaryDirectory() as scratch:
            self._configure(scratch)
            context = HydraContext(self.planner.composer.loader, Callbacks())
            sweeper = Plugins.instance().instantiate_sweeper(
                hydra_context=context, task_function=self._run_batch, config=self.composed
            )
            try:
                sweeper.sweep(self.searched)
            except PaperrunError:
                raise
            except ValueError as error:
                kind = PaperrunError if self.sweep.is_open else InputError
                raise kind(f"The search stopped: {first_line(error)}") from error
            with staging_folder(self.sweep.directory / "search") as staged:
                shutil.copytree(scratch, staged, dirs_exist_ok=True)
                Ledger(self.sweep.directory, "search").publish(staged)
        if self.scored:
            value, best = (max if self.direction == "maximize" else min)(self.scored, key=lambda pair: pair[0])
            log.info(
                "Best trial: %s, with %s %.5g%s, in %s",
                *(" ".join(best.overrides), _objective(best.jobs[0].config), value),
                f" as the mean of {len(best.jobs)} seeds" if len(best.jobs) > 1 else "",
                ", ".join(str(self.sweep.directory / job.name) for job in best.jobs),
            )

    def _configure(self, output_folder: str) -> None:
        hydra, options = self.composed.hydra, self.composed.hydra.sweeper
        at_once = len(self.composed.sweep.gpus or []) or self.composed.sweep.workers
        defaults = {"direction": self.direction, "max_failure_rate": 1.0, "n_jobs": max(1, at_once // len(self.seeds))}
        with read_write(hydra), open_dict(hydra):
            hydra.sweep.dir = output_folder
            del hydra["launcher"]
            hydra.launcher = OmegaConf.create({"_target_": "hydra_plugins.paperrun_launcher.BatchLauncher"})
            # They are among `searched` and `fixed`, without the seeds.
            options.params = None
            if OmegaConf.select(options, "sampler.seed", default=0) is None:
                # The same trials again, which is how a resumed search finds its finished jobs.
                options.sampler.seed = 0
            for name, value in defaults.items():
                if name in options and f"hydra.sweeper.{name}" not in self.typed_options:
                    options[name] = value

    def _direction(self, config: Config) -> str:
        objective = _objective(config)
        if self.asked_direction:
            return self.asked_direction
        better = config["method"]["about"].get("better", {}).get(objective.removeprefix("val/"))
        if better is None:
            raise InputError(f"{objective} has no known direction. Set hydra.sweeper.direction.")
        return "maximize" if better == "max" else "minimize"

    def _jobs(self, chosen: list[str]) -> list[PlannedJob]:
        return self.planner.batch([[*self.fixed, *chosen, *seed] for seed in self.seeds], self.swept)

    def _run_batch(self, batch: list[list[str]]) -> list[JobReturn]:
        trials = [_Trial(chosen, self._jobs(chosen)) for chosen in batch]
        jobs = {job.name: job for trial in trials for job in trial.jobs}
        if any(self._direction(job.config) != self.direction for job in jobs.values()):
            raise InputError("The trials' objectives point in different directions. Set one sweep.objective for all.")
        self.sweep.run(list(jobs.values()))
        return [self._returned(trial) for trial in trials]

    def _returned(self, trial: _Trial) -> JobReturn:
        """A trial fails with any of its seeds, since the mean of the others would favour a setting that breaks."""
        returned = JobReturn(overrides=trial.overrides)
        try:
            mean = statistics.fmean([self._value(job) for job in trial.jobs])
            self.scored.append((mean, trial))
            returned.return_value = mean
            returned.status = JobStatus.COMPLETED
        except PaperrunError as error:
            returned.return_value = error
            returned.status = JobStatus.FAILED
        return returned

    def _value(self, job: PlannedJob) -> float:
        outcome, objective = self.sweep.outcomes[job.name], _objective(job.config)
        metrics = RunDirectory(outcome.directory).read_result()["metrics"] if outcome.status == "finished" else {}
        if metrics.get(objective) is None:
            raise PaperrunError(outcome.error or f"The run has no {objective}.")
        return metrics[objective]


def _any_value(override: str) -> str:
    parsed = grammar.parse(override)
    values = parsed.value()
    value = values.start if isinstance(values, IntervalSweep) else next(parsed.sweep_string_iterator())
    return f"{parsed.get_key_element()}={value}"


def _objective(config: Config) -> str:
    if objective := config["sweep"]["objective"] or config["monitor"]:
        return objective
    raise InputError("A search needs a validation metric to aim at. Set sweep.objective=val/NAME.")
