"""Tiny scalar networks, one for each replicate, with their derivatives written out.

Parameters are flat, (..., size), and inputs (..., n, width) hold their own constant. With closed forms, a Hessian
costs one product where automatic differentiation needs a pass per parameter.
"""

from collections.abc import Callable

import torch
from torch import Tensor


class Affine:
    """f(u) = theta . u"""

    def __init__(self, width: int) -> None:
        self.size = width

    def __call__(self, parameters: Tensor, inputs: Tensor) -> Tensor:
        return (parameters[..., None, :] @ inputs.mT)[..., 0, :]

    def jacobian(self, parameters: Tensor, inputs: Tensor) -> Tensor:
        return inputs

    def curvature(self, parameters: Tensor, inputs: Tensor, weights: Tensor) -> Tensor:
        return parameters.new_zeros(self.size, self.size)


class OneHiddenLayer:
    """f(u) = v . sigmoid(W u) + c, with parameters [W, v, c]."""

    def __init__(self, width: int, hidden: int) -> None:
        self.width = width
        self.hidden = hidden
        self.size = hidden * (width + 1) + 1

    def initial(self, generator: torch.Generator) -> Tensor:
        scales = [self.width**-0.5] * (self.hidden * self.width) + [self.hidden**-0.5] * self.hidden + [0.0]
        draws = torch.randn(self.size, generator=generator, dtype=torch.float64, device="cpu")
        return draws * draws.new_tensor(scales)

    def _forward(self, parameters: Tensor, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The output (..., n), the units (..., hidden, n), and v (..., hidden, 1)."""
        first, second, bias = parameters.split([self.hidden * self.width, self.hidden, 1], -1)
        units = (first.unflatten(-1, (self.hidden, self.width)) @ inputs.mT).sigmoid()
        return (second[..., None, :] @ units)[..., 0, :] + bias, units, second[..., None]

    def __call__(self, parameters: Tensor, inputs: Tensor) -> Tensor:
        return self._forward(parameters, inputs)[0]

    def gradient(self, parameters: Tensor, inputs: Tensor, slope: Callable[[Tensor], Tensor]) -> Tensor:
        """Of a loss whose derivative in the outputs is slope(outputs)."""
        outputs, units, second = self._forward(parameters, inputs)
        slopes = slope(outputs)[..., None, :]
        to_first = second * (units.addcmul(units, units, value=-1).mul_(slopes) @ inputs)
        return torch.cat([to_first.flatten(-2), (slopes @ units.mT)[..., 0, :], slopes.sum(-1)], -1)

    def jacobian(self, parameters: Tensor, inputs: Tensor) -> Tensor:
        """df(u_i) / dparameters, (..., n, size)."""
        outputs, units, second = self._forward(parameters, inputs)
        to_first = (second * units * (1 - units)).mT.contiguous()[..., None] * inputs[..., None, :]
        return torch.cat([to_first.flatten(-2), units.mT, torch.ones_like(outputs)[..., None]], -1)

    def curvature(self, parameters: Tensor, inputs: Tensor, weights: Tensor) -> Tensor:
        """sum_i weights_i hess f(u_i), (..., size, size). A unit's parameters meet no other unit's."""
        _, units, second = self._forward(parameters, inputs)
        slopes = weights[..., None, :] * units * (1 - units)
        bends = second * slopes * (1 - 2 * units)
        mixed = slopes @ inputs
        hessian = parameters.new_zeros(*slopes.shape[:-2], self.size, self.size)
        for unit in range(self.hidden):
            incoming = slice(unit * self.width, (unit + 1) * self.width)
            outgoing = self.hidden * self.width + unit
            hessian[..., incoming, incoming] = (bends[..., unit, :, None] * inputs).mT @ inputs
            hessian[..., incoming, outgoing] = hessian[..., outgoing, incoming] = mixed[..., unit, :]
        return hessian


Network = Affine | OneHiddenLayer
