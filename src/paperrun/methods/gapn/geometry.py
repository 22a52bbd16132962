"""Rigid motions as (4, 4) matrices, and how alike two structures are."""

from collections.abc import Sequence

import torch
from torch import Tensor

_TM_REFINEMENTS = 8


def motion(rotation: Tensor, translation: Tensor) -> Tensor:
    matrix = rotation.new_zeros(*rotation.shape[:-2], 4, 4)
    matrix[..., :3, :3], matrix[..., :3, 3], matrix[..., 3, 3] = rotation, translation, 1
    return matrix


def moved(matrix: Tensor, points: Tensor) -> Tensor:
    return points @ matrix[..., :3, :3].mT + matrix[..., None, :3, 3]


def superposition(points: Tensor, target: Tensor, weights: Tensor | None = None) -> Tensor:
    """The motion that fits `points` to `target` in least squares (Kabsch), for each row of `weights`. No mirror."""
    weights = torch.ones_like(points[:, 0]) if weights is None else weights
    shares = (weights / weights.sum(-1, keepdim=True))[..., None]
    centre, target_centre = (shares * points).sum(-2, keepdim=True), (shares * target).sum(-2, keepdim=True)
    left, _, right = torch.linalg.svd((shares * (target - target_centre)).mT @ (points - centre))
    left[..., -1] *= torch.linalg.det(left @ right).sign()[..., None]
    rotation = left @ right
    return motion(rotation, (target_centre - centre @ rotation.mT)[..., 0, :])


def rmsd(points: Tensor, target: Tensor) -> float:
    return float((moved(superposition(points, target), points) - target).square().sum(1).mean().sqrt())


def tm_score(chains: Sequence[Tensor | None], native: Sequence[Tensor]) -> float:
    """The best mean of 1 / (1 + (d / d0)^2) over all native residues, from a fit of the whole and of each chain.

    Chains that were not placed add nothing.
    """
    total = sum(map(len, native))
    scale = max(0.5, 1.24 * max(total - 15, 0) ** (1 / 3) - 1.8)
    pairs = [(own, true) for own, true in zip(chains, native, strict=True) if own is not None]
    points, target = (torch.cat(side) for side in zip(*pairs, strict=True))
    weights = torch.block_diag(*(torch.ones_like(own[:, 0]) for own, _ in pairs))
    weights, best = torch.cat([weights, weights.sum(0, keepdim=True)]), 0.0
    for _ in range(_TM_REFINEMENTS + 1):
        terms = 1 / (1 + (moved(superposition(points, target, weights), points) - target).square().sum(2) / scale**2)
        weights, best = terms.square(), max(best, float(terms.sum(1).max()) / total)
    return best


def pairs_within(first: Tensor, second: Tensor, distance: float) -> int:
    return int((torch.cdist(first, second) < distance).sum())


def clashes(chains: Sequence[Tensor]) -> int:
    """Pairs of C-alpha atoms of different chains within 3 angstroms."""
    return sum(pairs_within(own, torch.cat(list(chains[:at])), 3.0) for at, own in enumerate(chains) if at)


def moments(points: Tensor) -> Tensor:
    """(4, 4): the sum of x x' over x = (point, 1), which holds the count, the sum and the second moments."""
    extended = torch.nn.functional.pad(points, (0, 1), value=1)
    return extended.T @ extended


def rmsd_of_poses(poses: Tensor, own: Tensor) -> Tensor:
    """(B,), for native chains with the `moments` (B, N, 4, 4), each moved by its pose. It never visits an atom."""
    cross = poses @ own
    native, mixed, assembled = own.sum(1), cross.sum(1), (cross @ poses.mT).sum(1)

    def centred(products: Tensor) -> Tensor:
        return products[:, :3, :3] - products[:, :3, 3:] * products[:, 3:, :3] / products[:, 3:, 3:]

    singular = torch.linalg.svdvals(centred(mixed))
    aligned = singular[:, :2].sum(1) + singular[:, 2] * torch.linalg.det(centred(mixed)).sign()
    spread = centred(native).diagonal(0, 1, 2).sum(1) + centred(assembled).diagonal(0, 1, 2).sum(1)
    return ((spread - 2 * aligned).clamp(min=0) / native[:, 3, 3]).sqrt()
