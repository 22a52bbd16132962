"""CUDA's autocast policy, which is not the CPU's. Its lists are read from torch's own header."""

import re
from functools import partial
from pathlib import Path

import torch
from torch.utils._pytree import tree_leaves, tree_map

from tests.device.simulated.backend import is_on_device, operator

_KEY = "AutocastPrivateUse1"
_EVERY, _ATEN = torch.library.Library("_", "IMPL"), torch.library.Library("aten", "IMPL")


def register():
    _EVERY.fallback(torch.library.fallthrough_kernel, _KEY)
    header = (Path(torch.__file__).parent / "include/ATen/autocast_mode.h").read_text().replace("\\\n", " ")
    policies = {
        "LOWER_PRECISION_FP": _lower,
        "FP32": _full,
        "FP32_SET_OPT_DTYPE": _full_unless_told,
        "PROMOTE": _widest,
    }
    for title, policy in policies.items():
        for entry in re.findall(r"\b_\(([^)]*)\)", re.search(rf"#define AT_FORALL_{title}\(_\)(.*)", header)[1]):
            operation = operator(entry.replace(", ", "."))
            _ATEN.impl(operation, partial(_autocast, operation, policy), _KEY)
    _ATEN.impl(operator("binary_cross_entropy"), _refuse, _KEY)


def _refuse(*args, **kwargs):
    raise RuntimeError("binary_cross_entropy is unsafe to autocast")


def _is_cast(value):
    return is_on_device(value) and value.is_floating_point() and value.dtype != torch.float64


def _lower(values):
    return torch.get_autocast_dtype("sim")


def _full(values):
    return torch.float32


def _full_unless_told(values):
    return None if any(isinstance(value, torch.dtype) for value in values) else torch.float32


def _widest(values):
    return _lower(values) if all(value.dtype == _lower(values) for value in filter(_is_cast, values)) else torch.float32


def _autocast(operation, policy, *args, **kwargs):
    dtype = policy(tree_leaves((args, kwargs)))
    with torch._C._ExcludeDispatchKeyGuard(torch._C.DispatchKeySet(torch._C.DispatchKey.AutocastPrivateUse1)):
        args, kwargs = tree_map(lambda value: value.to(dtype) if dtype and _is_cast(value) else value, (args, kwargs))
        return operation(*args, **kwargs)
