"""`paperrun.build` and `paperrun.load`: a module and its datamodule, for a Trainer of the user's own."""

from pathlib import Path

import pandas as pd

from paperrun.api.words import Call
from paperrun.common.errors import InputError
from paperrun.data.base import DataModule
from paperrun.runner.base import Method
from paperrun.runner.config import overrides as grammar
from paperrun.runner.config.preflight import construct
from paperrun.runner.module import recipe
from paperrun.runner.module.binding import bind, default_seed
from paperrun.runner.module.building import Place
from paperrun.runner.module.source import Source

# What the runner's Trainer and run directory are told. Here they would be ignored.
_NOT_THE_MODULES = ("hardware", "logger", "checkpoint", "sweep", "hydra", "resume", "study", "trainer")
_THE_MODULES = ("trainer.gradient_clip_val", "trainer.val_check_interval", "trainer.compile")


def build(*words: str | Path, data: pd.DataFrame | None = None) -> tuple[Method, DataModule]:
    """The data, read, and the networks, built, as the run of these words would start with them."""
    call = Call.of(words, data)
    if stray := grammar.without(grammar.only(call.overrides, *_NOT_THE_MODULES), *_THE_MODULES):
        raise InputError(f"{grammar.key_of(stray[0])} is for paperrun.run. Here, tell your own Trainer instead.")
    if call.multirun or call.planner.study(call.overrides):
        raise InputError("A sweep or a study has many modules. Use paperrun.run, or build one of them.")
    seed = [] if grammar.only(call.overrides, "from_run") else [f"seed={default_seed()}"]
    config = call.planner.run_config([*seed, *call.overrides])
    method, datamodule = construct(config)
    if config["stage"] == "fit":
        recipe.check(config, method)
    method.run_state.config = config
    source = Source.of_run(Path(config["from_run"])) if config["from_run"] else None
    bind(method, datamodule, config["stage"], Place(), source)
    return method, datamodule


def load(directory: str | Path, *words: str | Path, data: pd.DataFrame | None = None) -> tuple[Method, DataModule]:
    """A run's best weights, in evaluation mode. Its data, unless the words or `data` give other items to predict."""
    has_new_data = data is not None or any(str(word).startswith(("data=", "data.path=")) for word in words)
    stage = "predict" if has_new_data else "test"
    method, datamodule = build(f"from_run={directory}", f"stage={stage}", *words, data=data)
    return method.eval(), datamodule
