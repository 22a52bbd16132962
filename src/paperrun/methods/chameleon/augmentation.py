"""Random changes to a batch of normalised inputs, each row with its own: for training, and for the candidates."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from paperrun.common.errors import InputError
from paperrun.data.examples import Coding
from paperrun.options import Natural, NonNegative, Options, Share

_BLUR_RADIUS = 2


class Augmentation(Options):
    """A table takes only `noise` and `bit_flips`, and images take all but `bit_flips`."""

    # Mirror half of the images.
    flip: bool = False
    # Move by up to this many whole pixels, and reflect at the border.
    crop: Natural = 0
    # Up to this many degrees, and pixels or parts of one.
    rotate: NonNegative = 0
    shift: NonNegative = 0
    # The largest deviation of a Gaussian blur, in pixels.
    blur: NonNegative = 0
    # Brightness, contrast and saturation change by up to this.
    colour: Share = 0
    # The deviation of Gaussian noise on pixels and on continuous columns.
    noise: NonNegative = 0
    # The chance that a two-valued or categorical column takes another value.
    bit_flips: Share = 0

    @property
    def changes_nothing(self) -> bool:
        return not any(self.model_dump().values())


@dataclass(frozen=True)
class Columns:
    """What a table's features are. Flags of missing values are none of these, and stay as they are."""

    continuous: Tensor
    binary: Tensor
    # The sum of each binary column's two values.
    sums: Tensor
    one_hot: list[slice]

    @classmethod
    def of(cls, x: Tensor, coding: Coding) -> "Columns":
        numbers = x[:, : len(coding.numeric)]
        low, high = numbers.amin(0), numbers.amax(0)
        is_binary = ((numbers == low) | (numbers == high)).all(0)
        start = len(coding.numeric) + len(coding.with_gaps)
        one_hot = []
        for values in coding.categories.values():
            one_hot.append(slice(start, start + len(values)))
            start += len(values)
        return cls((~is_binary).nonzero()[:, 0], is_binary.nonzero()[:, 0], (low + high)[is_binary], one_hot)


class _Draws:
    """From the generator's own device, so that a run draws the same numbers on any hardware."""

    def __init__(self, generator: torch.Generator, like: Tensor) -> None:
        self.generator = generator
        self.like = like

    def share(self, *shape: int) -> Tensor:
        return torch.rand(len(self.like), *shape, generator=self.generator, device=self.generator.device).to(self.like)

    def within(self, limit: float, *shape: int) -> Tensor:
        return limit * (2 * self.share(*shape) - 1)

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(len(self.like), *shape, generator=self.generator, device=self.generator.device).to(self.like)

    def below(self, limit: int, *shape: int) -> Tensor:
        size = (len(self.like), *shape)
        return torch.randint(limit, size, generator=self.generator, device=self.generator.device).to(self.like.device)


def augmented(x: Tensor, options: Augmentation, generator: torch.Generator, columns: Columns | None = None) -> Tensor:
    """Images (B, C, H, W), or with `columns` a table's rows (B, F). Pixels may leave their range."""
    draws = _Draws(generator, x)
    if columns is not None:
        return _changed_rows(x, options, draws, columns)
    if options.flip:
        x = torch.where(draws.share(1, 1, 1) < 0.5, x.flip(-1), x)
    if options.crop:
        x = _cropped(x, options.crop, draws)
    if options.rotate or options.shift:
        x = moved(x, draws.within(math.radians(options.rotate)), draws.within(options.shift, 2))
    if options.blur:
        x = _blurred(x, (options.blur * draws.share(1)).clamp_min(0.01))
    if options.colour:
        for mean in (x.mean(1, keepdim=True), x.mean((1, 2, 3), keepdim=True)):
            x = x + (x - mean) * draws.within(options.colour, 1, 1, 1)
        x = x + draws.within(options.colour, 1, 1, 1)
    return x + options.noise * draws.normal(*x.shape[1:]) if options.noise else x


def _cropped(x: Tensor, reach: int, draws: _Draws) -> Tensor:
    if reach >= min(x.shape[2:]):
        raise InputError(f"A crop of {reach} pixels is too much for images of {x.shape[2]} x {x.shape[3]}. Lower it.")
    windows = functional.pad(x, (reach,) * 4, mode="reflect").unfold(2, x.shape[2], 1).unfold(3, x.shape[3], 1)
    top, left = draws.below(2 * reach + 1, 2).T
    return windows[torch.arange(len(x), device=x.device), :, top, left]


def moved(x: Tensor, angles: Tensor, shifts: Tensor) -> Tensor:
    """Turned by `angles` (B,) in radians, and shifted by `shifts` (B, 2) in pixels. The border continues outwards."""
    height, width = x.shape[2:]
    cos, sin = angles.cos(), angles.sin()
    # The grid spans [-1, 1] along both sides, whatever their lengths.
    entries = [
        cos,
        -sin * height / width,
        2 * shifts[:, 0] / width,
        sin * width / height,
        cos,
        2 * shifts[:, 1] / height,
    ]
    grid = functional.affine_grid(torch.stack(entries, 1).view(-1, 2, 3), list(x.shape), align_corners=False)
    return functional.grid_sample(x, grid, padding_mode="border", align_corners=False)


def _blurred(x: Tensor, deviations: Tensor) -> Tensor:
    offsets = torch.arange(-_BLUR_RADIUS, _BLUR_RADIUS + 1, device=x.device)
    weights = (-(offsets / deviations).square() / 2).softmax(1)[:, None, None, None]
    x = functional.pad(x, (_BLUR_RADIUS,) * 4, mode="replicate")
    for side in (2, 3):
        x = (x.unfold(side, len(offsets), 1) * weights).sum(-1)
    return x


def _changed_rows(x: Tensor, options: Augmentation, draws: _Draws, columns: Columns) -> Tensor:
    x = x.clone()
    x[:, columns.continuous] += options.noise * draws.normal(len(columns.continuous))
    bits = x[:, columns.binary]
    x[:, columns.binary] = torch.where(draws.share(bits.shape[1]) < options.bit_flips, columns.sums.to(x) - bits, bits)
    for block in columns.one_hot:
        size = block.stop - block.start
        if size > 1:
            turns = (1 + draws.below(size - 1, 1)) * (draws.share(1) < options.bit_flips)
            x[:, block] = x[:, block].gather(1, (torch.arange(size, device=x.device) + turns) % size)
    return x
