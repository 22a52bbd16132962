"""Dropout for narrow networks on a CPU, where drawing torch's masks takes longer than all their matrix products."""

import torch
from torch import Tensor, nn

_LEVELS = 2**16


class ThriftyDropout(nn.Dropout):
    """Gets four decisions from each random 64-bit word, so the rate is rounded down to a multiple of 1 / 65,536."""

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and input.is_cpu and self.p):
            return super().forward(input)
        dropped = int(self.p * _LEVELS)
        words = input.new_empty(-(-input.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        levels = words.view(torch.int16)[: input.numel()].view(input.shape)
        is_kept = levels >= dropped - _LEVELS // 2
        return input * is_kept.to(input.dtype).mul_(_LEVELS / (_LEVELS - dropped))


def use_thrifty_dropout(network: nn.Module) -> None:
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Dropout:
                setattr(parent, name, ThriftyDropout(child.p))
