"""Llemma: An Open Language Model for Mathematics (Azerbayev et al., 2024)."""

from paperrun.common.exports import imported_on_use
from paperrun.methods.llemma.grading import are_equivalent, last_boxed, majority
from paperrun.methods.llemma.lean import Lean
from paperrun.methods.llemma.overlap import WindowIndex
from paperrun.methods.llemma.search import best_first

__getattr__ = imported_on_use(
    ContinuedPretraining="methods.llemma.module",
    Mathematics="methods.llemma.data",
    MathsEvaluation="methods.llemma.evaluation",
)
__all__ = [
    "ContinuedPretraining",
    "Lean",
    "Mathematics",
    "MathsEvaluation",
    "WindowIndex",
    "are_equivalent",
    "best_first",
    "last_boxed",
    "majority",
]
