"""The decision-boundary attack: members tend to lie further from the nearest input with another label.

Both searches run for all points at once, and return L2 distances to inputs that they have seen misclassified, so
never less than the true ones. A misclassified point has distance 0, and a search that finds nothing gives infinity.
"""

import math
from collections.abc import Callable
from itertools import count

import torch
from torch import Tensor

from paperrun.methods.chameleon.attack import Predict, ask

# (flat inputs, their points' labels) to whether each is misclassified
_IsWrong = Callable[[Tensor, Tensor], Tensor]
_FIRST_PROBES = 100
_HALVINGS = 10
_VALUES_AT_ONCE = 2**20


def _bisect(is_wrong: _IsWrong, x: Tensor, labels: Tensor, wrong: Tensor, steps: int) -> Tensor:
    """A misclassified input at the boundary, on the line from `x` to the misclassified `wrong`."""
    right = x
    for _ in range(steps):
        middle = (right + wrong) / 2
        is_past = is_wrong(middle, labels)[:, None]
        right, wrong = torch.where(is_past, right, middle), torch.where(is_past, middle, wrong)
    return wrong


def _normals(is_wrong: _IsWrong, at: Tensor, labels: Tensor, radius: Tensor, directions: Tensor) -> Tensor:
    """HopSkipJump's estimate of the boundary's normal at `at` (points, D), as unit vectors (points, D).

    It is the mean of `directions` (P, D), each signed by the label there. All points share them.
    """
    signs = []
    for some in torch.arange(len(at), device=at.device).split(max(1, _VALUES_AT_ONCE // directions.numel())):
        probes = torch.addcmul(at[some, None], radius[some, None, None], directions)
        signs.append(is_wrong(probes.flatten(0, 1), labels[some].repeat_interleave(len(directions))))
    sign = 2 * torch.cat(signs).view(len(at), -1).to(at.dtype) - 1
    # Taking out the mean sign lowers the variance, but leaves nothing where all signs agree.
    mean = sign.mean(1, keepdim=True)
    return torch.nn.functional.normalize((sign - mean * (mean.abs() < 1)) @ directions)


def _step(is_wrong: _IsWrong, at: Tensor, labels: Tensor, stride: Tensor) -> Tensor:
    """at + stride, halved until it is still misclassified."""
    reached = at.clone()
    pending = torch.arange(len(at), device=at.device)
    for halvings in range(_HALVINGS):
        tried = at[pending] + stride[pending] / 2**halvings
        is_done = is_wrong(tried, labels[pending])
        reached[pending[is_done]] = tried[is_done]
        pending = pending[~is_done]
        if not len(pending):
            break
    return reached


def label_only_distance(
    predict: Predict, x: Tensor, labels: Tensor, starts: Tensor, budget: int, generator: torch.Generator
) -> Tensor:
    """(points,): HopSkipJump (Chen, Jordan and Wainwright 2020), from the nearest of `starts` with another label.

    No point costs more than `budget` queries, counting those of all `starts`.
    """
    shape = x.shape[1:]
    size = x[0].numel()

    def is_wrong(flat: Tensor, truth: Tensor) -> Tensor:
        return ask(predict, flat.view(-1, *shape)) != truth

    # The probes reach size^-1.5 of the distance across the boundary, so it must be found more closely than that.
    bisections = max(12, math.ceil(1.5 * math.log2(size)) + 2)
    x = x.flatten(1)
    starts = starts.flatten(1)[: budget // 4]
    bisections = min(bisections, budget // 2)
    apart = torch.cdist(x, starts).masked_fill(ask(predict, starts.view(-1, *shape)) == labels[:, None], torch.inf)
    distances, nearest = apart.min(1)
    distances[is_wrong(x, labels)] = 0
    searched = (distances > 0) & distances.isfinite()
    if not searched.any():
        return distances
    x, labels = x[searched], labels[searched]
    at = _bisect(is_wrong, x, labels, starts[nearest[searched]], bisections)
    best = (at - x).norm(dim=1)
    left = budget - 1 - len(starts) - bisections
    for iteration in count(1):
        left -= _HALVINGS + bisections
        probes = min(round(_FIRST_PROBES * math.sqrt(iteration)), left)
        if probes < 2:
            break
        left -= probes
        directions = torch.randn(probes, size, generator=generator, device=generator.device).to(x)
        distance = (at - x).norm(dim=1)
        normals = _normals(is_wrong, at, labels, distance / max(size, 10), torch.nn.functional.normalize(directions))
        beyond = _step(is_wrong, at, labels, normals * distance[:, None] / math.sqrt(iteration))
        at = _bisect(is_wrong, x, labels, beyond, bisections)
        best = best.minimum((at - x).norm(dim=1))
    distances[searched] = best
    return distances


def white_box_distance(
    network: Callable[[Tensor], Tensor], x: Tensor, labels: Tensor, steps: int = 100, searches: int = 6, lr: float = 0.1
) -> Tensor:
    """(points,): Carlini and Wagner's (2017), which bounds what a label-only search can find.

    Adam minimises |d|^2 + c max(the label's logit - the best other logit, 0) at x + d, with `searches` values of c.
    """
    shape = x.shape[1:]
    x = x.flatten(1)

    def margin(flat: Tensor, truth: Tensor) -> Tensor:
        logits = network(flat.view(-1, *shape))
        return logits.gather(1, truth[:, None])[:, 0] - logits.scatter(1, truth[:, None], -torch.inf).amax(1)

    best = x.clone()
    distances = x.new_full((len(x),), torch.inf)
    c = torch.ones_like(distances)
    low = torch.zeros_like(distances)
    high = distances.clone()
    for _ in range(searches):
        d = torch.zeros_like(x, requires_grad=True)
        optimizer = torch.optim.Adam([d], lr, fused=True)
        succeeded = torch.zeros_like(labels, dtype=torch.bool)
        for step in range(steps):
            with torch.enable_grad():
                margins = margin(x + d, labels)
                (d.grad,) = torch.autograd.grad(d.square().sum() + (c * margins.relu()).sum(), d)
            lengths = torch.where(margins < 0, d.detach().norm(dim=1), torch.inf)
            best = torch.where((lengths < distances)[:, None], x + d.detach(), best)
            distances = distances.minimum(lengths)
            succeeded = succeeded | (margins < 0)
            optimizer.param_groups[0]["lr"] = lr * (1 - step / steps)
            optimizer.step()
        low, high = torch.where(succeeded, low, c), torch.where(succeeded, c, high)
        c = torch.where(high.isfinite(), (low + high) / 2, 10 * c)
    with torch.no_grad():
        at = _bisect(lambda flat, truth: margin(flat, truth) < 0, x, labels, best, 16)
    return torch.where(distances.isfinite(), (at - x).norm(dim=1), distances)
