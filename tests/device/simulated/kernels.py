"""One kernel for every operation: check CUDA's rules, and run the CPU's kernel on the same memory."""

from contextlib import ExitStack
from functools import partial

import torch
from torch.utils._pytree import tree_map

from tests.device.simulated import backend, rules

# Registrations last as long as these do.
_EVERY, _ATEN = torch.library.Library("_", "IMPL"), torch.library.Library("aten", "IMPL")
# These have composite kernels that choose by the device.
_ALWAYS_OURS = {"convolution", "convolution_backward", "copy_", "_linalg_check_errors", "linalg_lstsq"}
_SWITCHED_OFF = (
    torch._C._DisableTorchDispatch,
    torch._C.DisableTorchFunction,
    torch._C._DisableAutocast,
    torch._C._DisableFuncTorch,
    torch.no_grad,
)


def register():
    _EVERY.fallback(_run_on_host, "PrivateUse1")
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    # A fallback loses to a composite kernel, so each operation is named as well.
    for full_name in torch._C._dispatch_get_all_op_names():
        space, _, name = full_name.partition("::")
        if space == "aten" and not has_kernel(full_name, "CompositeImplicitAutograd"):
            if has_kernel(full_name, "CPU") or name in _ALWAYS_OURS or name.startswith("_foreach"):
                _ATEN.impl(backend.operator(name), partial(_run_on_host, backend.operator(name)), "PrivateUse1")


def _layout(tensor):
    return tensor.shape, tensor.stride(), tensor.untyped_storage().data_ptr()


def _run_on_host(operation, *args, **kwargs):
    schema = operation._schema
    if operation.is_view or schema.name == "aten::set_":
        return operation.redispatch(backend.CPU_KERNEL, *args, **kwargs)
    rules.check(operation, dict(zip((one.name for one in schema.arguments), args, strict=False)) | kwargs)
    # {the id of a host view: (that view, the argument that it shows)}
    given = {}

    def down(value):
        if not isinstance(value, torch.Tensor):
            return backend.CPU if isinstance(value, torch.device) else value
        host = backend.seen_from_host(value) if backend.is_on_device(value) else value.detach()
        given[id(host)] = host, value
        return host

    def up(value):
        if not isinstance(value, torch.Tensor):
            return value
        return given[id(value)][1] if id(value) in given else backend.seen_from_device(value)

    # A number that stood for a tensor arrives as a number, which only another overload takes.
    pairs = zip(schema.arguments, args, strict=False)
    has_number = any(str(one.type) == "Tensor" and not isinstance(value, torch.Tensor | None) for one, value in pairs)
    with ExitStack() as modes:
        for mode in _SWITCHED_OFF:
            modes.enter_context(mode())
        if torch.Tag.nondeterministic_seeded in operation.tags:
            modes.enter_context(backend.device_stream())
        args, kwargs = tree_map(down, (args, kwargs))
        result = (operation.overloadpacket if has_number else operation)(*args, **kwargs)
        for host, argument in given.values() if schema.is_mutable else ():
            # `out=` and `resize_` move memory.
            if backend.is_on_device(argument) and _layout(host) != _layout(argument):
                backend.point_at(argument, host)
        return tree_map(up, result)
