"""The time to measure convergence rates on the default mixture, and the cost of the same accuracy from a histogram.

The histogram needs one call of the score function for each sample and step. It is given its best number of bins.
"""

import torch

from benchmarks.measure import DEVICE, aim, clock, show
from paperrun.methods.diffusion import SAMPLERS, Mixture, path_bound, sample, schedule, total_variation

STEPS = (100, 200, 400, 800, 1600, 3200)
COMPARED_AT = 400


def mixture():
    weights, means, deviations = torch.tensor(
        [[0.3, 0.5, 0.2], [-2, 0.5, 2.5], [0.3, 0.5, 0.25]], device=DEVICE
    ).double()
    return Mixture(weights, means[:, None], deviations[:, None, None] ** 2)


def rate_study(target):
    rows = []
    began = clock()
    for name in (*SAMPLERS, "path bound"):
        start = clock()
        measure, sampler = (total_variation, name) if name in SAMPLERS else (path_bound, "ddpm")
        values = [measure(sampler, target, schedule(steps), target) for steps in STEPS]
        rows.append([name, *(f"{value:.4g}" for value in values), f"{clock() - start:.1f}"])
    aim("the whole rate study", clock() - began, 120, " s", is_upper=True)
    show(f"The rate study: {clock() - began:.0f} s", ["TV at T =", *map(str, STEPS), "seconds"], rows)


def histogram_estimate(drawn, target, level, bins):
    """Against each bin's exact mass, with one more bin for all that lies outside."""
    points = torch.linspace(-6, 6, 2 * 50 * bins + 1, device=DEVICE).double()[1::2, None]
    masses = target.log_density(points, level).exp().view(bins, -1).mean(1) * 12 / bins
    shares = drawn.histc(bins, -6, 6) / len(drawn)
    return float((shares - masses).abs().sum() + (shares.sum() - masses.sum()).abs()) / 2


def against_histograms(target):
    levels = schedule(COMPARED_AT)
    rows = []
    counts = (2001, 20_000, 200_000)
    for sampler in SAMPLERS:
        truth = total_variation(sampler, target, levels, target, refine=4)
        errors = [abs(total_variation(sampler, target, levels, target) / truth - 1)]
        starts = torch.randn(counts[-1], 1, dtype=torch.float64, device=DEVICE).split(20000)
        drawn = torch.cat([sample(sampler, target, levels, start) for start in starts])
        for count in counts:
            # The histogram gets the best of these numbers of bins, which it could not know without the truth.
            estimates = (histogram_estimate(drawn[:count], target, levels[0], bins) for bins in (50, 100, 200, 400))
            errors.append(min(abs(estimate / truth - 1) for estimate in estimates))
        rows.append([sampler, "384" if "ddpm" in sampler else "2,001", *(f"{error:.1e}" for error in errors)])
    header = ["sampler", "score calls a step", "relative error", *(f"histogram, {count:,}" for count in counts)]
    show(f"The error of TV at T = {COMPARED_AT}, against four times the points", header, rows)


if __name__ == "__main__":
    torch.manual_seed(0)
    with torch.no_grad():
        rate_study(mixture())
        against_histograms(mixture())
