"""LASER: Locality-Aware Graph Rewiring in GNNs (Barbero et al., 2024)."""

from paperrun.common.exports import imported_on_use
from paperrun.methods.laser.diagnostics import diagnose
from paperrun.methods.laser.network import SnapshotNetwork
from paperrun.methods.laser.rewiring import Fosr, Laser, Rewiring, Sdrf

__getattr__ = imported_on_use(
    PcqmContact="data.graphs.lrgb",
    Peptides="data.graphs.lrgb",
    RewiredNetwork="methods.laser.module",
    RingTransfer="methods.laser.ring_transfer",
    SmilesFile="data.graphs.sets",
    Superpixels="data.graphs.lrgb",
    TuSet="data.graphs.sets",
)
__all__ = [
    "Fosr",
    "Laser",
    "PcqmContact",
    "Peptides",
    "RewiredNetwork",
    "Rewiring",
    "RingTransfer",
    "Sdrf",
    "SmilesFile",
    "SnapshotNetwork",
    "Superpixels",
    "TuSet",
    "diagnose",
]
