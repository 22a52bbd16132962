"""Weighted block pushing (Ke et al., 2021), for many boards at once."""

import torch
from torch import Tensor

# North, east, south and west, as (row, column).
DIRECTIONS = ((-1, 0), (0, 1), (1, 0), (0, -1))


def step(positions: Tensor, weights: Tensor, linked: Tensor, acted: Tensor, directions: Tensor, grid: int) -> Tensor:
    """The positions (N, k, 2) after object `acted` (N,) is moved. `weights` and `linked` are (N, k).

    A mover pushes one strictly lighter neighbour into a free cell. Linked objects move together or not at all,
    and like any two objects are too much to push.
    """
    shift = positions.new_tensor(DIRECTIONS)[directions][:, None]
    moves = torch.arange(positions.shape[1], device=positions.device) == acted[:, None]
    moves |= linked & (moves & linked).any(1, keepdim=True)
    targets = positions + shift
    # [n, i, j]: i would enter the cell of j, which no action moves.
    meets = (targets[:, :, None] == positions[:, None]).all(3) & ~moves[:, None]
    pushes = meets & moves[:, :, None]
    is_pushed = pushes.any(1)
    is_too_heavy = (pushes & (weights[:, :, None] <= weights[:, None])).any((1, 2))
    is_chain = (is_pushed & (meets.any(2) | linked)).any(1)
    leaves = ((moves | is_pushed) & ((targets < 0) | (targets >= grid)).any(2)).any(1)
    return positions + shift * ((moves | is_pushed) & ~(is_too_heavy | is_chain | leaves)[:, None])[..., None]
