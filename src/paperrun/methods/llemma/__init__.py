"""Llemma: An Open Language Model for Mathematics (Azerbayev et al., 2024)."""

from paperrun.methods.llemma.grading import are_equivalent, last_boxed, majority
from paperrun.methods.llemma.lean import Lean
from paperrun.methods.llemma.overlap import WindowIndex
from paperrun.methods.llemma.search import best_first

__all__ = ["Lean", "WindowIndex", "are_equivalent", "best_first", "last_boxed", "majority"]
