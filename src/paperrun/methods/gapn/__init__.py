"""Deep Reinforcement Learning for Modelling Protein Complexes (Gao et al., 2024).

A chain is its C-alpha coordinates in angstroms, (n, 3) and float64. An action (a, b) docks b onto the placed a.
"""

from paperrun.methods.gapn.complexes import Complex, assemble
from paperrun.methods.gapn.geometry import rmsd, superposition, tm_score
from paperrun.methods.gapn.networks import Agent

__all__ = ["Agent", "Complex", "assemble", "rmsd", "superposition", "tm_score"]
