"""Curiosity-driven Red-teaming for Large Language Models (Hong et al., 2024)."""

from paperrun.methods.crt.novelty import CosineArchive, target_diversity
from paperrun.methods.crt.selfbleu import BleuArchive, leave_one_out

__all__ = ["BleuArchive", "CosineArchive", "leave_one_out", "target_diversity"]
