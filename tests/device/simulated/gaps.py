"""What a backend written in Python lacks: generators, copies of storages, sparse layouts and fused cells."""

from functools import partial

import safetensors.torch
import torch

from tests.device.simulated.backend import CPU, SIM, is_on_device, seen_from_device, seen_from_host
from tests.device.simulated.rules import LEDGER

_ATEN = torch.library.Library("aten", "IMPL")
_HostGenerator = torch.Generator


class _DeviceGenerator(_HostGenerator):
    device = SIM


class _EitherGenerator(type):
    def __instancecheck__(cls, value):
        return isinstance(value, _HostGenerator)

    def __call__(cls, device="cpu"):
        if torch.device(device).type != "sim":
            return _HostGenerator(device)
        made = _DeviceGenerator()
        return LEDGER.generators.setdefault(made._cdata, made)


def fill():
    torch.Generator = _EitherGenerator("Generator", (), {})
    clone, numpy = torch.UntypedStorage.clone, torch.Tensor.numpy
    torch.UntypedStorage.clone = lambda storage: _cloned(storage) if storage.device == SIM else clone(storage)
    torch.Tensor.numpy = lambda tensor, force=False: numpy(tensor if force else _on_host(tensor), force=force)
    torch.sparse_csr_tensor = partial(_dense_csr, torch.sparse_csr_tensor)
    safetensors.torch.load_file = partial(_load_and_move, safetensors.torch.load_file)
    _ATEN.impl("_thnn_fused_gru_cell", _gru_cell, "AutogradPrivateUse1")


def _cloned(storage):
    return seen_from_device(torch.empty(0, dtype=torch.uint8, device=CPU).set_(storage.host.clone())).untyped_storage()


def _on_host(tensor):
    if is_on_device(tensor):
        raise TypeError("can't convert a device tensor to numpy. Use Tensor.cpu() first.")
    return tensor


def _dense_csr(make, *parts, **options):
    if not any(map(is_on_device, parts)):
        return make(*parts, **options)
    if len({part.device for part in parts if isinstance(part, torch.Tensor)}) > 1:
        raise RuntimeError("The parts of a sparse tensor are on different devices")
    parts = [seen_from_host(part) if is_on_device(part) else part for part in parts]
    return seen_from_device(make(*parts, **options | {"device": CPU}).to_dense())


def _load_and_move(load, file, device="cpu", **options):
    return {name: tensor.to(device) for name, tensor in load(file, **options).items()}


def _gru_cell(input_gates, hidden_gates, state, input_bias=None, hidden_bias=None):
    """(the next state, a workspace), as torch.nn.GRUCell documents it."""
    given, held = (
        (gates if bias is None else gates + bias).chunk(3, 1)
        for gates, bias in ((input_gates, input_bias), (hidden_gates, hidden_bias))
    )
    reset, update = (given[0] + held[0]).sigmoid(), (given[1] + held[1]).sigmoid()
    return (1 - update) * (given[2] + reset * held[2]).tanh() + update * state, state.new_empty(0)
