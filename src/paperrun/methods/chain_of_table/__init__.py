"""Chain-of-Table: Evolving Tables in the Reasoning Chain for Table Understanding (Wang et al., 2024)."""

from paperrun.methods.chain_of_table.chain import Chain, ChainOptions
from paperrun.methods.chain_of_table.denotation import is_correct
from paperrun.methods.chain_of_table.solving import Decoding, Direct, Question, solve
from paperrun.methods.chain_of_table.table import Table

__all__ = ["Chain", "ChainOptions", "Decoding", "Direct", "Question", "Table", "is_correct", "solve"]
