"""An assembly with its tree, and the scores by the number of chains."""

import statistics
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import torch
from matplotlib.ticker import MaxNLocator
from torch import Tensor

from paperrun.common.plotting import COLORS, panels
from paperrun.methods.gapn.complexes import Action, Complex
from paperrun.methods.gapn.geometry import moved, superposition


def assembly(
    path: Path, whole: Complex, actions: Sequence[Action], placed: Sequence[Tensor | None], clashes: int
) -> None:
    """Seen along its thinnest axis."""
    chains = {at: chain for at, chain in enumerate(placed) if chain is not None}
    points = torch.cat(list(chains.values()))
    shown = {f"assembled, with {clashes:,} clashes": chains}
    if whole.contacts is not None:
        fit = superposition(torch.cat([whole.native[at] for at in chains]), points)
        shown["native"] = {at: moved(fit, chain) for at, chain in enumerate(whole.native)}
    view = torch.linalg.eigh(points.T.cov()).eigenvectors[:, [2, 1]]
    with panels(path, len(shown), size=(4.4, 4.0)) as axes:
        for axis, (title, structure) in zip(axes, shown.items(), strict=True):
            flat = {at: ((chain - points.mean(0)) @ view).numpy() for at, chain in structure.items()}
            for at, chain in flat.items():
                axis.plot(*chain.T, color=matplotlib.colormaps["tab20"]((2 * at + at // 10) % 20), linewidth=0.6)
                axis.text(
                    chain[:, 0].mean(),
                    chain[:, 1].mean(),
                    whole.chains[at].name,
                    ha="center",
                    va="center",
                    bbox={"boxstyle": "circle", "fc": "white"},
                )
            if structure is chains:
                for a, b in actions:
                    axis.plot(*zip(flat[a].mean(0), flat[b].mean(0), strict=True), color="black", linewidth=1.5)
            axis.set(title=title, aspect="equal", xlabel="Å")


def by_chain_count(path: Path, tm_scores: dict[int, list[float]], rmsds: dict[int, list[float]]) -> None:
    with panels(path, 2) as axes:
        for axis, label, groups in zip(axes, ("TM-score", "RMSD, Å"), (tm_scores, rmsds), strict=True):
            sizes, values = zip(*((size, value) for size, some in groups.items() for value in some), strict=True)
            axis.scatter(sizes, values, s=8, color=COLORS[7])
            axis.plot(list(groups), list(map(statistics.fmean, groups.values())), "o-", markersize=3)
            axis.set(xlabel="chains", ylabel=label)
            axis.xaxis.set_major_locator(MaxNLocator(integer=True))
