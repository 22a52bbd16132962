"""Computing all pairwise LCOT distances in float64, embedding included, is compared with POT's batched solvers.

POT's time is scaled up from a sample of pairs, at the better of two batch sizes. Its LCOT has a fixed grid of 100. Of
the memory for 10,000 measures, the matrix is 800 MB.
"""

import numpy as np
import ot
import psutil
import torch

from benchmarks.measure import DEVICE, aim, extra_memory_mb, median_seconds, show
from paperrun.methods.lcot import pairwise

# POT's time for the whole matrix is scaled up from this many atoms' worth of pairs, in its fastest batch size.
PEER_ATOMS = 96_000


def measures(count: int, size: int) -> np.ndarray:
    random = np.random.default_rng(0)
    return random.vonmises(random.uniform(-np.pi, np.pi, (count, 1)), 2, (count, size)) / (2 * np.pi) % 1


def compare(count: int, size: int) -> list[list[str]]:
    angles = measures(count, size)
    samples = list(torch.from_numpy(angles).to(DEVICE))
    pairs = PEER_ATOMS // size
    first, second = np.random.default_rng(1).integers(count, size=(2, pairs))

    def peer(solve, batch: int) -> None:
        for start in range(0, pairs, batch):
            solve(angles[first[start : start + batch]].T, angles[second[start : start + batch]].T)

    solvers = {"POT's LCOT": ot.linear_circular_ot, "POT's exact COT": lambda u, v: ot.binary_search_circle(u, v, p=2)}
    rivals = {
        f"{name} {batch}": lambda s=s, batch=batch: peer(s, batch)
        for name, s in solvers.items()
        for batch in (pairs // 16, pairs)
    }
    ours = {f"grid {grid}": lambda grid=grid: pairwise(samples, grid=grid) for grid in (100, 1024)}
    for work in ours.values():
        work()
    seconds = median_seconds(rivals | ours, 3)
    scale = count * (count - 1) / 2 / pairs
    peers = {name: scale * min(s for key, s in seconds.items() if key.startswith(name)) for name in solvers}
    for name, mine in zip(solvers, ours, strict=True):
        aim(f"all pairs, against {name}", peers[name] / seconds[mine], 100)
    return [
        [
            f"{count} x {size}",
            name,
            f"{peers[name]:.1f}",
            mine,
            f"{seconds[mine]:.3f}",
            f"{peers[name] / seconds[mine]:.0f}x",
        ]
        for name, mine in zip(solvers, ours, strict=True)
    ]


if __name__ == "__main__":
    header = ["measures x atoms", "peer", "its seconds", "pairwise", "seconds", "speed"]
    show("All pairs", header, [*compare(726, 24), *compare(500, 500)])
    many = list(torch.from_numpy(measures(10_000, 100)))
    before, timing = psutil.Process().memory_info().rss / 1e6, {}
    extra = extra_memory_mb(lambda: timing.update(median_seconds({"all": lambda: pairwise(many)}, 1)), on_host=True)
    aim("the peak for 10,000 measures", before + extra, 2000, " MB", is_upper=True)
    show(
        "10,000 measures of 100 atoms, grid 1024, float64",
        ["seconds", "the process's peak MB"],
        [[f"{timing['all']:.1f}", f"{before + extra:,.0f}"]],
    )
