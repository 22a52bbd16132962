"""The device's registration, its random stream, and one block of memory seen from either side."""

from contextlib import contextmanager, nullcontext

import torch
from torch.utils.backend_registration import _DummyBackendModule, _setup_privateuseone_for_python_backend

CPU = torch.device("cpu")
CPU_KERNEL = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)
_STREAM = torch.Generator()


class _DeviceModule(_DummyBackendModule):
    __name__ = "torch.sim"

    def manual_seed(self, seed):
        # As on a GPU, a seed gives other numbers than it does on the CPU.
        _STREAM.manual_seed(seed ^ 1)

    manual_seed_all = manual_seed

    def get_rng_state(self, device=None):
        return _STREAM.get_state()

    def set_rng_state(self, state, device=None):
        _STREAM.set_state(state)

    def get_amp_supported_dtype(self):
        return [torch.bfloat16, torch.float16]

    def device(self, device):
        return nullcontext()

    def synchronize(self, device=None):
        """Nothing is ever queued."""


_setup_privateuseone_for_python_backend("sim", _DeviceModule())
SIM = torch.device("sim", 0)
# The kernels are Python, and the backward pass needs this thread's modes and stack.
torch.autograd.set_multithreading_enabled(False)
# On CUDA, `Module.to` keeps each Parameter, and with it tied weights. Here it would make new ones.
torch.__future__.set_swap_module_params_on_conversion(True)
torch.utils.swap_tensors = torch._C._swap_tensor_impl


@contextmanager
def device_stream():
    """CPU kernels draw from the device's stream, and leave the CPU's as it was."""
    of_host = torch.get_rng_state()
    torch.set_rng_state(_STREAM.get_state())
    try:
        yield
    finally:
        _STREAM.set_state(torch.get_rng_state())
        torch.set_rng_state(of_host)


def is_on_device(value):
    return isinstance(value, torch.Tensor) and value.device.type == "sim"


def seen_from_host(tensor):
    storage = tensor.untyped_storage()
    memory = getattr(storage, "host", None)
    if memory is None:
        memory = torch._C._construct_storage_from_data_pointer(storage.data_ptr(), CPU, storage.nbytes())
    view = torch.empty(0, dtype=tensor.dtype, device=CPU)
    view.set_(memory, tensor.storage_offset(), tensor.shape, tensor.stride())
    view = view.conj() if tensor.is_conj() else view
    return torch._neg_view(view) if tensor.is_neg() else view


def point_at(tensor, host):
    """Make a device tensor show the memory of `host`, which it keeps alive."""
    memory = host.untyped_storage()
    storage = torch._C._construct_storage_from_data_pointer(memory.data_ptr(), SIM, memory.nbytes())
    storage.host = memory
    layout = host.storage_offset(), host.shape, host.stride()
    torch.ops.aten.set_.source_Storage_storage_offset.redispatch(CPU_KERNEL, tensor, storage, *layout)
    return tensor


def seen_from_device(host):
    # Forward-mode differentiation has zeros without memory.
    host = torch.zeros(host.shape, dtype=host.dtype, device=CPU) if host._is_zerotensor() else host
    return point_at(torch._C._acc.create_empty_tensor((0,), host.dtype), host.resolve_conj().resolve_neg())


def operator(name):
    """From a name such as "mm" or "sum.dim_IntList"."""
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")
