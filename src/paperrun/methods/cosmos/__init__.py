"""Cosmos: a world model that chooses its rules on symbols, and applies them to neural slots."""

from paperrun.common.exports import imported_on_use
from paperrun.methods.cosmos.environment import step
from paperrun.methods.cosmos.matching import equivariant_ranks, matched_distances

__getattr__ = imported_on_use(
    BlockPushing="methods.cosmos.data",
    Cosmos="methods.cosmos.module",
    EpisodeFiles="methods.cosmos.data",
)
__all__ = ["BlockPushing", "Cosmos", "EpisodeFiles", "equivariant_ranks", "matched_distances", "step"]
