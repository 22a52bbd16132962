"""What CUDA refuses, and what makes the host wait for it."""

import traceback
from collections import Counter
from dataclasses import dataclass, field

import torch
from torch.utils._pytree import tree_leaves

from tests.device.simulated.backend import is_on_device

_INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_", "_unsafe_index", "_unsafe_index_put"}
_TAKE_HOST_SCALARS = {"fill", "fill_", "index_fill", "index_fill_", "masked_fill", "masked_fill_", "where", *_INDEXING}
_FLOATS_ONLY = {"addmm", "addmv", "baddbmm", "bmm", "convolution", "dot", "mm", "mv"}
# Their result's size, or its value, is needed on the host.
_WAITING = {
    *("_local_scalar_dense", "equal", "nonzero", "masked_select", "bincount", "histc"),
    *("_unique2", "unique_dim", "unique_consecutive"),
    *("_linalg_check_errors", "_linalg_eigh", "_linalg_svd", "linalg_eig", "linalg_lstsq"),
}
# From the documentation of torch.use_deterministic_algorithms. `interpolate` avoids the bilinear one by itself.
_NOT_DETERMINISTIC = {
    *("_adaptive_avg_pool2d_backward", "_adaptive_avg_pool3d_backward", "adaptive_max_pool2d_backward"),
    *("avg_pool3d_backward", "grid_sampler_2d_backward", "grid_sampler_3d_backward"),
    *(f"upsample_{mode}_backward" for mode in ("linear1d", "bicubic2d", "trilinear3d")),
    *(f"reflection_pad{axes}d_backward" for axes in (1, 2, 3)),
    *("nll_loss2d_forward", "histc", "put_", "median"),
}

_MOVES = (torch.nn.Module.to.__code__, torch.nn.Module.cpu.__code__)


@dataclass
class Ledger:
    # {the line of paperrun that waited: how often}
    syncs: Counter = field(default_factory=Counter)
    # The operations that `trainer.deterministic` would refuse.
    not_deterministic: set = field(default_factory=set)
    # By address, as a kernel is handed a new Python object.
    generators: dict = field(default_factory=dict)
    last_mover: object = None

    def wait(self):
        file, line, mover = "elsewhere", 0, None
        for frame, at in traceback.walk_stack(None):
            if frame.f_code in _MOVES:
                mover = frame
            elif "/src/paperrun/" in frame.f_code.co_filename:
                file, line = frame.f_code.co_filename, at
                break
        # A network's move counts once: after the first of its tensors, no work is queued.
        if mover is not None and mover is self.last_mover:
            return
        self.last_mover = mover
        self.syncs[f"{file.rpartition('/src/paperrun/')[2]}:{line}"] += 1


LEDGER = Ledger()


def check(operation, arguments):
    """`arguments` are by name, in the schema's order."""
    name = operation._schema.name.removeprefix("aten::")
    first = next(iter(arguments.values()), None)
    if name == "copy_":
        is_transfer = is_on_device(first) != is_on_device(arguments["src"]) and first.numel()
        if is_transfer and not (arguments.get("non_blocking") and is_on_device(first)):
            LEDGER.wait()
        return
    if name in _INDEXING:
        _check_indices(first, [index for index in arguments["indices"] if index is not None], arguments.get("values"))
        arguments = {key: value for key, value in arguments.items() if key != "indices"}
    _check_devices(operation, name, arguments)
    if name in _FLOATS_ONLY and not (first.is_floating_point() or first.is_complex()):
        raise RuntimeError(f"{name}_cuda is not implemented for {first.dtype}")
    if name == "linalg_lstsq" and arguments.get("driver") not in (None, "gels"):
        raise RuntimeError("CUDA has no other driver than gels")
    if name in _WAITING or (name == "repeat_interleave" and arguments.get("output_size") is None):
        LEDGER.wait()
    is_plain_median = name == "median" and "dim" not in arguments
    is_weighted_count = name == "bincount" and arguments.get("weights") is not None
    is_unreduced = name == "nll_loss2d_forward" and not arguments["reduction"]
    if (name in _NOT_DETERMINISTIC and not is_plain_median and not is_unreduced) or is_weighted_count:
        LEDGER.not_deterministic.add(name)


def _check_indices(indexed, indices, values):
    if not is_on_device(indexed) and any(map(is_on_device, indices)):
        raise RuntimeError("indices should be either on cpu or on the same device as the indexed tensor (cpu)")
    is_masked_fill = values is not None and values.numel() == 1 and len(indices) == 1
    if any(not is_on_device(index) or (index.dtype == torch.bool and not is_masked_fill) for index in indices):
        LEDGER.wait()


def _check_devices(operation, name, arguments):
    takes_scalars = torch.Tag.pointwise in operation.tags or name in _TAKE_HOST_SCALARS
    takes_scalars |= name.startswith(("_foreach", "_fused")) or name.endswith("_backward")
    written = {one.name for one in operation._schema.arguments if one.alias_info and one.alias_info.is_write}
    for key, given in arguments.items():
        for value in tree_leaves(given):
            if isinstance(value, torch.Tensor) and not is_on_device(value):
                if value.ndim or not takes_scalars or key in written:
                    raise RuntimeError(f"Expected all tensors on the same device, but `{key}` of {name} is on the CPU")
            elif isinstance(value, torch.Generator) and value._cdata not in LEDGER.generators:
                raise RuntimeError(f"Expected a generator of the device in {name}, but found the CPU's")
