"""Classifiers of images and table rows, in plain torch.

Nothing here works in place or drops units at random, so per-sample gradients and `vmap` apply to all of them.
"""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Literal

from torch import Tensor, nn

from paperrun.common.errors import InputError
from paperrun.options import Count, Options

Architecture = Literal["mlp", "cnn", "resnet18", "resnet34", "resnet50", "vgg16"]
Normalization = Literal["batch", "group"]
Stem = Literal["small", "imagenet"]

_RESNET_BLOCKS = {"resnet18": (2, 2, 2, 2), "resnet34": (3, 4, 6, 3), "resnet50": (3, 4, 6, 3)}
# (convolutions, channels as a multiple of the width)
_VGG16_STAGES = ((2, 1), (2, 2), (3, 4), (3, 8), (3, 8))
_MOST_GROUPS = 32


class NetworkOptions(Options):
    hidden: list[Count]
    width: Count
    norm: Normalization
    stem: Stem


def build_classifier(
    name: Architecture,
    input_shape: Sequence[int],
    num_classes: int,
    *,
    hidden: Sequence[int] = (64,),
    width: int = 64,
    norm: Normalization = "batch",
    stem: Stem = "small",
) -> nn.Sequential:
    """Maps (batch, *input_shape) to logits (batch, num_classes), with weights from the global generator.

    `input_shape` is (channels, height, width), or (features,) for the MLP. `hidden` gives the MLP's layers.
    `width` scales the other networks' channels; 64 is their published size. `norm` applies to the ResNets and
    VGG. A ResNet's `small` stem is one 3x3 convolution, and `imagenet` is the 7x7 one with pooling.
    """
    if name == "mlp":
        return _mlp(math.prod(input_shape), hidden, num_classes)
    if len(input_shape) != 3:
        raise InputError(
            f"The model {name} takes images, and these rows have {math.prod(input_shape)} features. Use mlp."
        )
    if name == "cnn":
        return _cnn(input_shape, width, num_classes)

    def normalization(channels: int) -> nn.Module:
        if norm == "batch":
            return nn.BatchNorm2d(channels)
        # At least two channels in a group: on a 1x1 map, a group of one is always zero.
        return nn.GroupNorm(math.gcd(_MOST_GROUPS, max(channels // 2, 1), channels), channels)

    if name == "vgg16":
        layers, channels = _vgg16(input_shape[0], width, normalization)
    else:
        layers, channels = _resnet(name, input_shape[0], width, stem, normalization)
    network = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, num_classes))
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight, mode="fan_out", nonlinearity="relu")
    return network


def _mlp(features: int, hidden: Sequence[int], num_classes: int) -> nn.Sequential:
    sizes = [features, *hidden, num_classes]
    layers = [layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(nn.Flatten(), *layers[:-1])


def _cnn(input_shape: Sequence[int], width: int, num_classes: int) -> nn.Sequential:
    """Two 5x5 convolutions and one hidden layer: 2.16M weights on 32x32 colour images."""
    channels, rows, columns = input_shape
    first = max(width // 2, 1)
    return nn.Sequential(
        nn.Conv2d(channels, first, 5, padding=2),
        nn.ReLU(),
        nn.MaxPool2d(2, ceil_mode=True),
        nn.Conv2d(first, width, 5, padding=2),
        nn.ReLU(),
        nn.MaxPool2d(2, ceil_mode=True),
        nn.Flatten(),
        nn.Linear(width * math.ceil(rows / 4) * math.ceil(columns / 4), 8 * width),
        nn.ReLU(),
        nn.Linear(8 * width, num_classes),
    )


def _convolution(
    before: int, after: int, size: int, stride: int, normalization: Callable[[int], nn.Module]
) -> list[nn.Module]:
    return [nn.Conv2d(before, after, size, stride, padding=size // 2, bias=False), normalization(after)]


def _vgg16(channels: int, width: int, normalization: Callable[[int], nn.Module]) -> tuple[list[nn.Module], int]:
    """The 13 convolutions. As is usual on small images, one linear layer stands for the three dense ones."""
    layers: list[nn.Module] = []
    for count, multiple in _VGG16_STAGES:
        for _ in range(count):
            layers += [*_convolution(channels, multiple * width, 3, 1, normalization), nn.ReLU()]
            channels = multiple * width
        layers.append(nn.MaxPool2d(2, ceil_mode=True))
    return layers, channels


class _Residual(nn.Module):
    def __init__(self, branch: list[nn.Module], shortcut: list[nn.Module]) -> None:
        super().__init__()
        self.branch = nn.Sequential(*branch)
        self.shortcut = nn.Sequential(*shortcut)

    def forward(self, x: Tensor) -> Tensor:
        return (self.branch(x) + self.shortcut(x)).relu()


def _resnet(
    name: str, channels: int, width: int, stem: Stem, normalization: Callable[[int], nn.Module]
) -> tuple[list[nn.Module], int]:
    if stem == "small":
        layers = [*_convolution(channels, width, 3, 1, normalization), nn.ReLU()]
    else:
        layers = [*_convolution(channels, width, 7, 2, normalization), nn.ReLU(), nn.MaxPool2d(3, 2, padding=1)]
    channels = width
    for stage, count in enumerate(_RESNET_BLOCKS[name]):
        inner = width * 2**stage
        for block in range(count):
            stride = 2 if stage and not block else 1
            # (channels before, channels after, kernel size, stride)
            if name == "resnet50":
                shapes = [(channels, inner, 1, 1), (inner, inner, 3, stride), (inner, 4 * inner, 1, 1)]
            else:
                shapes = [(channels, inner, 3, stride), (inner, inner, 3, 1)]
            branch = [layer for shape in shapes for layer in (*_convolution(*shape, normalization), nn.ReLU())]
            after = shapes[-1][1]
            keeps_shape = stride == 1 and channels == after
            shortcut = [] if keeps_shape else _convolution(channels, after, 1, stride, normalization)
            layers.append(_Residual(branch[:-1], shortcut))
            channels = after
    return layers, channels
