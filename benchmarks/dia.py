"""A design step on the IV domain is compared with the same step using one linearmodels IV2SLS fit per replicate."""

import numpy as np
import torch
from linearmodels.iv import IV2SLS
from numpy.typing import NDArray
from scipy.special import softmax

from benchmarks.measure import DEVICE, aim, median_seconds, show
from paperrun.methods.dia import Collected, Designer, PolicyFamily, Rows, TwoStageLeastSquares
from paperrun.methods.dia.domains import Unconditional
from paperrun.methods.dia.sampling import replicate_size

LEVELS = 10
TOTAL = 1000
REPLICATES = 30
POWER = 0.7


def uniform_rows(domain: Unconditional, trials: int, size: int, random: np.random.Generator) -> Collected:
    """The first `size` rows of each trial, collected under uniform sampling."""
    x, confounder, noise = (
        torch.from_numpy(column).unflatten(0, (trials, size)) for column in domain.subjects(trials * size, random)
    )
    z = torch.from_numpy(random.integers(domain.levels, size=(trials, size)))
    a = (torch.from_numpy(random.random((trials, size))) < domain.uptake(x, z, confounder)).double()
    rows = Rows.of(z=z, a=a, y=domain.g(x, a) + domain.disturbance(a, confounder, noise))
    points = (torch.from_numpy(np.stack([part] * trials)) for part in domain.evaluation_points(random))
    return Collected(rows, torch.full_like(a, 1 / domain.levels), *points, domain.total)


def fit_with_influence(z: NDArray, a: NDArray, y: NDArray) -> tuple[NDArray, NDArray]:
    regressors = np.column_stack([a, 1 - a])
    instruments = (z[:, None] == np.unique(z)).astype(float)
    theta = IV2SLS(y, None, regressors, instruments).fit(cov_type="unadjusted").params.to_numpy()
    fitted = instruments @ np.linalg.lstsq(instruments, regressors)[0]
    return theta, np.linalg.solve(fitted.T @ regressors, fitted.T * (y - regressors @ theta)).T


def plain_gradient(
    z: NDArray, a: NDArray, y: NDArray, anchor: NDArray, logits: NDArray, replicates: list[NDArray]
) -> NDArray:
    """The gradient from the given replicates' row numbers, after uniform sampling."""
    policy = softmax(logits)
    spent = len(z) / TOTAL
    effective = spent / len(logits) + (1 - spent) * policy
    scores = (1 - spent) * (policy / effective)[:, None] * (np.eye(len(logits)) - policy)
    terms = []
    for kept in replicates:
        theta, influence = fit_with_influence(z[kept], a[kept], y[kept])
        credit = influence @ (theta - anchor) - np.square(influence).sum(1) / 2
        terms.append(credit[:, None] * scores[z[kept]])
    return np.concatenate(terms).mean(0)


def compare(trials: int, size: int) -> list[str]:
    random = np.random.default_rng(0)
    host = uniform_rows(Unconditional(LEVELS, 0.5, TOTAL), trials, size, random)
    designer = Designer(TwoStageLeastSquares(levels=LEVELS), PolicyFamily(LEVELS), REPLICATES, POWER)
    placed = (part.to(DEVICE) for part in (host.rows, host.behavior, host.point_x, host.point_a))
    problem = designer.problem(Collected(*placed, TOTAL))
    logits = np.linspace(-0.5, 0.5, LEVELS)
    weights = torch.tensor(logits, device=DEVICE).expand(trials, -1)
    anchors = problem.fit[:, 0].cpu().numpy()

    def plain() -> None:
        ratios = size / TOTAL + (1 - size / TOTAL) * softmax(logits) * LEVELS
        for z, a, y, anchor in zip(*(column.numpy() for column in host.rows[1:4]), anchors, strict=True):
            accepted = (np.flatnonzero(random.random(size) < ratios[z] / ratios.max()) for _ in range(REPLICATES))
            replicates = [random.permutation(rows)[: replicate_size(size, POWER)] for rows in accepted]
            plain_gradient(z, a, y, anchor, logits, replicates)

    rivals = {"peer": plain, "ours": lambda: designer.step(problem, weights)}
    median_seconds(rivals, 1)
    seconds = median_seconds(rivals, 15 if trials == 1 else 3)
    aim("a design step, against IV2SLS fits", seconds["peer"] / seconds["ours"], 20)
    times = [f"{1000 * seconds[name]:.1f}" for name in rivals]
    return [str(trials), str(size), *times, f"{seconds['peer'] / seconds['ours']:.0f}x"]


if __name__ == "__main__":
    torch.manual_seed(0)
    header = ["trials", "rows in hand", "IV2SLS ms", "paperrun ms", "speed"]
    rows = [compare(trials, size) for trials in (1, 25) for size in (200, 800)]
    show(f"A design step with {LEVELS} instruments and {REPLICATES} replicates", header, rows)
