"""From overrides to the configs of jobs: one run, a batch of a sweep, or the arms of a study."""

import copy
import functools
import re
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
from paperrun.runner.config.published import PublishedSettings
from paperrun.runner.config.trust import Trust
from paperrun.runner.jobs.changed_data import reads_data_of
from paperrun.store.identity import Config, flatten, identity, is_model, is_path, setting_digest, stated
from paperrun.store.roles import is_within
from paperrun.store.run import RunDirectory
from paperrun.store.study import Study
from paperrun.store.sweep import PlannedJob, is_sweep

_SEED = "${seed}"
# What a study file may depend on. Everything else on the command line goes to its arms.
_STUDY_KEYS = ("experiment", "study", "scale")
_DESIGN = ("study.overrides", "study.arms", "study.tables", "study.cells")


def as_path(text: str) -> Path:
    return Path(text).expanduser().absolute()


class Planner:
    def __init__(self, composer: Composer, allowed_packages: Sequence[str] = ()) -> None:
        self.composer = composer
        self.published = PublishedSettings(composer)
        self._composed = functools.cache(composer.config)
        self._best_run = functools.cache(_best_run)
        self.trust = Trust(composer, allowed_packages)

    def checked(self, config: Config) -> Config:
        schema.check(config, self.composer.catalog)
        return config | {"departures": self.published.departures(config)}

    def run_config(self, overrides: Sequence[str]) -> Config:
        overrides = grammar.without(overrides, "hydra")
        if source := grammar.value_of(overrides, "from_run"):
            directory = as_path(source)
            if is_sweep(directory):
                directory = self._best_run(directory, grammar.value_of(overrides, "method"))
            stored = derive.stored_config(directory, "from_run")
            # A new run never inherits these two, so nothing need be said of them.
            typed = [*overrides, "logger=csv", "hardware=auto"]
            trusted = self.trust.config(
                stored | {"callbacks": None}, typed, is_sealed=RunDirectory(directory).is_sealed
            )
            config = derive.started_from(trusted, directory, overrides, self.composer)
            config = self.checked(config | {"origin": setting_digest(stored)})
            whole = derive.without_limits(config, trusted, overrides, self.composer)
            return config if whole == config or reads_data_of(RunDirectory(directory), config) else self.checked(whole)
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
            jobs[name] = PlannedJob(
                name=name,
                label=label or config["method"]["name"],
                config=config,
                follows_seed=keys_following_seed(overrides),
            )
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
        # A study need not have the key for it to be typed.
        words = [re.sub(r"^study\.only=", "++study.only=", word) for word in grammar.only(overrides, *_STUDY_KEYS)]
        composed = self.composer.hydra_config(words)
        # Escaped, so that ${seed} in an override is left for each job to fill in.
        composed.seed = rf"\{_SEED}"
        fields = select(composed, "study")
        if seeds := grammar.value_of(overrides, "seed"):
            fields["seeds"] = seeds.split(",")
        try:
            study = Study.model_validate(fields)
            arms = {name: arm.model_copy(update={"seeds": None}) for name, arm in study.arms.items()}
            return study.model_copy(update={"arms": arms}) if seeds else study
        except ValidationError as error:
            raise explain(error, "study") from error

    def arms(self, study: Study, overrides: Sequence[str]) -> list[PlannedJob]:
        """Every setting of every arm at every seed, each after the jobs that it needs."""
        typed = grammar.without(overrides, "experiment", "study", "seed", "hydra")
        names = study.arms_to_run()
        turns = [(seed, name) for name in names for seed in study.seeds_of(name)]
        if not study.cells:
            # A study that is stopped early then has whole comparisons, as a table has whole cells.
            turns.sort(key=lambda turn: study.seeds_of(turn[1]).index(turn[0]))
        jobs: dict[str, PlannedJob] = {}
        latest: dict[tuple[str, int], PlannedJob] = {}
        for seed, name in turns:
            for setting in study.arms[name].settings:
                earlier = {arm: latest[arm, seed] for arm in study.arms[name].needs}
                try:
                    job = self._arm_job(study, name, seed, setting, typed, earlier)
                except InputError as error:
                    raise InputError(f"Arm {name}: {error}") from error
                jobs[job.name] = latest[name, seed] = job
        return list(jobs.values())

    def _arm_job(
        self, study: Study, name: str, seed: int, setting: Config, typed: list[str], earlier: dict[str, PlannedJob]
    ) -> PlannedJob:
        arm, roles = study.arms[name], self.composer.catalog.roles
        source = earlier[arm.starts_from] if arm.starts_from else None
        # A value on the command line replaces the grid's, and the job's label must say so.
        chosen = [f"{key}={grammar.value_of(typed, key) or grammar.as_typed(value)}" for key, value in setting.items()]
        stated_words = [*([] if source else study.overrides), *arm.overrides, *chosen]
        if source and grammar.value_of(arm.overrides, "data"):
            # The command line chooses the data that arms are trained on, not that which others are moved to.
            typed = grammar.without(typed, "data")
        follows_seed = keys_following_seed([*stated_words, *typed])
        words = [grammar.normalize(word.replace(_SEED, str(seed)), roles, sweeping=False) for word in stated_words]
        # Filled in below, so that one composition serves every seed.
        words = [
            re.sub("=.*", "=0", word) if grammar.key_of(word) in follows_seed else word for word in (*words, *typed)
        ]
        if source:
            seeded = [f"{key}={seed}" for key in follows_seed]
            config = derive.started_from(source.config, Path(source.name), [*words, *seeded], self.composer)
            config = derive.without_limits(config, source.config, words, self.composer)
        else:
            method = [] if grammar.value_of(words, "method") else [f"method={name}"]
            config = copy.deepcopy(self._composed((*method, *words)))
        for key in follows_seed:
            derive.assign(config, key, seed)
        if source and source.follows_seed:
            # Another data set starts from its own options.
            is_moved = config["data"]["name"] != source.config["data"]["name"]
            follows_seed += [key for key in source.follows_seed if not (is_moved and is_within(key, ("data",)))]
            follows_seed.append("origin")
        config = self.checked(config | {"seed": seed, "arm": name})
        for key in arm.takes.keys() - flatten(config).keys():
            raise unknown_key(key, config)
        if arm.grid:
            _require_chooser(config, arm.chosen_by)
        takes = {key: (earlier[given.arm].name, given.metric) for key, given in arm.takes.items()}
        return PlannedJob(
            name=_job_name(config, takes),
            label=" ".join([name, *chosen, f"seed={seed}"]),
            config=config,
            starts_from=source.name if source else None,
            takes=takes,
            follows_seed=follows_seed,
        )


def _best_run(sweep: Path, method: str | None) -> Path:
    # Only now, as a report's statistics take a while to import.
    from paperrun.report.best import best_run

    return best_run(sweep, method)


def _require_chooser(config: Config, chosen_by: str | None) -> None:
    metric = chosen_by or config["monitor"] or ""
    if not metric.startswith("val/") or metric.removeprefix("val/") not in config["method"]["about"].get("better", {}):
        raise InputError("A grid is chosen by a validation metric with a direction. Give the arm chosen_by: val/NAME.")


def keys_following_seed(overrides: Sequence[str]) -> list[str]:
    last = {grammar.key_of(override): override for override in overrides}
    return [key for key, override in last.items() if override.endswith(f"={_SEED}") and not key.startswith("hydra")]


def changed_keys(overrides: Sequence[str], jobs: Sequence[PlannedJob]) -> list[str]:
    """Those of the command line that are part of what the jobs compute, or of the study's design."""
    computed = {key for job in jobs for key in identity(job.config)}
    keys = dict.fromkeys(map(grammar.key_of, grammar.without(overrides, "seed", "scale")))
    return [key for key in keys if is_within(key, _DESIGN) or any(is_within(known, (key,)) for known in computed)]


def _job_name(config: Config, extra: Any) -> str:
    return value_digest([stated(config), extra])[:12]
