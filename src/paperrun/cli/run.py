"""`paperrun KEY=VALUE ...`: a run, a sweep or a study, or what it would be."""

from argparse import Namespace

import yaml

from paperrun.configs.catalog import Catalog
from paperrun.report.wandb.client import agents_run_id
from paperrun.runner.config.compose import Composer
from paperrun.runner.config.overrides import normalize, value_of
from paperrun.runner.jobs.commands import Launch
from paperrun.runner.jobs.job import Job
from paperrun.runner.jobs.planning import Planner
from paperrun.store.roles import without_roles


def run(arguments: Namespace, catalog: Catalog, command: str) -> int:
    overrides = [normalize(word, catalog.roles, sweeping=arguments.multirun) for word in arguments.words]
    if agents_run_id() and not value_of(overrides, "logger"):
        overrides.append("logger=wandb")
    launch = Launch(Planner(Composer(catalog), arguments.allow_code), overrides, command, arguments.multirun)
    if arguments.cfg:
        return _show_configs(launch)
    if arguments.dry_run:
        from paperrun.cli.dry_run import dry_run

        return dry_run(launch)
    return launch.start().exit_status


def _show_configs(launch: Launch) -> int:
    """A YAML document for each job. A study shows its definition, unless -m asks for its jobs."""
    if not launch.multirun and (study := launch.planner.study(launch.overrides)):
        documents = [("", {"study": study.model_dump(mode="json")})]
    elif isinstance(plan := launch.plan(), Job):
        documents = [("", plan.config)]
    else:
        trial = "one of the search's trials, such as " if plan.search else ""
        documents = [(f"---  # {trial}{' '.join(job.label.split())}\n", job.config) for job in plan.jobs]
    for header, config in documents:
        print(header + yaml.safe_dump(without_roles(config), sort_keys=False, allow_unicode=True), end="")
    return 0
