"""Deep Reinforcement Learning for Modelling Protein Complexes (Gao et al., 2024).

A chain is its C-alpha coordinates in angstroms, (n, 3) and float64. An action (a, b) docks b onto the placed a.
"""

from paperrun.common.exports import imported_on_use
from paperrun.methods.gapn.complexes import Complex, assemble
from paperrun.methods.gapn.geometry import rmsd, superposition, tm_score
from paperrun.methods.gapn.networks import Agent

__getattr__ = imported_on_use(
    Gapn="methods.gapn.module",
    GeneratedComplexes="methods.gapn.data",
    PdbM="methods.gapn.files",
    PredictedDimers="methods.gapn.files",
    Rule="methods.gapn.baselines",
    StructureFiles="methods.gapn.files",
)
__all__ = [
    "Agent",
    "Complex",
    "Gapn",
    "GeneratedComplexes",
    "PdbM",
    "PredictedDimers",
    "Rule",
    "StructureFiles",
    "assemble",
    "rmsd",
    "superposition",
    "tm_score",
]
