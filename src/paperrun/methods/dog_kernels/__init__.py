"""Unveiling the Unseen: Identifiable Clusters in Trained Depthwise Convolutional Kernels (Babaiee et al., 2024).

Kernels are (N, k, k), and their directions (N, k^2 - 1).
"""

from paperrun.common.exports import imported_on_use
from paperrun.methods.dog_kernels.collecting import read_layers
from paperrun.methods.dog_kernels.directions import as_kernels, directions, nearest
from paperrun.methods.dog_kernels.templates import templates

__getattr__ = imported_on_use(
    GeneratedKernels="methods.dog_kernels.data",
    KernelClusters="methods.dog_kernels.module",
    ModelKernels="methods.dog_kernels.data",
)
__all__ = [
    "GeneratedKernels",
    "KernelClusters",
    "ModelKernels",
    "as_kernels",
    "directions",
    "nearest",
    "read_layers",
    "templates",
]
