"""DIA: Adaptive Instrument Design for Indirect Experiments (Chandak et al., 2024). Everything is float64."""

from paperrun.common.exports import imported_on_use
from paperrun.methods.dia.design import Designer
from paperrun.methods.dia.estimators import Estimator, Target
from paperrun.methods.dia.least_squares import TwoStageLeastSquares
from paperrun.methods.dia.policies import PolicyFamily
from paperrun.methods.dia.rows import Collected, Rows
from paperrun.methods.dia.sampling import multi_rejection_sample
from paperrun.methods.dia.two_stage import LinearTwoStage, NetworkTwoStage

__getattr__ = imported_on_use(
    AdaptiveDesign="methods.dia.module",
    FixedDesign="methods.dia.baselines",
    RowsFile="methods.dia.files",
    Simulation="methods.dia.data",
)
__all__ = [
    "AdaptiveDesign",
    "Collected",
    "Designer",
    "Estimator",
    "FixedDesign",
    "LinearTwoStage",
    "NetworkTwoStage",
    "PolicyFamily",
    "Rows",
    "RowsFile",
    "Simulation",
    "Target",
    "TwoStageLeastSquares",
    "multi_rejection_sample",
]
