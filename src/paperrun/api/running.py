"""`paperrun.run`: a run, a sweep or a study, in a process that goes on afterwards."""

import os
import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd
import torch

from paperrun.api.stored import Run, Sweep
from paperrun.api.words import Call
from paperrun.common.errors import InputError, Interrupted, PaperrunError
from paperrun.runner.jobs.commands import Launch
from paperrun.runner.jobs.job import Outcome
from paperrun.runner.records import logs


def run(*words: str | Path, data: pd.DataFrame | None = None) -> Run | Sweep:
    """Carry out a command line, as in `run("method=dam", "data=series_file", data=frame)`.

    A mistake in the words or the data raises `InputError`, which is a `ValueError`. A sweep raises once all its jobs
    have had their turn. What was interrupted is saved, and `resume=DIR` continues it.
    """
    try:
        with _process_as_found(), logs.to_terminal():
            call = Call.of(words, data)
            ended = Launch(call.planner, call.overrides, call.command, call.multirun).start()
    except Interrupted:
        raise KeyboardInterrupt from None
    if failures := [outcome for outcome in ended.outcomes if outcome.status != "finished"]:
        _raise(failures[0])
    return Sweep(ended.directory) if ended.is_sweep else Run(ended.directory)


def _raise(outcome: Outcome) -> NoReturn:
    if outcome.status == "interrupted":
        raise KeyboardInterrupt
    if isinstance(outcome.cause, Exception):
        raise outcome.cause
    kind = InputError if outcome.exit_status == InputError.exit_status else PaperrunError
    raise kind(f"{outcome.error}\nThe run is {outcome.directory}." if outcome.directory.exists() else outcome.error)


@contextmanager
def _process_as_found() -> Iterator[None]:
    """A run sets the environment, the number of threads and every generator."""
    with ExitStack() as restore:
        restore.callback(_set_environment, dict(os.environ))
        restore.callback(torch.set_num_threads, torch.get_num_threads())
        restore.callback(torch.use_deterministic_algorithms, torch.are_deterministic_algorithms_enabled())
        restore.callback(torch.set_rng_state, torch.get_rng_state())
        restore.callback(np.random.set_state, np.random.get_state())
        restore.callback(random.setstate, random.getstate())
        logs.quiet_libraries()
        yield


def _set_environment(variables: dict[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)
