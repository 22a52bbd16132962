"""EMO and its baselines, each as a·l + b·D per token, with a and b held constant in the backward pass.

l is the cross-entropy, p = exp(-l) the gold token's probability, and D = Σ_v q_v C[y, v] the transport cost:
the paper's upper bound on the earth mover's distance, which is exact for a one-hot target. sg stops the gradient.
"""

from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, Protocol, get_args

import torch
from torch import Tensor

Weighting = Literal["balanced", "capped", "emo_weighted"]

EPS = 1e-10
CAP = 3.0
TAILR_FLOOR = 0.2


class Terms(NamedTuple):
    """Each (tokens,). The gradient of the logits is a (q - onehot) + b q (C[y] - D)."""

    loss: Tensor
    a: Tensor
    b: Tensor | None = None


class Objective(Protocol):
    uses_cost: ClassVar[bool]

    def terms(self, nll: Tensor, cost: Tensor) -> Terms:
        """From l and D, each (tokens,)."""


@dataclass(frozen=True)
class EMO:
    """balanced: (l + sg(l/D) D) / 2.  capped: the same with l/D at most 3.  emo_weighted: sg(D/l) l + D.

    `masked` counts D as D + p wherever its value is used, and leaves its gradient alone.
    """

    weighting: Weighting = "balanced"
    masked: bool = False
    uses_cost: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if self.weighting not in get_args(Weighting):
            raise ValueError(f"weighting={self.weighting!r}: choose from {', '.join(get_args(Weighting))}")

    def terms(self, nll: Tensor, cost: Tensor) -> Terms:
        if self.masked:
            cost = cost + torch.exp(-nll)
        if self.weighting == "emo_weighted":
            a, b = cost / (nll + EPS), torch.ones_like(nll)
        else:
            ratio = nll / (cost + EPS)
            if self.weighting == "capped":
                ratio = ratio.clamp(max=CAP)
            a = torch.full_like(nll, 0.5)
            b = ratio / 2
        return Terms(a * nll + b * cost, a, b)


@dataclass(frozen=True)
class MLE:
    """Maximum likelihood: a = 1."""

    uses_cost: ClassVar[bool] = False

    def terms(self, nll: Tensor, cost: Tensor) -> Terms:
        return Terms(nll, torch.ones_like(nll))


@dataclass(frozen=True)
class MixCE:
    """The mix of forward and reverse cross-entropy: sg(a) l, with a = eta + (1 - eta) p."""

    eta: float
    uses_cost: ClassVar[bool] = False

    def terms(self, nll: Tensor, cost: Tensor) -> Terms:
        a = self.eta + (1 - self.eta) * torch.exp(-nll)
        return Terms(a * nll, a)


@dataclass(frozen=True)
class TaiLr:
    """The total-variation weighting: sg(a) l, with a = share + (1 - share) clamp(p / (gamma + (1 - gamma) p), 0.2, 1).

    TaiLr's own authors have `mle_share` = 0. EMO's repository has mle_share = eta and gamma = 1 - eta.
    """

    gamma: float
    mle_share: float = 0.0
    uses_cost: ClassVar[bool] = False

    def terms(self, nll: Tensor, cost: Tensor) -> Terms:
        p = torch.exp(-nll).clamp(min=torch.finfo(nll.dtype).tiny)
        a = self.mle_share + (1 - self.mle_share) * (p / (self.gamma + (1 - self.gamma) * p)).clamp(TAILR_FLOOR, 1)
        return Terms(a * nll, a)
