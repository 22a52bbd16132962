"""DAM (Darlow et al., 2024): from a set of (time, value) pairs to a function of time."""

from paperrun.common.exports import imported_on_use
from paperrun.methods.dam.basis import PERIODS, Curve, features, fit_basis
from paperrun.methods.dam.history import draw
from paperrun.methods.dam.merging import merge_tokens
from paperrun.methods.dam.network import DAM
from paperrun.methods.dam.training import decayed_huber

__getattr__ = imported_on_use(
    BasisFit="methods.dam.baselines",
    DAMForecaster="methods.dam.module",
    FixedWindowForecaster="methods.dam.fixed_window",
    Imputation="methods.dam.imputation",
    NamedSeries="data.series.sets",
    Seasonal="methods.dam.baselines",
    SeriesFile="data.series.sets",
    SeriesMix="data.series.sets",
    SyntheticSeries="data.series.synthetic",
)
__all__ = [
    "DAM",
    "PERIODS",
    "BasisFit",
    "Curve",
    "DAMForecaster",
    "FixedWindowForecaster",
    "Imputation",
    "NamedSeries",
    "Seasonal",
    "SeriesFile",
    "SeriesMix",
    "SyntheticSeries",
    "decayed_huber",
    "draw",
    "features",
    "fit_basis",
    "merge_tokens",
]
