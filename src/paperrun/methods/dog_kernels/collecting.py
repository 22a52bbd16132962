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

    def allows(self, name: str) -> bool:
        if self.exclude and self.exclude.search(name):
            return False
        return not self.include or bool(self.include.search(name))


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
        for key, member in (inner or value).items():
            if not str(key).startswith("optim"):
                yield from _nested(member, f"{prefix}.{key}" if prefix else str(key))


def _onnx(path: Path) -> Iterator[Entry]:
    require_extra("onnx", "onnx", f"Reading {path.name}")
    import onnx

    def values(weight: Any) -> Tensor:
        return torch.tensor(onnx.numpy_helper.to_array(weight))

    # Only files in the model's folder are read as external data.
    graph = onnx.load(path).graph
    stored = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        for attribute in node.attribute:
            if node.op_type == "Constant" and attribute.name == "value":
                stored[node.output[0]] = attribute.t
    for number, node in enumerate(graph.node):
        if node.op_type == "Conv" and node.input[1] in stored:
            weight = stored[node.input[1]]
            groups = next((attribute.i for attribute in node.attribute if attribute.name == "group"), 1)
            if groups > 1 or weight.dims[1] > 1:
                yield f"{number}:{weight.name}", tuple(weight.dims), partial(values, weight)


def _entries(path: Path) -> list[Entry]:
    try:
        if path.suffix.lower() == ".safetensors":
            return list(_safetensors(path))
        if path.suffix.lower() == ".onnx":
            return list(_onnx(path))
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
    selection = selection or Selection()
    convolutions = []
    for name, shape, load in (entry for file in files for entry in _entries(file) if len(entry[1]) == 4):
        *channels, height, width = (shape[2], shape[3], *shape[:2]) if selection.channels_last else shape
        if height == width >= 3:
            convolutions.append((name, channels[1] == 1, load))
    # The first layer on grey images has a depthwise layer's shape. A real depthwise network has more than one.
    has_only_one = sum(is_depthwise for _, is_depthwise, _ in convolutions) == 1 < len(convolutions)
    is_stem = has_only_one and files[0].suffix != ".onnx" and not selection.include
    layers = []
    for name, is_depthwise, load in sorted(convolutions, key=lambda convolution: natural_order(convolution[0])):
        kind = "depthwise" if is_depthwise and not is_stem else "ordinary"
        if kind == selection.convolutions and selection.allows(name):
            weight = load().float()
            if not weight.isfinite().all():
                raise InputError(f"{model}: {name} has weights that are not finite.")
            if selection.channels_last:
                weight = weight.permute(2, 3, 0, 1)
            layers.append(Layer(model, name, weight.flatten(0, 1)))
    if not layers:
        raise InputError(
            f"{model} has no {selection.convolutions} layer among its {len(convolutions)} square convolutions. "
            "See data.select for names, ordinary convolutions and TensorFlow's layout."
        )
    return layers
