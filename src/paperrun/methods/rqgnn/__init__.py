"""RQGNN: Rayleigh Quotient Graph Neural Networks for Graph-level Anomaly Detection (Dong et al., 2024)."""

from paperrun.common.exports import imported_on_use
from paperrun.methods.rqgnn.loss import balanced_focal_loss, class_weights
from paperrun.methods.rqgnn.network import RayleighNetwork
from paperrun.methods.rqgnn.rayleigh import accumulated_energy, energy, quotient
from paperrun.methods.rqgnn.wavelets import ChebyshevWavelets

__getattr__ = imported_on_use(
    Baseline="methods.rqgnn.module",
    MixedGraphs="methods.rqgnn.synthetic",
    Rqgnn="methods.rqgnn.module",
    SmilesFile="data.graphs.sets",
    TuSet="data.graphs.sets",
)
__all__ = [
    "Baseline",
    "ChebyshevWavelets",
    "MixedGraphs",
    "RayleighNetwork",
    "Rqgnn",
    "SmilesFile",
    "TuSet",
    "accumulated_energy",
    "balanced_focal_loss",
    "class_weights",
    "energy",
    "quotient",
]
