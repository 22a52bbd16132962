"""Loads a transformers model by name, or makes a tiny random one."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from typing import Any, Literal, NamedTuple

import torch
from huggingface_hub.utils import are_progress_bars_disabled, enable_progress_bars
from torch import nn
from torch.utils.hooks import RemovableHandle
from transformers.utils import logging as transformers_logging

from paperrun.common.errors import InputError, first_line
from paperrun.common.precision import defer_cast, full_precision
from paperrun.data.sourcing import pretrained

# Turning off the bars of loading weights also turns off those of the Hub's downloads, which can take hours.
_shows_downloads = not are_progress_bars_disabled()
transformers_logging.disable_progress_bar()
if _shows_downloads:
    enable_progress_bars()


Dtype = Literal["float32", "bfloat16", "float16"]


class Weights(NamedTuple):
    """How a model's weights are held."""

    # None is float32.
    dtype: Dtype | None = None
    # Whether they stay in their files, for the runner to read each process's shard.
    are_mapped: bool = False


FLOAT32 = Weights()


def require_trainable(module: nn.Module) -> None:
    if any(weight.requires_grad and weight.dtype.itemsize < 4 for weight in module.parameters()):
        raise InputError(
            "Weights in 16 bits would round most updates away. Leave out method.dtype, and use "
            "trainer.precision=bf16-mixed, or train only adapters where the method has method.lora.rank."
        )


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


def load_model(
    loader: Any,
    name: str,
    what: str,
    tiny: Mapping[str, Callable[[], Any]],
    weights: Weights = FLOAT32,
    **settings: Any,
) -> Any:
    """In evaluation mode. `tiny` gives the configs of the random models by their names."""
    dtype = getattr(torch, weights.dtype or "float32")
    if name in tiny:
        with fixed_weights():
            config = tiny[name]()
            config.update(settings)
            return loader.from_config(config, dtype=dtype).eval()
    if not weights.are_mapped:
        return from_folder(loader, name, what, dtype=dtype, **settings).eval()
    # In the type of its files, transformers maps a weight and reads none of it.
    model = from_folder(loader, name, what, dtype="auto", **settings).eval()
    with _weights_on_meta():
        outline = loader.from_config(deepcopy(model.config), dtype=dtype)
    for key, weight in model.named_parameters():
        defer_cast(weight, outline.get_parameter(key).dtype)
    stored = model.state_dict().keys()
    for key, computed in outline.named_buffers():
        model.get_buffer(key).data = model.get_buffer(key).to(computed.dtype) if key in stored else computed
    model.config.dtype = dtype
    return model


def _weights_on_meta() -> RemovableHandle:
    """Unlike `torch.device("meta")`, it lets a model compute its buffers."""

    def to_meta(module: nn.Module, name: str, weight: nn.Parameter) -> nn.Parameter:
        return weight if weight.is_meta else nn.Parameter(weight.to("meta"), weight.requires_grad)

    return nn.modules.module.register_module_parameter_registration_hook(to_meta)  # type: ignore[arg-type]


@contextmanager
def frozen_on(device: torch.device) -> Iterator[None]:
    """For a frozen model whose answers are cached, and so must not depend on a run's precision."""
    with torch.no_grad(), full_precision(device), device:
        yield
