"""From overrides to the configs of jobs: one run, a batch of a sweep, or the arms of a study."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from paperrun.common.errors import InputError
from paperrun.common.files import value_digest
from paperrun.options import explain
from paperrun.runner.config import derive, schema
from paperrun.runner.config import overrides as grammar
from paperrun.runner.config.compose import Composer, select, unknown_key
from paperrun.runner.config.trust import Trust
from paperrun.store.identity import Config, flatten, identity, is_model, is_path, setting_digest, stated
from paperrun.store.run import RunDirectory
from paperrun.store.study import Study
from paperrun.store.sweep import PlannedJob

# What a study file may depend on. Everything else on the command line goes to its arms.
_SEED = "${seed}"
_STUDY_KEYS = ("experiment", "study", "scale")


def as_path(text: str) -> Path:
    return Path(text).expanduser().absolute()


class Planner:
    def __init__(self, composer: Composer, allowed_packages: Sequence[str] = ()) -> None:
        self.composer = composer
        self.trust = Trust(composer, allowed_packages)

    def checked(self, config: Config) -> Config:
        schema.check(config, self.composer.catalog)
        return config

    def run_config(self, overrides: Sequence[str]) -> Config:
        overrides = grammar.without(overrides, "hydra")
        if source := grammar.value_of(overrides, "from_run"):
            directory = as_path(source)
            stored = derive.stored_config(directory, "from_run")
            # A new run never inherits a logger, so there is no need to say that it is not used.
            trusted = self.trust.config(stored, [*overrides, "logger=csv"], is_sealed=RunDirectory(directory).is_sealed)
            config = derive.started_from(trusted, directory, overrides, self.composer)
            return self.checked(config | {"origin": setting_digest(stored)})
        return self.checked(self.composer.config(overrides))

    def resumed_config(self, stored: Config, overrides: Sequence[str], *, is_sealed: bool) -> Config:
        trusted = self.trust.config(stored, overrides, is_sealed=is_sealed)
        return self.checked(derive.continued(trusted, overrides, self.composer))

    def batch(self, batch: Sequence[Sequence[str]], swept: Sequence[str]) -> list[PlannedJob]:
        """One job per list of overrides, labelled by its values of the `swept` keys."""
        jobs = {}
        for overrides in batch:
            chosen = {key: grammar.value_of(overrides, key) for key in swept}
            label = " ".join(f"{key}={value}" for key, value in chosen.items())
            try:
                config = self.run_config(overrides)
            except InputError as error:
                raise InputError(f"{label}: {error}" if label else str(error)) from error
            # A swept path or hardware is no part of a job's identity, but must give it a directory of its own.
            known = identity(config)
            extra = {
                key: value
                for key, value in chosen.items()
                if key not in ("method", "data") and (key not in known or is_path(key) or is_model(key))
            }
            name = _job_name(config, extra)
            jobs[name] = PlannedJob(name=name, label=label or config["method"]["name"], config=config)
        return list(jobs.values())

    def study(self, overrides: Sequence[str]) -> Study | None:
        """The study that the chosen experiment defines, if it does."""
        name = grammar.value_of(overrides, "experiment")
        if name is None or "," in name:
            return None
        self.composer.catalog.require("experiment", name)
        if "study" not in self.composer.catalog.read("experiment", name):
            return None
        for key in ("method", "from_run"):
            if grammar.value_of(overrides, key):
                raise InputError(f"experiment={name} chooses {key} for each of its arms. Leave out {key}=.")
        for override in grammar.without(overrides, "seed"):
            if grammar.parse(override).is_sweep_override():
                raise InputError(f"{override}: a study runs over seeds only. Run it once for each value.")
        composed = self.composer.hydra_config(grammar.only(overrides, *_STUDY_KEYS))
        # Escaped, so that ${seed} in an override is left for each job to fill in.
        composed.seed = rf"\{_SEED}"
        fields = select(composed, "study")
        if seeds := grammar.value_of(overrides, "seed"):
            fields["seeds"] = seeds.split(",")
        try:
            return Study.model_validate(fields)
        except ValidationError as error:
            raise explain(error, "study") from error

    def arms(self, study: Study, overrides: Sequence[str]) -> list[PlannedJob]:
        """Every arm at every seed, each after the jobs that it needs."""
        typed = grammar.without(overrides, "experiment", "study", "seed", "hydra")
        jobs: dict[tuple[str, int], PlannedJob] = {}
        for seed in study.seeds:
            for name in study.arms_in_order():
                arm, label = study.arms[name], f"{name} seed={seed}"
                source = jobs[arm.starts_from, seed] if arm.starts_from else None
                try:
                    config = self._arm_config(study, name, seed, typed, source)
                    for key in arm.takes.keys() - flatten(config).keys():
                        raise unknown_key(key, config)
                except InputError as error:
                    raise InputError(f"Arm {name}: {error}") from error
                takes = {key: (jobs[given.arm, seed].name, given.metric) for key, given in arm.takes.items()}
                jobs[name, seed] = PlannedJob(
                    name=_job_name(config, takes),
                    label=label,
                    config=config,
                    starts_from=source.name if source else None,
                    takes=takes,
                )
        return list(jobs.values())

    def _arm_config(self, study: Study, name: str, seed: int, typed: list[str], source: PlannedJob | None) -> Config:
        roles = self.composer.catalog.roles
        of_arm, shared = (
            [grammar.normalize(override.replace(_SEED, str(seed)), roles, sweeping=False) for override in overrides]
            for overrides in (study.arms[name].overrides, study.overrides)
        )
        if source is not None:
            # The command line chooses the data that arms are trained on, not that which others are moved to.
            typed = grammar.without(typed, "data") if grammar.value_of(of_arm, "data") else typed
            config = derive.started_from(source.config, Path(source.name), [*of_arm, *typed], self.composer)
        else:
            method = [] if grammar.value_of([*shared, *of_arm], "method") else [f"method={name}"]
            config = self.composer.config([*method, *shared, *of_arm, *typed])
        return self.checked(config | {"seed": seed, "arm": name})


def _job_name(config: Config, extra: Any) -> str:
    return value_digest([stated(config), extra])[:12]
