"""BSS-Eval on four pairs of sources is compared with mir_eval, to which it is equal to 0.01 dB."""

import warnings

import numpy as np
import torch
from mir_eval.separation import bss_eval_sources

from benchmarks.measure import aim, median_seconds, show
from paperrun.methods.bimodal_sep.bss import bss_eval

PAIRS = 4


def compare(samples: int) -> list[str]:
    sources = torch.randn(PAIRS, 2, samples).double()
    estimates = sources + 0.3 * sources.flip(1) + 0.1 * torch.randn_like(sources)

    def peer() -> np.ndarray:
        return np.array(
            [bss_eval_sources(*pair, False)[:3] for pair in zip(sources.numpy(), estimates.numpy(), strict=True)]
        )

    np.testing.assert_allclose(torch.stack(list(bss_eval(sources, estimates).values()), 1), peer(), atol=0.01)
    seconds = median_seconds({"peer": peer, "paperrun": lambda: bss_eval(sources, estimates)}, 3)
    speed = seconds["peer"] / seconds["paperrun"]
    aim("BSS-Eval, against mir_eval", speed, 3)
    return [f"{samples:,}", *(f"{1000 * taken:.0f}" for taken in seconds.values()), f"{speed:.2f}x"]


if __name__ == "__main__":
    warnings.simplefilter("ignore", FutureWarning)
    show("BSS-Eval", ["samples", "mir_eval, ms", "paperrun, ms", "speed"], [compare(8128), compare(131_070)])
