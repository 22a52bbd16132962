"""The DAM network: tokens from a context, the backbone, and the curve that it returns."""

import math
from collections.abc import Collection

import torch
from torch import Tensor, nn

from paperrun.common.precision import full_precision
from paperrun.methods.dam.basis import PERIODS, Curve, features, fit_basis, per_distinct_times, standardize
from paperrun.methods.dam.layers import AttentionPaid, Block, Layer, Tokens

_PERCENTILES = 50
# Of the sines and cosines of ln P. The fastest tells the closest periods apart, which differ by 0.5%.
_PERIOD_RATES = 2.0 ** torch.linspace(-3, 8, 32, dtype=torch.float64, device="cpu")


class DAM(nn.Module):
    """ŷ(t) = median + IQR · (a φ(t)·θ - b), with θ from the basis tokens and (a, b) from the affine token.

    `keep` is the share of time-value tokens that is left after the last layer's merging. θ₀ is multiplied by
    `coefficient_scale` on the way in, and θ divided by it on the way out.
    """

    def __init__(
        self,
        *,
        width: int = 256,
        layers: int = 4,
        heads: int = 4,
        hidden: int = 256,
        cross_basis_hidden: int = 874,
        dropout: float = 0.1,
        keep: float = 333 / 720,
        ridge: float = 1.0,
        coefficient_scale: float = 30.0,
    ) -> None:
        super().__init__()
        self.keep = keep
        self.ridge = ridge
        self.coefficient_scale = coefficient_scale
        self.embed_time = nn.Linear(2 * len(PERIODS), width)
        self.embed_value = nn.Linear(1, width, bias=False)
        self.embed_period = nn.Linear(2 * len(_PERIOD_RATES), width)
        self.embed_coefficients = nn.Linear(2, width, bias=False)
        self.embed_percentiles = nn.Linear(_PERCENTILES, width)
        self.layers = nn.ModuleList(Layer(width, heads, hidden, cross_basis_hidden, dropout) for _ in range(layers))
        self.basis_norm = nn.LayerNorm(width)
        self.affine_norm = nn.LayerNorm(width)
        self.basis_head = nn.Linear(width, 2)
        self.affine_head = nn.Linear(width, 2)
        # θ = 0, a = 1 and b = 0: an untrained model predicts the median.
        for parameter in (*self.basis_head.parameters(), *self.affine_head.parameters()):
            nn.init.zeros_(parameter)
        angles = PERIODS.log()[:, None] * _PERIOD_RATES
        self.period_code: Tensor
        self.register_buffer("period_code", torch.cat([angles.sin(), angles.cos()], 1).float(), persistent=False)

    def forward(
        self, days: Tensor, values: Tensor, skip: Collection[Block] = (), paid: list[AttentionPaid] | None = None
    ) -> Curve:
        """Values (S, n) at days (n,) or (S, n) from the origin, in any order. A NaN value is no observation.

        The blocks in `skip` are left out, and `paid`, if given, is filled with each layer's attention.
        """
        days = days.double().expand(values.shape).where(~values.isnan().to(days.device), math.nan)
        days, order = days.sort(dim=1, stable=True)
        values = values.to(self.period_code.device)
        counts = (~days.isnan()).sum(1)
        values = values.gather(1, order.to(values.device))
        if not counts.all():
            raise ValueError("Every series needs at least one observed value.")
        start = fit_basis(days, values, self.ridge)
        tokens = self._tokens(days, values, start, is_padded=bool((counts < days.shape[1]).any()))

        left = counts
        for depth, layer in enumerate(self.layers, 1):
            wanted = (counts.double() * (1 - (1 - self.keep) * depth / len(self.layers))).round().long()
            merges = (left - wanted).minimum(left // 2)
            left = left - merges
            layer(tokens, merges.to(values.device), int(left.max()), skip, paid)

        # Hundreds of coefficients add up to each value, so they are not rounded to half precision.
        with full_precision(values):
            dtype = self.period_code.dtype
            theta = self.basis_head(self.basis_norm(tokens.basis.to(dtype))) / self.coefficient_scale
            if "affine" in skip:
                return Curve(theta, start.center, start.scale)
            gain, shift = self.affine_head(self.affine_norm(tokens.affine[:, 0].to(dtype))).unbind(-1)
        return Curve(theta, start.center - start.scale * shift, start.scale * (1 + gain))

    def _tokens(self, days: Tensor, values: Tensor, start: Curve, *, is_padded: bool) -> Tokens:
        """The three kinds of token, for the standardised values u.

        time-value  Linear(φ(t)) + Linear(u)
        affine      Linear(50 percentiles of u)
        basis       Linear(asinh θ₀) + Linear(sines and cosines of ln P)
        """
        dtype = self.period_code.dtype
        device = values.device
        standard = standardize(values)[0]
        levels = torch.linspace(0, 1, _PERCENTILES, dtype=standard.dtype, device=device)

        def embed_times(times: Tensor, members: Tensor) -> Tensor:
            return self.embed_time(features(times, dtype))[:, None].expand(-1, members.shape[1], -1, -1)

        when = per_distinct_times(days, embed_times, device)
        coefficients = (self.coefficient_scale * start.coefficients).asinh().to(dtype).contiguous()
        return Tokens(
            time_value=when + self.embed_value(standard.nan_to_num(0.0).to(dtype)[..., None]),
            times=days.to(device),
            affine=self.embed_percentiles(standard.nanquantile(levels, dim=1).T.to(dtype))[:, None],
            basis=self.embed_coefficients(coefficients) + self.embed_period(self.period_code),
            is_padded=is_padded,
        )
