"""Chain-of-Table: Evolving Tables in the Reasoning Chain for Table Understanding (Wang et al., 2024)."""

from paperrun.common.exports import imported_on_use
from paperrun.methods.chain_of_table.chain import Chain, ChainOptions
from paperrun.methods.chain_of_table.denotation import is_correct
from paperrun.methods.chain_of_table.solving import Decoding, Direct, Question, solve
from paperrun.methods.chain_of_table.table import Table

__getattr__ = imported_on_use(
    Benchmark="methods.chain_of_table.data",
    GeneratedTables="methods.chain_of_table.data",
    OneQuestion="methods.chain_of_table.data",
    QuestionsFile="methods.chain_of_table.data",
    TableAnswering="methods.chain_of_table.module",
)
__all__ = [
    "Benchmark",
    "Chain",
    "ChainOptions",
    "Decoding",
    "Direct",
    "GeneratedTables",
    "OneQuestion",
    "Question",
    "QuestionsFile",
    "Table",
    "TableAnswering",
    "is_correct",
    "solve",
]
