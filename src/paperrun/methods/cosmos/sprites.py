"""Draws boards by pasting sprites, and reads the objects' cells back from a picture."""

import functools

import torch
import torch.nn.functional as F
from matplotlib.colors import to_rgb
from torch import Tensor

# From the lightest to the heaviest.
SHAPES = ("circle", "triangle", "square", "cross", "ring")
COLOURS = ("red", "lime", "blue", "yellow", "magenta")


@functools.cache
def outlines(cell: int) -> Tensor:
    """(shapes, cell, cell), bool. A margin keeps neighbours of one colour apart."""
    margin = max(cell // 10, 1)
    axis = (2 * torch.arange(cell, device="cpu") + 1 - cell) / (cell - 2 * margin)
    y, x = torch.meshgrid(axis, axis, indexing="ij")
    radius, side = x.hypot(y), x.abs().maximum(y.abs())
    drawn = (
        radius < 1,
        x.abs() < (y + 1.2) / 2,
        side < 1,
        x.abs().minimum(y.abs()) < 0.35,
        (radius - 0.8).abs() < 0.25,
    )
    return torch.stack(drawn) & (side < 1)


def rgb(names: tuple[str, ...] | list[str] = COLOURS) -> Tensor:
    return torch.tensor([to_rgb(name) for name in names], device="cpu")


def _looks(shapes: Tensor, colours: Tensor, cell: int) -> Tensor:
    """(N, k, 3, cell, cell)"""
    return rgb().to(shapes.device)[colours][..., None, None] * outlines(cell).to(shapes.device)[shapes][:, :, None]


def draw(positions: Tensor, shapes: Tensor, colours: Tensor, grid: int, size: int) -> tuple[Tensor, Tensor]:
    """Frames (N, 3, size, size) in [0, 1] and masks (N, k, size, size), for positions (N, k, 2) and (N, k) kinds."""
    count, objects = shapes.shape
    device = shapes.device
    cell, spare = divmod(size, grid)
    board = slice(spare // 2, spare // 2 + grid * cell)
    frames = torch.zeros(count, 3, size, size, device=device)
    masks = torch.zeros(count, objects, size, size, dtype=torch.bool, device=device)
    frame_cells, mask_cells = (
        canvas[..., board, board].view(count, -1, grid, cell, grid, cell) for canvas in (frames, masks)
    )
    numbers = torch.arange(count, device=device)[:, None]
    rows, columns = positions.unbind(2)
    frame_cells[numbers, :, rows, :, columns] = _looks(shapes, colours, cell)
    mask_cells[numbers, torch.arange(objects, device=device), rows, :, columns] = outlines(cell).to(device)[shapes]
    return frames, masks


def cells_of(frames: Tensor, shapes: Tensor, colours: Tensor, grid: int) -> Tensor:
    """(N, k, 2): the cell that looks most like each object, or -1 where an empty cell would be as like it."""
    cell, spare = divmod(frames.shape[2], grid)
    board = slice(spare // 2, spare // 2 + grid * cell)
    patches = F.unfold(frames[..., board, board].float(), cell, stride=cell).mT
    looks = _looks(shapes, colours, cell).flatten(2)
    distances, best = torch.cdist(looks, patches).min(2)
    is_seen = distances < 0.999 * looks.norm(dim=2)
    return torch.where(is_seen[..., None], torch.stack([best // grid, best % grid], 2), -1)
