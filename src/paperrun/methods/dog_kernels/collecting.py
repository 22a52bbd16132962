"""Convolution kernels out of weight files. No model's code is ever run."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

import torch
from safetensors import safe_open
from torch import Tensor

from paperrun.common.errors import InputError, first_line
from paperrun.data.tables.files import natural_order
from paperrun.options import Options, require_extra

SUFFIXES = (".safetensors", ".pt", ".pth", ".bin", ".ckpt", ".onnx")
# A name, a shape, and a way to get the values.
Entry = tuple[str, tuple[int, ...], Callable[[], Tensor]]


class Selection(Options):
    # ordinary takes every slice of the other convolutions, as a contrast.
    convolutions: Literal["depthwise", "ordinary"] = "depthwise"
    include: re.Pattern[str] | None = None
    exclude: re.Pattern[str] | None = None
    # TensorFlow's (k, k, C, 1).
    channels_last: bool = False


class Layer(NamedTuple):
    model: str
    name: str
    kernels: Tensor


def _safetensors(path: Path) -> Iterator[Entry]:
    stored = safe_open(path, "pt")
    for name in stored.keys():  # noqa: SIM118
        yield name, tuple(stored.get_slice(name).get_shape()), partial(stored.get_tensor, name)


def _nested(value: Any, prefix: str = "") -> Iterator[Entry]:
    if isinstance(value, Tensor):
        yield prefix, tuple(value.shape), lambda: value.dequantize() if value.is_quantized else value.detach()
    elif isinstance(value, Mapping):
        # A training checkpoint also holds the optimiser's moments, which have the weights' shapes.
        inner = next(
            (value[key] for key in ("state_dict", "model_state_dict", "model") if isinstance(value.get(key), Mapping)),
            None,
        )
        for key, own in (inner or value).items():
            if not str(key).startswith("optim"):
                yield from _nested(own, f"{prefix}.{key}" if prefix else str(key))


def _onnx(path: Path) -> Iterator[Entry]:
    require_extra("onnx", "onnx", f"Reading {path.name}")
    import onnx

    # Only files in the model's folder are read as external data.
    graph = onnx.load(path).graph
    stored = {own.name: own for own in graph.initializer}
    stored |= {
        node.output[0]: own.t
        for node in graph.node
        if node.op_type == "Constant"
        for own in node.attribute
        if own.name == "value"
    }
    for number, node in enumerate(graph.node):
        if node.op_type == "Conv" and (weight := stored.get(node.input[1])) is not None:
            groups = next((own.i for own in node.attribute if own.name == "group"), 1)
            if groups > 1 or weight.dims[1] > 1:
                yield (
                    f"{number}:{weight.name}",
                    tuple(weight.dims),
                    partial(lambda own: torch.tensor(onnx.numpy_helper.to_array(own)), weight),
                )


def _entries(path: Path) -> list[Entry]:
    try:
        if (suffix := path.suffix.lower()) in (".safetensors", ".onnx"):
            return list((_onnx if suffix == ".onnx" else _safetensors)(path))
        return list(_nested(torch.load(path, map_location="cpu", weights_only=True)))
    except InputError:
        raise
    # Each format's library has errors of its own.
    except Exception as error:
        if "weights_only" in str(error):
            raise InputError(
                f"{path} is not plain tensors, and loading it could run code. Save the model's state_dict."
            ) from error
        raise InputError(f"{path} is not a safetensors, PyTorch or ONNX file: {first_line(error)}") from error


def read_layers(model: str, files: list[Path], selection: Selection | None = None) -> list[Layer]:
    """The layers with square kernels of 3 x 3 or more, in the order of their numbers."""
    selection, convolutions = selection or Selection(), []
    for name, shape, load in (entry for file in files for entry in _entries(file) if len(entry[1]) == 4):
        *channels, height, width = (shape[2], shape[3], *shape[:2]) if selection.channels_last else shape
        if height == width >= 3:
            convolutions.append((name, channels[1] == 1, load))
    # The first layer on grey images has a depthwise layer's shape. A real depthwise network has more than one.
    is_stem = (
        sum(is_depthwise for _, is_depthwise, _ in convolutions) == 1 < len(convolutions) and files[0].suffix != ".onnx"
    )
    layers = []
    for name, is_depthwise, load in sorted(convolutions, key=lambda own: natural_order(own[0])):
        is_asked = not (selection.exclude and selection.exclude.search(name)) and (
            not selection.include or selection.include.search(name)
        )
        if is_asked and (is_depthwise and not (is_stem and not selection.include)) == (
            selection.convolutions == "depthwise"
        ):
            weight = load().float()
            if not weight.isfinite().all():
                raise InputError(f"{model}: {name} has weights that are not finite.")
            layers.append(
                Layer(model, name, (weight.permute(2, 3, 0, 1) if selection.channels_last else weight).flatten(0, 1))
            )
    if not layers:
        raise InputError(
            f"{model} has no {selection.convolutions} layer among its {len(convolutions)} square convolutions. "
            "See data.select for names, ordinary convolutions and TensorFlow's layout."
        )
    return layers
