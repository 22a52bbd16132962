"""A method from a checkpoint: one that a Trainer saved, or one in a run directory."""

import logging
from pathlib import Path
from typing import Any

import torch

from paperrun.common.errors import InputError, first_line
from paperrun.configs.catalog import Catalog, merged
from paperrun.configs.constructors import Configured
from paperrun.data.base import DataModule
from paperrun.runner.config.compose import Composer
from paperrun.runner.config.targets import instantiate, of_section
from paperrun.runner.config.trust import Trust
from paperrun.runner.module.binding import bind
from paperrun.runner.module.building import Place
from paperrun.runner.module.checkpoints import UnfitWeights
from paperrun.runner.module.source import TRAINED_ON, Source, has_seal
from paperrun.store.identity import Config, flatten
from paperrun.store.run import RunDirectory

log = logging.getLogger(__name__)


def from_checkpoint(
    kind: Configured, path: Path, data: DataModule | None, options: Config, *, strict: bool, weights_only: bool
) -> Any:
    checkpoint = torch.load(path, map_location="cpu", weights_only=weights_only)
    run = RunDirectory(path.resolve().parents[1])
    if TRAINED_ON in checkpoint:
        source, is_sealed = Source.of_checkpoint(checkpoint, str(path)), has_seal(checkpoint)
    elif run.config_file.exists():
        source, is_sealed = Source.of_run(run.path, path), run.is_sealed
    else:
        raise InputError(f"{path} does not say what it was trained on. A run's checkpoint must stay in its directory.")
    # The caller has named the class, and the run's callbacks are not the module's.
    stored: Config = merged(source.config, {"method": {"_target_": "paperrun.methods."}}) | {"callbacks": None}
    if data is not None:
        stored["data"] = {"name": stored["data"]["name"]}
    if not is_sealed:
        typed = [f"{key}=" for key in flatten(options, "method.")]
        stored = Trust(Composer(Catalog()), ()).config(stored, [*typed, "logger=", "hardware="], is_sealed=False)
    method = of_section(kind, merged(stored["method"], options))
    method.run_state.config, method.run_state.source = stored, source
    method.strict_loading = strict
    if data is not None:
        bind(method, data, "test", Place())
    else:
        try:
            bind(method, instantiate(stored, "data"), "test", Place())
        except UnfitWeights:
            raise
        except InputError as error:
            log.warning(
                "The module has no networks until data= or a Trainer brings data, as its own is not at hand: %s",
                first_line(error),
            )
    return method
