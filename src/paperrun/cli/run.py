"""`paperrun KEY=VALUE ...`: a run, a sweep or a study, or the config that it would have."""

from argparse import Namespace

import yaml

from paperrun.configs.catalog import Catalog
from paperrun.runner.config.compose import Composer
from paperrun.runner.config.overrides import normalize
from paperrun.runner.jobs.commands import Launch
from paperrun.runner.jobs.planning import Planner
from paperrun.store.roles import without_roles


def run(arguments: Namespace, catalog: Catalog, command: str) -> int:
    overrides = [normalize(word, catalog.roles, sweeping=arguments.multirun) for word in arguments.words]
    planner = Planner(Composer(catalog), arguments.allow_code)
    if not arguments.cfg:
        return Launch(planner, overrides, command, arguments.multirun).start().exit_status
    study = planner.study(overrides)
    shown = {"study": study.model_dump(mode="json")} if study else without_roles(planner.run_config(overrides))
    print(yaml.safe_dump(shown, sort_keys=False, allow_unicode=True), end="")
    return 0
