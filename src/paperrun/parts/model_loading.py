"""Loads a transformers model by name, or makes a tiny random one."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from huggingface_hub.utils import are_progress_bars_disabled, enable_progress_bars
from transformers.utils import logging as transformers_logging

from paperrun.common.errors import InputError, first_line
from paperrun.common.precision import full_precision
from paperrun.data.sourcing import pretrained

# Turning off the bars of loading weights also turns off those of the Hub's downloads, which can take hours.
_shows_downloads = not are_progress_bars_disabled()
transformers_logging.disable_progress_bar()
if _shows_downloads:
    enable_progress_bars()


def from_folder(loader: Any, name: str, what: str, **options: Any) -> Any:
    folder = pretrained.locate(name)
    try:
        return loader.from_pretrained(folder, trust_remote_code=False, **options)
    except (OSError, ValueError, KeyError, TypeError, ImportError) as error:
        raise InputError(f"{name} cannot be loaded as {what}: {first_line(error)}") from error


@contextmanager
def fixed_weights() -> Iterator[None]:
    """A model made here always has the same weights, as a pretrained one would."""
    with torch.random.fork_rng(devices=[]), torch.device("cpu"):
        torch.default_generator.manual_seed(0)
        yield


def load_model(loader: Any, name: str, what: str, tiny: Mapping[str, Callable[[], Any]], **settings: Any) -> Any:
    """In float32 and evaluation mode. `tiny` gives the configs of the random models by their names."""
    if name not in tiny:
        return from_folder(loader, name, what, dtype=torch.float32, **settings).eval()
    with fixed_weights():
        config = tiny[name]()
        config.update(settings)
        return loader.from_config(config).eval()


@contextmanager
def frozen_on(device: torch.device) -> Iterator[None]:
    """For a frozen model whose answers are cached, and so must not depend on a run's precision."""
    with torch.no_grad(), full_precision(device), device:
        yield
