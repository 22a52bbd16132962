"""Fragment selection is compared with a loop over fragments, and k-means with scikit-learn's."""

import numpy as np
import torch
from scipy import ndimage
from sklearn.cluster import KMeans

from benchmarks.measure import DEVICE, aim, median_seconds, show
from paperrun.methods.zip import fragments_of, instances_of, k_means

GRID = (128, 171)
CLUSTERS = 20
CHANNELS = 512


def smooth_noise(count, width, seed):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(count, *GRID)), (0, width, width))
    return noise / noise.std()


def fragment_by_fragment(clusters, clues):
    kept = np.zeros(clues.shape, bool)
    for cluster in np.unique(clusters):
        pieces, count = ndimage.label(clusters == cluster)
        for number in range(1, count + 1):
            fragment = pieces == number
            rows, columns = fragment.nonzero()
            if (np.ptp(rows) + 1) * (np.ptp(columns) + 1) / len(rows) < 3:
                for cells, clue in zip(kept, clues, strict=True):
                    if (fragment & clue).sum() / len(rows) > 0.3:
                        cells |= fragment
    return [ndimage.label(cells)[0] for cells in kept]


def selection(clusters, classes):
    clues = smooth_noise(classes, 12, 1) > 0.5

    def at_once():
        fragments = fragments_of(clusters)
        return [instances_of(fragments.kept(clue, 0.3, 3)) for clue in clues]

    np.testing.assert_array_equal(at_once(), fragment_by_fragment(clusters, clues))
    name = (
        f"selection: {len(fragments_of(clusters).areas):,} fragments, {classes} {'classes' if classes > 1 else 'class'}"
    )
    seconds = median_seconds({"peer": lambda: fragment_by_fragment(clusters, clues), "paperrun": at_once}, 9)
    aim("selection, against a loop over fragments", seconds["peer"] / seconds["paperrun"], 20)
    return name, seconds


def clustering(features):
    points = np.ascontiguousarray(features.flatten(1).T.cpu())
    peer = KMeans(
        CLUSTERS,
        init=points[np.linspace(0, len(points) - 1, CLUSTERS).round().astype(int)],
        n_init=1,
        tol=0,
        max_iter=100,
    )
    rivals = {"peer": lambda: peer.fit(points), "paperrun": lambda: k_means(features, CLUSTERS, 100)}
    return f"k-means: {CHANNELS} channels", median_seconds(rivals, 3)


if __name__ == "__main__":
    features = torch.from_numpy(smooth_noise(CHANNELS, 3, 0)).float().to(DEVICE)
    found = k_means(features, CLUSTERS, 100).cpu().numpy()
    fine = smooth_noise(CLUSTERS, 2, 2).argmax(0)
    cases = [selection(found, 1), selection(fine, 1), selection(fine, 5), clustering(features)]
    rows = [
        [
            name,
            f"{1e3 * seconds['peer']:.1f}",
            f"{1e3 * seconds['paperrun']:.1f}",
            f"{seconds['peer'] / seconds['paperrun']:.1f}x",
        ]
        for name, seconds in cases
    ]
    show("Zip on a grid of 128 x 171", ["", "peer, ms", "paperrun, ms", "speed"], rows)
