"""LCOT: Linear Circular Optimal Transport (Diaz Martin et al., 2024). Angles are in turns: the circle is [0, 1)."""

from paperrun.common.exports import imported_on_use
from paperrun.methods.lcot.distances import chord_features, pairwise, wrapped_distances
from paperrun.methods.lcot.embedding import barycenter, embed, interpolate, invert
from paperrun.methods.lcot.measures import Measures, density

__getattr__ = imported_on_use(
    AnglesFile="methods.lcot.files",
    CircularDistances="methods.lcot.module",
    HistogramsFile="methods.lcot.files",
    SyntheticAngles="methods.lcot.synthetic",
    WindDays="methods.lcot.files",
)
__all__ = [
    "AnglesFile",
    "CircularDistances",
    "HistogramsFile",
    "Measures",
    "SyntheticAngles",
    "WindDays",
    "barycenter",
    "chord_features",
    "density",
    "embed",
    "interpolate",
    "invert",
    "pairwise",
    "wrapped_distances",
]
