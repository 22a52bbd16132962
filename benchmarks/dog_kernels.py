"""A million 7 x 7 kernels against the grid of 10,000 codes, beside scikit-learn."""

import numpy as np
import torch
from sklearn.metrics import pairwise_distances_argmin_min

from benchmarks.measure import clock, extra_memory_mb, show
from paperrun.methods.dog_kernels import directions, nearest
from paperrun.methods.dog_kernels.autoencoder import Autoencoders

if __name__ == "__main__":
    torch.manual_seed(0)
    kernels, grid = torch.randn(10**6, 7, 7), Autoencoders(7, [128, 64, 32, 16], 1).spectrum(10**4).detach()
    rivals = {
        "paperrun": lambda: nearest(directions(kernels), grid)[0].numpy(),
        "scikit-learn, cosine": lambda: pairwise_distances_argmin_min(
            directions(kernels).numpy(), grid.numpy(), metric="cosine"
        )[1],
        # On unit vectors this finds the same codes, by scikit-learn's fastest route.
        "scikit-learn, euclidean": lambda: (
            pairwise_distances_argmin_min(directions(kernels).numpy(), grid.numpy())[1] ** 2 / 2
        ),
    }
    rows, found = [], []
    for name, work in rivals.items():
        began = clock()
        memory = extra_memory_mb(lambda work=work: found.append(work()), on_host=True)
        rows.append([name, f"{clock() - began:.1f}", f"{memory:,.0f}"])
        np.testing.assert_allclose(found[-1], found[0], atol=1e-4)
    show("A million kernels, preprocessing included", ["", "seconds", "extra MB"], rows)
