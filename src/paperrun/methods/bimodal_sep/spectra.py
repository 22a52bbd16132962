"""From waveforms (..., T) to spectra (..., bins, frames) and back, differentiably."""

from typing import Self

import torch
from pydantic import model_validator
from torch import Tensor

from paperrun.options import Count, Options


class Stft(Options):
    """Centred, with a Hann window."""

    size: Count
    hop: Count

    @model_validator(mode="after")
    def _is_invertible(self) -> Self:
        if self.hop >= self.size:
            raise ValueError("hop must be below size, or the windows leave gaps")
        return self

    def forward(self, waves: Tensor) -> Tensor:
        window = torch.hann_window(self.size, dtype=waves.dtype, device=waves.device)
        padding = "reflect" if waves.shape[-1] > self.size else "constant"
        flat = torch.stft(
            waves.reshape(-1, waves.shape[-1]),
            self.size,
            self.hop,
            window=window,
            pad_mode=padding,
            return_complex=True,
        )
        return flat.view(*waves.shape[:-1], *flat.shape[1:])

    def inverse(self, spectra: Tensor, length: int) -> Tensor:
        window = torch.hann_window(self.size, dtype=spectra.real.dtype, device=spectra.device)
        flat = torch.istft(spectra.reshape(-1, *spectra.shape[-2:]), self.size, self.hop, window=window, length=length)
        return flat.view(*spectra.shape[:-2], length)


def resampled(waves: Tensor, rate: int, target: int) -> Tensor:
    """By cutting or padding the Fourier transform, which is an ideal filter."""
    length = round(waves.shape[-1] * target / rate)
    return waves if rate == target else torch.fft.irfft(torch.fft.rfft(waves, norm="forward"), length, norm="forward")
