"""`paperrun export`: a run's best weights as a model of their own, without training or testing again."""

from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from paperrun.common import units
from paperrun.common.errors import InputError
from paperrun.common.files import size_on_disk, staging_folder
from paperrun.configs.catalog import Catalog
from paperrun.runner.config import overrides as grammar
from paperrun.runner.config.compose import Composer
from paperrun.runner.config.preflight import construct
from paperrun.runner.jobs.planning import Planner
from paperrun.runner.module import exports
from paperrun.runner.module.binding import bind
from paperrun.runner.module.building import Place
from paperrun.runner.module.source import Source
from paperrun.store.lock import exclusive
from paperrun.store.outputs import Ledger
from paperrun.store.run import RunDirectory


def export(words: Sequence[str], catalog: Catalog, arguments: Namespace) -> int:
    """The first word is a run, or a sweep for its best. Settings may follow, such as export=both."""
    if not words:
        raise InputError("Say which run to export, as in: paperrun export outputs/emo/DIR")
    typed = [grammar.normalize(word, catalog.roles, sweeping=False) for word in words[1:]]
    overrides = [grammar.literal("from_run", words[0]), "stage=test", "export=model", *typed]
    config = Planner(Composer(catalog), arguments.allow_code).run_config(overrides)
    run = RunDirectory(Path(config["from_run"]))
    target = (arguments.out or run.artifacts).expanduser().absolute()
    if arguments.dry_run:
        print(f"Nothing was written. The {config['export']} of {run.path} would go into {target}.")
        return 0
    method, data = construct(config)
    method.run_state.config = config
    bind(method, data, "test", Place(), Source.of_run(run.path))
    if not method.is_trained:
        raise InputError(f"{run.path} trained nothing, so it has nothing to export.")
    kinds, top = exports.chosen(method), target if arguments.out else run.path
    with ExitStack() as held:
        if not arguments.out:
            run.refuse_links()
            held.enter_context(exclusive(run.path))
        staged = held.enter_context(staging_folder(top / "outputs"))
        (folder := staged / target.relative_to(top)).mkdir(exist_ok=True)
        files = exports.write(method.eval(), kinds, folder)
        Ledger(top, "outputs").publish(staged, keeps_earlier=True)
    for name in dict.fromkeys(file.parts[0] for file in files):
        print(f"Wrote {target / name} ({units.size(size_on_disk(target / name))})")
    return 0
