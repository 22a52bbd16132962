"""Whether a user's rows can identify the effect, and whether they look like their logged policy."""

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from paperrun.common.errors import InputError

_SURPRISE = 1e-4


def _regress(inputs: NDArray, target: NDArray) -> tuple[float, int]:
    """The residual sum of squares, and the inputs' rank."""
    coefficients, _, rank, _ = np.linalg.lstsq(inputs, target, rcond=1e-10)
    return float(np.square(target - inputs @ coefficients).sum()), int(rank)


def first_stage_f(x: NDArray, z: NDArray, a: NDArray) -> float:
    """The classical F statistic of the instrument in a linear first stage. Refuses rows that identify nothing.

    F = ((RSS without z - RSS with z) / added rank) / (RSS with z / (n - rank)), for x (n, d), and z and a (n,).
    """
    controls = np.column_stack([np.ones(len(a)), x])
    without, control_rank = _regress(controls, a)
    within, rank = _regress(np.column_stack([z[:, None] == np.unique(z), x]), a)
    if len(a) <= rank:
        raise InputError(f"{len(a)} rows are too few for the {rank} parameters of the first stage. Collect more.")
    if control_rank < controls.shape[1]:
        raise InputError("One covariate is a linear combination of the others. Leave it out.")
    if rank == control_rank or without < 1e-12 * len(a):
        raise InputError("The covariates determine the instrument or the treatment. Leave out those that repeat it.")
    if without - within < 1e-12 * without:
        raise InputError("The treatment's mean is the same at every level, so the rows say nothing of its effect.")
    # Under full compliance the instrument leaves nothing unexplained.
    return (without - within) / (rank - control_rank) / (max(within, 1e-12 * without) / (len(a) - rank))


def is_surprising(z: NDArray, shares: NDArray) -> bool:
    """Whether some level's count is far from its mean probability, by exact binomial tails."""
    counts = np.bincount(z, minlength=len(shares))
    law = stats.binom(len(z), shares.clip(0, 1))
    return bool(np.minimum(law.cdf(counts), law.sf(counts - 1)).min() < _SURPRISE / (2 * len(shares)))
