"""Loads the data for a stage, and builds the method on it, with any weights that it starts from."""

import functools
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
import torch

from paperrun.common.errors import InputError
from paperrun.common.precision import finish_casts
from paperrun.common.seeding import reseed
from paperrun.configs.catalog import Catalog
from paperrun.data.base import BatchPlan, DataModule, Stage
from paperrun.data.sourcing import pretrained
from paperrun.data.splitting.holdout import Holdout, Keys
from paperrun.runner.config.targets import instantiate, renew
from paperrun.runner.module import checkpoints
from paperrun.runner.module.source import Source, storable
from paperrun.runner.module.state import RunState
from paperrun.runner.processes.ranks import Ranks
from paperrun.store.identity import Config, differences, flatten, is_path
from paperrun.store.roles import ACTING, is_within, keys_with

if TYPE_CHECKING:
    from paperrun.runner.base import Method

_OUTLAST_A_REBUILD = ("_trainer", "_device_mesh", "_current_fx_name", "_strict_loading", "edits")


@dataclass
class Place:
    """Where the work is done."""

    ranks: Ranks = field(default_factory=Ranks)
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    precision: str = "32-true"
    reply_scope: str = ""
    is_sharded: bool = False


def load_and_build(
    method: "Method", data: DataModule, config: Config, stage: Stage, source: Source | None, place: Place
) -> None:
    """Stored weights keep their splits on the data that they were trained on. On any other, they meet unseen rows."""

    def with_rules(holdout: Holdout) -> None:
        if data.loaded_for is not None or hasattr(data, "facts") or data.config_section is not config["data"]:
            renew(data, config["data"], "trainer")
        data.loaded_for = method
        data.plan = BatchPlan(config["seed"], place.ranks.rank, place.ranks.size, place.device)
        data.holdout_rules = holdout
        data.load(stage)
        if source and source.weights:
            data.restore_fitted(source.weights)
        build(method, data, config, stage, place)
        if source:
            source.check_models(pretrained.revisions_used())
        if source and source.weights:
            # A method may edit what it is given, and this can run twice.
            weights = source.weights | {"state_dict": dict(source.weights["state_dict"])}
            checkpoints.restore_weights(method, weights, source.name)
            method.run_state.source = replace(source, weights=None)

    asked, repeats = storable(config), config["data"].get("identical_rows")
    if source is None or stage == "predict" or repeats == "unchecked":
        return with_rules(Holdout(repeats))
    seen_before = functools.cache(lambda: _seen_by(source, asked)) if source.weights else None
    if source.config["data"]["name"] == asked["data"]["name"]:
        has_other_options = any(key.startswith("data.") for key in differences(source.config, asked))
        # Splits that never looked at identical rows are kept to repeat a score, but not to make a new one.
        is_new_score = stage == "fit" and source.repeats == "unchecked"
        # Only its content tells a file that has moved from a new one, which may be too small to split.
        with suppress(InputError):
            with_rules(Holdout(repeats if is_new_score or repeats == "together" else source.repeats))
            # A fingerprint need not cover the splits, which other options can move.
            if data.facts.fingerprint == source.fingerprint and not (
                has_other_options and seen_before and _differ(seen_before(), data.holdout_rules.seen)
            ):
                return None
        path = asked["data"].get("path")
        if (
            source.weights
            and repeats == "independent"
            and source.config["data"].get("path") == path not in (None, "???")
        ):
            raise InputError(
                f"{path} or its options have changed since {source.name} was trained on it, and "
                "with data.identical_rows=independent its rows cannot be told apart. "
                "Give the unseen rows in a file of their own."
            )
    return with_rules(Holdout(repeats, stage == "test", seen_before, source.repeats == "independent"))


def build(method: "Method", data: DataModule, config: Config, stage: Stage, place: Place) -> None:
    """Fresh networks for loaded data."""
    reseed(config["seed"], "build")
    # One that its user has only just made keeps whatever they have put on it.
    if method.direct_call is None or method.run_state.config or method.config_section is not config["method"]:
        renew(method, config["method"], *_OUTLAST_A_REBUILD)
    method.seed, method.ranks, method.reply_scope = config["seed"], place.ranks, place.reply_scope
    method.run_state, method.is_sharded = RunState(config), place.is_sharded
    with method.edits.around_build(method):
        method.build(data)
    # Pretrained models come in evaluation mode, which Lightning would leave as it is.
    method.train()
    if place.precision == "64-true":
        # Before any weights are loaded, which would otherwise be rounded to float32 on the way in.
        finish_casts(method)
        method.double()
    method.run_state = RunState(config, data, stage, pretrained.revisions_used())


def require_weights(method: "Method", stage: str, advice: str) -> None:
    if stage in method.needs_weights_for and not method.is_trained:
        raise InputError(f"stage={stage} of method={method.config_section['name']} needs a trained model. {advice}")


def trained_on(method: "Method") -> Source:
    """What the weights will have seen, once they have been trained on the method's present data."""
    state, earlier = method.run_state, method.run_state.source
    assert state.data is not None
    rules = state.data.holdout_rules
    records = [keys for keys in (rules.seen, earlier.seen if earlier else None) if keys is not None]
    seen = np.unique(np.concatenate(records)) if records else None
    return Source(
        "this module", storable(state.config), state.data.facts.fingerprint, rules.repeats, seen, state.models
    )


def _differ(first: Keys | None, second: Keys | None) -> bool:
    return first is not None and second is not None and not np.array_equal(first, second)


def _seen_by(source: Source, config: Config) -> Keys | None:
    """From its record, or else from its files, if they are still as it read them."""
    if source.seen is not None:
        return source.seen
    stored = source.config
    paths = {key: value for key, value in flatten(stored["data"], "data.").items() if is_path(key)}
    # The stored section is instantiated, so it must name no other code or address than the one that was checked.
    if _reach(stored) != _reach(config) or "???" in paths.values():
        return None
    data: DataModule = instantiate(stored, "data")
    data.plan = BatchPlan(seed=stored["seed"])
    data.holdout_rules = Holdout(source.repeats)
    with suppress(InputError):
        data.load("fit")
        if data.facts.fingerprint == source.fingerprint:
            return data.holdout_rules.seen
    if stored["data"].get("path") and paths.items() <= flatten(config).items():
        raise InputError(
            f"{stored['data']['path']} has changed since {source.name} was trained on it, and that run has no "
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
