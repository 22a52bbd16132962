"""BSS-Eval version 3 (Vincent, Gribonval and Fevotte, 2006), without a search over permutations.

An estimate is split into its projection on the delayed copies of its own source, what the other sources' copies add,
and the rest. Only the three energies are needed, and a projection's is |L^-1 d|^2, where L L' is their Gram matrix
and d their products with the estimate. So nothing is ever filtered.
"""

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft, linalg
from torch import Tensor

FILTER_TAPS = 512
# Relative to unit energy. The ridge lets a pure tone's Gram matrix be factored, and the floor caps ratios at 100 dB.
_RIDGE = _FLOOR = 1e-10


def _coordinates(blocks: NDArray, products: NDArray) -> NDArray:
    """L^-1 d, for a Gram matrix in blocks (S, S, taps, taps)."""
    gram = np.array(blocks.swapaxes(1, 2), order="C").reshape(len(products), -1)
    gram.flat[:: len(gram) + 1] += _RIDGE
    # It is symmetric, and its transpose is in the order that LAPACK factors in place.
    factor, _ = linalg.cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)
    return linalg.solve_triangular(factor, products, lower=True, check_finite=False)


def _ratios(sources: NDArray, estimates: NDArray) -> NDArray:
    """(3, S) in dB, for waves (S, T). With an estimate split into target s, interference i and artefact a:

    SDR = |s|^2 / |i + a|^2,  SIR = |s|^2 / |i|^2,  SAR = |s + i|^2 / |a|^2
    """
    count = len(sources)
    taps = FILTER_TAPS
    size = fft.next_fast_len(sources.shape[1] + FILTER_TAPS, real=True)
    waves = np.concatenate([sources, estimates])
    spectra = fft.rfft(waves / np.linalg.norm(waves, axis=1, keepdims=True), size)
    # correlations[i, j, k] = sum over t of source_i[t] wave_j[t + k]
    correlations = fft.irfft(spectra[:count, None].conj() * spectra, size)
    lags = correlations[:, :count, np.arange(taps - 1, -taps, -1)]
    blocks = sliding_window_view(lags, taps, 2)[:, :, ::-1]
    products = correlations[:, count:, :taps]
    energies = _coordinates(blocks, products.swapaxes(1, 2).reshape(count * taps, -1)) ** 2
    # The factor's first block is the first source's own.
    others = (_coordinates(blocks[at, at, None, None], products[at, at]) for at in range(1, count))
    target = np.array([energies[:taps, 0].sum(), *(vector @ vector for vector in others)])
    explained = energies.sum(0)
    above = np.maximum([target, target, explained], _FLOOR)
    below = np.maximum([1 - target, explained - target, 1 - explained], _FLOOR)
    return 10 * np.log10(above / below)


def bss_eval(sources: Tensor, estimates: Tensor) -> dict[str, Tensor]:
    """SDR, SIR and SAR in dB, (B, S), from waves (B, S, T). NaN where any wave is silent or not finite."""
    found = np.full((3, *sources.shape[:2]), np.nan)
    for at, pair in enumerate(torch.stack([sources.double(), estimates.double()], 1).detach().cpu().numpy()):
        if pair.any(2).all() and np.isfinite(pair).all():
            found[:, at] = _ratios(*pair)
    return dict(zip(("sdr", "sir", "sar"), torch.from_numpy(found), strict=True))
