"""BSS-Eval is compared with mir_eval (equal to 0.01 dB), and six queries in one forward pass with six passes."""

import warnings

import numpy as np
import torch
from mir_eval.separation import bss_eval_sources

from benchmarks.measure import DEVICE, aim, median_seconds, show
from paperrun.methods.bimodal_sep import ConditionalUNet, Text
from paperrun.methods.bimodal_sep.bss import bss_eval

PAIRS = 4
QUERIES = 6


def evaluation(samples):
    sources = torch.randn(PAIRS, 2, samples).double()
    estimates = sources + 0.3 * sources.flip(1) + 0.1 * torch.randn_like(sources)

    def peer():
        return np.array(
            [bss_eval_sources(*pair, False)[:3] for pair in zip(sources.numpy(), estimates.numpy(), strict=True)]
        )

    np.testing.assert_allclose(torch.stack(list(bss_eval(sources, estimates).values()), 1), peer(), atol=0.01)
    seconds = median_seconds({"peer": peer, "paperrun": lambda: bss_eval(sources, estimates)}, 3)
    aim("BSS-Eval, against mir_eval", seconds["peer"] / seconds["paperrun"], 3)
    return f"BSS-Eval, {PAIRS} pairs of {samples:,} samples", seconds


def queries(name, widths, side):
    network = ConditionalUNet(widths, 3, 8, 768, 512).to(DEVICE).eval()
    magnitudes = torch.rand(1, side, side, device=DEVICE)
    text = Text(
        *(
            part.to(DEVICE)
            for part in (torch.randn(QUERIES, 8, 768), torch.ones(QUERIES, 8) > 0, torch.randn(QUERIES, 512))
        )
    )
    rivals = {
        "peer": lambda: [network(magnitudes, Text(*(part[at, None] for part in text))) for at in range(QUERIES)],
        "paperrun": lambda: network(magnitudes, text),
    }
    rivals["paperrun"]()
    return f"{QUERIES} queries, {name} network, {side} x {side}", median_seconds(rivals, 3)


if __name__ == "__main__":
    warnings.simplefilter("ignore", FutureWarning)
    with torch.no_grad():
        measured = [
            *map(evaluation, (8128, 131070)),
            queries("quick", [4, 8, 16, 32, 32], 64),
            queries("paper", [64, 128, 256, 512, 512, 512, 512], 128),
        ]
    rows = [
        [
            name,
            f"{1000 * seconds['peer']:.0f}",
            f"{1000 * seconds['paperrun']:.0f}",
            f"{seconds['peer'] / seconds['paperrun']:.2f}x",
        ]
        for name, seconds in measured
    ]
    show("Separation", ["", "peer, ms", "paperrun, ms", "speed"], rows)
