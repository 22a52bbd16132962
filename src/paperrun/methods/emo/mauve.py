"""MAUVE (Pillutla et al., 2021): how far two sets of texts are from being one distribution, in (0, 1]."""

import warnings

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import rel_entr
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

_SCALING = 5
_MIXTURES = np.linspace(1e-6, 1 - 1e-6, 25)[:, None]
_EXPLAINED_VARIANCE = 0.9


def mauve_from_counts(p_counts: ArrayLike, q_counts: ArrayLike, *, smoothing: float = 0.0) -> float:
    """MAUVE's divergence frontier, from two histograms (clusters,). MAUVE* has smoothing 0.5.

    The area under (exp(-5 KL(Q|R)), exp(-5 KL(P|R))) over the mixtures R = w P + (1 - w) Q.
    """
    p, q = (np.asarray(counts, dtype=float) + smoothing for counts in (p_counts, q_counts))
    p, q = p / p.sum(), q / q.sum()
    mixtures = _MIXTURES * p + (1 - _MIXTURES) * q
    x = np.r_[1, np.exp(-_SCALING * rel_entr(q, mixtures).sum(1)), 0]
    y = np.r_[0, np.exp(-_SCALING * rel_entr(p, mixtures).sum(1)), 1]
    return float(abs(np.trapezoid(y, x)) + abs(np.trapezoid(x, y))) / 2


def cluster_counts(p_features: NDArray, q_features: NDArray, seed: int = 0) -> tuple[NDArray, NDArray]:
    """MAUVE's quantisation: both sets' histograms over k-means clusters, one for every 10 texts.

    The features (texts, width) are scaled to unit length, and reduced by PCA to 90% of their variance.
    """
    features = normalize(np.concatenate([p_features, q_features]).astype(np.float64))
    num_clusters = max(2, round(min(len(p_features), len(q_features)) / 10))
    # One thread adds in one order, so the clusters do not depend on the machine's cores.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        if np.ptp(features, axis=0).any():
            features = PCA(_EXPLAINED_VARIANCE, svd_solver="full").fit_transform(features)
        clusters = KMeans(num_clusters, n_init=5, max_iter=500, random_state=seed).fit_predict(features)
    p_clusters, q_clusters = np.split(clusters, [len(p_features)])
    return np.bincount(p_clusters, minlength=num_clusters), np.bincount(q_clusters, minlength=num_clusters)
