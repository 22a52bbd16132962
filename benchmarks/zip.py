"""Zip's k-means of 20 clusters is compared with scikit-learn's, from the same first centres."""

import numpy as np
import torch
from scipy import ndimage
from sklearn.cluster import KMeans

from benchmarks.measure import DEVICE, median_seconds, show
from paperrun.methods.zip import k_means

GRID = (128, 171)
CLUSTERS = 20
CHANNELS = 512

if __name__ == "__main__":
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(CHANNELS, *GRID)), (0, 3, 3))
    features = torch.from_numpy(noise / noise.std()).float().to(DEVICE)
    points = np.ascontiguousarray(features.flatten(1).T.cpu())
    centres = points[np.linspace(0, len(points) - 1, CLUSTERS).round().astype(int)]
    estimator = KMeans(CLUSTERS, init=centres, n_init=1, tol=0, max_iter=100)
    rivals = {"peer": lambda: estimator.fit(points), "paperrun": lambda: k_means(features, CLUSTERS, 100)}
    peer, ours = median_seconds(rivals, 3).values()
    row = [str(CHANNELS), f"{1000 * peer:,.0f}", f"{1000 * ours:,.0f}", f"{peer / ours:.1f}x"]
    show("k-means on a grid of 128 x 171", ["channels", "scikit-learn, ms", "paperrun, ms", "speed"], [row])
