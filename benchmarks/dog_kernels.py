"""Finding the nearest of 10,000 codes for a million 7 x 7 kernels is compared with scikit-learn.

scikit-learn's function is `pairwise_distances_argmin_min`. Each runs once, in a new process.
"""

import numpy as np
import torch
from sklearn.metrics import pairwise_distances_argmin_min

from benchmarks.measure import Rivals, aim, clock, extra_memory_mb, in_new_process, show
from paperrun.methods.dog_kernels import directions, nearest
from paperrun.methods.dog_kernels.autoencoder import Autoencoders


def classifiers() -> Rivals:
    torch.manual_seed(0)
    kernels, grid = torch.randn(10**6, 7, 7), Autoencoders(7, [128, 64, 32, 16], 1).spectrum(10**4).detach()
    return {
        "paperrun": lambda: nearest(directions(kernels), grid)[0].numpy(),
        "scikit-learn, cosine": lambda: pairwise_distances_argmin_min(
            directions(kernels).numpy(), grid.numpy(), metric="cosine"
        )[1],
        # On unit vectors this finds the same codes, by scikit-learn's fastest route.
        "scikit-learn, euclidean": lambda: (
            pairwise_distances_argmin_min(directions(kernels).numpy(), grid.numpy())[1] ** 2 / 2
        ),
    }


def measure(name: str) -> tuple[float, float, np.ndarray]:
    """Seconds, extra MB, and each kernel's distance from its code."""
    work, found = classifiers()[name], []
    began = clock()
    memory = extra_memory_mb(lambda: found.append(work()), on_host=True)
    return clock() - began, memory, found[0]


if __name__ == "__main__":
    seconds, memory, found = {}, {}, {}
    for name in classifiers():
        seconds[name], memory[name], found[name] = in_new_process(measure, name)
        np.testing.assert_allclose(found[name], found["paperrun"], atol=1e-4)
    fastest = min(taken for name, taken in seconds.items() if name != "paperrun")
    aim("classifying, against scikit-learn's faster route", fastest / seconds["paperrun"], 1)
    aim("its extra memory", memory["paperrun"], 1000, " MB", is_upper=True)
    rows = [[name, f"{seconds[name]:.1f}", f"{memory[name]:,.0f}"] for name in seconds]
    show("A million kernels, preprocessing included", ["", "seconds", "extra MB"], rows)
