"""BSS-Eval version 3 (Vincent, Gribonval and Fevotte, 2006), without a search over permutations.

An estimate is split into its projection on the delayed copies of its own source, what the other sources' copies add,
and the rest. Only the three energies are needed, and a projection's is |L^-1 d|^2, where L L' is their Gram matrix
and d their products with the estimate. So nothing is ever filtered.
"""

import torch
from scipy.fft import next_fast_len
from torch import Tensor

FILTER_TAPS = 512
# Relative to unit energy. The ridge lets a pure tone's Gram matrix be factored, and the floor caps ratios at 100 dB.
_RIDGE = _FLOOR = 1e-10


def _projected(gram: Tensor, products: Tensor) -> Tensor:
    return torch.linalg.solve_triangular(torch.linalg.cholesky(gram), products, upper=False).square().sum(-2)


def _ratios(sources: Tensor, estimates: Tensor) -> Tensor:
    """(3, S)"""
    count, taps, size = len(sources), FILTER_TAPS, next_fast_len(sources.shape[1] + FILTER_TAPS, real=True)
    spectra = torch.fft.rfft(torch.nn.functional.normalize(torch.cat([sources, estimates]), eps=0), size)
    # correlations[i, j, k] = sum over t of source_i[t] wave_j[t + k]
    correlations = torch.fft.irfft(spectra[:count, None].conj() * spectra, size)
    lags = torch.cat([correlations[:, :count, 1 - taps :], correlations[:, :count, :taps]], 2).flip(2)
    blocks = lags.unfold(2, taps, 1).flip(2)
    own = blocks.diagonal(0, 0, 1).permute(2, 0, 1)
    own.diagonal(0, 1, 2).add_(_RIDGE)
    products = correlations[:, count:, :taps]
    target = _projected(own, products.diagonal(0, 0, 1).T[..., None])[:, 0]
    explained = _projected(blocks.transpose(1, 2).reshape(count * taps, -1), products.mT.flatten(0, 1))
    above, below = (
        torch.stack([target, target, explained]),
        torch.stack([1 - target, explained - target, 1 - explained]),
    )
    return 10 * (above.clamp(min=_FLOOR) / below.clamp(min=_FLOOR)).log10()


def bss_eval(sources: Tensor, estimates: Tensor) -> dict[str, Tensor]:
    """SDR, SIR and SAR in dB, (B, S), from waves (B, S, T). NaN where any wave is silent or not finite."""
    found = sources.new_full((3, *sources.shape[:2]), torch.nan, dtype=torch.float64)
    for at, (true, own) in enumerate(zip(sources.double(), estimates.double(), strict=True)):
        if true.any(1).all() and own.any(1).all():
            found[:, at] = _ratios(true, own)
    return dict(zip(("sdr", "sir", "sar"), found, strict=True))
