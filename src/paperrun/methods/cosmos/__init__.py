"""Cosmos: a world model that chooses its rules on symbols, and applies them to neural slots."""

from paperrun.methods.cosmos.environment import step
from paperrun.methods.cosmos.matching import equivariant_ranks, matched_distances

__all__ = ["equivariant_ranks", "matched_distances", "step"]
