"""`paperrun fetch`: fills the caches ahead of time, for compute nodes without internet. It reads and loads nothing."""

from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, get_args, get_type_hints

from paperrun.common import units
from paperrun.common.errors import InputError
from paperrun.common.files import value_digest
from paperrun.configs.catalog import Catalog
from paperrun.data.sourcing import pretrained
from paperrun.data.sourcing.sources import Source
from paperrun.data.sourcing.withholding import WouldDownload, withheld_downloads
from paperrun.parts.vision.classifiers import Architecture
from paperrun.runner.config import overrides as grammar
from paperrun.runner.config.compose import Composer
from paperrun.runner.config.targets import instantiate, locate
from paperrun.runner.jobs import grid
from paperrun.runner.jobs.planning import Planner
from paperrun.store.identity import Config, flatten, is_model
from paperrun.store.run import RunDirectory

_COMMAND_KEYS = ("method", "experiment", "from_run")


def fetch(words: Sequence[str], catalog: Catalog, arguments: Namespace) -> int:
    """A name with a slash is a Hugging Face model, and any other a data config. KEY=VALUE words are a command."""
    if not words:
        raise InputError("Say what to fetch, as in: paperrun fetch method=emo data=wikitext scale=paper")
    overrides = [grammar.normalize(word, catalog.roles, sweeping=arguments.multirun) for word in words if "=" in word]
    models = [word for word in words if "=" not in word and "/" in word]
    data_names = [word for word in words if "=" not in word and "/" not in word]
    planner = Planner(Composer(catalog), arguments.allow_code)
    configs, revisions = [], {}
    if any(grammar.value_of(overrides, key) for key in _COMMAND_KEYS):
        configs = _configs_of(overrides, planner)
        models += [name for config in configs for name in _models_in(config, "method", "data")]
        overrides, revisions = [], _revisions_of(grammar.value_of(overrides, "from_run") and configs[0]["from_run"])
    elif overrides and not data_names:
        raise InputError("A command to fetch for needs method= or experiment=. For data alone: paperrun fetch wikitext")
    for name in data_names:
        if config := _data_config(name, overrides, planner.composer):
            configs.append(config)
            models += _models_in(config, "data")
        else:
            print(f"{name}: nothing to download")
    if arguments.dry_run:
        with pretrained.recording(revisions):
            missing = missing_downloads(configs, models)
        for one in missing:
            print(f"To download: {one.name} ({units.size(one.size) if one.size else 'size unknown'})")
        print("This was a dry run." if missing else "Nothing needs downloading.")
        return 0
    for config in _with_distinct_data(configs):
        places = dict.fromkeys(map(str, _download(instantiate(config, "data"))))
        print(f"{config['data']['name']}: {', '.join(places) or 'nothing to download'}")
    with pretrained.recording(revisions):
        for name in dict.fromkeys(models):
            print(f"{name}: {pretrained.locate(name)}")
    return 0


def missing_downloads(configs: Sequence[Config], models: Sequence[str] | None = None) -> list[WouldDownload]:
    """Among the configs' data and `models`, by default theirs. Of data in several parts, the first that is missing."""
    if models is None:
        models = [name for config in configs for name in _models_in(config, "method", "data")]
    searches: list[Callable[[], object]] = [partial(pretrained.locate, name) for name in dict.fromkeys(models)]
    searches += [partial(tuple, _download(instantiate(config, "data"))) for config in _with_distinct_data(configs)]
    missing = {}
    with withheld_downloads():
        for search in searches:
            try:
                search()
            except WouldDownload as download:
                missing[download.name] = download
    return list(missing.values())


def _with_distinct_data(configs: Sequence[Config]) -> list[Config]:
    return list({value_digest(_without_seeds(config["data"])): config for config in configs}.values())


def _revisions_of(run: str | None) -> dict[str, str]:
    """Stored weights belong to the models as they were then."""
    return RunDirectory(Path(run).expanduser()).read_result()["provenance"].get("models", {}) if run else {}


def _configs_of(overrides: Sequence[str], planner: Planner) -> list[Config]:
    """Of every job of a run, a sweep or a study. The ranges of a search are left at their defaults."""
    if study := planner.study(overrides):
        return [job.config for job in planner.arms(study, overrides)]
    chosen = grammar.only(overrides, "hydra", "experiment", "scale")
    chosen += [override for override in overrides if grammar.key_of(override) in ("method", "data")]
    preset = grid.preset_overrides(planner.composer.hydra_config(chosen, sweeping=True))
    parsed = {word: grammar.parse(word) for word in (*preset, *grammar.without(overrides, "hydra"))}
    listed = [word for word, it in parsed.items() if not it.is_sweep_override() or it.is_discrete_sweep()]
    return [planner.run_config(combination) for combination in grid.combinations(listed)]


def _data_config(name: str, overrides: Sequence[str], composer: Composer) -> Config | None:
    """At the paper's scale, which has all of it. None for a config that waits for the user's own files."""
    catalog = composer.catalog
    catalog.require("data", name)
    declared = catalog.read("data", name)
    if "???" in declared.values() and not overrides:
        return None
    takers = (
        method
        for method in catalog.names("method")
        if declared["kind"] in catalog.read("method", method)["method"]["about"]["kinds"]
    )
    if (method := next(takers, None)) is None:
        raise InputError(f"No method takes data={name}, which is of the kind {declared['kind']}.")
    return composer.config(grid.last_of_each([f"method={method}", f"data={name}", "scale=paper", *overrides]))


def _without_seeds(section: Config) -> dict[str, Any]:
    return {key: value for key, value in flatten(section).items() if not key.endswith("seed")}


def _models_in(config: Config, *sections: str) -> Iterator[str]:
    named = flatten({section: config[section] for section in sections})
    if named.get("method.endpoint.url"):
        # That one is the server's name for its model.
        del named["method.target_model" if "method.target_model" in named else "method.model"]
    for key, name in named.items():
        if is_model(key) and isinstance(name, str):
            if "/" in name or not _is_built_in(name, config):
                yield name


def _is_built_in(name: str, config: Config) -> bool:
    """The Hub has names without an owner too, such as gpt2, so the method's signature has to tell."""
    if name.startswith(pretrained.TINY_PREFIX) or name in get_args(Architecture):
        return True
    method = locate(config["method"]["_target_"])
    return any(name in get_args(hint) for hint in get_type_hints(method.__init__).values())


def _download(data: Any) -> Iterator[object]:
    """Where its files are now. A datamodule that needs more than its `source` has a `prefetch` that says the same."""
    if hasattr(data, "prefetch"):
        yield from data.prefetch()
    elif isinstance(source := getattr(data, "source", None), Source) and not data.path:
        yield source.locate().folder
    # Those of a mixture.
    if isinstance(members := getattr(data, "members", None), dict):
        for member in members.values():
            yield from _download(member)
