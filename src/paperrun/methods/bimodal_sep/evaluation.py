"""What every separator shares: BSS-Eval on pairs of sources, and the sounds and pictures that it leaves."""

from pathlib import Path
from typing import Any, Literal

import soundfile
import torch
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.common.plotting import panels
from paperrun.data.base import Batch, Evaluation
from paperrun.methods.bimodal_sep.bss import FILTER_TAPS, bss_eval
from paperrun.methods.bimodal_sep.data import Sounds
from paperrun.methods.bimodal_sep.spectra import Stft
from paperrun.options import checked
from paperrun.runner.base import Items, Method, Outputs, Scores, Trivial


def draw_spectrograms(path: Path, waves: dict[str, Tensor], stft: Stft, rate: int, columns: int) -> None:
    decibels = {name: 20 * stft.forward(wave).abs().clamp(min=1e-6).log10() for name, wave in waves.items()}
    top = max(float(levels.max()) for levels in decibels.values())
    with panels(path, len(waves), columns=columns, size=(3.8, 2.3)) as axes:
        for axis, (name, levels) in zip(axes, decibels.items(), strict=True):
            extent = (0, len(waves[name]) / rate, 0, rate / 2000)
            axis.imshow(levels, origin="lower", aspect="auto", extent=extent, vmin=top - 50, vmax=top, cmap="magma")
            axis.set(title=name[:48], xlabel="seconds", ylabel="kHz")


class Separator(Method):
    @checked
    def __init__(self, *, stft: Stft) -> None:
        super().__init__()
        self.stft = stft

    def build(self, data: Sounds) -> None:
        if data.query is None and data.test_samples < 2 * FILTER_TAPS:
            raise InputError(f"data.test_samples must be at least {2 * FILTER_TAPS}, twice BSS-Eval's filter.")
        self.data = data

    def estimates(self, batch: Batch) -> Tensor:
        """Of the batch's sources, (B, 2, T)."""
        raise NotImplementedError

    def predict_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        return bss_eval(batch["sources"], self.estimates(batch))

    def test_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        sources = batch["sources"]
        untouched = bss_eval(sources, sources.sum(1, keepdim=True).expand_as(sources))
        return bss_eval(sources, self.estimates(batch)) | {"mixture_sdr": untouched["sdr"]}

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        found = {name: items["pairs"][name].mean(1) for name in ("sdr", "sir", "sar")}
        is_heard = found["sdr"].isfinite()
        if not is_heard.any():
            raise InputError("Every test pair has a silent source or estimate, so nothing can be scored.")
        scores = Scores(
            {"silent_pairs": float((~is_heard).sum())},
            {name: ratios[is_heard].tolist() for name, ratios in found.items()},
        )
        if len(untouched := items["pairs"].get("mixture_sdr", ())) == len(is_heard):
            scores.trivial = Trivial("the untouched mixture", "sdr", float(untouched[is_heard].nanmean()), "max")
        return scores

    @torch.no_grad()
    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        batch = self.data.pair_batch("test", [0])
        sources = batch["sources"][0]
        estimates = self.estimates(batch)[0].float()
        rate = self.data.rate
        sounds = {"mixture": sources.sum(0)}
        shown = dict[str, Tensor]()
        for at, caption in enumerate(batch["captions"][0]):
            sounds |= {f"source_{at + 1}": sources[at], f"estimate_{at + 1}": estimates[at]}
            shown |= {
                f"{at + 1}: {caption}": sources[at],
                f"{at + 1}: in the mixture": sources.sum(0),
                f"{at + 1}: separated": estimates[at],
            }
        for name, wave in sounds.items():
            soundfile.write(outputs.artifacts / f"{name}.wav", wave.numpy(), rate, "FLOAT")
        draw_spectrograms(outputs.figures / "separation.png", shown, self.stft, rate, 3)


class Yardstick(Separator):
    """The untouched mixture, or the ideal ratio mask |S_k| / sum_j |S_j|, which reads the sources."""

    @checked
    def __init__(self, *, mask: Literal["ones", "ideal"], **shared: Any) -> None:
        super().__init__(**shared)
        self.mask = mask

    def estimates(self, batch: Batch) -> Tensor:
        spectra = self.stft.forward(batch["sources"])
        masks = spectra.abs() / spectra.abs().sum(1, keepdim=True).clamp(min=1e-12)
        masks = masks if self.mask == "ideal" else torch.ones_like(masks)
        return self.stft.inverse(masks * spectra.sum(1, keepdim=True), batch["sources"].shape[2])
