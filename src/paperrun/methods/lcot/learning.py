"""Learning on distances and embeddings: neighbours, maps, components, clusters and a linear classifier."""

import warnings
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

_ROWS_AT_ONCE = 512
_LINEAR_COMPONENTS = 16


def nearest(distances: NDArray, count: int, groups: NDArray, candidates: NDArray) -> list[list[int]]:
    """For each row, its nearest `candidates` (a mask of columns) outside its own group, closest first.

    The rows are the first of the columns.
    """
    found = []
    last = min(count, len(groups)) - 1
    for start in range(0, len(distances), _ROWS_AT_ONCE):
        rows = slice(start, min(start + _ROWS_AT_ONCE, len(distances)))
        block = np.where(candidates & (groups[rows, None] != groups), distances[rows], np.inf)
        for row, cutoff in zip(block, np.partition(block, last)[:, last], strict=True):
            near = np.flatnonzero((row <= cutoff) & np.isfinite(row))
            found.append(near[np.argsort(row[near], kind="stable")][:count].tolist())
    return found


def vote(neighbours: Sequence[Sequence[int]], labels: NDArray) -> list[str]:
    """The commonest label among each row's neighbours. A tie goes to the nearest; with none, it is ""."""
    return [str(Counter(labels[list(near)]).most_common(1)[0][0]) if near else "" for near in neighbours]


def linear_predictions(features: NDArray, labels: NDArray, folds: NDArray) -> NDArray:
    """Logistic regression on whitened principal components, each fold predicted from the others."""
    predicted = np.full(len(labels), "", dtype=object)
    for fold in np.unique(folds):
        train = folds != fold
        held = folds == fold
        size = min(_LINEAR_COMPONENTS, int(train.sum()) - 1, features.shape[1])
        if len(set(labels[train])) > 1 and np.ptp(features[train], axis=0).any():
            model = make_pipeline(PCA(size, whiten=True, random_state=0), LogisticRegression(max_iter=1000))
            predicted[held] = model.fit(features[train], labels[train]).predict(features[held])
    return predicted


def classical_mds(distances: NDArray) -> NDArray:
    """(K, 2). Only the two leading eigenvectors are found, where scikit-learn would decompose all K."""
    count = len(distances)
    squared = np.square(distances)
    if count < 4 or not squared.any():
        centering = np.eye(count) - 1 / count
        values, vectors = (part[..., -2:] for part in np.linalg.eigh(-0.5 * centering @ squared @ centering))
    else:

        def centered_product(vector: NDArray) -> NDArray:
            product = squared @ (vector - vector.mean()).astype(squared.dtype)
            return -0.5 * (product - product.mean())

        start = np.random.default_rng(0).normal(size=count)
        values, vectors = eigsh(LinearOperator((count, count), centered_product, dtype=float), 2, which="LA", v0=start)
    return (vectors * np.sqrt(values.clip(0)))[:, ::-1]


def principal_modes(embeddings: NDArray, count: int = 2) -> tuple[NDArray, NDArray]:
    """Embeddings at -1, 0 and +1 deviations along each component, (count, 3, grid), and their shares of variance."""
    with np.errstate(invalid="ignore", divide="ignore"):
        pca = PCA(min(count, *embeddings.shape), random_state=0).fit(embeddings)
    steps = np.sqrt(pca.explained_variance_)[:, None] * pca.components_
    return pca.mean_ + np.array([-1, 0, 1])[:, None] * steps[:, None], np.nan_to_num(pca.explained_variance_ratio_)


def k_means(features: NDArray, count: int, seed: int) -> NDArray:
    """Each row's cluster."""
    # One thread adds in one order, so the clusters do not depend on the machine's cores.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = KMeans(min(count, len(features)), n_init=3, random_state=seed % 2**32).fit(features)
    return model.labels_
