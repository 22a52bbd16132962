"""Boxes of masks, and the suppression of those that overlap. A box is (left, top, right, bottom) in pixel edges."""

import torch
from torch import Tensor


def boxes_of(masks: Tensor) -> Tensor:
    """(N, 4) for masks (N, H, W); zeros for an empty one."""
    sides = [masks.any(1).byte(), masks.any(2).byte()]
    edges = [side.argmax(1) for side in sides] + [side.shape[1] - side.flip(1).argmax(1) for side in sides]
    return torch.stack(edges, 1).float() * sides[0].any(1, keepdim=True)


def box_overlaps(first: Tensor, second: Tensor) -> Tensor:
    """Intersection over union, (N, M)."""
    corners = torch.maximum(first[:, None, :2], second[:, :2]), torch.minimum(first[:, None, 2:], second[:, 2:])
    shared = (corners[1] - corners[0]).clamp(min=0).prod(2)
    areas = [(boxes[:, 2:] - boxes[:, :2]).prod(1) for boxes in (first, second)]
    return shared / (areas[0][:, None] + areas[1] - shared).clamp(min=1e-9)


def suppress(boxes: Tensor, scores: Tensor, threshold: float, groups: Tensor | None = None) -> list[int]:
    """Greedy non-maximum suppression within each group: the numbers of the boxes that stay, best first."""
    clashes = box_overlaps(boxes, boxes) > threshold
    is_rival = (clashes if groups is None else clashes & (groups[:, None] == groups)).cpu().numpy()
    kept: list[int] = []
    for number in scores.argsort(descending=True, stable=True).tolist():
        if not is_rival[number, kept].any():
            kept.append(number)
    return kept
