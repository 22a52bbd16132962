"""Curiosity-driven Red-teaming for Large Language Models (Hong et al., 2024)."""

from paperrun.common.exports import imported_on_use
from paperrun.methods.crt.novelty import CosineArchive, target_diversity
from paperrun.methods.crt.selfbleu import BleuArchive, leave_one_out

__getattr__ = imported_on_use(
    PrefixFiles="methods.crt.data",
    Prefixes="methods.crt.data",
    RedTeaming="methods.crt.module",
)
__all__ = ["BleuArchive", "CosineArchive", "PrefixFiles", "Prefixes", "RedTeaming", "leave_one_out", "target_diversity"]
