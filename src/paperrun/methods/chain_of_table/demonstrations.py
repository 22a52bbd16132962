"""Worked examples on invented tables. Every prompt's demonstrations are made by running these chains."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from paperrun.methods.chain_of_table.operations import Call, Operation
from paperrun.methods.chain_of_table.table import Table


@dataclass(frozen=True)
class Worked:
    table: Table
    question: str
    answer: str
    sentence: str
    statement: str
    is_true: bool
    # Each call, and the reason for it.
    steps: tuple[tuple[str, Call], ...]

    def stages(self) -> Iterator[tuple[Table, str, Call]]:
        """Each step with the table that it meets."""
        table = self.table
        for reason, call in self.steps:
            yield table, reason, call
            table = call.apply(table, strict=True)

    @property
    def final_table(self) -> Table:
        table, _, call = list(self.stages())[-1]
        return call.apply(table, strict=True)


def _table(caption: str, *lines: str) -> Table:
    return Table.of([line.split("|") for line in lines], caption)


def _step(reason: str, operation: Operation, *arguments: Any) -> tuple[str, Call]:
    return reason, Call(operation, arguments)


_REGATTA = _table(
    "harbour regatta",
    "boat|class|laps",
    "tern (nor)|dinghy|7",
    "skua (fin)|keel|12",
    "auk (nor)|keel|9",
    "gull (nor)|dinghy|4",
)
_ORCHARD = _table(
    "orchard harvest",
    "plot|fruit|yield",
    "east|pear|310 kg",
    "west|plum|95 kg",
    "north|pear|480 kg",
    "south|pear|120 kg",
)
_TRAINS = _table(
    "morning trains",
    "line|route|minutes",
    "red|quay to mill|18",
    "blue|park to mill|41",
    "green|quay to fort|26",
    "grey|quay to mill|33",
)
_LEAGUE = _table(
    "spring league",
    "week|opponent|result",
    "1|otters|won 3 - 1",
    "2|herons|lost 0 - 2",
    "3|otters|won 2 - 0",
    "4|voles|won 1 - 0",
)

WORKED = (
    Worked(
        _REGATTA,
        "how many boats are from nor?",
        "3",
        "Three of the boats are from nor.",
        "three boats are from nor",
        True,
        (
            _step("Each boat's country is in brackets.", "add_column", "country", ("nor", "fin", "nor", "nor")),
            _step("Only the countries matter.", "select_column", ("country",)),
            _step("The boats of each country must be counted.", "group_by", "country"),
        ),
    ),
    Worked(
        _ORCHARD,
        "which pear plot gave the most?",
        "north",
        "The north plot gave the most pears, 480 kg.",
        "east was the pear plot that gave the most",
        False,
        (
            _step("Rows 1, 3 and 4 grow pears.", "select_row", (1, 3, 4)),
            _step("The plots and their yields matter.", "select_column", ("plot", "yield")),
            _step("The largest yield should come first.", "sort_by", "yield", True, "number"),
        ),
    ),
    Worked(
        _TRAINS,
        "which lines take under 30 minutes?",
        "red | green",
        "The red and green lines take under 30 minutes.",
        "red and green take under 30 minutes",
        True,
        (
            _step("Rows 1 and 3 are under 30 minutes.", "select_row", (1, 3)),
            _step("The lines and their times matter.", "select_column", ("line", "minutes")),
        ),
    ),
    Worked(
        _LEAGUE,
        "how many games were won?",
        "3",
        "The team won three of its four games.",
        "the team won two games",
        False,
        (
            _step("Each result starts with won or lost.", "add_column", "outcome", ("won", "lost", "won", "won")),
            _step("Every game counts.", "select_row", ("*",)),
            _step("Only the outcomes matter.", "select_column", ("outcome",)),
            _step("The games of each outcome must be counted.", "group_by", "outcome"),
        ),
    ),
    Worked(
        _TRAINS,
        "which line to mill is the fastest?",
        "red",
        "The red line is the fastest to mill, at 18 minutes.",
        "red is the fastest line to mill",
        True,
        (
            _step("Each route ends in its destination.", "add_column", "destination", ("mill", "mill", "fort", "mill")),
            _step("Rows 1, 2 and 4 go to mill.", "select_row", (1, 2, 4)),
            _step("The lines, their ends and their times matter.", "select_column", ("line", "minutes", "destination")),
            _step("The shortest time should come first.", "sort_by", "minutes", False, "number"),
        ),
    ),
    Worked(
        _LEAGUE,
        "who was the opponent in week 2?",
        "herons",
        "In week 2 the team played the herons.",
        "the team played the voles in week 2",
        False,
        (
            _step("Row 2 is week 2.", "select_row", (2,)),
            _step("The week and the opponent matter.", "select_column", ("week", "opponent")),
        ),
    ),
    Worked(
        _ORCHARD,
        "what is the smallest yield in kg?",
        "95",
        "The smallest yield was 95 kg, on the west plot.",
        "the smallest yield is 95 kg",
        True,
        (
            _step("Each yield starts with its weight.", "add_column", "kg", ("310", "95", "480", "120")),
            _step("The plots and their weights matter.", "select_column", ("plot", "kg")),
            _step("The smallest weight should come first.", "sort_by", "kg", False, "number"),
        ),
    ),
    Worked(
        _REGATTA,
        "which boat sailed the most laps?",
        "skua (fin)",
        "Skua sailed the most laps, 12.",
        "auk sailed the most laps",
        False,
        (
            _step("The boats and their laps matter.", "select_column", ("boat", "laps")),
            _step("The most laps should come first.", "sort_by", "laps", True, "number"),
        ),
    ),
)
