"""Loads a run's data, and builds its method on it with the weights of `from_run`."""

import functools
from contextlib import suppress

import numpy as np
import torch

from paperrun.common.errors import InputError
from paperrun.common.files import atomic_file
from paperrun.common.seeding import reseed
from paperrun.data.base import BatchPlan, DataModule
from paperrun.data.sourcing import pretrained
from paperrun.data.splitting.holdout import Holdout, Keys
from paperrun.runner.base import Method
from paperrun.runner.config.catalog import Catalog
from paperrun.runner.config.targets import instantiate
from paperrun.runner.loop import checkpoints
from paperrun.runner.loop.context import RunContext
from paperrun.runner.loop.source import Source
from paperrun.store.identity import Config, differences, flatten, is_path
from paperrun.store.roles import ACTING, is_within, keys_with


def prepare(context: RunContext, config: Config, source: Source | None) -> Method:
    """Stored weights keep their splits on the data that they were trained on. On any other, they meet unseen rows."""
    options, repeats = context.options, context.options.data.identical_rows
    weights = source.read_weights() if source else None
    load_and_build = functools.partial(_load_and_build, context, config, source, weights)
    if source is None or options.stage == "predict" or repeats == "unchecked":
        return load_and_build(Holdout(repeats))
    seen_before = functools.cache(lambda: _seen_by(source, config)) if weights else None
    if source.result.get("data") == options.data.name:
        stored = source.run.read_config()
        has_other_options = any(key.startswith("data.") for key in differences(stored, config))
        # Splits that never looked at identical rows are kept to repeat a score, but not to make a new one.
        is_new_score = options.stage == "fit" and source.repeats == "unchecked"
        stored_rule = repeats if is_new_score or repeats == "together" else source.repeats
        # Only its content tells a file that has moved from a new one, which may be too small to split.
        with suppress(InputError):
            method = load_and_build(Holdout(stored_rule))
            # A fingerprint need not cover the splits, which other options can move.
            if context.data.facts.fingerprint == source.fingerprint and not (
                has_other_options and seen_before and _differ(seen_before(), context.data.holdout_rules.seen)
            ):
                return method
            del method
        if (
            weights
            and repeats == "independent"
            and stored["data"].get("path") == config["data"].get("path") is not None
        ):
            raise InputError(
                f"{config['data']['path']} or its options have changed since {source.run.path} was trained on it, and "
                "with data.identical_rows=independent its rows cannot be told apart. "
                "Give the unseen rows in a file of their own."
            )
    had_natural_repeats = source.repeats == "independent"
    return load_and_build(Holdout(repeats, options.stage == "test", seen_before, had_natural_repeats))


def _differ(first: Keys | None, second: Keys | None) -> bool:
    return first is not None and second is not None and not np.array_equal(first, second)


def _load_and_build(
    context: RunContext, config: Config, source: Source | None, weights: checkpoints.Checkpoint | None, holdout: Holdout
) -> Method:
    options, ranks = context.options, context.ranks
    data = context.data = instantiate(config, "data")
    device = torch.device("cuda", ranks.local_rank) if context.hardware.gpu else torch.device("cpu")
    data.plan = BatchPlan(seed=options.seed, rank=ranks.rank, world_size=ranks.size, device=device)
    data.holdout_rules = holdout
    data.load(options.stage)
    if weights:
        data.restore_fitted(weights)
    method = build(context, config)
    if source:
        source.check_models(pretrained.revisions_used())
    if source and weights:
        # A method may edit what it is given, and this can run twice.
        checkpoints.restore_weights(
            method, weights | {"state_dict": dict(weights["state_dict"])}, source.run.best_checkpoint
        )
    if options.stage in method.needs_weights_for and not method.is_trained:
        raise InputError(
            f"stage={options.stage} of method={options.method.name} needs a trained model. Add from_run=DIR."
        )
    return method


def build(context: RunContext, config: Config) -> Method:
    reseed(context.options.seed, "build")
    method: Method = instantiate(config, "method")
    method.seed = context.options.seed
    method.ranks = context.ranks
    method.reply_scope = context.reply_scope
    method.build(context.data)
    # Before any weights are loaded, which would otherwise be rounded to float32 on the way in.
    return method.double() if context.hardware.precision == "64-true" else method


def _seen_by(source: Source, config: Config) -> Keys | None:
    """From its record, or else from its files, if they are still as it read them."""
    if (seen := source.seen_rows()) is not None:
        return seen
    stored = source.run.read_config()
    paths = {key: value for key, value in flatten(stored["data"]).items() if is_path(key)}
    # The stored section is instantiated, so it must name no other code or address than the one that was checked.
    if _reach(stored) != _reach(config):
        return None
    data: DataModule = instantiate(stored, "data")
    data.plan = BatchPlan(seed=stored["seed"])
    data.holdout_rules = Holdout(source.repeats)
    with suppress(InputError):
        data.load("fit")
        if data.facts.fingerprint == source.fingerprint:
            return data.holdout_rules.seen
    if stored["data"].get("path") and paths.items() <= flatten(config["data"]).items():
        raise InputError(
            f"{stored['data']['path']} has changed since {source.run.path} was trained on it, and that run has no "
            "record of its rows. Give the unseen rows in a file of their own."
        )
    return None


def _reach(config: Config) -> dict[str, object]:
    acting = keys_with(Catalog().roles, *ACTING)
    return {
        key: value
        for key, value in flatten(config["data"], "data.").items()
        if "_target_" in key or is_within(key, acting)
    }


def save_seen_rows(context: RunContext, source: Source | None) -> None:
    """Weights carry what the runs before them saw, too."""
    records = [context.data.holdout_rules.seen, source.seen_rows() if source else None]
    if known := [keys for keys in records if keys is not None]:
        with atomic_file(context.run.seen_rows_file) as file:
            np.save(file, np.unique(np.concatenate(known)))
