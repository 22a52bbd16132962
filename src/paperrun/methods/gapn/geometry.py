"""Rigid motions as (4, 4) matrices, and how alike two structures are."""

from collections.abc import Sequence

import torch
from torch import Tensor

_TM_REFINEMENTS = 8


def motion(rotation: Tensor, translation: Tensor) -> Tensor:
    """[[R, t], [0, 1]], (..., 4, 4), from R (..., 3, 3) and t (..., 3)."""
    matrix = rotation.new_zeros(*rotation.shape[:-2], 4, 4)
    matrix[..., :3, :3] = rotation
    matrix[..., :3, 3] = translation
    matrix[..., 3, 3] = 1
    return matrix


def moved(matrix: Tensor, points: Tensor) -> Tensor:
    """R x + t for each of `points` (..., n, 3), under a `motion`."""
    return points @ matrix[..., :3, :3].mT + matrix[..., None, :3, 3]


def superposition(points: Tensor, target: Tensor, weights: Tensor | None = None) -> Tensor:
    """Kabsch's algorithm: the motion, (..., 4, 4), that fits `points` (n, 3) to `target` in weighted least squares.

    With both centred and U S V' = target' W points, R = U diag(1, 1, det(U V')) V', which is never a mirror. There
    is one fit for each row of `weights` (..., n).
    """
    weights = torch.ones_like(points[:, 0]) if weights is None else weights
    shares = (weights / weights.sum(-1, keepdim=True))[..., None]
    centre = (shares * points).sum(-2, keepdim=True)
    target_centre = (shares * target).sum(-2, keepdim=True)
    left, _, right = torch.linalg.svd((shares * (target - target_centre)).mT @ (points - centre))
    left[..., -1] *= torch.linalg.det(left @ right).sign()[..., None]
    rotation = left @ right
    return motion(rotation, (target_centre - centre @ rotation.mT)[..., 0, :])


def rmsd(points: Tensor, target: Tensor) -> float:
    """sqrt(mean_i d_i^2) between two sets of points, (n, 3), after their `superposition`."""
    return float((moved(superposition(points, target), points) - target).square().sum(1).mean().sqrt())


def tm_score(chains: Sequence[Tensor | None], native: Sequence[Tensor]) -> float:
    """The TM-score: the most, over motions, of (1/n) sum_i 1 / (1 + (d_i / d0)^2) over all n native residues.

    d0 = max(0.5, 1.24 (n - 15)^(1/3) - 1.8). The search starts from a fit of the whole and of each chain, and fits
    again with the squared terms as weights. Chains that were not placed add nothing.
    """
    total = sum(map(len, native))
    scale = max(0.5, 1.24 * max(total - 15, 0) ** (1 / 3) - 1.8)
    pairs = [(chain, true) for chain, true in zip(chains, native, strict=True) if chain is not None]
    points, target = (torch.cat(side) for side in zip(*pairs, strict=True))
    weights = torch.block_diag(*(torch.ones_like(chain[:, 0]) for chain, _ in pairs))
    weights = torch.cat([weights, weights.sum(0, keepdim=True)])
    best = 0.0
    for _ in range(_TM_REFINEMENTS + 1):
        terms = 1 / (1 + (moved(superposition(points, target, weights), points) - target).square().sum(2) / scale**2)
        weights = terms.square()
        best = max(best, float(terms.sum(1).max()) / total)
    return best


def pairs_within(first: Tensor, second: Tensor, distance: float) -> int:
    return int((torch.cdist(first, second) < distance).sum())


def clashes(chains: Sequence[Tensor]) -> int:
    """Pairs of C-alpha atoms of different chains within 3 angstroms."""
    return sum(pairs_within(chain, torch.cat(list(chains[:at])), 3.0) for at, chain in enumerate(chains) if at)


def moments(points: Tensor) -> Tensor:
    """(4, 4): the sum of x x' over x = (point, 1), which holds the count, the sum and the second moments."""
    extended = torch.nn.functional.pad(points, (0, 1), value=1)
    return extended.T @ extended


def rmsd_of_poses(poses: Tensor, chain_moments: Tensor) -> Tensor:
    """`rmsd`, (B,), of native chains that are each moved by a pose, from their `moments` alone. Both are (B, N, 4, 4).

    n RMSD^2 = |X|^2 + |Y|^2 - 2 (s_1 + s_2 + sign(det Y'X) s_3), for the centred native X and assembly Y, and the
    singular values s of Y'X.
    """
    cross = poses @ chain_moments
    native, mixed, assembled = chain_moments.sum(1), cross.sum(1), (cross @ poses.mT).sum(1)

    def centred(products: Tensor) -> Tensor:
        return products[:, :3, :3] - products[:, :3, 3:] * products[:, 3:, :3] / products[:, 3:, 3:]

    singular = torch.linalg.svdvals(centred(mixed))
    aligned = singular[:, :2].sum(1) + singular[:, 2] * torch.linalg.det(centred(mixed)).sign()
    spread = centred(native).diagonal(0, 1, 2).sum(1) + centred(assembled).diagonal(0, 1, 2).sum(1)
    return ((spread - 2 * aligned).clamp(min=0) / native[:, 3, 3]).sqrt()
