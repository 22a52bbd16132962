"""What the model is asked at each stage."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from paperrun.methods.chain_of_table.demonstrations import WORKED, Worked
from paperrun.methods.chain_of_table.operations import Call, Operation
from paperrun.methods.chain_of_table.parsing import END
from paperrun.methods.chain_of_table.table import Table

# A short answer, yes or no for a statement, or a sentence.
Task = Literal["answer", "verify", "sentence"]

ROWS_SHOWN = {"add_column": 3, "group_by": 5, "sort_by": 3}
_PURPOSES = {
    "add_column": "adds a column of what is inside another column's cells",
    "select_row": "keeps the rows that are needed, or * for all",
    "select_column": "keeps the columns that are needed",
    "group_by": "counts the rows for each value of a column",
    "sort_by": "orders the rows by a column, ascending or descending, as a number, date or string",
}
_GOALS = {
    "answer": "Answer the question from the table, as briefly as you can. Put | between several answers.",
    "verify": "Does the table show the statement to be true? Answer yes or no.",
    "sentence": "Answer the question from the table, in one full sentence.",
}


@dataclass(frozen=True)
class Prompt:
    """The instruction and demonstrations come first, so that a local model reads them once for all items."""

    instruction: str
    demonstrations: Sequence[str]
    # From the table, which may have been cut, and the question.
    body: Callable[[Table, str], str]

    def text(self, table: Table, question: str, demonstrations: int) -> str:
        return "\n\n".join([self.instruction, *self.demonstrations[:demonstrations], self.body(table, question)])


class Prompts:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.noun = "Statement" if task == "verify" else "Question"

    def _asked(self, example: Worked) -> str:
        return example.statement if self.task == "verify" else example.question

    def _body(self, cue: str, show: Callable[[Table], str] = Table.as_text) -> Callable[[Table, str], str]:
        return lambda table, question: f"{show(table)}\n{self.noun}: {question}\n{cue}"

    def _uses(self, operation: Operation) -> list[tuple[str, Table, str, Call]]:
        stages = ((self._asked(example), *stage) for example in WORKED for stage in example.stages())
        return [stage for stage in stages if stage[3].operation == operation]

    def plan(self, legal: Sequence[str], history: Sequence[Call]) -> Prompt:
        lines = [f"Plan the operations that make the {self.noun.lower()} easy to settle. End with {END}."]
        for name in legal:
            if name != END:
                question, _, reason, call = self._uses(name)[0]  # type: ignore[arg-type]
                lines.append(f'{name} {_PURPOSES[name]}. For "{question}": {reason} So {call}')
        chains = []
        for example in WORKED:
            steps = " -> ".join([*(str(call) for _, call in example.steps), END])
            chains.append(self._body(f"So far: nothing\nNext: {steps}")(example.table, self._asked(example)))
        done = " -> ".join(map(str, history)) or "nothing"
        return Prompt("\n".join(lines), chains, self._body(f"Allowed next: {', '.join(legal)}\nSo far: {done}\nNext:"))

    def arguments(self, operation: Operation) -> Prompt:
        def show(table: Table) -> str:
            table = table.head(ROWS_SHOWN.get(operation, len(table.rows)))
            return table.as_json() if operation == "select_column" else table.as_text()

        body = self._body("Reason:", show)
        shown = []
        for question, table, reason, call in self._uses(operation):
            shown.append(f"{body(table, question)} {reason}\nCall: {call}")
            if operation == "add_column":
                shown[-1] += "\nValues: " + " | ".join(call.arguments[1][: ROWS_SHOWN[operation]])
        instruction = f"{operation} {_PURPOSES[operation]}. Give a short reason, and then the call."
        if operation == "add_column":
            instruction += " List the rows' new values last."
        return Prompt(instruction, shown, body)

    def next_value(self, name: str, solved: Sequence[tuple[Table, str]]) -> Prompt:
        """One more row of a new column, after those of the first reply."""

        def body(table: Table, question: str) -> str:
            return f"{table.as_text()}\n{name}:"

        shown = [f"{body(row, '')} {value}" for row, value in solved]
        return Prompt(f"Give the row's value for the new column {name}, and nothing else.", shown, body)

    def is_needed(self, operation: Operation) -> Prompt:
        """For a table of one row, or one column."""
        what = operation.removeprefix("select_")

        def body(table: Table, question: str) -> str:
            return f"{self.noun}: {question}\n{table.head(3).as_text()}\nNeeded:"

        shown = []
        for question, table, _, call in self._uses(operation):
            by_answer = {member in call.arguments[0]: part for member, part in parts(table, operation).items()}
            if len(by_answer) == 2:
                shown.append(
                    "\n\n".join(f"{body(part, question)} {'yes' if kept else 'no'}" for kept, part in by_answer.items())
                )
        return Prompt(f"Is this {what} needed for the {self.noun.lower()}? Say yes or no.", shown, body)

    def column(self, operation: Operation) -> Prompt:
        body = self._body("Column:", lambda table: table.head(ROWS_SHOWN[operation]).as_text())
        shown = []
        for question, table, _, call in self._uses(operation):
            name = table.header[_source(table, call)] if operation == "add_column" else call.arguments[0]
            shown.append(f"{body(table, question)} {name}")
        return Prompt(f"{operation} {_PURPOSES[operation]}. Name the column to use.", shown, body)

    def order(self) -> Prompt:
        """For a table of one column."""
        body = self._body("Order:", lambda table: table.head(3).as_text())
        shown = []
        for question, table, _, call in self._uses("sort_by"):
            name, descending, kind = call.arguments
            shown.append(f"{body(parts(table, 'select_column')[name], question)} {order_name(descending, kind)}")
        return Prompt("Say in which order to sort this column, and as what.", shown, body)

    def part_of_cell(self) -> Prompt:
        def body(table: Table, question: str) -> str:
            return f"{self.noun}: {question}\nCell: {''.join(table.column(0))}\nPart:"

        shown = []
        for question, table, _, call in self._uses("add_column"):
            column = parts(table, "select_column")[table.header[_source(table, call)]]
            shown.append(f"{body(column.head(1), question)} {call.arguments[1][0]}")
        return Prompt(f"Copy the part of the cell that the {self.noun.lower()} is about.", shown, body)

    def query(self, style: Literal["direct", "reasoned", "final"]) -> Prompt:
        """`final` shows the examples' tables as their chains leave them."""
        body = self._body("Reasoning:" if style == "reasoned" else "Answer:")
        shown = []
        for example in WORKED:
            answer = {
                "answer": example.answer,
                "verify": "yes" if example.is_true else "no",
                "sentence": example.sentence,
            }
            reasons = " ".join([*(reason for reason, _ in example.steps), example.sentence])
            table = example.final_table if style == "final" else example.table
            lead = f" {reasons}\nAnswer:" if style == "reasoned" else ""
            shown.append(f"{body(table, self._asked(example))}{lead} {answer[self.task]}")
        instruction = _GOALS[self.task]
        if style == "reasoned":
            instruction += " Reason first, and end with a line that starts with Answer:"
        return Prompt(instruction, shown, body)


def order_name(descending: bool, kind: str) -> str:
    return f"{'descending' if descending else 'ascending'} {kind}"


def parts(table: Table, operation: Operation) -> dict[int | str, Table]:
    """Each row by its number, or each column by its name, as a table of its own."""
    if operation == "select_row":
        return {number: Table(table.header, (row,)) for number, row in enumerate(table.rows, 1)}
    return {name: Table((name,), tuple(zip(table.column(at)))) for at, name in enumerate(table.header)}


def _source(table: Table, call: Call) -> int:
    """The column from whose cells an example's new values come."""
    return next(
        at for at in range(len(table.header)) if all(map(str.__contains__, table.column(at), call.arguments[1]))
    )
